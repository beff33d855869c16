#pragma once

#include <mutex>
#include <string_view>

#include "bench/dss/operators/spill_run.h"
#include "util/errors.h"

namespace warmstone::tpch {

// Rows that are read more than once: in memory as far as they fit, and the rest spilled.
class Spool {
 public:
  // `space` must outlive it.
  explicit Spool(SpillSpace& space)
      : space_(space), first_(space.work_memory() - space.block_bytes(), 0), rest_(space) {}

  // Safe from many threads.
  Status Add(std::string_view row) {
    const Record record = {{}, row};
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(record));
    const std::lock_guard lock(mutex_);
    if (!first_.HasRoomFor(record)) return rest_.Append(record);
    first_.Add(record);
    return {};
  }

  // Gives the rows as values, after the last Add().
  Status ForEach(RecordSink sink) {
    Status status = rest_.Flush();
    if (!rest_.empty()) space_.CountPasses(1);
    first_.ForEach([&](const char* stored) {
      if (status.ok()) status = sink({}, RecordAt(stored).value);
    });
    return status.ok() ? rest_.ForEach(sink) : status;
  }

 private:
  SpillSpace& space_;
  std::mutex mutex_;
  RecordBuffer first_;
  SpillRun rest_;
};

}  // namespace warmstone::tpch
