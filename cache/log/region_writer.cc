#include "cache/log/region_writer.h"

#include <algorithm>
#include <utility>

#include "util/hash.h"

namespace warmstone {
namespace {

// Lookups queue behind a write on the device, so a region goes in pieces.
constexpr uint32_t kWritePieceBytes = 256 * kKiB;
// This bounds how often a byte is written again for each new byte.
constexpr int kMaxFruitlessEvictions = 4;
constexpr int kMostRoundsOfFlush = 8;

bool HasUnwrittenItems(const WriteBuffer& buffer) {
  return buffer.written_bytes < buffer.filled_bytes;
}

}  // namespace

RegionWriter::RegionWriter(Volume& volume, Index& index, Appraiser& appraiser, Room& room,
                           const Services& services)
    : volume_(volume), index_(index), appraiser_(appraiser), room_(room), services_(services) {}

RegionWriter::~RegionWriter() { services_.budget.Release(buffers_.UnchargedBytes()); }

bool RegionWriter::Step() {
  // Each gets a turn, so that a steady inflow starves none.
  bool worked = evictor_.Sweep();
  worked |= SettleDoubts();
  worked |= TrimRows();
  worked |= CoolBlocks();
  if (!buffers_.Full().empty()) return WriteOldestFull() || worked;
  if (!index_.crowded() || worked) return worked;
  if (queues_.sizes().total() > 0) return EvictOne(/*for_index=*/true);
  buffers_.CloseFilling();
  return !buffers_.Full().empty();
}

void RegionWriter::Flush(Closing closing) {
  ShardQueue& with_open_pages = index_.commons().with_open_pages;
  SettleDoubts();
  // Making room may put rows in open pages again.
  for (int round = 0; round < kMostRoundsOfFlush && volume_.writable(); ++round) {
    const size_t count = with_open_pages.size();
    for (size_t done = 0; done < count; ++done) {
      if (done >= closing.least_shards && index_.buffered_rows() <= closing.most_rows_left) break;
      const bool closed = static_cast<RowShard*>(with_open_pages.Take())->ClosePages();
      bool wrote = false;
      while (!buffers_.Full().empty() && WriteOldestFull()) {
        wrote = true;
        if (closed) break;
      }
      if (!closed && !wrote) break;
    }
    WriteBuffered();
    closing.least_shards = 0;
    if (index_.buffered_rows() <= closing.most_rows_left) return;
  }
}

void RegionWriter::Survey() {
  CountUnusedSlots();
  room_.index_binds = index_.memory_bytes() >= index_.crowded_bytes() / 16 * 15;
  if (appraiser_.ReviewIsDue()) {
    const double shards = index_.shape().block_shards;
    const double cooled_share = appraiser_.Review(
        {index_.contents(), queues_.sizes(), queues_.Tails(), room_.has_unused_flash});
    shards_to_cool_ = std::min(shards_to_cool_ + cooled_share * shards, shards);
  }
  const uint64_t live_bytes = index_.contents().live_bytes;
  const auto [least, most] = std::minmax(live_bytes, surveyed_live_bytes_);
  if (most - least > queues_.sizes().total() * regions_.region_bytes() / 256) {
    surveyed_live_bytes_ = live_bytes;
    queues_have_garbage_ = queues_.HasGarbage();
  }
  // One slot is on its way to a region. More have been given back by the index log.
  room_.has_garbage = queues_have_garbage_ || free_slots_.in_transit_count() > 1;
  const uint64_t emptied_below_bytes = regions_.capacity_bytes() / 4 * (is_emptied_ ? 3 : 2);
  is_emptied_ = queues_have_garbage_ && live_bytes < emptied_below_bytes;
}

std::optional<uint32_t> RegionWriter::TakeSlot() {
  std::optional<uint32_t> slot = free_slots_.Take();
  if (!slot && EvictOne(/*for_index=*/false)) slot = free_slots_.Take();
  CountUnusedSlots();
  return slot;
}

void RegionWriter::CountUnusedSlots() {
  room_.unused_slots = free_slots_.unused_count();
  room_.has_unused_flash = (room_.unused_slots > 0 || is_emptied_) &&
                           index_.memory_bytes() < index_.crowded_bytes() / 32 * 31;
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
  const std::optional<Victim> victim =
      queues_.TakeVictim({.index_memory = for_index,
                          .stalled = fruitless_evictions_ >= kMaxFruitlessEvictions,
                          .order = appraiser_.order()});
  if (!victim) return false;
  ++evictions_;
  const uint64_t filled_before = buffers_.filled_by_copies();
  const uint32_t slot = evictor_.Evict(*victim);
  fruitless_evictions_ = buffers_.filled_by_copies() > filled_before ? fruitless_evictions_ + 1 : 0;
  for_index ? free_slots_.AddUnused(slot) : free_slots_.AddInTransit(slot);
  return true;
}

bool RegionWriter::SettleDoubts() {
  constexpr size_t kInquiriesPerStep = 256;
  std::vector<RowShard::Inquiry> inquiries;
  ShardQueue& shards = index_.commons().with_doubts;
  for (size_t left = shards.size(); left > 0 && inquiries.size() < kInquiriesPerStep; --left) {
    static_cast<RowShard*>(shards.Take())->AddInquiries(inquiries);
  }
  std::vector<ReadRequest> reads;
  for (RowShard::Inquiry& inquiry : inquiries) {
    if (auto read = regions_.PrepareRead(inquiry.page, inquiry.bytes)) reads.push_back(*read);
  }
  if (!reads.empty()) volume_.ReadBatch(reads);
  for (const RowShard::Inquiry& inquiry : inquiries) {
    if (const std::optional<uint64_t> hash = inquiry.shard->Settle(inquiry))
      appraiser_.NoteErasedRow(*hash);
  }
  return inquiries.size() >= kInquiriesPerStep;
}

bool RegionWriter::CoolBlocks() {
  constexpr int kMostShardsPerStep = 16;
  const Index::Shape& shape = index_.shape();
  for (int left = kMostShardsPerStep; left > 0 && shards_to_cool_ >= 1; --left) {
    shards_to_cool_ -= 1;
    // Each process starts elsewhere, or short ones would only ever cool the first shards.
    if (!next_cooled_shard_) next_cooled_shard_ = Mix64(buffers_.next_sequence());
    const auto number = static_cast<uint32_t>(++*next_cooled_shard_ % shape.block_shards);
    if (Shard* const shard = index_.Existing(shape.row_shards + number)) {
      static_cast<BlockShard*>(shard)->Cool();
    }
  }
  return shards_to_cool_ >= 1;
}

bool RegionWriter::TrimRows() {
  constexpr uint32_t kMostShardsPerStep = 256;
  const ShardRange used = index_.used_row_shards();
  for (uint32_t left = std::min(kMostShardsPerStep, used.end - used.first);
       left > 0 && index_.has_too_many_rows(); --left) {
    if (!used.Contains(++next_trimmed_shard_)) next_trimmed_shard_ = used.first;
    Shard* const shard = index_.Existing(next_trimmed_shard_);
    const uint64_t count = shard != nullptr ? static_cast<RowShard*>(shard)->Trim() : 0;
    services_.monitor.evicted.Add(count);
    if (count > 0) return true;
  }
  return false;
}

}  // namespace warmstone
