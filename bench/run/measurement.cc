#include "bench/run/measurement.h"

#include <cmath>

namespace warmstone {
namespace {

constexpr double kNanosecondsPerMicrosecond = 1000;

}  // namespace

void LatencyHistogram::Merge(const LatencyHistogram& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (size_t i = 0; i < other.counts_.size(); ++i) counts_[i] += other.counts_[i];
  count_ += other.count_;
  sum_ += other.sum_;
  sum_of_squares_ += other.sum_of_squares_;
  min_nanoseconds_ = std::min(min_nanoseconds_, other.min_nanoseconds_);
  max_nanoseconds_ = std::max(max_nanoseconds_, other.max_nanoseconds_);
}

double LatencyHistogram::MinMicroseconds() const {
  return count_ == 0 ? 0 : static_cast<double>(min_nanoseconds_) / kNanosecondsPerMicrosecond;
}

double LatencyHistogram::MaxMicroseconds() const {
  return static_cast<double>(max_nanoseconds_) / kNanosecondsPerMicrosecond;
}

double LatencyHistogram::MeanMicroseconds() const {
  return count_ == 0 ? 0 : sum_ / static_cast<double>(count_) / kNanosecondsPerMicrosecond;
}

double LatencyHistogram::DeviationMicroseconds() const {
  if (count_ == 0) return 0;
  const auto count = static_cast<double>(count_);
  const double variance = (sum_of_squares_ - sum_ * sum_ / count) / count;
  return std::sqrt(std::max(variance, 0.0)) / kNanosecondsPerMicrosecond;
}

double LatencyHistogram::PercentileMicroseconds(double percent) const {
  const double wanted = static_cast<double>(count_) * percent / 100;
  uint64_t seen = 0;
  for (const Bucket& bucket : Buckets()) {
    seen += bucket.count;
    if (static_cast<double>(seen) >= wanted) return bucket.microseconds;
  }
  return MaxMicroseconds();
}

std::vector<LatencyHistogram::Bucket> LatencyHistogram::Buckets() const {
  std::vector<Bucket> buckets;
  for (size_t index = 0; index < counts_.size(); ++index) {
    if (counts_[index] == 0) continue;
    const size_t shift = std::max<size_t>(index >> kPrecisionBits, 1) - 1;
    const uint64_t lowest = uint64_t{index - (shift << kPrecisionBits)} << shift;
    const uint64_t middle =
        std::clamp(lowest + (uint64_t{1} << shift) / 2, min_nanoseconds_, max_nanoseconds_);
    buckets.push_back({static_cast<double>(middle) / kNanosecondsPerMicrosecond, counts_[index]});
  }
  return buckets;
}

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

double Measurement::OpsPerSecond() const {
  return elapsed > Duration::zero() ? static_cast<double>(total.ops) / Seconds(elapsed) : 0;
}

double Measurement::PerOp(double count) const {
  return total.ops == 0 ? 0 : count / static_cast<double>(total.ops);
}

LatencyHistogram Measurement::OverallLatency() const {
  LatencyHistogram overall;
  for (const RequestLatency& latency : latencies) overall.Merge(latency.histogram);
  return overall;
}

}  // namespace warmstone
