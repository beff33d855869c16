#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "db/metrics/read_context.h"
#include "util/clock.h"
#include "util/hash.h"

namespace warmstone {

// Decides which disk reads are timed. All are, until the page cache has served a long run of them:
// the clock would add a tenth to such a read. Then some are picked at random, each standing for
// several, which keeps the sums unbiased. Safe from many threads.
class ReadTiming {
 public:
  static constexpr Duration kFastRead = std::chrono::microseconds(20);
  static constexpr uint32_t kLongRun = 1024;
  static constexpr uint64_t kReadsPerTiming = 16;

  // How many reads the next one stands for; 0 if it is not to be timed.
  uint64_t NextWeight() const {
    if (fast_run_.load(std::memory_order_relaxed) < kLongRun) return 1;
    return Mix64(++ThisThreadReads().disk_timing_draws) % kReadsPerTiming == 0 ? kReadsPerTiming
                                                                               : 0;
  }

  // It writes only when something changes, so that a steady workload shares no cache line.
  void Note(Duration time) {
    const uint32_t run = fast_run_.load(std::memory_order_relaxed);
    const uint32_t next = time > kFastRead ? 0 : run + (run < kLongRun ? 1 : 0);
    if (next != run) fast_run_.store(next, std::memory_order_relaxed);
  }

 private:
  std::atomic<uint32_t> fast_run_ = 0;
};

}  // namespace warmstone
