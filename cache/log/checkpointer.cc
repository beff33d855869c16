#include "cache/log/checkpointer.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warmstone {
namespace {

constexpr int64_t kWholeBytesPerChangedByte = 3;
constexpr int64_t kMostOwedBytes = 64 * kMiB;
// Loading holds the changes in DRAM until it meets their shard's whole record.
constexpr uint64_t kMostLogPerIndexByte = 3;
constexpr uint64_t kMostCreditBytes = 8 * kMiB;
// A page that is closed early costs the index as much as a full one. So a routine checkpoint closes
// only those of a few shards, unless a crash would then lose more than this part of the rows.
constexpr uint64_t kMostShardsClosedEarly = 32;
constexpr uint64_t kRowsPerUnsavedRow = 32;
constexpr uint64_t kSmallRowBytes = 32;
constexpr int kMostPasses = 4;

}  // namespace

std::optional<Checkpoint> Checkpointer::Save(CheckpointKind kind) {
  // A lack of memory has lost a record, and with it perhaps an erase.
  if (holds_record_) VoidRows();
  holds_record_ = false;
  change_bytes_ = 0;
  const bool loaded = !index_.loading();
  if (!log_.Write(/*all=*/true, SlotSource())) return std::nullopt;  // What the last call left.
  if (loaded) log_.TopUpSpareSlots(SlotSource());
  // Finding a slot for the log may evict, which changes the index again.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    if (loaded) Flush(kind);
    const uint64_t evictions = writer_.evictions();
    if (loaded && pass == 0 &&
        !(SaveOldest() && (kind != CheckpointKind::kLast || SaveCredits()))) {
      return std::nullopt;
    }
    if (!SaveChanges()) return std::nullopt;
    if (writer_.evictions() == evictions) break;
  }
  owed_bytes_ = std::min(
      owed_bytes_ + kWholeBytesPerChangedByte * static_cast<int64_t>(RoundUpToPage(change_bytes_)),
      kMostOwedBytes);
  if (loaded) log_.DropUnneeded();
  return Describe();
}

void Checkpointer::FreeSlotsBefore(const Checkpoint& checkpoint) {
  if (index_.loading()) return;
  for (const uint32_t slot : log_.ReleaseSlotsBefore(checkpoint.log_start)) {
    writer_.free_slots().AddInTransit(slot);
  }
}

void Checkpointer::VoidRows() {
  log_.VoidRows();
  for (auto [number, end] = index_.used_row_shards(); number < end; ++number) {
    if (Shard* const shard = index_.Existing(number)) static_cast<RowShard*>(shard)->Clear();
  }
}

void Checkpointer::Flush(CheckpointKind kind) {
  const uint64_t admitted_bytes = index_.commons().buffers.admitted_bytes();
  const uint64_t new_bytes = admitted_bytes - std::exchange(admitted_bytes_, admitted_bytes);
  writer_.Flush({.least_shards = std::min(new_bytes / kSmallRowBytes, kMostShardsClosedEarly),
                 .most_rows_left = kind == CheckpointKind::kLast
                                       ? 0
                                       : index_.totals().rows / kRowsPerUnsavedRow});
}

bool Checkpointer::SaveChanges() {
  ShardQueue& unsaved = index_.commons().unsaved;
  const uint64_t begin = log_.end();
  bool written = true;
  for (size_t left = unsaved.size(); written && left > 0; --left) {
    written = Save(*unsaved.Take(), Shard::Saving::kChanges);
  }
  change_bytes_ += log_.end() - begin;
  return written && log_.Write(/*all=*/true, SlotSource());
}

bool Checkpointer::SaveOldest() {
  const uint64_t begin = log_.end();
  for (Shard* shard = log_.Oldest(); shard != nullptr && shard->log_position < begin;
       shard = log_.Oldest()) {
    const bool affordable = owed_bytes_ > 0 && budget_.CouldSpare(shard->index_bytes() * 3 / 2);
    if (!affordable && !log_.MustMoveOn(*shard, kMostLogPerIndexByte * index_.limit_bytes()))
      return true;
    const uint64_t before = log_.end();
    if (!Save(*shard, Shard::Saving::kWhole)) return false;
    owed_bytes_ -= static_cast<int64_t>(log_.end() - before);
  }
  owed_bytes_ = std::min<int64_t>(owed_bytes_, 0);
  return true;
}

bool Checkpointer::SaveCredits() {
  const uint64_t begin = log_.end();
  uint64_t visited_bytes = 0;
  bool written = true;
  log_.VisitOldest([&](Shard& shard) {
    visited_bytes += shard.index_bytes();
    if (shard.log_position >= begin || !budget_.CouldSpare(shard.index_bytes() * 3 / 2))
      return false;
    if (shard.has_unsaved_credits()) written = Save(shard, Shard::Saving::kWhole);
    return written && visited_bytes < kMostCreditBytes;
  });
  return written;
}

bool Checkpointer::Save(Shard& shard, Shard::Saving saving) {
  holds_record_ = true;
  log_.Append(shard, shard.Save(saving));
  holds_record_ = false;
  return log_.Write(/*all=*/false, SlotSource());
}

IndexLog::TakeSlot Checkpointer::SlotSource() {
  if (index_.loading()) return nullptr;
  return [this] { return writer_.TakeSlot(); };
}

Checkpoint Checkpointer::Describe() const {
  Checkpoint checkpoint;
  checkpoint.row_shards = index_.shape().row_shards;
  checkpoint.block_shards = index_.shape().block_shards;
  checkpoint.used_row_shards = index_.used_row_shards();
  log_.Describe(checkpoint);
  // In this order, a region that opens or fills meanwhile is past the horizon or is listed.
  WriteBuffers& buffers = index_.commons().buffers;
  checkpoint.region_horizon = buffers.next_sequence();
  std::vector<WriteBuffer*> open = buffers.Filling();
  std::ranges::copy(buffers.Full(), std::back_inserter(open));
  open.resize(std::min(open.size(), Checkpoint::kMostOpenRegions));
  for (const WriteBuffer* buffer : open) {
    checkpoint.open_regions.push_back(
        {index_.commons().regions[buffer->region].stamp, buffer->written_bytes});
  }
  return checkpoint;
}

}  // namespace warmstone
