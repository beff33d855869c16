// Where operators put what does not fit in their memory.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bench/dss/operators/record_buffer.h"
#include "device/device.h"
#include "device/emulation/timing_model.h"
#include "device/file_io.h"
#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone::tpch {

// Grouping gives half to a sort, which needs four pages to merge.
inline constexpr uint64_t kLeastWorkMemory = 8 * kPageBytes;

struct SpillOptions {
  std::string directory;  // It must exist.
  // For each operator, however many threads it has. At least kLeastWorkMemory.
  uint64_t work_memory = uint64_t{64} << 20;
  TimingModel* model = nullptr;  // Not owned. Null if the device is real.
  bool direct_io = false;        // Where the file system offers it.
};

struct SpillStatistics {
  uint64_t bytes_written = 0;
  uint64_t bytes_read = 0;
  Duration wait{};  // Summed over threads.
  // The most times that one operator wrote the same record out and read it back.
  int passes = 0;
};

// Blocks in one file, which is made at the first write. It has no name, so it goes with this object
// or with the process, however that ends. Safe from many threads. Reads and writes fail once the
// user has interrupted.
class SpillSpace {
 public:
  struct Block {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t checksum = 0;
  };

  explicit SpillSpace(SpillOptions options);

  size_t work_memory() const { return options_.work_memory; }
  // A sixteenth of the work memory in whole pages, up to 1 MiB.
  size_t block_bytes() const { return block_bytes_; }
  SpillStatistics statistics() const;
  void CountPasses(int passes);

  // `buffer` starts on a page, and holds block_bytes().
  Result<Block> Write(char* buffer, size_t bytes);
  Status Read(const Block& block, char* buffer);
  // Lets a later write take its place.
  void Free(const Block& block);

 private:
  Result<uint64_t> Allocate();
  Status Transfer(IoKind kind, uint64_t offset, std::span<char> pages);
  std::string Name() const { return "the spill file in " + options_.directory; }

  const SpillOptions options_;
  const size_t block_bytes_;

  mutable Mutex mutex_;
  Descriptor file_;  // Opened under the lock, before any transfer.
  uint64_t end_offset_ GUARDED_BY(mutex_) = 0;
  std::set<uint64_t> free_offsets_ GUARDED_BY(mutex_);
  SpillStatistics statistics_ GUARDED_BY(mutex_);
};

// Records in a SpillSpace, which must outlive it. One thread at a time.
class SpillRun {
 public:
  explicit SpillRun(SpillSpace& space) : space_(space) {}
  SpillRun(SpillRun&&) = default;
  ~SpillRun();

  // Takes a block of memory, until Flush().
  Status Append(const Record& record);
  Status Flush();

  // These two are about what has been flushed.
  bool empty() const { return blocks_.empty(); }
  Status ForEach(RecordSink sink) const;

 private:
  friend class RunReader;

  Status AppendBytes(std::string_view bytes);
  Status WriteBlock();

  SpillSpace& space_;
  std::vector<SpillSpace::Block> blocks_;
  std::optional<AlignedBuffer> buffer_;
  size_t buffered_bytes_ = 0;
};

// Reads a flushed run, which must outlive it, in a block of memory.
class RunReader {
 public:
  explicit RunReader(const SpillRun& run) : run_(run), buffer_(run.space_.block_bytes()) {}

  // False at the end and after an error. The bytes last until the next call.
  bool Next(Record& record);
  const Status& status() const { return status_; }

 private:
  std::string_view Take(size_t bytes);

  const SpillRun& run_;
  AlignedBuffer buffer_;
  size_t next_block_ = 0;
  std::string_view unread_;  // In the buffer.
  std::string joined_;       // What lay in more than one block.
  Status status_;
};

}  // namespace warmstone::tpch
