#pragma once

#include <atomic>
#include <cstdint>

#include "cache/index/index.h"
#include "cache/policy/heat_sketch.h"

namespace warmstone {

// Keeps the books on what entries are worth: their recent reads, set against their size. This is
// the one currency in which rows and blocks compete. Safe from many threads.
class Appraiser {
 public:
  Appraiser(Index& index, uint64_t capacity_bytes, uint64_t memory_limit_bytes)
      : index_(index), capacity_bytes_(capacity_bytes), sketch_(memory_limit_bytes) {}

  // Call once, when the index has been recovered.
  void Start();

  // `admitted_bytes` is the cache's clock.
  void NoteHit(uint64_t hash, const EntryLocation& location, uint64_t admitted_bytes);
  void NoteMiss(uint64_t hash, EntryKind kind);
  void NoteAdmission(uint64_t size_bytes);
  void AddHeat(uint64_t hash, int reads) { sketch_.Add(hash, reads); }
  int Heat(uint64_t hash) const { return sketch_.Heat(hash); }

  // How many typical entries one of this size displaces; at least 1.
  int Weight(uint64_t size_bytes) const;
  // While the index limits the cache: how many entries of this size would fit the flash that one
  // place in the index has to cover. Otherwise 0.
  int IndexWeight(uint64_t size_bytes) const;

  uint64_t memory_bytes() const { return sketch_.memory_bytes(); }

 private:
  static constexpr uint64_t kRecentAdmissions = 1024;

  uint64_t MeanEntryBytes() const;
  uint64_t FlashBytesPerIndexEntry() const { return capacity_bytes_ / index_.max_entries(); }

  Index& index_;
  const uint64_t capacity_bytes_;
  HeatSketch sketch_;
  std::atomic<uint64_t> draws_ = 0;
  // A moving average, times kRecentAdmissions.
  std::atomic<uint64_t> recent_bytes_sum_ = 0;
};

}  // namespace warmstone
