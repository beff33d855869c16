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
constexpr uint32_t kSamplesPerDecision = 16;

}  // namespace

void DiskLatency::Note(Duration latency, size_t bytes, bool direct) {
  if (bytes > kMaxSampledBytes) return;
  latest_bytes_.store(bytes, std::memory_order_relaxed);
  const bool from_device = direct && latency >= kLeastDirectLatency;
  const auto sample = (from_device ? latency : std::max(latency, kLeastBufferedLatency)).count();
  const auto median = median_nanoseconds_.load(std::memory_order_relaxed);
  if (sample == median) return;
  // A small step towards each sample converges on the median, whatever the outliers.
  const auto step = median == 0 ? sample : median / 16 + 1;
  median_nanoseconds_.store(std::clamp(sample, median - step, median + step),
                            std::memory_order_relaxed);
}

Duration DiskLatency::median() const {
  const auto median = median_nanoseconds_.load(std::memory_order_relaxed);
  return median == 0 ? kAssumedDiskLatency : Duration(median);
}

// A scan's extents would lose against the disk's single blocks, and the scan, which takes no new
// samples of the disk, would then stay off flash for good.
bool DiskLatency::IsComparable(size_t bytes) const {
  const size_t latest = latest_bytes_.load(std::memory_order_relaxed);
  return bytes <= std::clamp(2 * latest, kMaxSampledBytes / 2, kMaxSampledBytes);
}

void BackOff::NoteRead(Duration latency, size_t bytes) {
  if (!disk_.IsComparable(bytes)) return;
  // The margin keeps two equally fast devices from flapping.
  const bool slow = latency > disk_.median() * 3 / 2;
  if (slow) ++slow_samples_;
  if (++samples_ % kSamplesPerDecision != 0) return;
  const uint32_t share = share_;
  share_ = slow_samples_.exchange(0) > kSamplesPerDecision / 2
               ? std::max(share * 3 / 4, kFullShare / 32)
               : std::min(share + kFullShare / 16, kFullShare);
}

bool BackOff::ShouldUse() {
  const uint32_t share = share_.load(std::memory_order_relaxed);
  return share == kFullShare || HashToRange(Mix64(++draws_), kFullShare) < share;
}

}  // namespace warmstone
