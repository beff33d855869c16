#include "cache/log/index_loader.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace warmstone {
namespace {

constexpr uint32_t kSlotsPerStep = 64;
constexpr uint32_t kShardsPerStep = 64;
// Nothing is admitted meanwhile. A crash leaves far less, but a damaged log may leave it all.
constexpr uint64_t kMostSalvagedBytes = 8 * kGiB;
// Of visiting a slot or a shard that needs no read.
constexpr uint64_t kCostOfVisitBytes = 64;

}  // namespace

IndexLoader::IndexLoader(Volume& volume, Index& index, IndexLog& log, RegionWriter& writer,
                         Monitor& monitor, Found found)
    : volume_(volume),
      index_(index),
      log_(log),
      writer_(writer),
      monitor_(monitor),
      found_(std::move(found)),
      is_loaded_(index.shard_count()) {}

uint64_t IndexLoader::Step() {
  switch (phase_) {
    case Phase::kLog: return ReadLog();
    case Phase::kRestOfShards: return LoadRestOfShards();
    case Phase::kHeaders: return ReadHeaders();
    case Phase::kSweep: return Sweep();
    case Phase::kUnknownRegions: return ReadUnknownRegion();
    case Phase::kHandOver: break;
  }
  return HandOver();
}

void IndexLoader::Describe(Checkpoint& checkpoint) const {
  checkpoint.region_horizon = found_.checkpoint.region_horizon;
  checkpoint.open_regions = found_.checkpoint.open_regions;
}

void IndexLoader::Begin(Phase phase) {
  phase_ = phase;
  next_ = 0;
}

uint64_t IndexLoader::ReadLog() {
  const uint32_t bytes = reader_.ReadChunk(log_, std::bind_front(&IndexLoader::TakeRecord, this));
  if (bytes > 0 || !volume_.readable()) return bytes;
  if (!reader_.has_read_all()) {
    if (found_.remark.empty()) found_.remark = "a part of its index was unsound";
    found_.checkpoint.region_horizon = 0;
  }
  // Erases of the rows that the rest has would go unrecorded from here on.
  log_.GiveUpBefore(reader_.position());
  Begin(Phase::kRestOfShards);
  return 0;
}

void IndexLoader::TakeRecord(uint32_t shard, uint64_t position, ShardRecord record) {
  if (shard >= is_loaded_.size() || is_loaded_[shard]) return;
  if (shard < index_.shape().row_shards && position < log_.rows_start()) return;
  const bool whole = record.whole;
  Pending& pending = pending_[shard];
  if (pending.records.empty()) pending.newest_position = position;
  pending.oldest_position = position;
  pending.records.push_back(std::move(record));
  if (whole) LoadShard(shard, std::move(pending_.extract(shard).mapped()));
}

uint64_t IndexLoader::LoadShard(uint32_t number, Pending pending) {
  is_loaded_[number] = true;
  Shard& shard = index_[number];
  uint64_t bytes = kCostOfVisitBytes;
  for (const ShardRecord& record : pending.records) bytes += record.bytes.size();
  const bool is_void =
      shard.kind() == EntryKind::kRow && pending.newest_position < log_.rows_start();
  if (is_void || index_.memory_bytes() + bytes > index_.crowded_bytes()) {
    shard.LoadNothing();
  } else {
    shard.Load(std::move(pending.records));
    log_.AdoptShard(shard, pending.oldest_position);
  }
  return bytes;
}

// Those that have only ever recorded changes, or whose whole record was not reached.
uint64_t IndexLoader::LoadRestOfShards() {
  if (!pending_.empty()) {
    auto rest = pending_.extract(pending_.begin());
    return LoadShard(rest.key(), std::move(rest.mapped()));
  }
  log_.SortShards();
  is_for_log_.resize(volume_.layout().slot_count());
  for (const uint32_t slot : log_.Slots()) is_for_log_[slot] = true;
  index_.commons().stage = LoadStage::kSlots;
  Begin(Phase::kHeaders);
  return 0;
}

uint64_t IndexLoader::ReadHeaders() {
  const Layout& layout = volume_.layout();
  const uint32_t first = next_;
  next_ = std::min(first + kSlotsPerStep, layout.slot_count());
  const uint32_t end_of_old = std::clamp(found_.old_slot_count, first, next_);
  std::string bytes(size_t{kSlotsPerStep} * kRegionHeaderBytes, '\0');
  std::vector<ReadRequest> reads;
  for (uint32_t slot = first; slot < end_of_old; ++slot) {
    const std::span into(&bytes[reads.size() * kRegionHeaderBytes], kRegionHeaderBytes);
    reads.push_back({layout.SlotOffset(slot), into, {}});
  }
  volume_.ReadBatch(reads);
  if (!volume_.readable()) {
    next_ = first;
    return 0;
  }
  for (uint32_t slot = first; slot < next_; ++slot) {
    const bool read = slot < end_of_old && reads[slot - first].status.ok() && !is_for_log_[slot];
    const size_t offset = size_t{slot - first} * kRegionHeaderBytes;
    JudgeSlot(slot, std::string_view(bytes).substr(offset, read ? kRegionHeaderBytes : 0));
  }
  if (next_ == layout.slot_count()) {
    std::ranges::sort(sound_, {}, [](const SoundRegion& region) { return region.header.sequence; });
    Begin(has_lost_regions_ ? Phase::kSweep : Phase::kUnknownRegions);
  }
  return reads.size() * kPageBytes + kSlotsPerStep * kCostOfVisitBytes;
}

