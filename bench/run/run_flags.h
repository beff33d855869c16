#pragma once

#include <cstdint>

#include "bench/run/workload.h"

namespace warmstone {

// The flags that every family of workloads shares.
struct RunFlags {
  int64_t threads = 1;
  double duration = 0;  // In seconds. It replaces the count of random operations.
  int64_t reads = -1;   // For each thread. Negative leaves it to the step.
  int64_t seed = 0;
  double scale = 1;  // Of the tables that a step loads.

  int64_t warmup_reads = 0;
  int64_t warmup_writes = 0;
  bool warmup_once = false;
  // The runner sees to these two.
  double think_ms = 0;
  double rate = 0;

  // `ops_per_thread` for each of the threads.
  RunLimits Counted(uint64_t ops_per_thread) const {
    const auto clients = static_cast<uint64_t>(threads);
    const bool overflows = ops_per_thread > kUnlimitedOps / clients;
    return {.total_ops = overflows ? kUnlimitedOps : ops_per_thread * clients};
  }
  // No limit without --duration.
  RunLimits Timed() const { return {.duration = FromSeconds(duration)}; }
  // For a step with no count of its own: --duration, or else --reads, or else ten seconds.
  RunLimits Limits() const {
    if (duration > 0) return Timed();
    return reads >= 0 ? Counted(reads) : RunLimits{.duration = FromSeconds(10)};
  }
};

}  // namespace warmstone
