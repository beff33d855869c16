#pragma once

#include <cstdint>

namespace warmstone {

// Divides one DRAM budget between rows and blocks, in proportion to the reads that each has saved
// of late. Hit ratios grow roughly with the logarithm of a cache's size, and then that is where the
// last byte of each saves the same. Neither side falls so low that it could not show its worth
// again, and what one has not filled is lent to the other. Not thread-safe.
class DramSplit {
 public:
  // Counts since opening.
  struct Reading {
    uint64_t row_hits = 0;
    uint64_t block_hits = 0;
    uint64_t row_bytes = 0;
    uint64_t block_bytes = 0;
  };

  explicit DramSplit(uint64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // The rows' capacity. Blocks get the rest.
  uint64_t Update(const Reading& reading);

 private:
  const uint64_t budget_bytes_;
  Reading last_;
  // Both start equal, so the first few hits move little.
  double recent_row_hits_ = 64;
  double recent_block_hits_ = 64;
  uint64_t row_capacity_bytes_ = 0;
};

}  // namespace warmstone
