#include "db/refill/short_hash_set.h"

#include <algorithm>
#include <bit>

namespace warmstone {
namespace {

constexpr uint64_t kHashValues = uint64_t{1} << 32;
constexpr size_t kMostCodedBytes = size_t{1} << 28;  // A position has 32 bits.
constexpr size_t kPaddingBytes = 2 * sizeof(uint64_t);

uint64_t RangeOfSet(uint64_t size, int precision) {
  return std::min(size << precision, kHashValues);
}

uint32_t ScaleHash(uint32_t hash, uint64_t range) {
  return static_cast<uint32_t>(hash * range >> 32);
}

// At least 57 of them.
uint64_t BitsAt(const std::string& bits, uint64_t position) {
  return LoadFixed<uint64_t>(&bits[position / 8]) >> position % 8;
}

}  // namespace

// A gap is its high part in zeros, a one, and its low bits.
void ShortHashSet::Append(std::string& out, std::vector<uint32_t> hashes, int precision) {
  const uint64_t range = RangeOfSet(hashes.size(), precision);
  std::ranges::sort(hashes);
  std::string bits(
      hashes.size() * static_cast<size_t>(precision + kOverheadBits) / 8 + kPaddingBytes, '\0');
  uint64_t position = 0;
  uint32_t last = 0;
  for (const uint32_t hash : hashes) {
    const uint32_t gap = ScaleHash(hash, range) - last;
    last += gap;
    position += gap >> precision;
    const uint64_t code = (gap & ((1U << precision) - 1)) << 1 | 1;
    char* const word = &bits[position / 8];
    StoreFixed(word, LoadFixed<uint64_t>(word) | code << position % 8);
    position += static_cast<uint64_t>(precision) + 1;
  }
  bits.resize((position + 7) / 8);
  AppendVarint(out, hashes.size());
  AppendVarint(out, static_cast<uint64_t>(precision));
  AppendSized(out, bits);
}

std::optional<ShortHashSet> ShortHashSet::Take(ByteReader& reader) {
  const uint64_t size = reader.Varint();
  const uint64_t precision = reader.Varint();
  const std::string_view bits = reader.Sized();
  if (!reader.ok() || precision > kMostPrecision || bits.size() > kMostCodedBytes ||
      size > bits.size() * 8) {
    return std::nullopt;
  }
  ShortHashSet set;
  set.size_ = static_cast<uint32_t>(size);
  set.precision_ = static_cast<int>(precision);
  set.bits_.reserve(bits.size() + kPaddingBytes);
  set.bits_.append(bits).append(kPaddingBytes, '\0');
  set.marks_.reserve(size / kValuesPerMark + 1);
  uint64_t value = 0;
  uint32_t position = 0;
  for (uint64_t i = 0; i < size; ++i) {
    value += set.TakeGap(position);
    if (value >= RangeOfSet(size, set.precision_)) return std::nullopt;
    if (i % kValuesPerMark == 0) set.marks_.push_back({static_cast<uint32_t>(value), position});
  }
  return set;
}

bool ShortHashSet::MayContain(uint32_t hash) const {
  const uint32_t sought = ScaleHash(hash, RangeOfSet(size_, precision_));
  const auto after = std::ranges::upper_bound(marks_, sought, {}, &Mark::value);
  if (after == marks_.begin()) return false;
  uint64_t value = after[-1].value;
  for (uint32_t position = after[-1].position; value < sought;) value += TakeGap(position);
  return value == sought;
}

uint64_t ShortHashSet::TakeGap(uint32_t& position) const {
  constexpr uint32_t kZerosPerLook = 32;
  const uint32_t start = position;
  const uint64_t end = (bits_.size() - kPaddingBytes) * 8;
  for (; position < end; position += kZerosPerLook) {
    const uint64_t word = BitsAt(bits_, position);
    const auto zeros = static_cast<uint32_t>(std::countr_zero(word));
    if (zeros >= kZerosPerLook) continue;
    const uint64_t high = position - start + zeros;
    position += zeros + 1 + static_cast<uint32_t>(precision_);
    return high << precision_ | (word >> (zeros + 1) & ((1U << precision_) - 1));
  }
  return kHashValues;
}

}  // namespace warmstone
