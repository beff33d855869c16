#include "cache/log/queues.h"

#include <algorithm>
#include <cassert>

namespace warmstone {

void Queues::Add(Region& region) {
  assert(region.slot());
  const Queue queue = region.identity().queue;
  const uint32_t entry_bytes =
      region.live_bytes() / std::max(region.written_footer().entry_count, 1U);
  const uint32_t usable_bytes = region_bytes_ - region_bytes_ % std::max(entry_bytes, 1U);
  members(queue).push_back(
      {&region, queue, region.slot().value_or(SlotAddress{}), usable_bytes, added_count_++});
}

std::optional<Victim> Queues::TakeVictim(const Need& need) {
  using enum Victim::Survivors;
  if (need.stalled) {
    if (const Member* const coldest = Least(&Region::hot_bytes, need, sizes().KeepMustYield())) {
      const Region& region = *coldest->region;
      return Take(*coldest, region.hot_bytes() <= region.live_bytes() / 8 * 7 ? kHot : kHalfOfHot);
    }
  } else if (!need.index_memory) {
    const Member* const emptiest = Least(&Region::live_bytes, need, /*with_keep=*/true);
    if (emptiest != nullptr && emptiest->WorthCompacting()) return Take(*emptiest, kAll);
  }
  for (const Queue queue :
       {balance_.NextToEvict(sizes()), Queue::kProbation, Queue::kMain, Queue::kKeep}) {
    for (const Member& member : members(queue)) {
      if (!need.usable(member.address.volume)) continue;
      if (queue == Queue::kMain) {
        balance_.NoteOldestOfMain(member.region->hot_bytes(), member.region->live_bytes(), sizes());
      }
      return Take(member, need.stalled ? kHalfOfHot : kHot);
    }
  }
  return std::nullopt;
}

QueueSizes Queues::sizes() const {
  const auto& [probation, main, keep] = queues_;
  return {probation.size(), main.size(), keep.size(),
          keep.empty() ? 0 : added_count_ - keep.front().added_as};
}

uint64_t Queues::ReclaimableBytes() const {
  uint64_t bytes = 0;
  for (const auto& queue : queues_) {
    for (const Member& member : queue) {
      if (member.WorthCompacting()) bytes += member.usable_bytes - member.region->live_bytes();
    }
  }
  return bytes;
}

const Queues::Member* Queues::Least(uint32_t (Region::*bytes)() const, const Need& need,
                                    bool with_keep) const {
  const Member* best = nullptr;
  uint32_t best_bytes = UINT32_MAX;
  for (const auto& queue : std::span(queues_).first(with_keep ? kQueueCount : kQueueCount - 1)) {
    for (const Member& member : queue) {
      const uint32_t its_bytes = (member.region->*bytes)();
      if (its_bytes >= best_bytes || !need.usable(member.address.volume)) continue;
      best = &member;
      best_bytes = its_bytes;
    }
  }
  return best;
}

Victim Queues::Take(Member member, Victim::Survivors survivors) {
  assert(member.region->slot() == member.address);
  std::deque<Member>& queue = members(member.queue);
  queue.erase(std::ranges::find(queue, member.region, &Member::region));
  return {member.region, member.queue, member.address, survivors};
}

}  // namespace warmstone
