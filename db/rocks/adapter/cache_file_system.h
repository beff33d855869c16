// The one FileSystem through which RocksDB meets the meter, the sampler, a cursor's readahead and
// the block cache. A read passes the sampler, flash, the readahead and the meter, in that order.
#pragma once

#include <rocksdb/file_system.h>

#include <memory>
#include <optional>

#include "db/tier/cache_stack.h"

namespace warmstone {

// Counts and times random reads, appends and the syncs of logs. Table files are read through the
// stack's block cache, and leave it when they are deleted. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewCacheFileSystem(
    const CacheStack& caches, const std::shared_ptr<rocksdb::FileSystem>& base);
// The same for a database that gets no listener: it warms the outputs of compactions by itself.
std::shared_ptr<rocksdb::FileSystem> NewWarmingFileSystem(
    const CacheStack& caches, const std::shared_ptr<rocksdb::FileSystem>& base);
// The same, with its I/O counted and nothing cached or sampled.
std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter);
// The same, but it also tells `meter` what each file is, at the cost of a read.
std::shared_ptr<rocksdb::FileSystem> NewIdentifyingFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter);

// Absent unless one of the layers of `file_system` is such a one, with a cache.
std::optional<BlockLayer> FindBlockLayer(const rocksdb::FileSystem& file_system);

}  // namespace warmstone
