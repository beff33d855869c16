#pragma once

#include <array>
#include <optional>

#include "cache/policy/eviction.h"
#include "cache/regions/region.h"

namespace warmstone {

// A region to free, and which of its live entries to write again.
struct Victim {
  enum class Survivors {
    kAll,        // It holds much garbage: entries move on as they are.
    kHot,        // Those with a credit.
    kHalfOfHot,  // The same up to half of them, when nothing colder is left.
  };
  uint32_t region = 0;
  Survivors survivors = Survivors::kHot;
};

// The regions on flash, oldest first in each queue, and the choice of which to free. Where it wants
// the emptiest or the coldest, it looks at a few hundred, and at others the next time. Not
// thread-safe.
class Queues {
 public:
  struct Need {
    // Index memory is short, and freeing garbage would give little back.
    bool index_memory = false;
    // The last victims were so hot that writing their survivors took all the space they freed.
    bool stalled = false;
    EvictionOrder order{};
  };

  explicit Queues(Regions& regions) : regions_(regions) {}

  // As the newest of its queue.
  void Add(uint32_t number);
  // Removes and returns the region that will be missed least; nothing if there is none.
  std::optional<Victim> TakeVictim(const Need& need);

  // In regions.
  QueueSizes sizes() const;
  // Of probation and of main.
  std::array<QueueTail, 2> Tails();
  // Whether a sixteenth could be freed without evicting anything.
  bool HasGarbage();

 private:
  struct Ends {
    uint32_t oldest = Region::kNone;
    uint32_t newest = Region::kNone;
    uint64_t size = 0;
    uint32_t after_tail = Region::kNone;  // The oldest that is not in the tail.
    uint64_t tail_size = 0;
  };

  Ends& EndsOf(Queue queue) { return queues_[static_cast<size_t>(queue)]; }
  template <typename Visit>
  void VisitSample(const Visit& visit);
  std::optional<uint32_t> Least(std::atomic<uint32_t> Region::*bytes, bool with_keep);
  void ExtendTail(Ends& ends);
  Victim Take(uint32_t number, Victim::Survivors survivors);

  Regions& regions_;
  std::array<Ends, kQueueCount> queues_;
  uint32_t added_count_ = 0;  // It may wrap.
  uint32_t next_sampled_ = 0;
};

}  // namespace warmstone
