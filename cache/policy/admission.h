// What entries are worth, and so which misses get a flash write and which hits a credit. The engine
// and the advisor's model both ask here.
#pragma once

#include <atomic>
#include <optional>

#include "cache/format/region_format.h"
#include "cache/policy/heat_sketch.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// An entry that was just missed. Every hit saves about one disk read, so its worth is reads per
// byte: heat over weight.
struct Candidate {
  EntryKind kind = EntryKind::kBlock;
  int heat = 0;    // Recent reads, this one included.
  int weight = 1;  // How many typical entries it would displace.
  // The index limits the cache, and this entry is too small to fill the flash that its place there
  // has to cover.
  bool strains_index = false;
  bool has_unused_flash = false;
  bool has_garbage = false;  // Enough that new entries displace nothing for now.
};

// The queue that the entry starts in, or nothing to refuse it.
std::optional<Queue> Admit(Admission admission, const Candidate& candidate);

// What a cache holds at the moment.
struct CacheContents {
  uint64_t entries = 0;
  uint64_t live_bytes = 0;
  bool index_binds = false;  // It, not flash, limits the cache.
};

// Keeps the books on what entries are worth: their recent reads, set against their size. This is
// the one currency in which rows and blocks compete. Safe from many threads.
class Appraiser {
 public:
  struct Limits {
    uint64_t capacity_bytes = 0;
    uint64_t max_entries = 0;  // Of rows, in the index. At least 1.
    uint64_t sketch_bytes = 0;
  };
  struct Hit {
    EntryKind kind;
    Queue queue;
    EntryState state;
    uint64_t size_bytes;
    uint64_t age_bytes;  // How much the cache has admitted since.
  };

  explicit Appraiser(const Limits& limits) : limits_(limits), sketch_(limits.sketch_bytes) {}

  // Returns whether the entry has earned a credit.
  bool NoteHit(uint64_t hash, const Hit& hit, const CacheContents& contents);
  void NoteMiss(uint64_t hash, EntryKind kind, const CacheContents& contents);
  void NoteAdmission(EntryKind kind, uint64_t size_bytes, bool had_room,
                     const CacheContents& contents);
  void AddHeat(uint64_t hash, int reads) { sketch_.Add(hash, reads); }
  // Its place outlives it as heat, so that the new value goes to flash when it is flushed.
  void NoteErasedRow(uint64_t hash) {
    if (const int lack = kHeatOfProvenRow - sketch_.Heat(hash); lack > 0) sketch_.Add(hash, lack);
  }
  const HeatSketch& sketch() const { return sketch_; }

  // Leaves it to the caller to say whether there is room.
  Candidate Appraise(uint64_t hash, EntryKind kind, uint64_t size_bytes,
                     const CacheContents& contents) const;

 private:
  uint64_t FittingEntries(const CacheContents& contents) const;
  uint64_t RecentBytesSum(const CacheContents& contents) const;
  int Weight(uint64_t size_bytes, const CacheContents& contents) const;
  // While the index binds, what an entry has to weigh not to strain it, and otherwise 0. Rows share
  // the index with the blocks that fill the rest of the flash, hence twice their mean.
  uint64_t BytesPerIndexEntry(const CacheContents& contents) const {
    return contents.index_binds ? 2 * limits_.capacity_bytes / limits_.max_entries : 0;
  }

  const Limits limits_;
  HeatSketch sketch_;
  std::atomic<bool> admits_rows_ = false;
  std::atomic<uint64_t> draws_ = 0;
  // A moving average, times the admissions that it spans. 0 before the first.
  std::atomic<uint64_t> recent_bytes_sum_ = 0;
};

}  // namespace warmstone
