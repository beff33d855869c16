#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

struct BlockContext;

// `disk`, except that table files are read through flash, and leave it when they are deleted.
std::shared_ptr<rocksdb::FileSystem> NewBlockFileSystem(
    std::shared_ptr<BlockContext> context, const std::shared_ptr<rocksdb::FileSystem>& disk);

}  // namespace warmstone
