#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

// Fails a write that would pass the process's limit on file size, where the kernel would raise
// SIGXFSZ, and reserves no space past that limit. Null stands for the machine's own file system.
std::shared_ptr<rocksdb::FileSystem> WithinFileSizeLimit(std::shared_ptr<rocksdb::FileSystem> base);

}  // namespace warmstone
