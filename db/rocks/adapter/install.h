// Has a database read through a CacheStack. What these put into its options keeps the stack's parts
// alive. Neither can fail.
#pragma once

#include <rocksdb/options.h>

#include <memory>

#include "db/rocks/index_memory.h"
#include "db/tier/cache_stack.h"

namespace warmstone {

// Replaces `options.env` by one that differs only in its CacheFileSystem, and adds listeners. They
// own the new Env, so they must stay in `options.listeners`. A `base` stands in for the present
// `options.env`: the files live on it, and the threads are RocksDB's default. `indexes` watches
// the files that are opened.
void InstallInDatabase(const CacheStack& caches, rocksdb::DBOptions& options,
                       const std::shared_ptr<rocksdb::FileSystem>& base = nullptr,
                       IndexMemory* indexes = nullptr);
// Adds the collector that warming needs. Call it once the comparator is set.
void InstallInColumnFamily(const CacheStack& caches, rocksdb::ColumnFamilyOptions& options);

}  // namespace warmstone
