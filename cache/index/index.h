#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cache/index/packed_map.h"
#include "cache/index/region.h"
#include "cache/policy/admission.h"
#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// All that DRAM knows of the entries: a map from a key's hash to a region and an ordinal, and the
// regions. It holds no keys, so whoever reads an entry compares the key. Entries count as having
// the same hash if they match in the map and have the same Fingerprint.
//
// The invariant on which fresh rows rest: an entry is live only while the map leads from its hash
// to it. Erasing a hash therefore leaves no live entry with that key. The reverse need not hold: a
// dead entry may stay in the map until its region is evicted.
//
// Safe from many threads. A shard's lock is taken before a region's.
class Index {
 public:
  class Loader;

  Index(uint32_t region_count, uint32_t region_bytes, uint64_t memory_limit_bytes);

  // What an index of so many regions takes while it is empty, at least.
  static uint64_t FixedBytes(uint64_t region_count) { return region_count * sizeof(Region); }

  Region& region(uint32_t number) { return regions_[number]; }
  std::deque<Region>& regions() { return regions_; }

  // See Region::Locate().
  std::optional<EntryLocation> Find(uint64_t hash, EntryKind kind,
                                    std::string* buffered = nullptr) const;

  // Each of these makes a new live entry reachable, or else kills it, even if they throw.
  // Kills the entry that had the hash.
  void Insert(uint64_t hash, Region& region, uint32_t ordinal);
  // Succeeds only if the original is still live, so that an erased entry never comes back.
  bool Move(uint64_t hash, Region& from, uint32_t from_ordinal, Region& to, uint32_t to_ordinal);

  // Returns whether a live entry had the hash.
  bool Erase(uint64_t hash, EntryKind kind);
  // Kills that very entry and takes it off the map. Returns whether it was live.
  bool Evict(uint64_t hash, Region& region, uint32_t ordinal);
  // Takes cleared regions off the map when their hashes are lost. Visits every entry.
  void Sweep(std::span<const uint32_t> region_numbers);

  CacheContents contents() const {
    return {.entries = NonNegative(occupancy_.entries),
            .live_bytes = live_bytes(),
            .index_binds = memory_bytes() >= memory_limit_bytes_ / 8 * 7};
  }
  uint64_t rows() const { return NonNegative(occupancy_.rows); }
  uint64_t live_bytes() const { return NonNegative(occupancy_.live_bytes); }
  uint64_t memory_bytes() const { return NonNegative(occupancy_.index_bytes); }

  uint64_t max_entries() const { return max_entries_; }
  // Full: nothing may be added. Crowded: time to evict.
  bool full() const { return memory_bytes() >= full_bytes(); }
  bool crowded() const { return memory_bytes() >= memory_limit_bytes_ / 16 * 15; }

  // For assertions, while nobody changes the index. Visits every entry.
  bool TotalsMatchRegions() const;

 private:
  static constexpr int kShardBits = 48 - PackedMap::kHashBits;

  struct alignas(kCacheLineBytes) Shard {
    Shard(uint64_t expected_entries, uint64_t id_limit) : map(expected_entries, id_limit) {}
    mutable Mutex mutex;
    PackedMap map GUARDED_BY(mutex);
  };
  class ShardEdit;

  static uint64_t NonNegative(const std::atomic<int64_t>& total) {
    return static_cast<uint64_t>(std::max<int64_t>(total.load(std::memory_order_relaxed), 0));
  }

  uint64_t IdOf(const Region& region, uint32_t ordinal) const {
    return uint64_t{region.number()} * entries_per_region_ + ordinal;
  }
  uint32_t OrdinalOf(uint64_t id) const { return static_cast<uint32_t>(id % entries_per_region_); }
  bool Kill(uint64_t id) { return regions_[id / entries_per_region_].Kill(OrdinalOf(id)); }
  std::optional<Fingerprint> FingerprintOfId(uint64_t id) const {
    return regions_[id / entries_per_region_].FingerprintAt(OrdinalOf(id));
  }
  Shard& ShardOf(uint64_t hash) { return shards_[hash >> PackedMap::kHashBits]; }
  uint64_t full_bytes() const { return memory_limit_bytes_ / 64 * 63; }

  const uint32_t entries_per_region_;
  const uint64_t memory_limit_bytes_;
  const uint64_t max_entries_;
  Occupancy occupancy_;
  std::deque<Region> regions_;
  std::deque<Shard> shards_;
};

// Fills an index that is not yet in use, in batches, which is several times faster than entry by
// entry. A batch takes a quarter of the index's memory limit, or so, which admission does not need
// yet. Not thread-safe.
class Index::Loader {
 public:
  explicit Loader(Index& index)
      : index_(index), slot_bytes_(index.shards_.front().map.slot_bytes()) {}

  // Takes the live entries of a recovered region, last first. One is killed if the index is full,
  // or if an entry that was added before it has its hash.
  void Add(Region& region, std::span<const SummaryRecord> records,
           std::span<const EntryState> states);
  // Makes all that was added reachable.
  void Flush();

 private:
  Index& index_;
  const uint64_t slot_bytes_;
  std::array<std::vector<PackedMap::Item>, size_t{1} << kShardBits> waiting_;  // By shard.
  uint64_t waiting_count_ = 0;  // These already count towards the index's memory.
};

}  // namespace warmstone
