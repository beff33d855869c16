#pragma once

#include <memory>
#include <optional>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

struct BlockContext;

// `disk`, except that table files are read through flash, and leave it when they are deleted.
std::shared_ptr<rocksdb::FileSystem> NewBlockFileSystem(
    std::shared_ptr<BlockContext> context, const std::shared_ptr<rocksdb::FileSystem>& disk);

// What such a file system was made from.
struct BlockLayer {
  std::shared_ptr<BlockContext> context;
  std::shared_ptr<rocksdb::FileSystem> disk;
};

// Absent if there is none among the layers of `file_system`.
std::optional<BlockLayer> FindBlockLayer(const rocksdb::FileSystem& file_system);

}  // namespace warmstone
