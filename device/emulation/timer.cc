#include "device/emulation/timer.h"

#include <sys/prctl.h>

#include <chrono>
#include <thread>

namespace warmstone {
namespace {

// Waking later than this is a wait for a busy CPU, which a real device would not hide either.
constexpr Duration kMostOversleep = std::chrono::microseconds(250);

thread_local Duration overslept{};

class AccurateTimer final : public Timer {
 public:
  TimePoint Now() const override { return SystemClock().Now(); }
  Duration Overslept() const override { return overslept; }

  void SleepUntil(TimePoint deadline) override {
    if (const TimePoint now = Now(); now >= deadline) {
      overslept = std::min(overslept, now - deadline);
      return;
    }
    // By default the kernel may add 50 microseconds to any sleep.
    [[maybe_unused]] thread_local const int slack_removed = ::prctl(PR_SET_TIMERSLACK, 1UL);
    std::this_thread::sleep_until(deadline);
    overslept = std::min(Now() - deadline, kMostOversleep);
  }
};

}  // namespace

Timer& SystemTimer() {
  static auto* const timer = new AccurateTimer;  // Never destroyed: threads may outlive main().
  return *timer;
}

}  // namespace warmstone
