#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cache/index/region.h"
#include "cache/volume/volume.h"

namespace warmstone {

// The slots that hold no region. Not thread-safe.
class FreeSlots {
 public:
  FreeSlots(const Volumes& volumes, const Clock& clock)
      : volumes_(volumes), clock_(clock), by_volume_(volumes.size()) {}

  void Add(SlotAddress address) { by_volume_[address.volume].push_back(address); }
  // A slot that failed a write rests for a while, so that one bad spot cannot stop a device.
  void AddSuspect(SlotAddress address) {
    suspects_.push_back({address, clock_.Now() + std::chrono::minutes(1)});
  }

  std::optional<SlotAddress> Take() {
    for (; !suspects_.empty() && suspects_.front().until <= clock_.Now(); suspects_.pop_front()) {
      Add(suspects_.front().address);
    }
    const std::optional<size_t> volume = BestVolume();
    if (!volume) return std::nullopt;
    const SlotAddress address = by_volume_[*volume].front();
    by_volume_[*volume].pop_front();
    return address;
  }

  bool empty() const { return !BestVolume(); }

  // Also those that cannot be taken for now.
  std::vector<SlotAddress> All() const {
    std::vector<SlotAddress> all;
    for (const auto& slots : by_volume_) all.insert(all.end(), slots.begin(), slots.end());
    for (const Suspect& suspect : suspects_) all.push_back(suspect.address);
    return all;
  }

 private:
  struct Suspect {
    SlotAddress address;
    TimePoint until;
  };

  // The writable one that is emptiest for its size, which spreads writes and reads.
  std::optional<size_t> BestVolume() const {
    std::optional<size_t> best;
    double best_share = 0;
    for (size_t volume = 0; volume < volumes_.size(); ++volume) {
      const double share =
          static_cast<double>(by_volume_[volume].size()) / volumes_[volume]->layout().slot_count();
      if (share <= best_share || !volumes_[volume]->writable()) continue;
      best = volume;
      best_share = share;
    }
    return best;
  }

  const Volumes& volumes_;
  const Clock& clock_;
  std::vector<std::deque<SlotAddress>> by_volume_;
  std::deque<Suspect> suspects_;
};

}  // namespace warmstone
