#include "util/gate.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace warmstone {

Gate::Pause::Pause(Gate& gate) : gate_(gate) {
  gate_.mutex_.lock();
  if (!gate_.closed()) gate_.state_ = State::kPaused;
  gate_.WaitUntilEmpty();
}

Gate::Pause::~Pause() {
  if (!gate_.closed()) gate_.state_ = State::kOpen;
  gate_.mutex_.unlock();
}

void Gate::Close() {
  {
    const MutexLock lock(mutex_);
    state_ = State::kClosed;
  }
  WaitUntilEmpty();
}

Gate::Pass Gate::EnterAfterPause(std::atomic<uint32_t>& inside) {
  const MutexLock lock(mutex_);
  if (closed()) return {};
  inside.fetch_add(1);
  return Pass(&inside);
}

// Polls, so that leaving needs no wake-up and never touches a gate that may be gone by then.
void Gate::WaitUntilEmpty() const {
  constexpr std::chrono::microseconds kLongestNap(1000);
  std::chrono::microseconds nap(10);
  for (const Slot& slot : slots_) {
    while (slot.inside.load() != 0) {
      std::this_thread::sleep_for(nap);
      nap = std::min(2 * nap, kLongestNap);
    }
  }
}

}  // namespace warmstone
