#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "util/counter.h"

namespace warmstone {

// Lets readers follow pointers without a lock, by telling a writer when nobody can still hold what
// it has unlinked. Loads, and the stores that unlink, must be in the default, sequential order.
// Nobody ever waits. Safe from many threads.
class GracePeriods {
 public:
  // What a thread finds while it holds one of these stays allocated.
  class [[nodiscard]] Reading {
   public:
    explicit Reading(GracePeriods& periods)
        : inside_(periods.slots_.mine().inside[periods.now() % 2]) {
      inside_.fetch_add(1);
    }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading() { inside_.fetch_sub(1, std::memory_order_release); }

   private:
    std::atomic<uint32_t>& inside_;
  };

  uint64_t now() const { return period_.load(); }

  // Whether every Reading that existed when now() was `period` has ended.
  bool HasEnded(uint64_t period) {
    // A period ends when the count that its successor will use is seen at zero in every slot. The
    // look that ends `period` itself may have begun before the caller unlinked anything. The next
    // two began after, and between them cover both counts.
    for (uint64_t current = now(); current < period + 3; current = now()) {
      for (const Slot& slot : slots_) {
        if (slot.inside[(current + 1) % 2].load() != 0) return false;
      }
      period_.compare_exchange_strong(current, current + 1);
    }
    return true;
  }

 private:
  // Two counts, so that one can drain while new readers raise the other.
  struct alignas(kCacheLineBytes) Slot {
    std::array<std::atomic<uint32_t>, 2> inside{};
  };

  ThreadSlots<Slot> slots_;
  std::atomic<uint64_t> period_ = 0;
};

// Memory that has been unlinked, and is freed once no reader can hold it. Not thread-safe.
class RetiredMemory {
 public:
  struct Free {
    void operator()(void* memory) const { ::operator delete(memory); }
  };

  explicit RetiredMemory(GracePeriods& periods) : periods_(periods) {}

  // Takes what ::operator new gave, after it has been unlinked.
  void Add(void* memory, size_t bytes) {
    pieces_.push_back({std::unique_ptr<void, Free>(memory), bytes, periods_.now()});
    bytes_ += bytes;
  }

  // Frees what it can. This reads every reader's cache line, so call it once for many.
  void Collect() {
    while (!pieces_.empty() && periods_.HasEnded(pieces_.front().period)) {
      bytes_ -= pieces_.front().bytes;
      pieces_.pop_front();
    }
  }

  size_t bytes() const { return bytes_; }

 private:
  struct Piece {
    std::unique_ptr<void, Free> memory;
    size_t bytes = 0;
    uint64_t period = 0;
  };

  GracePeriods& periods_;
  std::deque<Piece> pieces_;  // Oldest first.
  size_t bytes_ = 0;
};

}  // namespace warmstone
