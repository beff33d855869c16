#include "cache/policy/back_off.h"

#include <algorithm>

#include "util/hash.h"

namespace warmstone {
namespace {

// Larger reads measure bandwidth, and the two sides' sizes would have to match.
constexpr size_t kMaxSampledBytes = 32 << 10;
constexpr Duration kAssumedDiskLatency = std::chrono::milliseconds(10);
// A buffered read may have come from the page cache, which says nothing about the disk.
constexpr Duration kLeastBufferedLatency = std::chrono::milliseconds(1);
// A direct read that is faster than this came from memory too, as on tmpfs.
constexpr Duration kLeastDirectLatency = std::chrono::microseconds(25);
constexpr int kTellingStreak = 4;
constexpr uint32_t kSamplesPerDecision = 16;
// A read may pass through a thread of the watchdog or of the kernel, which wakes twice. Only the
// reader's own wait for a processor is known, and stands for all three.
constexpr int kWakeUpsPerRead = 3;

}  // namespace

void DiskLatency::Note(Duration latency, size_t bytes, bool direct) {
  if (bytes > kMaxSampledBytes) return;
  const bool from_device = direct && latency >= kLeastDirectLatency;
  const auto sample = (from_device ? latency : std::max(latency, kLeastBufferedLatency)).count();
  const auto median = median_nanoseconds_.load(std::memory_order_relaxed);
  // A small step towards each sample converges on the median, whatever the outliers.
  const auto step = median / 16 + 1;
  auto next = median == 0 ? sample : std::clamp(sample, median - step, median + step);
  // A disk that has changed gives few samples while flash serves the reads. So a streak of distant
  // ones is followed at once, as far as all of it agrees.
  const int side = sample > median ? 1 : -1;
  const bool distant = median > 0 && std::max(sample, median) > 2 * std::min(sample, median);
  const int streak = distant ? std::max(streak_.load(std::memory_order_relaxed) * side, 0) + 1 : 0;
  auto nearest = nearest_nanoseconds_.load(std::memory_order_relaxed);
  if (streak == 1 || sample * side < nearest * side) nearest = sample;
  if (streak == kTellingStreak) next = nearest;
  nearest_nanoseconds_.store(nearest, std::memory_order_relaxed);
  streak_.store(streak % kTellingStreak * side, std::memory_order_relaxed);
  median_nanoseconds_.store(next, std::memory_order_relaxed);
}

Duration DiskLatency::median() const {
  const auto median = median_nanoseconds_.load(std::memory_order_relaxed);
  return median == 0 ? kAssumedDiskLatency : Duration(median);
}

void BackOff::NoteRead(Duration latency, size_t bytes, std::optional<Duration> waited) {
  if (bytes > kMaxSampledBytes) return;
  // The margin keeps two equally fast devices from flapping.
  const Duration limit = disk_.median() * 3 / 2;
  if (latency > limit) ++late_samples_;
  if (waited && latency - *waited * kWakeUpsPerRead > limit) ++slow_samples_;
  NoteSample();
}

void BackOff::NoteSample() {
  if (++samples_ % kSamplesPerDecision != 0) return;
  suspects_device_ = late_samples_.exchange(0) > kSamplesPerDecision / 4;
  judged_against_ = disk_.median();
  const uint32_t share = share_;
  share_ = slow_samples_.exchange(0) > kSamplesPerDecision / 2
               ? std::max(share * 3 / 4, kFullShare / 32)
               : std::min(share + kFullShare / 16, kFullShare);
}

bool BackOff::ShouldUse() {
  const uint32_t share = share_.load(std::memory_order_relaxed);
  if (share == kFullShare) return true;
  // What was held against the device is void once the disk is far slower than it was then.
  if (disk_.median() > 4 * judged_against_.load(std::memory_order_relaxed)) {
    slow_samples_ = 0;
    share_ = kFullShare;
    return true;
  }
  return HashToRange(Mix64(++draws_), kFullShare) < share;
}

}  // namespace warmstone
