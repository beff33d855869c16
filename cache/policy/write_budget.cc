#include "cache/policy/write_budget.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "cache/common/entry.h"

namespace warmstone {
namespace {

using Seconds = std::chrono::duration<double>;

// Pacing stays a little under the budget, so that the hard bound seldom has to refuse anything.
constexpr double kPacedShare = 0.9;
constexpr double kBucketSeconds = 2;
constexpr double kEntriesShareOfMinute = 0.95;
constexpr double kMostShareSetAside = 0.5;

uint64_t WholeSeconds(TimePoint time) {
  return static_cast<uint64_t>(time.time_since_epoch() / std::chrono::seconds(1));
}

}  // namespace

WriteBudget::WriteBudget(uint64_t bytes_per_second, const Clock& clock)
    : bytes_per_second_(static_cast<double>(bytes_per_second)),
      clock_(clock),
      advanced_at_(clock.Now()),
      tokens_(bytes_per_second_ * kBucketSeconds) {}

void WriteBudget::SetRate(uint64_t bytes_per_second) {
  const MutexLock lock(mutex_);
  Advance();
  const auto rate = static_cast<double>(bytes_per_second);
  const double former_rate = bytes_per_second_.exchange(rate);
  if (former_rate == 0) {
    tokens_ = rate * kBucketSeconds;
  } else if (rate < former_rate) {
    const double share = rate / former_rate;
    tokens_ *= share;
    reserved_bytes_ = minute_bytes_ = 0;
    for (uint64_t& bytes : second_bytes_) {
      bytes = static_cast<uint64_t>(static_cast<double>(bytes) * share);
      minute_bytes_ += bytes;
    }
  }
}

bool WriteBudget::Admits(uint64_t bytes, int worth) {
  // An entry that was read once needs the bucket half full, and each further read halves that.
  const double least_level = std::ldexp(worth > 0 ? 1 : 0.75, -std::clamp(worth, 0, kMaxHeat));
  const bool fits = Reserve(bytes, Use::kEntries, least_level * bytes_per_second_ * kBucketSeconds);
  if (fits) Release(bytes);
  return fits;
}

Duration WriteBudget::TimeFor(uint64_t bytes) const {
  const double rate = bytes_per_second_;
  if (rate == 0) return {};
  const Seconds time(static_cast<double>(bytes) / rate);
  return std::chrono::duration_cast<Duration>(std::min<Seconds>(time, std::chrono::hours(1)));
}

bool WriteBudget::Reserve(uint64_t bytes, Use use, double least_tokens) {
  if (bytes_per_second_ == 0) return true;
  const MutexLock lock(mutex_);
  Advance();
  const auto wanted_bytes = static_cast<double>(minute_bytes_ + reserved_bytes_ + bytes);
  double limit_bytes = 60 * bytes_per_second_;
  if (use == Use::kEntries) limit_bytes = limit_bytes * kEntriesShareOfMinute - SetAsideBytes();
  if (tokens_ < least_tokens || wanted_bytes > limit_bytes) return false;
  tokens_ -= static_cast<double>(bytes);
  reserved_bytes_ += bytes;
  return true;
}

void WriteBudget::Book(uint64_t written_bytes, uint64_t released_bytes) {
  if (bytes_per_second_ == 0) return;
  const MutexLock lock(mutex_);
  Advance();
  released_bytes = std::min(released_bytes, reserved_bytes_);  // Less, after a change of rate.
  reserved_bytes_ -= released_bytes;
  minute_bytes_ += written_bytes;
  second_bytes_[WholeSeconds(advanced_at_) % kSeconds] += written_bytes;
  tokens_ += static_cast<double>(released_bytes) - static_cast<double>(written_bytes);
}

void WriteBudget::Advance() {
  const TimePoint now = clock_.Now();
  const double paced_bytes_per_second = bytes_per_second_ * kPacedShare - SetAsideBytes() / 60;
  tokens_ = std::min(tokens_ + Seconds(now - advanced_at_).count() * paced_bytes_per_second,
                     bytes_per_second_ * kBucketSeconds);
  const uint64_t new_seconds = WholeSeconds(now) - WholeSeconds(advanced_at_);
  for (uint64_t age = 0; age < std::min<uint64_t>(new_seconds, kSeconds); ++age) {
    uint64_t& expired_bytes = second_bytes_[(WholeSeconds(now) - age) % kSeconds];
    assert(expired_bytes <= minute_bytes_);
    minute_bytes_ -= expired_bytes;
    expired_bytes = 0;
  }
  advanced_at_ = now;
}

double WriteBudget::SetAsideBytes() const {
  return std::min(static_cast<double>(wanted_aside_bytes_),
                  kMostShareSetAside * 60 * bytes_per_second_);
}

}  // namespace warmstone
