// The one FileSystem through which RocksDB meets the meter, the sampler, a cursor's readahead and
// the block cache. A read passes the sampler, flash, the readahead and the meter, in that order.
#pragma once

#include <rocksdb/file_system.h>

#include <memory>
#include <optional>

#include "db/advisor/sampler.h"
#include "db/blocks/block_cache.h"

namespace warmstone {

struct TierParts {
  // Counts and times random reads, appends and the syncs of logs. The only part that is required.
  std::shared_ptr<Meter> meter;
  // Table files are read through it, and leave it when they are deleted.
  std::shared_ptr<BlockCache> cache = nullptr;
  std::shared_ptr<Sampler> sampler = nullptr;
  // Whether a table file's reads count for its table even without a cache, at the cost of one read
  // when it is first opened. The sampler and the readahead need that.
  bool identifies_files = false;
};

// Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewTierFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, TierParts parts);

// Absent unless one of the layers of `file_system` is such a one, with a cache.
std::optional<BlockLayer> FindBlockLayer(const rocksdb::FileSystem& file_system);

}  // namespace warmstone
