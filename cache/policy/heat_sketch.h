#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "cache/common/entry.h"
#include "util/counter.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone {

// How often each key was read of late, cached or not: a count-min sketch of 4-bit counters, which
// may overestimate. All counts are halved each time the misses would have refilled the cache about
// twice, so it is also the ghost list that remembers what probation let go. It starts small and
// grows with the number of entries that the cache would hold. Safe from many threads.
class HeatSketch {
 public:
  explicit HeatSketch(uint64_t memory_limit_bytes);

  int Heat(uint64_t hash) const;
  // Returns the new heat.
  int Add(uint64_t hash, int reads);
  // Adds one read, and moves time on.
  void AddMiss(uint64_t hash, EntryKind kind, uint64_t entries_when_full);

  uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  static constexpr size_t kShards = 16;

  // All the counters of one key lie in one cache line.
  struct alignas(kCacheLineBytes) Line {
    int Heat(uint64_t bits) const;
    int Add(uint64_t bits, int reads);
    std::array<uint64_t, 8> words{};
  };
  struct alignas(kCacheLineBytes) Shard {
    Line& LineOf(uint64_t bits) REQUIRES(mutex) { return lines[HashToRange(bits, lines.size())]; }

    Mutex mutex;
    std::vector<Line> lines GUARDED_BY(mutex);
    // By kind, because one Get can miss a row and then a block.
    std::array<uint64_t, 2> misses GUARDED_BY(mutex){};
  };

  size_t max_lines_per_shard_;
  mutable std::array<Shard, kShards> shards_;
  std::atomic<uint64_t> memory_bytes_;
};

}  // namespace warmstone
