#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "bench/dss/operators/record_buffer.h"
#include "bench/dss/operators/spill_space.h"

namespace warmstone::tpch {

// Sorts records bytewise, by key and then by value. When its memory is full it writes a sorted run,
// and in the end it merges the runs, in as many passes as the memory requires.
class Sorter {
 public:
  // `space` must outlive it. Up to `workers` threads sort at once, and share the memory.
  explicit Sorter(SpillSpace& space, size_t workers = 1)
      : Sorter(space, workers, space.work_memory()) {}
  Sorter(SpillSpace& space, size_t workers, size_t memory_bytes);
  ~Sorter();

  // Safe from many threads, which wait less if each gives its own number.
  Status Add(std::string_view key, std::string_view value, size_t worker = 0);
  // Call it once, after the last Add(), if none has failed.
  Status Drain(RecordSink sink);

 private:
  class State;
  const std::unique_ptr<State> state_;
};

}  // namespace warmstone::tpch
