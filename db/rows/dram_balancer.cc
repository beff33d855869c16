#include "db/rows/dram_balancer.h"

#include <algorithm>

#include "db/rocks/compat.h"

namespace warmstone {

DramBalancer::DramBalancer(RowCache& rows, std::shared_ptr<rocksdb::Cache> blocks,
                           std::shared_ptr<rocksdb::Statistics> statistics)
    : rows_(rows),
      blocks_(std::move(blocks)),
      statistics_(std::move(statistics)),
      budget_bytes_(blocks_->GetCapacity()),
      split_(budget_bytes_) {
  Rebalance();
}

void DramBalancer::Rebalance() {
  if (!mutex_.try_lock()) return;
  const MutexLock lock(mutex_, std::adopt_lock);
  // Index and filter blocks come before all data, so even their misses speak for the block cache.
  // RocksDB counts a victim cache's hits among those of DRAM.
  const uint64_t victim_hits = statistics_->getTickerCount(rocksdb::SECONDARY_CACHE_HITS);
  const uint64_t all_hits = statistics_->getTickerCount(rocksdb::BLOCK_CACHE_HIT);
  const uint64_t block_hits = all_hits - std::min(victim_hits, all_hits) +
                              statistics_->getTickerCount(rocksdb::BLOCK_CACHE_INDEX_MISS) +
                              statistics_->getTickerCount(rocksdb::BLOCK_CACHE_FILTER_MISS);
  const uint64_t row_bytes = split_.Update({.row_hits = rows_.dram_hits(),
                                            .block_hits = block_hits,
                                            .row_bytes = rows_.dram().used_bytes(),
                                            .block_bytes = blocks_->GetUsage()});
  if (row_bytes == row_capacity_bytes_) return;
  // A move can evict gigabytes, which this reader must not offer to a victim cache.
  const ScopedValue discard(ThisThreadReads().eviction, Eviction::kDiscard);
  // Whichever side shrinks goes first.
  if (row_bytes < row_capacity_bytes_) rows_.dram().SetCapacity(row_bytes);
  blocks_->SetCapacity(budget_bytes_ - row_bytes);
  if (row_bytes > row_capacity_bytes_) rows_.dram().SetCapacity(row_bytes);
  row_capacity_bytes_ = row_bytes;
}

}  // namespace warmstone
