#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace warmstone {

// A multimap from short fingerprints to small numbers, within half a bit of the least that this can
// take. With fingerprints for 25 times as many entries as it holds, an entry costs 7 bits beside
// its number, and one absent key in 25 finds a match.
//
// Fingerprints fall into groups of 2^15. A group is Elias-Fano coded: the high bits of its
// fingerprints pick buckets, whose sizes are written in unary, and the low bits are kept beside the
// numbers, in the same order. It is recoded as it grows or shrinks, and a change moves at most its
// own few KiB. Not thread-safe.
class FingerprintTable {
 public:
  static constexpr int kGroupBits = 15;
  static constexpr uint32_t kMaxGroups = 256;

  struct Entry {
    bool operator==(const Entry&) const = default;

    uint32_t fingerprint = 0;
    uint32_t value = 0;  // Below 2^24.
  };

  explicit FingerprintTable(uint32_t group_count) : groups_(group_count) {}

  uint32_t group_count() const { return static_cast<uint32_t>(groups_.size()); }
  static uint32_t FingerprintOf(uint32_t hash, uint32_t group_count) {
    return static_cast<uint32_t>(uint64_t{hash} * group_count >> (32 - kGroupBits));
  }
  uint32_t FingerprintOf(uint32_t hash) const { return FingerprintOf(hash, group_count()); }

  // Stores the values with that fingerprint, as many as fit, and returns how many it stored.
  size_t Find(uint32_t fingerprint, std::span<uint32_t> values) const;
  // False only when fingerprints are so uneven that the group can grow no more.
  bool Insert(Entry entry);
  // These two take one such entry, and return whether there was any. They never throw.
  bool Erase(Entry entry);
  bool SetLowestBit(Entry entry);

  // These two visit every entry.
  std::vector<Entry> Entries() const;
  // Takes them in any order. Returns those for which there was no room.
  std::vector<Entry> Assign(std::span<const Entry> entries);

  uint64_t size() const { return size_; }
  uint64_t memory_bytes() const { return array_bytes_ + groups_.size() * sizeof(Group); }

 private:
  struct Group {
    // The positions of a bucket's entries among the slots.
    struct Range {
      uint32_t begin;
      uint32_t end;
    };

    static Group Of(std::span<const Entry> entries, uint32_t spare_slots, int least_value_bits);
    Group WithCapacity(uint32_t slots) const;
    void AppendTo(std::vector<Entry>& entries, uint32_t first_fingerprint) const;
    uint32_t BucketOf(uint32_t fingerprint) const;
    Range RangeOf(uint32_t bucket) const;
    std::optional<uint32_t> PositionOf(Entry entry) const;
    uint64_t SlotFor(Entry entry) const;
    uint64_t SlotAt(uint32_t position) const;

    uint32_t buckets() const { return 1U << (kGroupBits - low_bits); }
    size_t slot_bits() const { return size_t{low_bits} + value_bits; }
    size_t size_words() const { return (buckets() + capacity) / 64 + 1; }
    size_t word_count() const { return size_words() + capacity * slot_bits() / 64 + 2; }
    uint64_t* slots() const { return &words[size_words()]; }
    uint64_t memory_bytes() const;

    std::unique_ptr<uint64_t[]> words;  // The buckets' sizes, and then the slots.
    uint16_t count = 0;
    uint16_t capacity = 0;
    uint8_t low_bits = 0;
    uint8_t value_bits = 0;
  };

  void Resize(Group& group, int least_value_bits);
  void Replace(Group& group, Group other);

  std::vector<Group> groups_;
  uint64_t size_ = 0;
  uint64_t array_bytes_ = 0;
};

}  // namespace warmstone
