// What a run measures: latencies, a time series and totals.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "bench/run/workload.h"

namespace warmstone {

// Response times, each to within 1%, in at most 30 KiB. Count, mean, deviation and extremes are
// exact. Every figure of an empty one is 0. One thread at a time.
class LatencyHistogram {
 public:
  struct Bucket {
    double microseconds = 0;  // Its middle.
    uint64_t count = 0;
  };

  void Add(Duration latency) {
    const auto nanoseconds = static_cast<uint64_t>(std::max<Duration::rep>(latency.count(), 0));
    const size_t index = IndexOf(nanoseconds);
    if (index >= counts_.size()) counts_.resize(index + 1);
    ++counts_[index];
    ++count_;
    const auto value = static_cast<double>(nanoseconds);
    sum_ += value;
    sum_of_squares_ += value * value;
    min_nanoseconds_ = std::min(min_nanoseconds_, nanoseconds);
    max_nanoseconds_ = std::max(max_nanoseconds_, nanoseconds);
  }
  void Merge(const LatencyHistogram& other);

  uint64_t count() const { return count_; }
  double MinMicroseconds() const;
  double MaxMicroseconds() const;
  double MeanMicroseconds() const;
  double DeviationMicroseconds() const;
  // The time that `percent` of the requests did not exceed.
  double PercentileMicroseconds(double percent) const;
  // Those that are not empty, fastest first.
  std::vector<Bucket> Buckets() const;

 private:
  // Each doubling of the time has 2^kPrecisionBits buckets of equal width.
  static constexpr int kPrecisionBits = 6;

  static size_t IndexOf(uint64_t nanoseconds) {
    const int shift = std::max(64 - std::countl_zero(nanoseconds) - kPrecisionBits - 1, 0);
    return (static_cast<size_t>(shift) << kPrecisionBits) + (nanoseconds >> shift);
  }

  std::vector<uint64_t> counts_;
  uint64_t count_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
  uint64_t min_nanoseconds_ = std::numeric_limits<uint64_t>::max();
  uint64_t max_nanoseconds_ = 0;
};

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

struct RequestLatency {
  std::string kind;
  LatencyHistogram histogram;
};

struct Measurement {
  Duration elapsed{};
  Duration client_time{};  // Summed over the clients.
  // The share of the usable processors' time that this process left unused.
  double cpu_idle = 0;
  Tally total;
  std::vector<Tally> clients;
  // Empty unless latency was measured.
  std::vector<RequestLatency> latencies;
  std::vector<SeriesSample> series;
  // At a fixed rate, the requests that were due and not begun when the time was up.
  uint64_t backlog = 0;
  bool stopped_early = false;

  double OpsPerSecond() const;
  // `count` for each operation; 0 without any.
  double PerOp(double count) const;
  LatencyHistogram OverallLatency() const;
};

}  // namespace warmstone
