#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Puts off creating a write-ahead log that cannot be created now until its first record, whose
// write then fails if the disk still does.
//
// Older RocksDB has by then half sealed the write buffer. If that holds a range delete, a build
// with assertions, such as Debian's, aborts the process at the next attempt.
std::shared_ptr<rocksdb::FileSystem> WithDeferredLogs(
    const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
