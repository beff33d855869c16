// Which parts of which table files the reads of a key range touch.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "db/blocks/table_file.h"
#include "warmstone/operations.h"

namespace rocksdb {
class Comparator;
struct ColumnFamilyMetaData;
}  // namespace rocksdb

namespace warmstone {

// Where one end of a key range lies among the keys of a file.
enum class BoundPlace { kBeforeAll, kWithin, kAfterAll };

struct RangeFile {
  std::string path;
  uint64_t file_bytes = 0;
  BoundPlace lower = BoundPlace::kBeforeAll;
  BoundPlace upper = BoundPlace::kAfterAll;
};

// The files that hold keys of the range, newest level first, and those beside them that a cursor
// looks into when it seeks.
std::vector<RangeFile> FilesOfRange(const rocksdb::ColumnFamilyMetaData& family,
                                    const rocksdb::Comparator& comparator,
                                    const WarmOptions& range);

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// In whole extents, with what a cursor reads ahead. It may read the file's index from the disk.
ByteRange DataOfRange(const std::shared_ptr<TableFile>& file, const RangeFile& place,
                      const rocksdb::Comparator& comparator, const WarmOptions& range);

}  // namespace warmstone
