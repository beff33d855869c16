#include "device/emulation/timing_model.h"

#include <sys/prctl.h>

#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <thread>
#include <utility>

#include "device/device.h"
#include "util/hash.h"

namespace warmstone {
namespace {

// How many requests a drive can choose among.
constexpr size_t kQueueDepth = 32;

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

Duration TimeFor(uint64_t amount, double per_second) {
  if (per_second <= 0) return {};
  return std::chrono::round<Duration>(
      std::chrono::duration<double>(static_cast<double>(amount) / per_second));
}

Duration MisalignmentPenalty(const DeviceProfile& profile, const IoRequest& write,
                             bool sequential) {
  if (sequential) return write.bytes < kPageBytes / 2 ? profile.short_append : Duration::zero();
  const uint64_t end = write.offset + write.bytes;
  const int partial_ends = (write.offset % kPageBytes != 0) + (end % kPageBytes != 0);
  const bool one_page = write.offset / kPageBytes == end / kPageBytes;
  return profile.partial_page_write * (one_page ? std::min(partial_ends, 1) : partial_ends);
}

IoRequest Widened(IoRequest request, uint64_t unit_bytes) {
  if (request.kind != IoKind::kWrite || request.bytes == 0) return request;
  const uint64_t last = request.offset + request.bytes - 1;
  request.offset -= request.offset % unit_bytes;
  request.bytes = last - last % unit_bytes + unit_bytes - request.offset;
  return request;
}

}  // namespace

Timer& SystemTimer() {
  static auto* const timer = new AccurateTimer;  // Never destroyed: threads may outlive main().
  return *timer;
}

// One spindle or flash module. It works on one request at a time, in order of arrival; only their
// latencies overlap. Offsets count within the part of a file that lies on this drive.
class TimingModel::Drive {
 public:
  explicit Drive(const DeviceProfile& profile) : profile_(&profile) {}

  Duration busy_time() const { return busy_time_; }

  TimePoint Schedule(const IoRequest& request, TimePoint now) {
    const bool writing = request.kind == IoKind::kWrite;
    const AccessCosts& costs = writing ? profile_->write : profile_->read;
    const bool sequential = MoveTo(request);
    const auto others = std::ranges::count_if(ends_, [&](TimePoint end) { return end > now; });

    Duration work = TimeFor(
        request.bytes, sequential ? costs.sequential_bytes_per_second : costs.bytes_per_second);
    if (!sequential) {
      work += std::chrono::round<Duration>(costs.seek / std::pow(others + 1, costs.elevator_gain));
    }
    const TimePoint start = std::max(now, free_at_);
    const Duration occupied = std::max(work, TimeFor(1, costs.operations_per_second));
    free_at_ = start + occupied;
    busy_time_ += occupied;

    Duration latency = sequential ? costs.sequential_latency : costs.latency;
    latency += costs.contention * std::min<int64_t>(others, costs.most_contenders);
    if (writing) latency += MisalignmentPenalty(*profile_, request, sequential);
    const TimePoint end = start + work + latency;
    ends_[requests_++ % ends_.size()] = end;
    return writing ? std::max(end - profile_->write_cache, now + latency) : end;
  }

  // While the caller waits for a sync the platter turns on, so its next append has missed its
  // place.
  void Sync(uint64_t file) {
    const bool write_through = profile_->write_cache == Duration::zero();
    if (has_head() && write_through && last_write_ && last_write_->file == file)
      last_write_.reset();
  }

 private:
  struct Position {
    uint64_t file;
    uint64_t offset;
  };

  bool has_head() const { return profile_->read.seek > Duration::zero(); }

  // Returns whether the request carries on where the last of its kind ended. Direct I/O rounds
  // outwards to pages, so it may start up to a page away.
  bool MoveTo(const IoRequest& request) {
    std::optional<Position>& last = request.kind == IoKind::kWrite ? last_write_ : last_read_;
    const bool sequential = last && last->file == request.file &&
                            request.offset + kPageBytes >= last->offset &&
                            request.offset < last->offset + kPageBytes;
    if (has_head()) last_read_ = last_write_ = std::nullopt;
    last = Position{request.file, request.offset + request.bytes};
    return sequential;
  }

