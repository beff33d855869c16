#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "util/clock.h"

namespace warmstone {

// Holds any number of clients together to one rate. Safe from many threads.
class Pacer {
 public:
  // 0 means unlimited. `clock` outlives the pacer.
  explicit Pacer(uint64_t bytes_per_second, const Clock& clock = SystemClock())
      : bytes_per_second_(bytes_per_second), clock_(clock) {}

  // How long to pause after having moved `bytes`.
  Duration PauseAfter(uint64_t bytes) {
    if (bytes_per_second_ == 0) return {};
    const std::chrono::duration<double> cost(static_cast<double>(bytes) /
                                             static_cast<double>(bytes_per_second_));
    const TimePoint now = clock_.Now();
    const std::lock_guard lock(mutex_);
    if (paid_until_ == TimePoint::min()) paid_until_ = now;
    paid_until_ = std::max(paid_until_, now - kMostCredit) + std::chrono::round<Duration>(cost);
    return std::max(paid_until_ - now, Duration::zero());
  }

 private:
  // Makes up for oversleeping, without letting a long stall be followed by a burst.
  static constexpr Duration kMostCredit = std::chrono::milliseconds(100);

  const uint64_t bytes_per_second_;
  const Clock& clock_;
  std::mutex mutex_;
  TimePoint paid_until_ = TimePoint::min();
};

}  // namespace warmstone
