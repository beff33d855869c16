// A power loss can leave a write-ahead log that ends in zeros, because the file grew before its
// data arrived. RocksDB's writer takes that for the end of the log, and a secondary for corruption.
#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Ends each write-ahead log before a record that runs out in zeros and fails its checksum. Any
// other damage is passed on, for RocksDB to report. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> WithoutTornLogTails(
    const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