  const DeviceProfile* profile_;
  TimePoint free_at_;
  Duration busy_time_{};
  std::optional<Position> last_read_;
  std::optional<Position> last_write_;
  // When the latest requests end.
  std::array<TimePoint, kQueueDepth - 1> ends_{};
  uint64_t requests_ = 0;
};

TimingModel::TimingModel(DeviceProfile profile, Timer& timer)
    : profile_(std::move(profile)), timer_(timer), drives_(profile_.drives, Drive(profile_)) {}

TimingModel::~TimingModel() = default;

TimingStatistics TimingModel::statistics() const {
  const MutexLock lock(mutex_);
  TimingStatistics statistics = statistics_;
  for (const Drive& drive : drives_) statistics.busy_time += drive.busy_time();
  statistics.busy_time /= profile_.drives;
  return statistics;
}

TimePoint TimingModel::Schedule(const IoRequest& request, TimePoint now) {
  const MutexLock lock(mutex_);
  return ScheduleLocked(request, now);
}

TimePoint TimingModel::ScheduleLocked(const IoRequest& asked, TimePoint now) {
  const IoRequest request = Widened(asked, profile_.write_alignment_bytes);
  if (request.kind == IoKind::kSync) {
    for (Drive& drive : drives_) drive.Sync(request.file);
    return now + profile_.sync;
  }
  if (request.bytes == 0) return now;

  // The channel caps what all drives move together, and adds nothing until that cap is reached.
  channel_free_at_ =
      std::max(now, channel_free_at_) + TimeFor(request.bytes, profile_.channel_bytes_per_second);
  TimePoint end = profile_.channel_bytes_per_second > 0 ? channel_free_at_ : now;

  const uint64_t stripe_bytes = profile_.stripe_bytes;
  const uint64_t row_bytes = stripe_bytes * drives_.size();
  const uint64_t first_stripe = request.offset / stripe_bytes;
  const uint64_t last_stripe = std::min((request.offset + request.bytes - 1) / stripe_bytes,
                                        first_stripe + drives_.size() - 1);
  const uint64_t first_drive = HashToRange(Mix64(request.file), drives_.size());
  for (uint64_t stripe = first_stripe; stripe <= last_stripe; ++stripe) {
    // A drive's stripes lie end to end, so its share of the request is one range.
    const uint64_t column_start = stripe % drives_.size() * stripe_bytes;
    const auto on_drive = [&](uint64_t offset) {
      return offset / row_bytes * stripe_bytes - column_start +
             std::clamp(offset % row_bytes, column_start, column_start + stripe_bytes);
    };
    IoRequest share = request;
    share.offset = on_drive(request.offset);
    share.bytes = on_drive(request.offset + request.bytes) - share.offset;
    end = std::max(end, drives_[(first_drive + stripe) % drives_.size()].Schedule(share, now));
  }
  return end;
}

void TimingModel::Count(const IoRequest& request) {
  switch (request.kind) {
    case IoKind::kRead:
      ++statistics_.reads;
      statistics_.bytes_read += request.bytes;
      break;
    case IoKind::kWrite:
      ++statistics_.writes;
      statistics_.bytes_written += request.bytes;
      break;
    case IoKind::kSync: ++statistics_.syncs; break;
  }
}

TimingModel::Delay::Delay(TimingModel& model, std::span<const IoRequest> requests)
    : model_(model),
      timed_(model.delays_enabled_ && model.profile_.emulated() && !requests.empty()) {
  if (timed_) real_start_ = model.timer_.Now();
  const TimePoint start = real_start_ - model.timer_.Overslept();
  end_ = start;
  const MutexLock lock(model.mutex_);
  for (const IoRequest& request : requests) {
    model.Count(request);
    if (timed_) end_ = std::max(end_, model.ScheduleLocked(request, start));
  }
  allowed_ = end_ - start;
}

TimingModel::Delay::~Delay() {
  if (!timed_) return;
  const bool slower = model_.timer_.Now() - real_start_ > allowed_;
  // A sync that is free on the emulated device, and so always slower here, tells nothing.
  if (allowed_ > Duration::zero()) {
    const MutexLock lock(model_.mutex_);
    ++model_.statistics_.timed_calls;
    if (slower) ++model_.statistics_.slower_than_profile;
  }
  model_.timer_.SleepUntil(end_);
}

}  // namespace warmstone
