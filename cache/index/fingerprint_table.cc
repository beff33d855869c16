#include "cache/index/fingerprint_table.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <numeric>
#include <utility>

#include "util/coding.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr uint32_t kGroupMask = (1U << FingerprintTable::kGroupBits) - 1;
constexpr uint32_t kMaxGroupEntries = 1U << FingerprintTable::kGroupBits;
constexpr uint32_t kSpareSlots = 16;
constexpr uint64_t kAllocatorOverheadBytes = 16;

constexpr uint64_t LowMask(size_t bits) { return (uint64_t{1} << bits) - 1; }

// The compiler's own is a call, unless it is told that the processor has the instruction.
constexpr uint32_t CountOnes(uint64_t word) {
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return static_cast<uint32_t>(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >>
                               56);
}

// A field has at most 57 bits, so one unaligned word always covers it.
uint64_t LoadBits(const uint64_t* words, size_t at, size_t bits) {
  return LoadFixed<uint64_t>(reinterpret_cast<const char*>(words) + at / 8) >> at % 8 &
         LowMask(bits);
}

// Into bits that are zero.
void SetBits(uint64_t* words, size_t at, uint64_t field) {
  words[at / 64] |= field << at % 64;
  if (const uint64_t rest = field >> 1 >> (63 - at % 64)) words[at / 64 + 1] |= rest;
}

// Puts a field at `at`, in a string of bits that ends at `end`.
void InsertBits(uint64_t* words, size_t at, size_t end, size_t bits, uint64_t field) {
  const size_t first = at / 64;
  const uint64_t kept = words[first] & LowMask(at % 64);
  words[first] ^= kept;
  for (size_t i = (end + bits - 1) / 64; i > first; --i) {
    words[i] = words[i] << bits | words[i - 1] >> (64 - bits);
  }
  words[first] = words[first] << bits | kept;
  SetBits(words, at, field);
}

void RemoveBits(uint64_t* words, size_t at, size_t end, size_t bits) {
  const size_t first = at / 64;
  const size_t last = (end - 1) / 64;
  const uint64_t kept = words[first] & LowMask(at % 64);
  for (size_t i = first; i < last; ++i) words[i] = words[i] >> bits | words[i + 1] << (64 - bits);
  words[last] >>= bits;
  words[first] = (words[first] & ~LowMask(at % 64)) | kept;
}

// One bit more for each entry halves the buckets. That pays while they outnumber entries two to
// one.
uint8_t LowBitsFor(uint32_t count) {
  return static_cast<uint8_t>(std::bit_width(std::max(kGroupMask / std::max(count, 1U), 1U)) - 1);
}

}  // namespace

