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

  // While one exists, this thread's reads through a NewReadaheadFileSystem() are the cursor's.
  class Scope {
   public:
    explicit Scope(Readahead& readahead) : outer_(std::exchange(current_, &readahead)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    Readahead* const outer_;
  };

  // `scan_announced` if the cursor's owner has said that it goes far.
  explicit Readahead(bool scan_announced);
  ~Readahead();

  // Null outside a Scope.
  static Readahead* OfThisThread() { return current_; }
  // How long reads for this thread's cursors have run without it waiting, since it started.
  static Duration TimeOverlapped();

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

  static inline thread_local Readahead* current_ = nullptr;

  const bool scan_announced_;
  bool ready_to_start_ = false;
  uint64_t passed_bytes_ = 0;                     // Of all files, since the cursor last jumped.
  std::vector<std::unique_ptr<Stream>> streams_;  // One for each file, the latest read last.
};

// Changes nothing for reads outside a Readahead::Scope. `meter` is that of `base`, and knows where
// each table file's rows end. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewReadaheadFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter);

}  // namespace warmstone
