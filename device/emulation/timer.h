#pragma once

#include <algorithm>

#include "util/clock.h"

namespace warmstone {

// A clock that can be waited on. Safe from many threads.
class Timer : public Clock {
 public:
  virtual void SleepUntil(TimePoint deadline) = 0;
  // By how much the calling thread overslept last time. Starting its next wait that much earlier
  // cancels the scheduler's wake-up latency without spinning.
  virtual Duration Overslept() const { return {}; }
};

// Lives as long as the process. It removes the timer slack of each thread that sleeps on it.
Timer& SystemTimer();

// Jumps to each deadline instead of waiting for it. For one thread at a time.
class ManualTimer final : public Timer {
 public:
  TimePoint Now() const override { return clock_.Now(); }
  void SleepUntil(TimePoint deadline) override {
    clock_.Advance(std::max(deadline - Now(), Duration::zero()));
  }

 private:
  ManualClock clock_;
};

}  // namespace warmstone
