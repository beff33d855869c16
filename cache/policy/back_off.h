#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "util/clock.h"

namespace warmstone {

// A running median of how long the disk takes for a small read. Safe from many threads; a race
// loses a sample.
class DiskLatency {
 public:
  void Note(Duration latency, size_t bytes, bool direct);
  // A hard disk's until the first sample.
  Duration median() const;
  // Whether a read of `bytes` is small enough, beside the disk's latest, to be held against it.
  bool IsComparable(size_t bytes) const;

 private:
  std::atomic<size_t> latest_bytes_ = 0;
  std::atomic<Duration::rep> median_nanoseconds_ = 0;
};

// How much one flash device is used. While most of its reads take clearly longer than the disk's,
// its share of the work shrinks; otherwise it grows back. A saturated device thus settles where its
// queue makes it no slower than the disk, and a slow one keeps a trickle, by which its recovery is
// noticed. Safe from many threads.
class BackOff {
 public:
  explicit BackOff(const DiskLatency& disk) : disk_(disk) {}

  void NoteRead(Duration latency, size_t bytes);
  // Whether the next read or admission should use the device.
  bool ShouldUse();

 private:
  static constexpr uint32_t kFullShare = 256;

  const DiskLatency& disk_;
  std::atomic<uint32_t> share_ = kFullShare;
  std::atomic<uint32_t> samples_ = 0;
  std::atomic<uint32_t> slow_samples_ = 0;
  std::atomic<uint64_t> draws_ = 0;
};

}  // namespace warmstone
