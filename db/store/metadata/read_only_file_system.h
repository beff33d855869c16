#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Refuses every change, with NotSupported. Each RocksDB that is not the writer runs on one: as they
// open or close, several versions delete the files that they take for trash or for obsolete, such
// as a running writer's newest. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewReadOnlyFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
