// Before 8.7, RocksDB's merging of table files can drop the error of one: a scan then ends early,
// or shows what the unread block would have hidden, and says OK. From 8.0 on a compaction can do
// the same, which loses the rows for good.
//
// No hook tells of a block that failed its checksum, but the statistics do. A miss of the block
// cache is counted before a block is read, and with read_amp_bytes_per_bit its size is counted
// once it has been read, checked and parsed. A miss without that sequel is a failure.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <functional>

#include "db/rocks/index_memory.h"

namespace warmstone {

// With a newer RocksDB, none of these changes anything.

// `options` has its statistics.
void CountFailedBlocks(rocksdb::DBOptions& options, rocksdb::BlockBasedTableOptions& table);

// DB::NewIterator(), for a database with those options. The caller owns the result, which stays
// failed once a block has failed: RocksDB would use that block again without a word. A block of a
// paged index has a sequel only if it goes into the cache, so beside those it always fills that.
rocksdb::Iterator* NewCheckedIterator(rocksdb::DB& db, rocksdb::ReadOptions options,
                                      rocksdb::ColumnFamilyHandle* family,
                                      const IndexMemory& indexes);

// Adds a listener to `options`. The result fails once a compaction has dropped an error. The
// MANIFEST must then take no more edits, so that the output never replaces the input.
std::function<rocksdb::IOStatus()> WatchCompactions(rocksdb::DBOptions& options);

}  // namespace warmstone
