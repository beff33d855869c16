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
  if (ends.after_tail == Region::kNone) ends.after_tail = number;
  ExtendTail(ends);
}

void Queues::ExtendTail(Ends& ends) {
  for (; ends.tail_size * QueueTail::kPartsOfQueue < ends.size; ++ends.tail_size) {
    Region& region = regions_[ends.after_tail];
    region.in_tail = true;
    ends.after_tail = region.newer;
  }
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
       {need.order.NextToEvict(sizes()), Queue::kProbation, Queue::kMain, Queue::kKeep}) {
    if (EndsOf(queue).size == 0) continue;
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

std::array<QueueTail, 2> Queues::Tails() {
  std::array<QueueTail, 2> tails{};
  std::array<double, 2> counts{};
  const auto add = [&](const Region& region) {
    const auto queue = static_cast<size_t>(region.queue.load());
    ++counts[queue];
    tails[queue].bytes += region.live_bytes;
    tails[queue].credited_bytes += region.hot_bytes;
  };
  VisitSample([&](uint32_t /*number*/, const Region& region) {
    if (region.in_tail && region.queue != Queue::kKeep) add(region);
  });
  for (size_t queue = 0; queue < tails.size(); ++queue) {
    if (queues_[queue].size == 0) continue;
    if (counts[queue] == 0) add(regions_[queues_[queue].oldest]);
    const double scale = static_cast<double>(queues_[queue].tail_size) / counts[queue];
    tails[queue] = {tails[queue].bytes * scale, tails[queue].credited_bytes * scale};
  }
  return tails;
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
  if (ends.after_tail == number) ends.after_tail = region.newer;
  if (region.in_tail.exchange(false)) --ends.tail_size;
  ExtendTail(ends);
  region.queued = false;
  return {number, survivors};
}

}  // namespace warmstone
