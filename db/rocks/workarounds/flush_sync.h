// When the sync of a directory fails in an atomic flush, RocksDB does not put the flush's memtables
// back, and every later flush waits for them for good. It does recover from a failed MANIFEST
// write.
#pragma once

#include <memory>

namespace rocksdb {
struct DBOptions;
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Holds back such a failure. The sync is then owed: each write to the MANIFEST tries it first, and
// fails with it. Adds a listener to `options`. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> WithFlushSyncsOwed(
    rocksdb::DBOptions& options, const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
