// To ingest a file, RocksDB before 8.9 reads its first and last data blocks for their keys, and
// does not ask whether those reads have failed. It then aborts, or enters the file with wrong
// bounds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "db/rocks/file_types.h"

namespace warmstone {

struct FileEnds {
  uint64_t head_bytes = 0;   // At or past the end of the first data block.
  uint64_t tail_offset = 0;  // At or before the last one.
};

// Opens a file and reads both ends at once, so that later reads there cannot fail.
IOStatus OpenWithHeldEnds(rocksdb::FileSystem& file_system, const std::string& path,
                          const FileEnds& ends, std::unique_ptr<FSRandomAccessFile>* file);

}  // namespace warmstone
