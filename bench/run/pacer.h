#pragma once

#include <algorithm>

#include "bench/run/workload.h"
#include "util/mutex.h"

namespace warmstone {

// Holds any number of clients together to one rate. Safe from many threads.
class Pacer {
 public:
  // In any unit a second, at so many seconds after the first request. Null means unlimited.
  using Rate = std::function<double(double seconds)>;

  // `clock` outlives the pacer.
  explicit Pacer(Rate rate, const Clock& clock = SystemClock())
      : rate_(std::move(rate)), clock_(clock) {}

  // 0 means unlimited.
  static Rate Steady(double rate) {
    return rate > 0 ? Rate([rate](double /*seconds*/) { return rate; }) : nullptr;
  }

  // How long to pause after having done `amount`.
  Duration PauseAfter(uint64_t amount) {
    if (!rate_) return {};
    const TimePoint now = clock_.Now();
    const MutexLock lock(mutex_);
    if (start_ == TimePoint::min()) start_ = paid_until_ = now;
    paid_until_ = std::max(paid_until_, now - kMostCredit);
    const std::chrono::duration<double> cost(static_cast<double>(amount) /
                                             rate_(Seconds(paid_until_ - start_)));
    paid_until_ += std::chrono::round<Duration>(cost);
    return std::max(paid_until_ - now, Duration::zero());
  }

 private:
  // Makes up for oversleeping, without letting a long stall be followed by a burst.
  static constexpr Duration kMostCredit = std::chrono::milliseconds(100);

  const Rate rate_;
  const Clock& clock_;
  Mutex mutex_;
  TimePoint start_ GUARDED_BY(mutex_) = TimePoint::min();
  TimePoint paid_until_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
