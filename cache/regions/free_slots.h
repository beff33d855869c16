#pragma once

#include <deque>
#include <optional>

#include "util/clock.h"

namespace warmstone {

// The slots that hold nothing. Not thread-safe.
class FreeSlots {
 public:
  explicit FreeSlots(const Clock& clock) : clock_(clock) {}

  void AddUnused(uint32_t slot) { unused_.push_back(slot); }
  // One that was freed to be filled again at once, and so is no sign of room to spare.
  void AddInTransit(uint32_t slot) { in_transit_.push_back(slot); }
  // A slot that failed a write rests for a while, so that one bad spot cannot stop a device.
  void AddSuspect(uint32_t slot) {
    suspects_.push_back({slot, clock_.Now() + std::chrono::minutes(1)});
  }

  std::optional<uint32_t> Take() {
    for (; !suspects_.empty() && suspects_.front().until <= clock_.Now(); suspects_.pop_front()) {
      AddInTransit(suspects_.front().slot);
    }
    std::deque<uint32_t>& slots = in_transit_.empty() ? unused_ : in_transit_;
    if (slots.empty()) return std::nullopt;
    const uint32_t slot = slots.front();
    slots.pop_front();
    return slot;
  }

  size_t unused_count() const { return unused_.size(); }
  size_t in_transit_count() const { return in_transit_.size(); }

 private:
  struct Suspect {
    uint32_t slot;
    TimePoint until;
  };

  const Clock& clock_;
  std::deque<uint32_t> unused_;
  std::deque<uint32_t> in_transit_;
  std::deque<Suspect> suspects_;
};

}  // namespace warmstone
