// Which queue gives the next victim, and which of its entries stay. The engine applies this to
// regions, and the advisor's model to single entries.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cache/format/region_format.h"

namespace warmstone {

struct EntryFate {
  Queue queue;
  EntryState state;
};

// An entry whose turn has come stays if it has a hit to its credit, at the price of that credit.
constexpr std::optional<EntryFate> FateAtEviction(Queue queue, EntryState state) {
  if (state <= kLiveUnread) return std::nullopt;
  // Hits in probation come close together, and say less than hits that are a pass apart.
  if (queue == Queue::kProbation) return EntryFate{Queue::kMain, kLiveUnread};
  return EntryFate{queue, static_cast<EntryState>(state - 1)};
}

// All in one unit, such as regions or bytes.
struct QueueSizes {
  // The rest lets other data prove itself even beside a kept table that is larger than the flash.
  static constexpr uint64_t kMaxKeepPercent = 94;
  // Kept entries can outlive their use unseen, as when a file is deleted while the cache is closed.
  // So after the flash has been rewritten this often, they too have to show a hit.
  static constexpr uint64_t kPassesBeforeKeepIsTested = 64;

  uint64_t total() const { return probation + main + keep; }
  bool KeepMustYield() const {
    return keep * 100 > total() * kMaxKeepPercent || keep_age > total() * kPassesBeforeKeepIsTested;
  }

  uint64_t probation = 0;
  uint64_t main = 0;
  uint64_t keep = 0;
  uint64_t keep_age = 0;  // How much has joined any queue since the oldest of keep did.
};

// Divides the space between probation and main. Not thread-safe.
class QueueBalance {
 public:
  // `region_size` is in the unit of the QueueSizes.
  explicit QueueBalance(uint64_t region_size) : region_size_(region_size) {}

  Queue NextToEvict(const QueueSizes& sizes) const {
    if (sizes.KeepMustYield()) return Queue::kKeep;
    const uint64_t shared = sizes.probation + sizes.main;
    const uint64_t allowed = std::clamp(wanted_probation_, shared * kUsualProbationPercent / 100,
                                        shared * kMaxProbationPercent / 100);
    return sizes.probation > allowed ? Queue::kProbation : Queue::kMain;
  }

  // When the hot set moves, main is full of what nobody reads any more. Probation then takes over
  // its space, so that new keys stay after one read, and gives it back once main is hot again.
  void NoteOldestOfMain(uint64_t hot_bytes, uint64_t live_bytes, const QueueSizes& sizes) {
    if (hot_bytes * 100 < live_bytes * kStaleHotPercent) {
      wanted_probation_ = sizes.probation + kGrowthRegions * region_size_;
    } else {
      wanted_probation_ -= std::min(wanted_probation_, kShrinkRegions * region_size_);
    }
  }

 private:
  static constexpr uint64_t kUsualProbationPercent = 10;
  static constexpr uint64_t kMaxProbationPercent = 80;
  // In a steady workload about half of a main region has been hit by the time it is the oldest.
  static constexpr uint64_t kStaleHotPercent = 25;
  static constexpr uint64_t kGrowthRegions = 2;
  static constexpr uint64_t kShrinkRegions = 4;

  const uint64_t region_size_;
  uint64_t wanted_probation_ = 0;  // It counts when it is above the usual share.
};

}  // namespace warmstone
