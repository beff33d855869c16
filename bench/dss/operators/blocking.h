// The operators that take all their input before they give any output.
#pragma once

#include <memory>

#include "bench/dss/operators/spill_space.h"
#include "util/errors.h"

namespace warmstone::tpch {

// Its SpillSpace must outlive it.
class BlockingOperator {
 public:
  virtual ~BlockingOperator() = default;

  // Safe from many threads, which wait less if each gives its own number.
  Status Add(const Record& record, size_t worker = 0) {
    WARMSTONE_RETURN_IF_ERROR(CheckLengths(record));
    return Take(record, worker);
  }
  // Call it once, after the last Add(), if none has failed.
  virtual Status Drain(RecordSink sink) = 0;

 private:
  virtual Status Take(const Record& record, size_t worker) = 0;
};

// Sorts bytewise, by key and then by value. When its memory is full it writes a sorted run, and in
// the end it merges the runs, in as many passes as the memory requires. Up to `workers` threads
// sort at once, and share the memory, which is the space's work memory unless it is given.
std::unique_ptr<BlockingOperator> NewSorter(SpillSpace& space, size_t workers = 1,
                                            std::optional<size_t> memory_bytes = {});
// A sorter that keeps only the first `count` records, in memory.
std::unique_ptr<BlockingOperator> NewTopN(size_t count);

// All values have one size, and no alignment. The order of folding must not matter.
using FoldFunction = void (*)(char* total, const char* more);
// Folds the values of each key into one, and gives them in the order of the keys. The workers fold
// in hash tables of their own, in half of the memory. A full table is emptied into a sort, which
// brings each key's partial results together.
std::unique_ptr<BlockingOperator> NewGrouper(SpillSpace& space, size_t workers, FoldFunction fold);

// Keeps records in memory as far as they fit, and spills the rest. It may be drained many times.
std::unique_ptr<BlockingOperator> NewSpool(SpillSpace& space);

}  // namespace warmstone::tpch
