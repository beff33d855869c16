#include "cache/index/shard.h"

#include <algorithm>
#include <utility>

namespace warmstone {
namespace {

constexpr uint64_t kLeastListedChanges = 4096;
constexpr uint32_t kMostEarlyBytes = 32 * kKiB;

}  // namespace

void ShardQueue::AddOnce(Shard& shard, bool& queued) {
  if (queued) return;
  const MutexLock lock(mutex_);
  shards_.push_back(&shard);
  size_ = shards_.size();
  queued = true;
}

Shard* ShardQueue::Take() {
  const MutexLock lock(mutex_);
  if (shards_.empty()) return nullptr;
  Shard* const shard = shards_.front();
  shards_.pop_front();
  size_ = shards_.size();
  return shard;
}

Reinsertion::Reinsertion(Victim::Survivors survivors, const Region& region)
    : survivors_(survivors),
      queue_(region.queue),
      allowed_bytes_(survivors == Victim::Survivors::kHalfOfHot ? region.hot_bytes / 2
                                                                : INT64_MAX) {}

std::optional<EntryFate> Reinsertion::FateOf(EntryKind kind, Standing standing, uint32_t bytes) {
  if (survivors_ == Victim::Survivors::kAll) return EntryFate{queue_, standing.state};
  const std::optional<EntryFate> fate =
      FateAtEviction(kind, queue_, standing.state, standing.row_marks);
  if (fate) allowed_bytes_ -= bytes;
  return allowed_bytes_ >= 0 ? fate : std::nullopt;
}

ShardRecord Shard::Save(Saving saving) {
  const MutexLock lock(mutex_);
  if (saving == Saving::kChanges) unsaved_ = false;
  ShardRecord record{.whole =
                         std::exchange(needs_whole_record_, false) || saving == Saving::kWhole};
  if (record.whole) has_unsaved_credits_ = false;
  Encode(record.whole, record.bytes);
  if (loaded() || record.whole) {
    early_records_ = std::vector<ShardRecord>();
    early_bytes_ = 0;
  }
  if (!loaded()) {
    early_records_.insert(early_records_.begin(), record);
    early_bytes_ += static_cast<uint32_t>(record.bytes.size());
  }
  Book();
  return record;
}

void Shard::Load(std::vector<ShardRecord> records) {
  const MutexLock lock(mutex_);
  records.insert(records.begin(), early_records_.begin(), early_records_.end());
  const auto whole = std::ranges::find(records, true, &ShardRecord::whole);
  if (whole != records.end()) records.erase(whole + 1, records.end());
  // Otherwise it has lost track of what was erased meanwhile.
  if (!needs_whole_record_) Restore(records);
  early_records_ = std::vector<ShardRecord>();
  loaded_ = true;
  Book();
}

void Shard::LoadNothing() {
  const MutexLock lock(mutex_);
  WillChangeWholly();
  loaded_ = true;
  Book();
}

bool Shard::has_unsaved_credits() const {
  const MutexLock lock(mutex_);
  return has_unsaved_credits_;
}

uint64_t Shard::index_bytes() const {
  const MutexLock lock(mutex_);
  return booked_.index_bytes;
}

bool Shard::WillChange(size_t listed_changes) {
  commons_.unsaved.AddOnce(*this, unsaved_);
  if (listed_changes > std::max(kLeastListedChanges, booked_.entries / 4) ||
      (!loaded() && early_bytes_ > kMostEarlyBytes)) {
    needs_whole_record_ = true;
  }
  return !needs_whole_record_;
}

void Shard::WillChangeWholly() {
  commons_.unsaved.AddOnce(*this, unsaved_);
  needs_whole_record_ = true;
}

void Shard::Book() {
  const ShardUsage<uint64_t> now = Measure();
  auto& total = commons_.usage[static_cast<size_t>(kind_)];
  const auto book = [](std::atomic<uint64_t>& sum, uint64_t value, uint64_t& booked) {
    if (value != booked) sum += value - std::exchange(booked, value);
  };
  book(total.entries, now.entries, booked_.entries);
  book(total.live_bytes, now.live_bytes, booked_.live_bytes);
  book(total.index_bytes, now.index_bytes, booked_.index_bytes);
  book(total.buffered_entries, now.buffered_entries, booked_.buffered_entries);
  book(total.buffer_bytes, now.buffer_bytes, booked_.buffer_bytes);
  book(total.doubts, now.doubts, booked_.doubts);
}

}  // namespace warmstone
