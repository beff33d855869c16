// Keeps a slow disk busy while a cursor's owner works on the rows. RocksDB's own readahead only
// makes reads larger: it waits for each, and the disk then waits for it.
#pragma once

#include <rocksdb/file_system.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "util/clock.h"

namespace warmstone {

class Meter;

// One cursor's reads ahead. Once it has read a table file in order for long enough, the file's next
// piece is always being read on another thread. One thread at a time.
class Readahead {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{64} << 20;  // In one piece.

  struct Source;

  // `scan_announced` if the cursor's owner has said that it goes far.
  explicit Readahead(bool scan_announced);
  ~Readahead();

  // Whether a file has become worth reading ahead.
  bool ready_to_start() const { return ready_to_start_; }
  // Begins that. The cursor ends at most `bytes_left` from where it is.
  void Start(uint64_t bytes_left);
  // Waits for the reads under way, and lets go of their files and memory.
  void Stop();

  // As FSRandomAccessFile::Read(), for the file system.
  rocksdb::IOStatus Read(const std::shared_ptr<Source>& source, uint64_t offset,
                         std::span<char> out, const rocksdb::IOOptions& options,
                         rocksdb::Slice& result);

 private:
  class Stream;

  const bool scan_announced_;
  bool ready_to_start_ = false;
  uint64_t passed_bytes_ = 0;                     // Of all files, since the cursor last jumped.
  std::vector<std::unique_ptr<Stream>> streams_;  // One for each file, the latest read last.
};

// Changes nothing for reads without a ReadContext::readahead. `meter` is that of `base`, and knows
// where each table file's rows end. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewReadaheadFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter);

}  // namespace warmstone
