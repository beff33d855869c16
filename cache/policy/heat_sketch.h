#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "cache/common/entry.h"
#include "util/lazy_array.h"

namespace warmstone {

// The heat of keys that were missed of late, in two bytes for each. A new key takes the place of a
// cold one of its kind, so a small sketch forgets, but seldom overestimates. Safe from many threads
// without a lock: a race loses a read.
class HeatSketch {
 public:
  static constexpr size_t kRowCells = 10;  // Of a bucket.
  // A key is taken for each other key of its bucket once in so many times.
  static constexpr double kTags = 4096;

  // What was known of a key.
  struct Trace {
    int heat = 0;
    size_t age = 0;  // How many keys have come to its bucket since.
  };

  explicit HeatSketch(uint64_t memory_limit_bytes)
      : buckets_(std::max<uint64_t>(memory_limit_bytes / sizeof(Bucket), 1)) {}

  Trace Find(const EntryName& name) const;
  // These two return what was known before.
  Trace Add(const EntryName& name, int reads);
  Trace Remove(const EntryName& name);

  // Halves the heat of the blocks of one bucket.
  void CoolBlocks(size_t bucket);
  // Of one bucket: the keys that have been read once, and are younger than `age`.
  int CountNew(EntryKind kind, size_t bucket, size_t age) const;

  size_t bucket_count() const { return buckets_.size(); }
  uint64_t memory_bytes() const { return buckets_.memory_bytes(); }

 private:
  // 12 bits of a key's hash, and then its heat. One without heat is free.
  using Cell = std::atomic<uint16_t>;
  struct alignas(32) Bucket {
    // Newest first.
    std::span<Cell> Of(EntryKind kind) {
      return kind == EntryKind::kRow ? std::span(cells).first(kRowCells)
                                     : std::span(cells).subspan(kRowCells);
    }

    std::array<Cell, 16> cells{};
  };

  size_t BucketOf(const EntryName& name) const;

  LazyArray<Bucket, 2048> buckets_;
};

}  // namespace warmstone
