#pragma once

#include <rocksdb/cache.h>
#include <rocksdb/statistics.h>

#include <cstdint>
#include <memory>

#include "db/metrics/read_context.h"
#include "db/rows/cache/dram_split.h"
#include "db/rows/cache/row_cache.h"
#include "util/mutex.h"

namespace warmstone {

// Resizes the row cache and RocksDB's block cache so that together they keep to one budget. It is
// driven by the reads themselves. Safe from many threads.
class DramBalancer {
 public:
  // The budget is the block cache's present capacity.
  DramBalancer(RowCache& rows, std::shared_ptr<rocksdb::Cache> blocks,
               std::shared_ptr<rocksdb::Statistics> statistics);

  // Call these for reads that DRAM rows did not serve. Now and then they rebalance.
  void NoteGet() { NoteWork(16); }
  void NoteCursorStep() { NoteWork(1); }

 private:
  void NoteWork(uint32_t units) {
    // A prime, so that a thread that alternates between stores does not always pick the same.
    constexpr uint32_t kUnitsPerRebalance = 4099;
    uint32_t& units_done = ThisThreadReads().work_since_rebalance;
    units_done += units;
    if (units_done < kUnitsPerRebalance) return;
    units_done -= kUnitsPerRebalance;
    Rebalance();
  }
  void Rebalance();

  RowCache& rows_;
  const std::shared_ptr<rocksdb::Cache> blocks_;
  const std::shared_ptr<rocksdb::Statistics> statistics_;
  const uint64_t budget_bytes_;

  Mutex mutex_;
  DramSplit split_ GUARDED_BY(mutex_);
  uint64_t row_capacity_bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
