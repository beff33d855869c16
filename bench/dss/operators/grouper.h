#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "bench/dss/operators/record_buffer.h"
#include "bench/dss/operators/spill_space.h"

namespace warmstone::tpch {

// Folds the values of each key into one. The workers fold in hash tables of their own, in half of
// the memory. A full table is emptied into a sort, which brings each key's partial results
// together.
class Grouper {
 public:
  // All values have one size, and no alignment. The order of folding must not matter.
  using Fold = void (*)(char* total, const char* more);

  // `space` must outlive it.
  Grouper(SpillSpace& space, size_t workers, Fold fold);
  ~Grouper();

  // Safe from many threads, which wait less if each gives its own number.
  Status Add(std::string_view key, std::string_view value, size_t worker);
  // In the order of the keys. Call it once, after the last Add(), if none has failed.
  Status Drain(RecordSink sink);

 private:
  class State;
  const std::unique_ptr<State> state_;
};

}  // namespace warmstone::tpch
