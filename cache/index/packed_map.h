#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {

// Maps 43-bit hashes to numbers in about five bytes each, at any fill.
//
// A hash picks a partition and one of its buckets, and only a short tag of it is stored, so two
// hashes in a few hundred are taken for the same. An owner that can tell them apart may store both,
// and says which value is `wanted`. A partition is one array of bit-packed slots, bucket after
// bucket with no gaps, and grows in small steps; nothing is ever rehashed. Not thread-safe.
class PackedMap {
 public:
  static constexpr int kHashBits = 43;

  struct Item {
    uint64_t hash = 0;
    uint64_t value = 0;
  };

  struct AnyValue {
    bool operator()(uint64_t /*value*/) const { return true; }
  };
  // Whether two values whose hashes match are both to be kept.
  using AreDistinct = std::function<bool(uint64_t value, uint64_t other)>;

  // Values are below `value_limit`, at most 2^43. Past `expected_entries` it slows, and confuses
  // more hashes.
  PackedMap(uint64_t expected_entries, uint64_t value_limit);

  // These take the first match that is wanted, if there is one, and return the value that it had.
  template <typename Wanted = AnyValue>
  std::optional<uint64_t> Find(uint64_t hash, const Wanted& wanted = {}) const {
    const auto match = FirstMatch(hash, wanted);
    return match ? std::optional(match->value) : std::nullopt;
  }
  template <typename Wanted = AnyValue>
  std::optional<uint64_t> Replace(uint64_t hash, uint64_t value, const Wanted& wanted = {}) {
    const auto match = FirstMatch(hash, wanted);
    if (!match) return std::nullopt;
    Store(partitions_[PartitionOf(hash)], match->position, value << kTagBits | TagOf(hash));
    return match->value;
  }
  template <typename Wanted = AnyValue>
  std::optional<uint64_t> Erase(uint64_t hash, const Wanted& wanted = {}) {
    const auto match = FirstMatch(hash, wanted);
    if (!match) return std::nullopt;
    EraseAt(partitions_[PartitionOf(hash)], BucketOf(hash), match->position);
    return match->value;
  }

  // False only when hashes are so uneven that the partition of this one can grow no more.
  bool Insert(uint64_t hash, uint64_t value);
  // Inserts them in order, in one pass over the map. Returns the values of those whose hash was
  // present by then with a value that is not distinct, or that had no room.
  std::vector<uint64_t> InsertAbsent(std::span<const Item> items, const AreDistinct& distinct = {});
  // Visits every entry.
  void EraseIf(const std::function<bool(uint64_t value)>& doomed);

  uint64_t memory_bytes() const { return memory_bytes_; }
  uint64_t slot_bytes() const { return (static_cast<uint64_t>(slot_bits_) + 7) / 8; }

 private:
  static constexpr int kTagBits = 14;
  static constexpr int kBucketBits = 4;
  static constexpr size_t kBuckets = size_t{1} << kBucketBits;

  struct Partition {
    uint32_t Begin(size_t bucket) const { return bucket == 0 ? 0 : ends[bucket - 1]; }
    uint32_t size() const { return ends.back(); }

    std::unique_ptr<char[]> slots;
    std::array<uint16_t, kBuckets> ends{};
    uint16_t capacity = 0;
  };

  struct Match {
    uint32_t position;
    uint64_t value;
  };

  // New slots, sorted by partition and bucket, on their way in.
  struct Arrivals {
    std::vector<uint64_t> slots;
    std::vector<size_t> begins;  // For each bucket of the map, and one past the last.
    // For each tag, one more than the last bucket that had it.
    std::vector<size_t> seen_in = std::vector<size_t>(size_t{1} << kTagBits);
    std::vector<uint64_t> refused;
  };

  static uint64_t TagOf(uint64_t hash) { return hash & ((uint64_t{1} << kTagBits) - 1); }
  static size_t BucketOf(uint64_t hash) { return (hash >> kTagBits) % kBuckets; }
  size_t PartitionOf(uint64_t hash) const {
    constexpr int kUsedBits = kTagBits + kBucketBits;
    return HashToRange(hash >> kUsedBits << (64 - kHashBits + kUsedBits), partitions_.size());
  }

  // A slot has at most 57 bits, so one unaligned 64-bit word always covers it.
  uint64_t Load(const Partition& partition, uint32_t position) const {
    const size_t bit = size_t{position} * static_cast<size_t>(slot_bits_);
    const uint64_t mask = (uint64_t{1} << slot_bits_) - 1;
    return LoadFixed<uint64_t>(&partition.slots[bit / 8]) >> (bit % 8) & mask;
  }

  template <typename Wanted>
  std::optional<Match> FirstMatch(uint64_t hash, const Wanted& wanted) const {
    const Partition& partition = partitions_[PartitionOf(hash)];
    const size_t bucket = BucketOf(hash);
    for (uint32_t at = partition.Begin(bucket); at < partition.ends[bucket]; ++at) {
      const uint64_t slot = Load(partition, at);
      if (TagOf(slot) == TagOf(hash) && wanted(slot >> kTagBits))
        return Match{at, slot >> kTagBits};
    }
    return std::nullopt;
  }

  void Store(Partition& partition, uint32_t position, uint64_t slot) const;
  void Merge(size_t partition_number, Arrivals& arrivals, const AreDistinct& distinct);
  void EraseAt(Partition& partition, size_t bucket, uint32_t position);
  void Reallocate(Partition& partition, uint32_t capacity);
  size_t ArrayBytes(uint32_t capacity) const {
    return size_t{capacity} * static_cast<size_t>(slot_bits_) / 8 + sizeof(uint64_t);
  }

  const int slot_bits_;
  std::vector<Partition> partitions_;
  uint64_t memory_bytes_;
};

}  // namespace warmstone
