// Keeps a device busy while a cursor's owner works on the rows. RocksDB's own readahead only makes
// reads larger: it waits for each, and the device then waits for it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "db/blocks/disk.h"

namespace warmstone {

// One cursor's reads ahead. Once it has read a table file in order for long enough, the file's next
// piece is always being read on another thread. It sees the cursor's reads while it is the
// ReadContext's. One thread at a time.
class Readahead {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{64} << 20;  // In one piece.

  // `scan_announced` if the cursor's owner has said that it goes far.
  explicit Readahead(bool scan_announced);
  ~Readahead();

  // Whether a file has become worth reading ahead.
  bool ready_to_start() const { return ready_to_start_; }
  // Begins that. The cursor ends at most `bytes_left` from where it is.
  void Start(uint64_t bytes_left);
  // Waits for the reads under way, and lets go of their files and memory.
  void Stop();

  // As FileSource::ReadNow(), within the rows of a file that has a layout.
  Result<std::string_view> Read(const FileSource& file, const FileRead& read);

 private:
  class Stream;

  const bool scan_announced_;
  bool ready_to_start_ = false;
  uint64_t passed_bytes_ = 0;                     // Of all files, since the cursor last jumped.
  std::vector<std::unique_ptr<Stream>> streams_;  // One for each source, the latest read last.
};

}  // namespace warmstone
