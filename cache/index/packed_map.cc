#include "cache/index/packed_map.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "util/guard.h"

namespace warmstone {
namespace {

constexpr uint64_t kEntriesPerPartition = 1024;
constexpr uint32_t kMaxPartitionEntries = 60'000;
constexpr size_t kAllocatorOverheadBytes = 16;

uint32_t GrowthStep(uint32_t entries) { return std::max(8U, entries / 32); }

}  // namespace

PackedMap::PackedMap(uint64_t expected_entries, uint64_t value_limit)
    : slot_bits_(kTagBits + static_cast<int>(std::bit_width(value_limit - 1))),
      partitions_(expected_entries / kEntriesPerPartition + 1),
      memory_bytes_(partitions_.size() * sizeof(Partition)) {}

bool PackedMap::Insert(uint64_t hash, uint64_t value) {
  Partition& partition = partitions_[PartitionOf(hash)];
  if (partition.size() >= kMaxPartitionEntries) return false;
  if (partition.size() == partition.capacity) {
    Reallocate(partition, partition.size() + GrowthStep(partition.size()));
  }
  // Buckets are unordered, so each later one makes way by moving its first slot to its end.
  const size_t bucket = BucketOf(hash);
  for (size_t later = kBuckets - 1; later > bucket; --later) {
    Store(partition, partition.ends[later]++, Load(partition, partition.Begin(later)));
  }
  Store(partition, partition.ends[bucket]++, value << kTagBits | TagOf(hash));
  return true;
}

std::vector<uint64_t> PackedMap::InsertAbsent(std::span<const Item> items,
                                              const AreDistinct& distinct) {
  const auto bucket_of = [this](const Item& item) {
    return PartitionOf(item.hash) * kBuckets + BucketOf(item.hash);
  };
  Arrivals arrivals;
  arrivals.slots.resize(items.size());
  arrivals.begins.resize(partitions_.size() * kBuckets + 1);
  for (const Item& item : items) ++arrivals.begins[bucket_of(item)];
  std::partial_sum(arrivals.begins.begin(), arrivals.begins.end(), arrivals.begins.begin());
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    arrivals.slots[--arrivals.begins[bucket_of(*item)]] =
        item->value << kTagBits | TagOf(item->hash);
  }
  for (size_t number = 0; number < partitions_.size(); ++number) Merge(number, arrivals, distinct);
  return std::move(arrivals.refused);
}

void PackedMap::EraseIf(const std::function<bool(uint64_t value)>& doomed) {
  for (Partition& partition : partitions_) {
    for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
      for (uint32_t position = partition.Begin(bucket); position < partition.ends[bucket];) {
        if (doomed(Load(partition, position) >> kTagBits)) {
          EraseAt(partition, bucket, position);
        } else {
          ++position;
        }
      }
    }
  }
}

void PackedMap::Store(Partition& partition, uint32_t position, uint64_t slot) const {
  const size_t bit = size_t{position} * static_cast<size_t>(slot_bits_);
  const uint64_t mask = ((uint64_t{1} << slot_bits_) - 1) << (bit % 8);
  char* const word = &partition.slots[bit / 8];
  StoreFixed(word, (LoadFixed<uint64_t>(word) & ~mask) | slot << (bit % 8));
}

void PackedMap::Merge(size_t partition_number, Arrivals& arrivals, const AreDistinct& distinct) {
  const size_t first = partition_number * kBuckets;
  const size_t arrival_count = arrivals.begins[first + kBuckets] - arrivals.begins[first];
  if (arrival_count == 0) return;
  Partition& partition = partitions_[partition_number];
  const Partition old = std::exchange(partition, {});
  if (old.slots) memory_bytes_ -= ArrayBytes(old.capacity) + kAllocatorOverheadBytes;
  auto room =
      static_cast<uint32_t>(std::min<size_t>(arrival_count, kMaxPartitionEntries - old.size()));
  Reallocate(partition, old.size() + room);

  // Slots are written in order, so the byte that two of them share need not be read back.
  char* to = partition.slots.get();
  uint64_t word = 0;
  int word_bits = 0;
  uint16_t size = 0;
  const auto append = [&, slot_bits = slot_bits_](uint64_t slot) {
    word |= slot << word_bits;
    StoreFixed(to, word);
    const int whole_bytes = (word_bits + slot_bits) / 8;
    to += whole_bytes;
    word = whole_bytes == sizeof word ? 0 : word >> whole_bytes * 8;
    word_bits = (word_bits + slot_bits) % 8;
    ++size;
  };
  const auto is_present = [&](uint64_t slot, size_t bucket) {
    for (uint32_t position = partition.Begin(bucket); position < size; ++position) {
      const uint64_t other = Load(partition, position);
      if (TagOf(other) != TagOf(slot)) continue;
      if (!distinct || !distinct(slot >> kTagBits, other >> kTagBits)) return true;
    }
    return false;
  };
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    const size_t mark = first + bucket + 1;
    for (uint32_t position = old.Begin(bucket); position < old.ends[bucket]; ++position) {
      const uint64_t slot = Load(old, position);
      arrivals.seen_in[TagOf(slot)] = mark;
      append(slot);
    }
    for (size_t i = arrivals.begins[first + bucket]; i < arrivals.begins[first + bucket + 1]; ++i) {
      const uint64_t slot = arrivals.slots[i];
      const bool tag_is_taken = std::exchange(arrivals.seen_in[TagOf(slot)], mark) == mark;
      if (room == 0 || (tag_is_taken && is_present(slot, bucket))) {
        arrivals.refused.push_back(slot >> kTagBits);
      } else {
        append(slot);
        --room;
      }
    }
    partition.ends[bucket] = size;
  }
}

void PackedMap::EraseAt(Partition& partition, size_t bucket, uint32_t position) {
  // The hole travels to the end of the array, filled each time by the last slot of a bucket.
  for (; bucket < kBuckets; ++bucket) {
    const uint32_t last = --partition.ends[bucket];
    Store(partition, position, Load(partition, last));
    position = last;
  }
  const uint32_t step = GrowthStep(partition.size());
  if (partition.size() + 3 * step < partition.capacity) {
    // The slot is gone, and the caller must learn that even if there is no memory to shrink with.
    IgnoringExceptions([&] { Reallocate(partition, partition.size() + step); });
  }
}

void PackedMap::Reallocate(Partition& partition, uint32_t capacity) {
  auto slots = std::make_unique<char[]>(ArrayBytes(capacity));
  if (partition.slots) {
    std::copy_n(partition.slots.get(), ArrayBytes(partition.size()), slots.get());
    memory_bytes_ -= ArrayBytes(partition.capacity) + kAllocatorOverheadBytes;
  }
  memory_bytes_ += ArrayBytes(capacity) + kAllocatorOverheadBytes;
  partition.slots = std::move(slots);
  partition.capacity = static_cast<uint16_t>(capacity);
}

}  // namespace warmstone
