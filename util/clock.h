#pragma once

#include <atomic>
#include <chrono>

namespace warmstone {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Monotonic time, injected so that tests need not wait. Safe from many threads.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual TimePoint Now() const = 0;
};

// Lives as long as the process.
inline const Clock& SystemClock() {
  struct Steady final : Clock {
    TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  };
  static const auto* const clock = new Steady;  // Never destroyed: threads may outlive main().
  return *clock;
}

// Stands still until it is advanced.
class ManualClock final : public Clock {
 public:
  TimePoint Now() const override { return TimePoint(Duration(nanoseconds_)); }
  void Advance(Duration time) { nanoseconds_ += time.count(); }

 private:
  std::atomic<Duration::rep> nanoseconds_ = 0;
};

}  // namespace warmstone
