// What eviction chooses between, and which entries of a victim stay. The engine applies this to
// regions, and the advisor's model to single entries.
#pragma once

#include <cstdint>
#include <optional>

#include "cache/common/entry.h"
#include "cache/format/region_format.h"

namespace warmstone {

struct EntryFate {
  Queue queue;
  EntryState state;
};

// An entry whose turn has come stays if it has a credit. That spends the credit, unless the entry
// is one that cools by itself.
constexpr std::optional<EntryFate> FateAtEviction(EntryKind kind, Queue queue, EntryState state,
                                                  uint32_t row_marks = 0) {
  bool stays = HasCredit(kind, state);
  // A new block has had little time to gather heat. But one whose rows could take its place enters
  // main only on the proof that admission asks for.
  if (kind == EntryKind::kBlock && queue == Queue::kProbation) {
    stays = state - kLiveUnread >= (row_marks != 0 ? kHeatOfProvenBlock : kHeatOfProvenBlock / 2);
  }
  if (!stays) return std::nullopt;
  if (queue == Queue::kKeep) return EntryFate{queue, kLiveUnread};
  return EntryFate{Queue::kMain, kind == EntryKind::kBlock ? state : kLiveUnread};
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

// The oldest part of a queue, which is next to go.
struct QueueTail {
  static constexpr uint64_t kPartsOfQueue = 4;

  double bytes = 0;  // Of live entries.
  double credited_bytes = 0;
};

// Where the next victim comes from. Threads share it as one atomic word.
struct alignas(2) EvictionOrder {
  Queue NextToEvict(const QueueSizes& sizes) const {
    if (sizes.KeepMustYield()) return Queue::kKeep;
    if (sizes.main == 0) return Queue::kProbation;
    const bool may_shrink =
        sizes.probation * 100 > (sizes.probation + sizes.main) * least_probation_percent;
    return may_shrink && spares_main ? Queue::kProbation : Queue::kMain;
  }

  bool spares_main = true;
  uint8_t least_probation_percent = 10;
};

}  // namespace warmstone
