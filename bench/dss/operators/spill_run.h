#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/dss/operators/record_buffer.h"
#include "bench/dss/operators/spill_space.h"
#include "device/device.h"

namespace warmstone::tpch {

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
