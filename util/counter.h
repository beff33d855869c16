#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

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

}  // namespace warmstone
