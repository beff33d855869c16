#include "cache/regions/queues.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace warmstone {
namespace {

constexpr uint32_t kSampledRegions = 640;

// Moving its entries writes at most three bytes for each that it frees.
bool WorthCompacting(const Region& region) {
  return region.live_bytes <= region.usable_bytes / 4 * 3;
}

}  // namespace

void Queues::Add(uint32_t number) {
  Region& region = regions_[number];
  assert(region.slot != kNoSlot && !region.queued);
  Ends& ends = EndsOf(region.queue);
  region.queued = true;
  region.queued_as = added_count_++;
  region.newer = Region::kNone;
  region.older = std::exchange(ends.newest, number);
  (ends.size++ == 0 ? ends.oldest : regions_[region.older].newer) = number;
}

std::optional<Victim> Queues::TakeVictim(const Need& need) {
  using enum Victim::Survivors;
  if (need.stalled) {
    if (const auto coldest = Least(&Region::hot_bytes, sizes().KeepMustYield())) {
      const Region& region = regions_[*coldest];
      return Take(*coldest, region.hot_bytes <= region.live_bytes / 8 * 7 ? kHot : kHalfOfHot);
    }
  } else if (!need.index_memory) {
    const auto emptiest = Least(&Region::live_bytes, /*with_keep=*/true);
    if (emptiest && WorthCompacting(regions_[*emptiest])) return Take(*emptiest, kAll);
  }
  for (const Queue queue :
       {balance_.NextToEvict(sizes()), Queue::kProbation, Queue::kMain, Queue::kKeep}) {
    if (EndsOf(queue).size == 0) continue;
    const Region& oldest = regions_[EndsOf(queue).oldest];
    if (queue == Queue::kMain)
      balance_.NoteOldestOfMain(oldest.hot_bytes, oldest.live_bytes, sizes());
    return Take(EndsOf(queue).oldest, need.stalled ? kHalfOfHot : kHot);
  }
  return std::nullopt;
}

QueueSizes Queues::sizes() const {
  const auto& [probation, main, keep] = queues_;
  return {probation.size, main.size, keep.size,
          keep.size == 0 ? 0 : added_count_ - regions_[keep.oldest].queued_as};
}

template <typename Visit>
void Queues::VisitSample(const Visit& visit) {
  for (uint32_t seen = 0; seen < std::min(kSampledRegions, regions_.count()); ++seen) {
    next_sampled_ = (next_sampled_ + 1) % regions_.count();
    if (const Region& region = regions_[next_sampled_]; region.queued) visit(next_sampled_, region);
  }
}

bool Queues::HasGarbage() {
  uint64_t used_bytes = 0;
  uint64_t garbage_bytes = 0;
  VisitSample([&](uint32_t /*number*/, const Region& region) {
    used_bytes += regions_.region_bytes();
    if (WorthCompacting(region)) garbage_bytes += region.usable_bytes - region.live_bytes;
  });
  return garbage_bytes > used_bytes / 16;
}

std::optional<uint32_t> Queues::Least(std::atomic<uint32_t> Region::*bytes, bool with_keep) {
  std::optional<uint32_t> best;
  std::pair<uint32_t, uint32_t> best_rank;
  VisitSample([&](uint32_t number, const Region& region) {
    // Among equals, the oldest.
    const std::pair<uint32_t, uint32_t> rank(region.*bytes, region.queued_as - added_count_);
    if ((best && rank >= best_rank) || (!with_keep && region.queue == Queue::kKeep)) return;
    best = number;
    best_rank = rank;
  });
  return best;
}

Victim Queues::Take(uint32_t number, Victim::Survivors survivors) {
  Region& region = regions_[number];
  Ends& ends = EndsOf(region.queue);
  (region.older == Region::kNone ? ends.oldest : regions_[region.older].newer) = region.newer;
  (region.newer == Region::kNone ? ends.newest : regions_[region.newer].older) = region.older;
  --ends.size;
  region.queued = false;
  return {number, survivors};
}

}  // namespace warmstone
