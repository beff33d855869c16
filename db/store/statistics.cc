#include <rocksdb/db.h>
#include <rocksdb/statistics.h>

#include <algorithm>

#include "cache/flash_cache.h"
#include "db/rocksdb_compat.h"
#include "db/store/store_state.h"

namespace warmstone::internal {

Statistics StoreState::GetStatistics() {
  if (const Gate::Pass pass = gate_.Enter()) return ReadCounters(MeasureDram());
  const std::lock_guard lock(close_mutex_);
  return final_statistics_.value_or(Statistics());
}

DramStatistics StoreState::MeasureDram() const {
  DramStatistics dram;
  const std::shared_ptr<rocksdb::DB> db = catalog_.db();
  if (db == nullptr) return dram;
  // RocksDB counts what its secondary cache served among the block cache's hits.
  const rocksdb::Statistics& tickers = *rocksdb_options_.statistics;
  const uint64_t victim_hits = tickers.getTickerCount(rocksdb::SECONDARY_CACHE_HITS);
  dram.block_hits =
      std::max(tickers.getTickerCount(rocksdb::BLOCK_CACHE_HIT), victim_hits) - victim_hits;
  if (rows_ != nullptr) {
    dram.row_hits = rows_->dram_hits();
    dram.row_bytes = rows_->dram_bytes();
  }
  dram.block_bytes = block_cache_->GetUsage();
  db->GetAggregatedIntProperty(rocksdb::DB::Properties::kEstimateTableReadersMem,
                               &dram.table_reader_bytes);
  db->GetAggregatedIntProperty(rocksdb::DB::Properties::kSizeAllMemTables,
                               &dram.write_buffer_bytes);
  return dram;
}

Statistics StoreState::ReadCounters(const DramStatistics& dram) const {
  Statistics statistics;
  statistics.gets = gets_.Sum();
  statistics.writes = writes_.Sum();
  statistics.dram = dram;
  if (flash_ != nullptr) statistics.flash = flash_->GetStatistics();
  if (blocks_) statistics.disk = blocks_->GetDiskStatistics();
  return statistics;
}

}  // namespace warmstone::internal
