// Counters that many threads raise at once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "util/clock.h"
#include "warmstone/statistics.h"

namespace warmstone {

inline constexpr size_t kCacheLineBytes = 64;
inline constexpr size_t kThreadSlots = 16;

// A number below kThreadSlots that stays with the calling thread, for spreading hot state.
inline size_t ThreadSlot() {
  static std::atomic<size_t> threads_seen = 0;
  thread_local const size_t slot = threads_seen++ % kThreadSlots;
  return slot;
}

// A count that many threads raise without fighting over one cache line.
class Counter {
 public:
  void Add(uint64_t amount = 1) {
    parts_[ThreadSlot()].value.fetch_add(amount, std::memory_order_relaxed);
  }

  uint64_t Sum() const {
    uint64_t sum = 0;
    for (const Part& part : parts_) sum += part.value.load(std::memory_order_relaxed);
    return sum;
  }

 private:
  struct alignas(kCacheLineBytes) Part {
    std::atomic<uint64_t> value = 0;
  };
  std::array<Part, kThreadSlots> parts_;
};

inline uint64_t NanosecondsOf(Duration time) {
  return static_cast<uint64_t>(std::max<Duration::rep>(time.count(), 0));
}

// A histogram that many threads add to. Each slot takes 256 bytes, so one is the choice where times
// are seldom noted.
template <size_t kSlots = kThreadSlots>
class LatencyCounter {
 public:
  void Note(Duration latency, uint64_t times = 1) {
    const uint64_t nanoseconds = NanosecondsOf(latency);
    const size_t bucket =
        std::bit_width((std::max<uint64_t>(nanoseconds, 1) - 1) / Latencies::LimitNanoseconds(0));
    Slot& slot = slots_[ThreadSlot() % kSlots];
    slot.buckets[std::min(bucket, Latencies::kBuckets - 1)].fetch_add(times,
                                                                      std::memory_order_relaxed);
    slot.sum_nanoseconds.fetch_add(nanoseconds * times, std::memory_order_relaxed);
  }

  void AddTo(Latencies& latencies) const {
    for (const Slot& slot : slots_) {
      for (size_t bucket = 0; bucket < Latencies::kBuckets; ++bucket) {
        latencies.buckets[bucket] += slot.buckets[bucket].load(std::memory_order_relaxed);
      }
      latencies.sum_nanoseconds += slot.sum_nanoseconds.load(std::memory_order_relaxed);
    }
  }

 private:
  struct alignas(kCacheLineBytes) Slot {
    std::atomic<uint64_t> sum_nanoseconds = 0;
    std::array<std::atomic<uint64_t>, Latencies::kBuckets> buckets{};
  };
  std::array<Slot, kSlots> slots_;
};

}  // namespace warmstone
