#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>

#include "cache/index/region.h"
#include "cache/policy/eviction.h"

namespace warmstone {

// A region to free, and which of its live entries to write again.
struct Victim {
  enum class Survivors {
    kAll,        // It holds much garbage: entries move on as they are.
    kHot,        // Those with a hit to their credit, at the price of that credit.
    kHalfOfHot,  // The same up to half of them, when nothing colder is left.
  };
  Region* region = nullptr;
  Queue queue = Queue::kProbation;
  SlotAddress address;
  Survivors survivors = Survivors::kHot;
};

// The regions on flash, oldest first in each queue, and the choice of which to free. Not
// thread-safe.
class Queues {
 public:
  struct Need {
    // Index memory is short, and freeing garbage would give little back.
    bool index_memory = false;
    // The last victims were so hot that writing their survivors took all the space they freed.
    bool stalled = false;
    // Whether a region's slot would be of use.
    std::function<bool(uint32_t volume)> usable;
  };

  explicit Queues(uint32_t region_bytes) : region_bytes_(region_bytes) {}

  // As the newest of its queue.
  void Add(Region& region);
  // Removes and returns the region that will be missed least; nothing if none is usable.
  std::optional<Victim> TakeVictim(const Need& need);

  // In regions.
  QueueSizes sizes() const;
  // What could be freed without evicting anything.
  uint64_t ReclaimableBytes() const;

 private:
  struct Member {
    // Moving its entries writes at most three bytes for each that it frees.
    bool WorthCompacting() const { return region->live_bytes() <= usable_bytes / 4 * 3; }

    Region* region;
    Queue queue;
    SlotAddress address;
    uint32_t usable_bytes;  // What entries of its size can fill. The rest is not garbage.
    uint64_t added_as;      // The count of regions added before it.
  };

  std::deque<Member>& members(Queue queue) { return queues_[static_cast<size_t>(queue)]; }
  const Member* Least(uint32_t (Region::*bytes)() const, const Need& need, bool with_keep) const;
  Victim Take(Member member, Victim::Survivors survivors);

  const uint32_t region_bytes_;
  std::array<std::deque<Member>, kQueueCount> queues_;
  uint64_t added_count_ = 0;
  QueueBalance balance_{/*region_size=*/1};
};

}  // namespace warmstone
