#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "db/blocks/table_file.h"

namespace rocksdb {
class Comparator;
class Env;
class Iterator;
class SstFileReader;
}  // namespace rocksdb

namespace warmstone {

struct BlockRange {
  bool operator==(const BlockRange&) const = default;

  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// Says which data block of a table file a key belongs in, without reading any.
//
// RocksDB offers no way to ask an index, and its formats and compressions are many. So this seeks
// with RocksDB's own reader, over a file that declines to read data and notes what was asked for.
// It holds the file's index in memory. Safe from many threads, though a Cursor is not.
class BlockLocator {
 public:
  // Null if RocksDB cannot open the file that way.
  static std::shared_ptr<BlockLocator> Open(std::shared_ptr<TableFile> file,
                                            const rocksdb::Comparator& comparator);
  BlockLocator();
  ~BlockLocator();

  class Cursor {
   public:
    explicit Cursor(std::shared_ptr<BlockLocator> locator);
    ~Cursor();

    // Absent past the last key.
    std::optional<BlockRange> Locate(const rocksdb::Slice& user_key);

   private:
    std::shared_ptr<BlockLocator> locator_;
    std::unique_ptr<rocksdb::Iterator> iterator_;
    std::optional<BlockRange> previous_;
  };

 private:
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::SstFileReader> reader_;
};

}  // namespace warmstone
