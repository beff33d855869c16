#include "util/grace_periods.h"

namespace warmstone {

// A period ends when the count that its successor will use is seen at zero in every slot. The look
// that ends `period` itself may have begun before the caller unlinked anything. The next two began
// after, and between them cover both counts.
bool GracePeriods::HasEnded(uint64_t period) {
  for (uint64_t current = now(); current < period + 3; current = now()) {
    for (const Slot& slot : slots_) {
      if (slot.inside[(current + 1) % 2].load() != 0) return false;
    }
    period_.compare_exchange_strong(current, current + 1);
  }
  return true;
}

void RetiredMemory::Add(void* memory, size_t bytes) {
  pieces_.push_back({std::unique_ptr<void, Free>(memory), bytes, periods_.now()});
  bytes_ += bytes;
}

void RetiredMemory::Collect() {
  while (!pieces_.empty() && periods_.HasEnded(pieces_.front().period)) {
    bytes_ -= pieces_.front().bytes;
    pieces_.pop_front();
  }
}

}  // namespace warmstone