FingerprintTable::Group FingerprintTable::Group::Of(std::span<const Entry> entries,
                                                    uint32_t spare_slots, int least_value_bits) {
  uint32_t values = 1;
  for (const Entry& entry : entries) values |= entry.value;
  Group group;
  group.count = static_cast<uint16_t>(entries.size());
  group.capacity = static_cast<uint16_t>(group.count + spare_slots);
  if (group.capacity == 0) return group;
  group.low_bits = LowBitsFor(group.count);
  group.value_bits = static_cast<uint8_t>(std::max<int>(std::bit_width(values), least_value_bits));
  group.words = std::make_unique<uint64_t[]>(group.word_count());

  // A counting sort by bucket.
  std::vector<uint16_t> next(group.buckets() + 1);
  for (const Entry& entry : entries) ++next[group.BucketOf(entry.fingerprint) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  uint64_t* const slots = group.slots();
  for (const Entry& entry : entries) {
    const uint32_t bucket = group.BucketOf(entry.fingerprint);
    const size_t position = next[bucket]++;
    SetBits(group.words.get(), bucket + position, 1);
    SetBits(slots, position * group.slot_bits(), group.SlotFor(entry));
  }
  return group;
}

FingerprintTable::Group FingerprintTable::Group::WithCapacity(uint32_t slot_count) const {
  Group group{nullptr, count, static_cast<uint16_t>(slot_count), low_bits, value_bits};
  group.words = std::make_unique<uint64_t[]>(group.word_count());
  std::copy_n(words.get(), (buckets() + count) / 64 + 1, group.words.get());
  std::copy_n(slots(), count * slot_bits() / 64 + 1, group.slots());
  return group;
}

void FingerprintTable::Group::AppendTo(std::vector<Entry>& entries,
                                       uint32_t first_fingerprint) const {
  for (uint32_t word = 0, position = 0; position < count; ++word) {
    for (uint64_t ones = words[word]; ones != 0; ones &= ones - 1, ++position) {
      const uint32_t bucket = word * 64 + static_cast<uint32_t>(std::countr_zero(ones)) - position;
      const uint64_t slot = SlotAt(position);
      entries.push_back(
          {first_fingerprint | bucket << low_bits | static_cast<uint32_t>(slot >> value_bits),
           static_cast<uint32_t>(slot & LowMask(value_bits))});
    }
  }
}

uint32_t FingerprintTable::Group::BucketOf(uint32_t fingerprint) const {
  return (fingerprint & kGroupMask) >> low_bits;
}

// Each bucket is a one for every entry, and then a zero.
FingerprintTable::Group::Range FingerprintTable::Group::RangeOf(uint32_t bucket) const {
  uint32_t bit = 0;
  if (bucket > 0) {
    uint32_t word = 0;
    uint32_t zeros_to_pass = bucket;
    for (uint32_t zeros = 0; (zeros = CountOnes(~words[word])) < zeros_to_pass; ++word) {
      zeros_to_pass -= zeros;
    }
    uint64_t zeros = ~words[word];
    while (--zeros_to_pass > 0) zeros &= zeros - 1;
    bit = word * 64 + static_cast<uint32_t>(std::countr_zero(zeros)) + 1;
  }
  const uint32_t begin = bit - bucket;
  while ((words[bit / 64] >> bit % 64 & 1) != 0) ++bit;
  return {begin, bit - bucket};
}

std::optional<uint32_t> FingerprintTable::Group::PositionOf(Entry entry) const {
  if (count == 0 || entry.value >> value_bits != 0) return std::nullopt;
  for (auto [position, end] = RangeOf(BucketOf(entry.fingerprint)); position < end; ++position) {
    if (SlotAt(position) == SlotFor(entry)) return position;
  }
  return std::nullopt;
}

uint64_t FingerprintTable::Group::SlotFor(Entry entry) const {
  return (entry.fingerprint & LowMask(low_bits)) << value_bits | entry.value;
}

uint64_t FingerprintTable::Group::SlotAt(uint32_t position) const {
  return LoadBits(slots(), position * slot_bits(), slot_bits());
}

uint64_t FingerprintTable::Group::memory_bytes() const {
  return words == nullptr ? 0 : word_count() * sizeof(uint64_t) + kAllocatorOverheadBytes;
}

size_t FingerprintTable::Find(uint32_t fingerprint, std::span<uint32_t> values) const {
  const Group& group = groups_[fingerprint >> kGroupBits];
  if (group.count == 0) return 0;
  const uint64_t wanted = group.SlotFor({fingerprint, 0});
  size_t found = 0;
  for (auto [at, end] = group.RangeOf(group.BucketOf(fingerprint));
       at < end && found < values.size(); ++at) {
    const uint64_t value = group.SlotAt(at) ^ wanted;
    if (value >> group.value_bits == 0) values[found++] = static_cast<uint32_t>(value);
  }
  return found;
}

bool FingerprintTable::Insert(Entry entry) {
  Group& group = groups_[entry.fingerprint >> kGroupBits];
  if (group.count == kMaxGroupEntries) return false;
  if (group.count == group.capacity || entry.value >> group.value_bits != 0) {
    Resize(group, static_cast<int>(std::bit_width(entry.value)));
  }
  const uint32_t bucket = group.BucketOf(entry.fingerprint);
  const size_t position = group.RangeOf(bucket).begin;
  InsertBits(group.words.get(), bucket + position, group.buckets() + group.count, 1, 1);
  InsertBits(group.slots(), position * group.slot_bits(), group.count * group.slot_bits(),
             group.slot_bits(), group.SlotFor(entry));
  ++group.count;
  ++size_;
  return true;
}

bool FingerprintTable::Erase(Entry entry) {
  Group& group = groups_[entry.fingerprint >> kGroupBits];
  const std::optional<uint32_t> position = group.PositionOf(entry);
  if (!position) return false;
  RemoveBits(group.words.get(), group.BucketOf(entry.fingerprint) + *position,
             group.buckets() + group.count, 1);
  RemoveBits(group.slots(), *position * group.slot_bits(), group.count * group.slot_bits(),
             group.slot_bits());
  --group.count;
  --size_;
  if (group.count + 3 * kSpareSlots < group.capacity) IgnoringExceptions([&] { Resize(group, 0); });
  return true;
}

bool FingerprintTable::SetLowestBit(Entry entry) {
  const Group& group = groups_[entry.fingerprint >> kGroupBits];
  const std::optional<uint32_t> position = group.PositionOf(entry);
  if (position) SetBits(group.slots(), *position * group.slot_bits(), 1);
  return position.has_value();
}

std::vector<FingerprintTable::Entry> FingerprintTable::Entries() const {
  std::vector<Entry> entries;
  entries.reserve(size_);
  for (uint32_t number = 0; number < groups_.size(); ++number) {
    groups_[number].AppendTo(entries, number << kGroupBits);
  }
  assert(entries.size() == size_);
  return entries;
}

std::vector<FingerprintTable::Entry> FingerprintTable::Assign(std::span<const Entry> entries) {
  std::vector<size_t> next(groups_.size() + 1);
  for (const Entry& entry : entries) ++next[(entry.fingerprint >> kGroupBits) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Entry> sorted(entries.size());
  for (const Entry& entry : entries) sorted[next[entry.fingerprint >> kGroupBits]++] = entry;

  FingerprintTable table(group_count());
  std::vector<Entry> refused;
  for (size_t number = 0, begin = 0; number < groups_.size(); begin = next[number++]) {
    const std::span all = std::span(sorted).subspan(begin, next[number] - begin);
    const size_t count = std::min<size_t>(all.size(), kMaxGroupEntries);
    table.Replace(table.groups_[number], Group::Of(all.first(count), 0, 0));
    refused.insert(refused.end(), all.begin() + static_cast<ptrdiff_t>(count), all.end());
  }
  *this = std::move(table);
  return refused;
}

void FingerprintTable::Resize(Group& group, int least_value_bits) {
  if (group.words != nullptr && least_value_bits <= group.value_bits &&
      LowBitsFor(group.count) == group.low_bits) {
    Replace(group, group.WithCapacity(group.count + kSpareSlots));
    return;
  }
  std::vector<Entry> entries;
  group.AppendTo(entries, 0);
  Replace(group, Group::Of(entries, kSpareSlots, least_value_bits));
}

void FingerprintTable::Replace(Group& group, Group other) {
  array_bytes_ += other.memory_bytes() - group.memory_bytes();
  size_ += uint64_t{other.count} - group.count;
  group = std::move(other);
}

}  // namespace warmstone
