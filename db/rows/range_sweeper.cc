#include "db/rows/range_sweeper.h"

#include <algorithm>
#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/workarounds/dropped_errors.h"

namespace warmstone {
namespace {

constexpr Duration kSweepPeriod = std::chrono::milliseconds(100);
// Of one range, whose keys may lie among millions of deleted ones, and of all of them at closing.
constexpr Duration kLongestSweep = std::chrono::seconds(2);
// Some 16,000 ranges with short keys.
constexpr size_t kMaxQueuedBytes = 8 * kMiB;
constexpr size_t kBytesBesideKeys = 480;
// A range with more is left on the list.
constexpr uint64_t kMaxSweptKeys = 8192;
constexpr uint64_t kMaxSweptBytes = 4 * kMiB;
// A crash makes the ranges since the last checkpoint lasting ones, so they should be few.
constexpr uint64_t kRangesPerCheckpoint = 32;

size_t QueuedBytesOf(std::string_view begin, std::string_view end) {
  return begin.size() + end.size() + kBytesBesideKeys;
}

}  // namespace

void RangeSweeper::Start(rocksdb::DB& db) {
  const MutexLock lock(mutex_);
  db_ = &db;
}

void RangeSweeper::Stop() {
  MutexLock lock(mutex_);
  if (std::exchange(db_, nullptr) == nullptr) return;
  lock.unlock();
  background_.Stop();
  SweepEnded(SystemClock().Now() + kLongestSweep);
}

void RangeSweeper::ChangeRange(RowCache::Write& write, uint32_t table_id, std::string_view begin,
                               std::string_view end) {
  const size_t bytes = QueuedBytesOf(begin, end);
  const MutexLock lock(mutex_);
  const bool fits = db_ != nullptr && begin < end && queued_bytes_ + bytes <= kMaxQueuedBytes;
  if (fits && !has_thread_) {
    has_thread_ =
        background_.Start("warmstone:sweep", kSweepPeriod, [this] { return Work(); }).ok();
  }
  if (!fits || !has_thread_) {
    write.ChangeRange(table_id, begin, end);
    return;
  }
  // The snapshot comes second: a key that it lacks must not be cached until the range is deleted.
  const uint64_t epoch = write.ChangeRange(table_id, begin, end, DeletedRanges::Listing::kPending);
  queue_.push_back({table_id, std::string(begin), std::string(end), epoch,
                    std::make_unique<rocksdb::ManagedSnapshot>(db_)});
  queued_bytes_ += bytes;
}

bool RangeSweeper::Work() {
  if (SweepOldest(rows_.deleted_ranges().settled_epoch(), TimePoint::max())) {
    ++swept_since_checkpoint_;
    return true;
  }
  if (swept_since_checkpoint_ >= kRangesPerCheckpoint) {
    swept_since_checkpoint_ = 0;
    request_checkpoint_();
  }
  return false;
}

void RangeSweeper::SweepEnded(TimePoint deadline) {
  const uint64_t last_epoch = rows_.deleted_ranges().settled_epoch();
  while (SweepOldest(last_epoch, deadline)) {
  }
}

bool RangeSweeper::SweepOldest(uint64_t last_epoch, TimePoint deadline) {
  const MutexLock sweeping(sweep_mutex_);
  MutexLock lock(mutex_);
  if (queue_.empty() || queue_.front().epoch > last_epoch) return false;
  Range& range = queue_.front();  // Adding to a deque moves nothing.
  lock.unlock();

  bool erased = false;
  const Status status = host_.HoldTable(range.table_id, [&](const RowTable* table) {
    const TimePoint now = SystemClock().Now();
    erased = table != nullptr && now < deadline &&
             EraseRows(range, *table, std::min(deadline, now + kLongestSweep));
    range.before.reset();
  });
  if (!status.ok()) return false;
  if (erased) {
    rows_.deleted_ranges().RetireOldest();
  } else {
    rows_.deleted_ranges().KeepOldest();
  }
  lock.lock();
  queued_bytes_ -= QueuedBytesOf(range.begin, range.end);
  queue_.pop_front();
  return true;
}

bool RangeSweeper::EraseRows(const Range& range, const RowTable& table, TimePoint deadline) {
  rocksdb::ReadOptions options;
  options.snapshot = range.before != nullptr ? range.before->snapshot() : nullptr;
  if (options.snapshot == nullptr) return false;
  const ScopedValue past_flash(ThisThreadReads().caller.bypasses_flash, true);
  const rocksdb::Slice end(range.end);
  options.iterate_upper_bound = &end;
  options.total_order_seek = true;
  options.fill_cache = false;
  options.max_skippable_internal_keys = kMaxSweptKeys;
  const std::unique_ptr<rocksdb::Iterator> row(
      NewCheckedIterator(*table.db, options, table.family, *table.indexes));
  uint64_t keys = 0;
  uint64_t bytes = 0;
  for (row->Seek(range.begin); row->Valid(); row->Next()) {
    bytes += row->key().size() + row->value().size();
    if (++keys > kMaxSweptKeys || bytes > kMaxSweptBytes || SystemClock().Now() > deadline)
      return false;
    RowCache::Write(rows_).Change(range.table_id, row->key().ToStringView());
  }
  return row->status().ok();
}

}  // namespace warmstone
