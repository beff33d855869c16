#include "cache/log/queues.h"

#include <algorithm>

namespace warmstone {
namespace {

constexpr size_t kProbationSharePercent = 10;
constexpr size_t kMaxProbationSharePercent = 80;
// In a steady workload about half of a main region has been hit by the time it is the oldest.
constexpr uint64_t kStaleHotPercent = 25;
// The rest lets other data prove itself even beside a kept table that is larger than the flash.
constexpr size_t kMaxKeepSharePercent = 94;
// Kept entries can outlive their use unseen, as when a file is deleted while the cache is closed.
// So after the flash has been rewritten this often, they too have to show a hit.
constexpr uint64_t kPassesBeforeKeepIsTested = 64;

}  // namespace

void Queues::Add(Region& region) {
  const uint32_t volume = region.slot().value_or(SlotAddress{}).volume;
  const uint32_t entry_bytes =
      region.live_bytes() / std::max(region.written_footer().entry_count, 1U);
  const uint32_t usable_bytes = region_bytes_ - region_bytes_ % std::max(entry_bytes, 1U);
  members(region.identity().queue).push_back({&region, volume, usable_bytes, added_count_++});
}

std::optional<Victim> Queues::TakeVictim(const Need& need) {
  if (need.stalled) {
    if (const auto coldest = Least(&Region::hot_bytes, need, KeepMustYield())) {
      const Region& region = RegionAt(*coldest);
      const bool cold_enough = region.hot_bytes() <= region.live_bytes() / 8 * 7;
      return Take(*coldest, cold_enough ? Victim::Survivors::kHot : Victim::Survivors::kHalfOfHot);
    }
  }
  if (!need.index_memory && !need.stalled) {
    const auto emptiest = Least(&Region::live_bytes, need, /*with_keep=*/true);
    if (emptiest && members(emptiest->queue)[emptiest->index].WorthCompacting()) {
      return Take(*emptiest, Victim::Survivors::kAll);
    }
  }
  const std::optional<Position> oldest = Oldest(need);
  if (!oldest) return std::nullopt;
  if (oldest->queue == Queue::kMain) AdaptProbation(RegionAt(*oldest));
  return Take(*oldest, need.stalled ? Victim::Survivors::kHalfOfHot : Victim::Survivors::kHot);
}

size_t Queues::size() const {
  size_t count = 0;
  for (const auto& queue : queues_) count += queue.size();
  return count;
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

bool Queues::KeepMustYield() {
  const std::deque<Member>& keep = members(Queue::kKeep);
  return !keep.empty() &&
         (keep.size() * 100 > size() * kMaxKeepSharePercent ||
          added_count_ - keep.front().added_as > size() * kPassesBeforeKeepIsTested);
}

// When the hot set moves, main is full of what nobody reads any more. Probation then takes over its
// space, so that new keys stay after one read, and gives it back once main's regions are hot again.
void Queues::AdaptProbation(const Region& oldest_of_main) {
  constexpr size_t kGrowthCount = 2;
  constexpr size_t kShrinkCount = 4;
  const size_t probation_count = members(Queue::kProbation).size();
  const bool stale = uint64_t{oldest_of_main.hot_bytes()} * 100 <
                     uint64_t{oldest_of_main.live_bytes()} * kStaleHotPercent;
  wanted_probation_count_ =
      stale ? probation_count + kGrowthCount
            : wanted_probation_count_ - std::min(wanted_probation_count_, kShrinkCount);
}

std::optional<Queues::Position> Queues::Oldest(const Need& need) {
  const size_t probation_count = members(Queue::kProbation).size();
  const size_t shared_count = probation_count + members(Queue::kMain).size();
  const size_t allowed_count =
      std::clamp(wanted_probation_count_, shared_count * kProbationSharePercent / 100,
                 shared_count * kMaxProbationSharePercent / 100);
  Queue first = probation_count > allowed_count ? Queue::kProbation : Queue::kMain;
  if (KeepMustYield()) first = Queue::kKeep;
  for (const Queue queue : {first, Queue::kProbation, Queue::kMain, Queue::kKeep}) {
    for (size_t index = 0; index < members(queue).size(); ++index) {
      if (need.usable(members(queue)[index].volume)) return Position{queue, index};
    }
  }
  return std::nullopt;
}

std::optional<Queues::Position> Queues::Least(uint32_t (Region::*bytes)() const, const Need& need,
                                              bool with_keep) {
  std::optional<Position> best;
  uint32_t best_bytes = 0;
  for (const Queue queue : {Queue::kProbation, Queue::kMain, Queue::kKeep}) {
    if (queue == Queue::kKeep && !with_keep) continue;
    for (size_t index = 0; index < members(queue).size(); ++index) {
      const Member& member = members(queue)[index];
      const uint32_t its_bytes = (member.region->*bytes)();
      if ((best && its_bytes >= best_bytes) || !need.usable(member.volume)) continue;
      best = {queue, index};
      best_bytes = its_bytes;
    }
  }
  return best;
}

Victim Queues::Take(Position position, Victim::Survivors survivors) {
  std::deque<Member>& queue = members(position.queue);
  Region* const region = queue[position.index].region;
  queue.erase(queue.begin() + static_cast<ptrdiff_t>(position.index));
  return {region, position.queue, survivors};
}

}  // namespace warmstone
