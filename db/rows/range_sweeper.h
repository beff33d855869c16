#pragma once

#include <rocksdb/snapshot.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "db/rows/cache/row_cache.h"
#include "db/rows/row_host.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {

// Takes small range deletes off the list of deleted ranges, so that it stays short and exact. It
// reads which keys each has deleted, from a snapshot taken just before, and erases their rows. Its
// thread starts with the first range delete. Safe from many threads.
class RangeSweeper {
 public:
  // The first two are borrowed. `request_checkpoint` is called on the sweeper's thread.
  RangeSweeper(RowCache& rows, RowHost& host, std::function<void()> request_checkpoint)
      : rows_(rows), host_(host), request_checkpoint_(std::move(request_checkpoint)) {}
  ~RangeSweeper() { background_.Stop(); }

  // `db` is borrowed until Stop().
  void Start(rocksdb::DB& db);
  // After the last write. Sweeps for a moment more, and releases every snapshot.
  void Stop();

  // In place of write.ChangeRange(). It does no I/O.
  void ChangeRange(RowCache::Write& write, uint32_t table_id, std::string_view begin,
                   std::string_view end);
  // Sweeps the ranges that have ended, so that their snapshots keep no data from a compaction.
  void CatchUp() { SweepEnded(TimePoint::max()); }

 private:
  struct Range {
    uint32_t table_id = 0;
    std::string begin;
    std::string end;
    uint64_t epoch = 0;
    std::unique_ptr<rocksdb::ManagedSnapshot> before;
  };

  bool Work();
  // Those left at `deadline` become lasting ranges.
  void SweepEnded(TimePoint deadline);
  // False if there is none up to that epoch, or the store is of no more use.
  bool SweepOldest(uint64_t last_epoch, TimePoint deadline);
  // False if the range is too large, cannot be read, or is not done by the deadline.
  bool EraseRows(const Range& range, const RowTable& table, TimePoint deadline);

  RowCache& rows_;
  RowHost& host_;
  const std::function<void()> request_checkpoint_;

  Mutex sweep_mutex_;  // Held for one range, I/O included.
  Mutex mutex_;
  rocksdb::DB* db_ GUARDED_BY(mutex_) = nullptr;
  bool has_thread_ GUARDED_BY(mutex_) = false;
  std::deque<Range> queue_ GUARDED_BY(mutex_);  // The pending ones of DeletedRanges, in order.
  size_t queued_bytes_ GUARDED_BY(mutex_) = 0;
  uint64_t swept_since_checkpoint_ = 0;  // The thread's.
  BackgroundTask background_;
};

}  // namespace warmstone
