#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// Lets a rare event, such as closing, wait for the calls that are running and keep out new ones.
// Passing costs two atomic operations on a cache line that threads seldom share. A thread that
// holds a pass must not pause or close that gate, nor enter it again if it is ever paused.
class Gate {
 public:
  struct Leave {
    void operator()(std::atomic<uint32_t>* inside) const {
      inside->fetch_sub(1, std::memory_order_release);
    }
  };
  // True if the gate let it through. The gate then stays open until the pass is destroyed.
  using Pass = std::unique_ptr<std::atomic<uint32_t>, Leave>;

  // While one exists nobody is inside the gate, and those who come wait.
  class [[nodiscard]] Pause {
   public:
    explicit Pause(Gate& gate);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Gate& gate_;
  };

  [[nodiscard]] Pass Enter() {
    std::atomic<uint32_t>& inside = slots_.mine().inside;
    // Each side writes its own word and then reads the other's, in one total order. So either we
    // see the gate shut, or whoever shut it sees us.
    inside.fetch_add(1);
    if (state_.load() == State::kOpen) return Pass(&inside);
    inside.fetch_sub(1);
    return EnterAfterPause(inside);
  }

  // For good. Returns when every pass is gone.
  void Close();
  bool paused() const { return state_.load() == State::kPaused; }
  bool closed() const { return state_.load(std::memory_order_acquire) == State::kClosed; }

 private:
  enum class State : uint8_t { kOpen, kPaused, kClosed };
  struct alignas(kCacheLineBytes) Slot {
    std::atomic<uint32_t> inside = 0;
  };

  Pass EnterAfterPause(std::atomic<uint32_t>& inside);
  void WaitUntilEmpty() const;

  ThreadSlots<Slot> slots_;
  std::atomic<State> state_ = State::kOpen;
  Mutex mutex_;  // Held to change state_, and throughout a pause.
};

}  // namespace warmstone
