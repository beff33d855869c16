#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Syncs each write-ahead log before the next takes its first record.
//
// RocksDB leaves the old log unsynced. A power loss can then keep the new one and cut the old one
// short between two records, which recovery takes for its end: older writes are lost, and newer
// ones kept.
std::shared_ptr<rocksdb::FileSystem> WithLogsInOrder(
    const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
