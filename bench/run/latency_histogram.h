#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "util/clock.h"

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

}  // namespace warmstone
