#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "device/emulation/device_profile.h"
#include "util/clock.h"
#include "util/mutex.h"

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

enum class IoKind { kRead, kWrite, kSync };

struct IoRequest {
  IoKind kind = IoKind::kRead;
  // Tells files apart, such as by a hash of the name. It also picks the file's first drive.
  uint64_t file = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// Totals since the model was made. The first five also count while delays are off.
struct TimingStatistics {
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t syncs = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
  // How long the average drive was occupied.
  Duration busy_time{};
  // Calls that the model timed, and those of them in which the real device took longer than the
  // emulated one would have.
  uint64_t timed_calls = 0;
  uint64_t slower_than_profile = 0;
};

// One emulated device, or array, that any number of files and threads share. With the profile
// "real" it only counts. Safe from many threads.
class TimingModel {
 public:
  // `timer` is not owned, and outlives the model.
  explicit TimingModel(DeviceProfile profile, Timer& timer = SystemTimer());
  ~TimingModel();

  const DeviceProfile& profile() const { return profile_; }
  TimingStatistics statistics() const;

  // Delays start switched on.
  void set_delays_enabled(bool enabled) { delays_enabled_ = enabled; }

  // Calls `real_io`, and returns its result once `request` has ended too. The two run side by side.
  template <typename RealIo>
  auto Run(const IoRequest& request, const RealIo& real_io) {
    return RunTogether({&request, 1}, real_io);
  }
  // Likewise, for requests that are issued at once.
  template <typename RealIo>
  auto RunTogether(std::span<const IoRequest> requests, const RealIo& real_io) {
    const Delay delay(*this, requests);
    return real_io();
  }

  // The arithmetic alone: queues a request that arrives at `now`, and returns when it will end.
  TimePoint Schedule(const IoRequest& request, TimePoint now);

 private:
  class Drive;

  // Queues requests when it is made, and waits for them when it is destroyed.
  class Delay {
   public:
    Delay(TimingModel& model, std::span<const IoRequest> requests);
    Delay(const Delay&) = delete;
    Delay& operator=(const Delay&) = delete;
    ~Delay();

   private:
    TimingModel& model_;
    const bool timed_;
    TimePoint real_start_;
    Duration allowed_{};
    TimePoint end_;
  };

  void Count(const IoRequest& request) REQUIRES(mutex_);
  TimePoint ScheduleLocked(const IoRequest& asked, TimePoint now) REQUIRES(mutex_);

  const DeviceProfile profile_;
  Timer& timer_;
  std::atomic<bool> delays_enabled_ = true;

  mutable Mutex mutex_;
  std::vector<Drive> drives_ GUARDED_BY(mutex_);
  TimePoint channel_free_at_ GUARDED_BY(mutex_);
  TimingStatistics statistics_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
