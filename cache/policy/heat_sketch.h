#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "cache/common/entry.h"
#include "util/lazy_array.h"

namespace warmstone {

// How often keys were read of late, cached or not, in two bytes for each. A new key takes the place
// of a cold one, so a small sketch forgets, but seldom overestimates. Counts are halved each time
// the misses would have refilled the cache about twice. Each call touches one bucket, which ages by
// itself. Safe from many threads without a lock: a race loses a read.
class HeatSketch {
 public:
  explicit HeatSketch(uint64_t memory_limit_bytes)
      : buckets_(memory_limit_bytes / sizeof(Bucket) +
                 (memory_limit_bytes < sizeof(Bucket) ? 1 : 0)) {}

  int Heat(uint64_t hash) const;
  // Returns the new heat.
  int Add(uint64_t hash, int reads);
  // Adds one read, and moves time on.
  void AddMiss(uint64_t hash, EntryKind kind, uint64_t entries_when_full);

  uint64_t max_keys() const { return buckets_.size() * kCells; }
  uint64_t memory_bytes() const { return buckets_.memory_bytes(); }

 private:
  static constexpr size_t kCells = 14;

  struct alignas(32) Bucket {
    // Each has 12 bits of its key's hash, and then its heat.
    std::array<std::atomic<uint16_t>, kCells> cells{};
    // By kind, because one Get can miss a row and then a block.
    std::array<std::atomic<uint16_t>, 2> misses{};
  };

  LazyArray<Bucket, 2048> buckets_;
};

}  // namespace warmstone
