#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "util/clock.h"

namespace warmstone {

// A running median of how long the disk takes for a small read. Safe from many threads; a race
// loses a sample.
class DiskLatency {
 public:
  void Note(Duration latency, size_t bytes, bool direct);
  // A hard disk's until the first sample.
  Duration median() const;

 private:
  std::atomic<Duration::rep> median_nanoseconds_ = 0;
  // Samples in a row far above the median, or if negative, far below it.
  std::atomic<int> streak_ = 0;
  std::atomic<Duration::rep> nearest_nanoseconds_ = 0;  // Of those, to the median.
};

// How much one flash device is used. While most of its reads take clearly longer than the disk's,
// its share of the work shrinks; otherwise it grows back. A saturated device thus settles where its
// queue makes it no slower than the disk, and a slow one keeps a trickle, by which its recovery is
// noticed. Safe from many threads.
class BackOff {
 public:
  explicit BackOff(const DiskLatency& disk) : disk_(disk) {}

  // Whether reads have looked slow of late. The next should then say how long their thread
  // `waited` for a processor: a read counts against the device only if that does not explain it.
  bool suspects_device() const { return suspects_device_.load(std::memory_order_relaxed); }
  void NoteRead(Duration latency, size_t bytes, std::optional<Duration> waited = Duration());
  // A piece of a scan cannot be compared, and counts in the device's favour. Otherwise a bad spell
  // would never be forgotten while there are only scans.
  void NoteScan() { NoteSample(); }
  // Whether the next read or admission should use the device.
  bool ShouldUse();

 private:
  static constexpr uint32_t kFullShare = 256;

  void NoteSample();

  const DiskLatency& disk_;
  std::atomic<uint32_t> share_ = kFullShare;
  std::atomic<Duration> judged_against_{};  // The disk's median when the share was last set.
  std::atomic<uint32_t> samples_ = 0;
  std::atomic<uint32_t> late_samples_ = 0;
  std::atomic<uint32_t> slow_samples_ = 0;  // The late ones for which the device is to blame.
  std::atomic<bool> suspects_device_ = false;
  std::atomic<uint64_t> draws_ = 0;
};

}  // namespace warmstone
