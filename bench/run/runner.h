// The one workload runner: a thread for each client, in a closed loop or at a fixed arrival rate.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/run/measurement.h"

namespace warmstone {

struct Progress {
  Duration elapsed{};
  std::vector<uint64_t> client_ops;
  uint64_t ops = 0;
  double fraction_done = -1;  // Negative if unknown.
};

// Is told of a run's progress once every period, on the thread that started the run. An error ends
// the run.
struct Watcher {
  Duration period{};
  std::function<Status(const Progress&)> notify;
};

struct RunOptions {
  // Costs one reading of the clock for each request.
  bool measure_latency = false;
  // The mean of a measured client's random rest before each request.
  Duration think_time{};
  // Above 0, requests fall due at this even rate, and the next free client takes each. Its latency
  // counts from when it was due.
  double requests_per_second = 0;
  // Above 0, and with `measure_latency`, a time series is kept.
  Duration sample_period{};
  // For each sample, fills in what the storage has done so far. It may be null.
  std::function<void(RunTotals&)> count_storage;
  std::vector<Watcher> watchers;
  // Polled while the run lasts. Once it says so, the clients stop after their current request.
  std::function<bool()> should_stop;
};

// Both return once every thread has ended, with the first error if there was one.
Result<Measurement> Run(Workload& workload, const RunOptions& options);
// Runs the same clients, without the background ones, for `ops` operations in all.
Result<Measurement> WarmUp(Workload& workload, uint64_t ops, const RunOptions& options);

// Calls `work` for each worker in [0, count), all at once, and returns the first one's failure.
Status InParallel(size_t count, const std::function<Status(size_t worker)>& work);

// The processors that this process may run on.
int UsableProcessors();

}  // namespace warmstone
