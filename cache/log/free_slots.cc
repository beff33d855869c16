#include "cache/log/free_slots.h"

namespace warmstone {

void FreeSlots::AddSuspect(SlotAddress address) {
  suspects_.push_back({address, clock_.Now() + std::chrono::minutes(1)});
}

std::optional<SlotAddress> FreeSlots::Take() {
  while (!suspects_.empty() && suspects_.front().until <= clock_.Now()) {
    Add(suspects_.front().address);
    suspects_.pop_front();
  }
  std::optional<uint32_t> best;
  double best_share = 0;
  for (uint32_t volume = 0; volume < volumes_.size(); ++volume) {
    const double share =
        static_cast<double>(by_volume_[volume].size()) / volumes_[volume]->layout().slot_count();
    if (share <= best_share || !volumes_[volume]->writable()) continue;
    best = volume;
    best_share = share;
  }
  if (!best) return std::nullopt;
  const SlotAddress address{*best, by_volume_[*best].front()};
  by_volume_[*best].pop_front();
  return address;
}

bool FreeSlots::empty() const {
  for (uint32_t volume = 0; volume < volumes_.size(); ++volume) {
    if (!by_volume_[volume].empty() && volumes_[volume]->writable()) return false;
  }
  return true;
}

}  // namespace warmstone
