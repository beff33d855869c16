#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace warmstone {

// Maps 43-bit hashes to numbers in about five bytes each, at any fill.
//
// A hash picks a partition and one of its buckets, and only a short tag of it is stored, so two
// hashes in a few hundred are taken for the same. An owner that can tell them apart may store both,
// and reaches a later match by how many to `skip`. A partition is one array of bit-packed slots,
// bucket after bucket with no gaps, and grows in small steps; nothing is ever rehashed.
// Not thread-safe.
class PackedMap {
 public:
  static constexpr int kHashBits = 43;

  struct Item {
    uint64_t hash = 0;
    uint64_t value = 0;
  };

  // Whether two values whose hashes match are both to be kept.
  using AreDistinct = std::function<bool(uint64_t value, uint64_t other)>;

  // Values are below `value_limit`, at most 2^43. Past `expected_entries` it slows, and confuses
  // more hashes.
  PackedMap(uint64_t expected_entries, uint64_t value_limit);

  std::optional<uint64_t> Find(uint64_t hash, uint32_t skip = 0) const;
  void Insert(uint64_t hash, uint64_t value);
  // Inserts them in order, in one pass over the map. Returns the values of those whose hash was
  // present by then with a value that is not distinct, or that had no room.
  std::vector<uint64_t> InsertAbsent(std::span<const Item> items, const AreDistinct& distinct = {});
  // The hash must be present.
  void Replace(uint64_t hash, uint64_t value, uint32_t skip = 0);
  void Erase(uint64_t hash, uint32_t skip = 0);
  // Visits every entry.
  void EraseIf(const std::function<bool(uint64_t value)>& doomed);

  // False only when hashes are so uneven that the partition of this one can grow no more.
  bool HasRoomFor(uint64_t hash) const;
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
  size_t PartitionOf(uint64_t hash) const;

  uint64_t Load(const Partition& partition, uint32_t position) const;
  void Store(Partition& partition, uint32_t position, uint64_t slot) const;
  std::optional<uint32_t> PositionOf(const Partition& partition, uint64_t hash,
                                     uint32_t skip) const;
  void Merge(size_t partition_number, Arrivals& arrivals, const AreDistinct& distinct);
  void EraseAt(Partition& partition, size_t bucket, uint32_t position);
  void Reallocate(Partition& partition, uint32_t capacity);
  size_t ArrayBytes(uint32_t capacity) const;

  const int slot_bits_;
  std::vector<Partition> partitions_;
  uint64_t memory_bytes_;
};

}  // namespace warmstone
