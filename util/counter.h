// Counters that many threads raise at once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <type_traits>
#include <vector>

#include "util/clock.h"
#include "warmstone/statistics.h"

namespace warmstone {

inline constexpr size_t kCacheLineBytes = 64;
inline constexpr size_t kMostThreadSlots = 512;

// Two for each processor, since threads also wait for I/O.
inline size_t ThreadSlotCount() {
  static const size_t count =
      std::clamp<size_t>(size_t{2} * std::thread::hardware_concurrency(), 16, kMostThreadSlots);
  return count;
}

// A number below ThreadSlotCount() that stays with the calling thread.
inline size_t ThreadSlot() {
  static std::atomic<size_t> threads_seen = 0;
  thread_local const size_t slot = threads_seen++ % ThreadSlotCount();
  return slot;
}

// Hot state, spread so that threads seldom share any. It takes nothing for a thread that has ended.
template <typename T>
class ThreadSlots {
 public:
  ThreadSlots() : slots_(ThreadSlotCount()) {}

  T& mine() { return slots_[ThreadSlot()]; }
  T& operator[](size_t slot) { return slots_[slot]; }
  auto begin() const { return slots_.begin(); }
  auto end() const { return slots_.end(); }

 private:
  std::vector<T> slots_;
};

// A count that many threads raise without fighting over one cache line.
class Counter {
 public:
  void Add(uint64_t amount = 1) {
    parts_.mine().value.fetch_add(amount, std::memory_order_relaxed);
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
  ThreadSlots<Part> parts_;
};

inline uint64_t NanosecondsOf(Duration time) {
  return static_cast<uint64_t>(std::max<Duration::rep>(time.count(), 0));
}

// A histogram that many threads add to. It takes 256 bytes for each thread slot, or only once where
// times are seldom noted.
enum class Noted { kOften, kSeldom };

template <Noted kHowOften = Noted::kOften>
class LatencyCounter {
 public:
  void Note(Duration latency, uint64_t times = 1) {
    const uint64_t nanoseconds = NanosecondsOf(latency);
    const size_t bucket =
        std::bit_width((std::max<uint64_t>(nanoseconds, 1) - 1) / Latencies::LimitNanoseconds(0));
    Slot& slot = slots_[kHowOften == Noted::kOften ? ThreadSlot() : 0];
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
  std::conditional_t<kHowOften == Noted::kOften, ThreadSlots<Slot>, std::array<Slot, 1>> slots_;
};

}  // namespace warmstone
