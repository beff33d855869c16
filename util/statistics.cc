#include "warmstone/statistics.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace warmstone {

uint64_t Latencies::count() const {
  return std::accumulate(buckets.begin(), buckets.end(), uint64_t{0});
}

double Latencies::PercentileNanoseconds(double percent) const {
  double rank = std::clamp(percent, 0.0, 100.0) / 100 * static_cast<double>(count());
  double time = 0;
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    const auto in_bucket = static_cast<double>(buckets[bucket]);
    if (in_bucket == 0) continue;
    const auto low = static_cast<double>(bucket == 0 ? 0 : LimitNanoseconds(bucket - 1));
    const auto high = static_cast<double>(LimitNanoseconds(std::min(bucket, kBuckets - 2)));
    if (rank <= in_bucket) return low + (high - low) * rank / in_bucket;
    rank -= in_bucket;
    time = high;
  }
  return time;
}

double FlashDeviceStatistics::LifeYears(uint64_t endurance_bytes) const {
  constexpr double kNanosecondsInYear = 365.25 * 24 * 3600 * 1e9;
  if (bytes_written == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(endurance_bytes) / static_cast<double>(bytes_written) *
         static_cast<double>(uptime_nanoseconds) / kNanosecondsInYear;
}

}  // namespace warmstone
