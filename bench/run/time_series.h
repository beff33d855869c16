#pragma once

#include <cstdint>
#include <vector>

#include "bench/run/latency_histogram.h"
#include "util/clock.h"

namespace warmstone {

// One interval of a time series.
struct SeriesSample {
  Duration end{};  // Since the start of the run.
  Duration length{};
  uint64_t ops = 0;
  double mean_us = 0;
  double p99_us = 0;
  double cpu_idle = 0;
  uint64_t disk_reads = 0;
  uint64_t flash_hits = 0;
};

// Totals since the start of a run.
struct RunTotals {
  Duration elapsed{};
  Duration cpu_time{};
  uint64_t ops = 0;
  uint64_t disk_reads = 0;
  uint64_t flash_hits = 0;
};

// Turns totals into samples. The period doubles after each thousand, so a year's run has about
// fifteen thousand. One thread at a time.
class TimeSeries {
 public:
  TimeSeries(Duration period, int processors) : period_(period), processors_(processors) {}

  // When the next sample is due, since the start of the run.
  Duration due() const { return latest_.elapsed + period_; }
  // `latency` is of the requests since the last call. An interval of under half a period, such as
  // the end of a run, joins the one before.
  void Add(const RunTotals& totals, const LatencyHistogram& latency);
  const std::vector<SeriesSample>& samples() const { return samples_; }

 private:
  Duration period_;
  const int processors_;
  std::vector<SeriesSample> samples_;
  // At the start and the end of the last sample, and between them.
  RunTotals previous_;
  RunTotals latest_;
  LatencyHistogram latency_;
};

// The share of `processors` that `cpu_time` leaves unused in `elapsed`.
double IdleShare(Duration cpu_time, Duration elapsed, int processors);

}  // namespace warmstone
