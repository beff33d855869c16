#include "bench/run/time_series.h"

#include <algorithm>

#include "bench/run/workload.h"

namespace warmstone {

void TimeSeries::Add(const RunTotals& totals, const LatencyHistogram& latency) {
  constexpr size_t kSamplesOfOnePeriod = 1000;
  if (samples_.empty() || totals.elapsed - latest_.elapsed >= period_ / 2) {
    samples_.emplace_back();
    previous_ = latest_;
    latency_ = {};
    if (samples_.size() % kSamplesOfOnePeriod == 0) period_ *= 2;
  }
  latest_ = totals;
  latency_.Merge(latency);
  const Duration length = totals.elapsed - previous_.elapsed;
  samples_.back() = {
      .end = totals.elapsed,
      .length = length,
      .ops = totals.ops - previous_.ops,
      .mean_us = latency_.MeanMicroseconds(),
      .p99_us = latency_.PercentileMicroseconds(99),
      .cpu_idle = IdleShare(totals.cpu_time - previous_.cpu_time, length, processors_),
      .disk_reads = totals.disk_reads - previous_.disk_reads,
      .flash_hits = totals.flash_hits - previous_.flash_hits,
  };
}

double IdleShare(Duration cpu_time, Duration elapsed, int processors) {
  if (elapsed <= Duration::zero()) return 0;
  return std::clamp(1 - Seconds(cpu_time) / (Seconds(elapsed) * processors), 0.0, 1.0);
}

}  // namespace warmstone
