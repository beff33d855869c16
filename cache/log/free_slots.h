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

  void Add(SlotAddress address) { by_volume_[address.volume].push_back(address.slot); }
  // A slot that failed a write rests for a while, so that one bad spot cannot stop a device.
  void AddSuspect(SlotAddress address);

  // From the writable volume that is emptiest for its size, which spreads writes and reads.
  std::optional<SlotAddress> Take();
  bool empty() const;

 private:
  struct Suspect {
    SlotAddress address;
    TimePoint until;
  };

  const Volumes& volumes_;
  const Clock& clock_;
  std::vector<std::deque<uint32_t>> by_volume_;
  std::deque<Suspect> suspects_;
};

}  // namespace warmstone
