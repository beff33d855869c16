#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "device/emulation/device_profile.h"
#include "device/emulation/timer.h"
#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone {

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

  void Count(const IoRequest& request);
  TimePoint ScheduleLocked(const IoRequest& asked, TimePoint now);

  const DeviceProfile profile_;
  Timer& timer_;
  std::atomic<bool> delays_enabled_ = true;

  mutable Mutex mutex_;
  std::vector<Drive> drives_;
  TimePoint channel_free_at_;
  TimingStatistics statistics_;
};

}  // namespace warmstone