void IndexLoader::JudgeSlot(uint32_t slot, std::string_view head) {
  const std::optional<RegionHeader> header =
      DecodeRegionHeader(head, slot, regions_.region_bytes());
  Region& region = regions_[slot];
  const bool is_known = header && header->stamp == region.stamp;
  if (!is_known && region.items > 0) {
    region.lost = has_lost_regions_ = true;
    // A crash may have cut short a checkpoint whose log had taken the slot.
    const bool is_log = is_for_log_[slot] || BeginsLikeChunk(head, regions_.region_bytes());
    if (!header && !is_log) ++unsound_regions_;
  }
  if (!header) return;
  next_sequence_ = std::max(next_sequence_, header->sequence + 1);
  if (is_known) region.queue = header->queue;
  SoundRegion sound{slot, *header, std::nullopt};
  if (header->sequence >= found_.checkpoint.region_horizon) sound.unknown_from = kRegionHeaderBytes;
  for (const OpenRegion& open : found_.checkpoint.open_regions) {
    if (open.stamp == header->stamp)
      sound.unknown_from = std::max(open.written_bytes, kRegionHeaderBytes);
  }
  if (is_known || sound.unknown_from) sound_.push_back(sound);
}

uint64_t IndexLoader::Sweep() {
  uint64_t bytes = 0;
  for (const uint32_t end = std::min(next_ + kShardsPerStep, index_.shard_count()); next_ < end;
       ++next_) {
    Shard* const shard = index_.Existing(next_);
    if (shard == nullptr) continue;
    shard->DropLost();
    bytes += shard->index_bytes() / 8;
  }
  if (next_ == index_.shard_count()) Begin(Phase::kUnknownRegions);
  return bytes + kShardsPerStep * kCostOfVisitBytes;
}

// A block's key always means the same bytes, so it is good wherever it is found. Newest first.
uint64_t IndexLoader::ReadUnknownRegion() {
  while (next_ < sound_.size()) {
    const SoundRegion& sound = sound_[sound_.size() - ++next_];
    const uint32_t slot = sound.slot;
    const RegionHeader& header = sound.header;
    if (!sound.unknown_from || index_.crowded() || salvaged_bytes_ >= kMostSalvagedBytes) continue;
    salvaged_bytes_ += regions_.region_bytes();
    std::string image;
    if (!ReadSlot(volume_, slot, image)) continue;
    Region& region = regions_[slot];
    region.stamp = header.stamp;
    region.slot = slot;
    region.queue = header.queue;
    region.lost = false;
    ForEachItem(image, {header.stamp, *sound.unknown_from}, [&](const Item& item, uint32_t offset) {
      if (item.kind != EntryKind::kBlock || item.body.empty() || index_.crowded()) return;
      index_.BlocksOf({item.kind, item.owner, item.id})
          .Adopt(item, regions_.LocationOf(slot, offset, item.size()));
    });
    return image.size();
  }
  for (const SoundRegion& sound : sound_) {
    if (regions_[sound.slot].items > 0) writer_.queues().Add(sound.slot);
  }
  index_.commons().buffers.set_next_sequence(next_sequence_);
  Begin(Phase::kHandOver);
  return 0;
}

uint64_t IndexLoader::HandOver() {
  constexpr uint32_t kRegionsPerStep = 1024;
  for (const uint32_t end = std::min(next_ + kRegionsPerStep, regions_.count()); next_ < end;) {
    const uint32_t number = next_++;  // A lack of memory may lose one, but must not give it twice.
    if (regions_[number].queued) continue;
    regions_[number].slot = kNoSlot;
    index_.commons().buffers.Recycle(number);
    if (number < is_for_log_.size() && !is_for_log_[number]) writer_.free_slots().AddUnused(number);
  }
  if (next_ == regions_.count()) {
    writer_.Survey();
    index_.commons().stage = LoadStage::kDone;
    Report();
  }
  return kRegionsPerStep * kCostOfVisitBytes;
}

void IndexLoader::Report() const {
  std::string line = "flash " + volume_.name() + ": found " +
                     std::to_string(index_.contents().entries) + " entries in " +
                     std::to_string(writer_.queues().sizes().total()) + " regions";
  if (!found_.remark.empty()) line += "; " + found_.remark;
  if (unsound_regions_ > 0)
    line += "; dropped " + std::to_string(unsound_regions_) + " unsound regions";
  const bool as_left = found_.remark.empty() && unsound_regions_ == 0;
  monitor_.Log(as_left ? LogLevel::kInfo : LogLevel::kWarning, line);
}

}  // namespace warmstone
