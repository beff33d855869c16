#include "cache/log/region_writer.h"

#include <algorithm>
#include <utility>

namespace warmstone {
namespace {

// Lookups queue behind a write on the device, so a region goes in pieces.
constexpr uint32_t kWritePieceBytes = 256 * kKiB;
// This bounds how often a byte is written again for each new byte.
constexpr int kMaxFruitlessEvictions = 8;

bool HasUnwrittenItems(const WriteBuffer& buffer) {
  return buffer.written_bytes < buffer.filled_bytes;
}

}  // namespace

RegionWriter::RegionWriter(Volume& volume, Index& index, Room& room, const Services& services,
                           std::function<void(uint64_t)> was_cached)
    : volume_(volume),
      index_(index),
      room_(room),
      services_(services),
      was_cached_(std::move(was_cached)) {}

RegionWriter::~RegionWriter() { services_.budget.Release(buffers_.UnchargedBytes()); }

bool RegionWriter::Step() {
  // Each gets a turn, so that a steady inflow starves none.
  bool worked = evictor_.Sweep();
  worked |= SettleDoubtsOfOneShard();
  worked |= TrimRows();
  if (!buffers_.Full().empty()) return WriteOldestFull() || worked;
  if (!index_.crowded() || worked) return worked;
  if (queues_.sizes().total() > 0) return EvictOne(/*for_index=*/true);
  buffers_.CloseFilling();
  return !buffers_.Full().empty();
}

void RegionWriter::Flush(size_t least_shards, uint64_t most_rows) {
  ShardCommons& commons = index_.commons();
  for (size_t left = commons.with_doubts.size(); left > 0; --left) SettleDoubtsOfOneShard();
  // Making room may put rows in open pages again.
  for (int round = 0; round < kMaxFruitlessEvictions; ++round) {
    const size_t count = commons.with_open_pages.size();
    for (size_t done = 0; done < count; ++done) {
      if (done >= least_shards && index_.buffered_rows() <= most_rows) break;
      const bool closed = static_cast<RowShard*>(commons.with_open_pages.Take())->ClosePages();
      while (!buffers_.Full().empty() && WriteOldestFull() && !closed) {
      }
    }
    WriteBuffered();
    least_shards = 0;
    if (index_.buffered_rows() <= most_rows) return;
  }
}

void RegionWriter::Survey() {
  room_.has_unused_flash = free_slots_.has_unused();
  const uint64_t live_bytes = index_.contents().live_bytes;
  const auto [least, most] = std::minmax(live_bytes, surveyed_live_bytes_);
  if (most - least <= queues_.sizes().total() * regions_.region_bytes() / 256) return;
  surveyed_live_bytes_ = live_bytes;
  room_.has_garbage = queues_.HasGarbage();
}

std::optional<uint32_t> RegionWriter::TakeSlot() {
  std::optional<uint32_t> slot = free_slots_.Take();
  if (!slot && EvictOne(/*for_index=*/false)) slot = free_slots_.Take();
  room_.has_unused_flash = free_slots_.has_unused();
  return slot;
}

// One move towards that.
bool RegionWriter::WriteOldestFull() {
  WriteBuffer& buffer = *buffers_.Full().front();
  if (HasUnwrittenItems(buffer) && !Advance(buffer)) return false;
  if (HasUnwrittenItems(buffer)) return true;
  queues_.Add(buffer.region);
  buffers_.ReleaseOldestFull();
  return true;
}

void RegionWriter::WriteBuffered() {
  // Enough for every buffer however hot the victims are, yet an end under a steady inflow.
  size_t steps = (buffers_.Full().size() + kQueueCount) * (kMaxFruitlessEvictions + 2) * 4;
  // Finding a slot can evict, and so add to any queue: all slots first, then the writes.
  while (true) {
    while (steps > 0 && !buffers_.Full().empty() && WriteOldestFull()) --steps;
    const std::vector<WriteBuffer*> filling = buffers_.Filling();
    const auto without_slot = std::ranges::find_if(filling, [this](const WriteBuffer* buffer) {
      return regions_[buffer->region].slot == kNoSlot;
    });
    if (steps == 0 || without_slot == filling.end() || !Advance(**without_slot)) break;
    --steps;
  }
  for (WriteBuffer* const buffer : buffers_.Filling()) {
    if (regions_[buffer->region].slot != kNoSlot && HasUnwrittenItems(*buffer)) Advance(*buffer);
  }
}

// One move towards having the region on flash: find a slot, or write.
bool RegionWriter::Advance(WriteBuffer& buffer) {
  Region& region = regions_[buffer.region];
  if (!volume_.writable()) return false;
  if (region.slot != kNoSlot) return Write(buffer, region);
  const std::optional<uint32_t> slot = TakeSlot();
  if (slot) region.slot = *slot;
  return slot.has_value();
}

// True also after a failure, which leaves the region looking for another slot.
bool RegionWriter::Write(WriteBuffer& buffer, Region& region) {
  const uint32_t end = buffer.filled_bytes;
  const uint64_t begin = RoundDownToPage(buffer.written_bytes);
  const uint64_t total_bytes = RoundUpToPage(end) - begin;
  const uint64_t item_bytes = end - buffer.charged_bytes;
  if (!services_.budget.ReserveForMetadata(total_bytes - item_bytes)) return false;
  if (buffer.written_bytes == 0) {
    EncodeRegionHeader({region.stamp, buffer.sequence, region.queue}, region.slot,
                       regions_.region_bytes(), buffer.bytes.get());
  }
  bool written = true;
  for (uint64_t offset = begin; written && offset < end; offset += kWritePieceBytes) {
    std::string_view piece(&buffer.bytes[offset],
                           std::min<uint64_t>(kWritePieceBytes, end - offset));
    std::string padded;  // The buffer may be growing past `end`.
    if (piece.size() % kPageBytes != 0) {
      piece = padded.assign(piece).append(RoundUpToPage(piece.size()) - piece.size(), '\0');
    }
    written = volume_.Write(volume_.layout().SlotOffset(region.slot) + offset, piece);
  }
  if (written) {
    services_.budget.Settle(total_bytes);
    buffer.written_bytes = buffer.charged_bytes = end;
  } else {
    services_.budget.Settle(total_bytes - item_bytes);
    services_.budget.CountUnreserved(item_bytes);
    buffer.written_bytes = 0;
    free_slots_.AddSuspect(region.slot.exchange(kNoSlot));
  }
  return true;
}

bool RegionWriter::EvictOne(bool for_index) {
  const std::optional<Victim> victim = queues_.TakeVictim(
      {.index_memory = for_index, .stalled = fruitless_evictions_ >= kMaxFruitlessEvictions});
  if (!victim) return false;
  ++evictions_;
  const uint64_t filled_before = buffers_.filled_by_copies();
  const uint32_t slot = evictor_.Evict(*victim);
  fruitless_evictions_ = buffers_.filled_by_copies() > filled_before ? fruitless_evictions_ + 1 : 0;
  for_index ? free_slots_.AddUnused(slot) : free_slots_.AddInTransit(slot);
  return true;
}

bool RegionWriter::SettleDoubtsOfOneShard() {
  Shard* const shard = index_.commons().with_doubts.Take();
  if (shard != nullptr) static_cast<RowShard*>(shard)->SettleDoubts(volume_, was_cached_);
  return shard != nullptr;
}

bool RegionWriter::TrimRows() {
  constexpr uint32_t kMostShardsPerStep = 32;
  for (uint32_t tried = 0; tried < kMostShardsPerStep && index_.has_too_many_rows(); ++tried) {
    next_trimmed_shard_ = (next_trimmed_shard_ + 1) % index_.shape().row_shards;
    Shard* const shard = index_.Existing(next_trimmed_shard_);
    const uint64_t count = shard != nullptr ? static_cast<RowShard*>(shard)->Trim() : 0;
    services_.monitor.evicted.Add(count);
    if (count > 0) return true;
  }
  return false;
}

}  // namespace warmstone
