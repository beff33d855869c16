#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/coding.h"

namespace warmstone {

// A Golomb-coded set: the hashes are scaled to a range 2^precision times their number and sorted,
// and their gaps are Rice coded. So one absent hash in 2^precision seems to be in it. It stays
// coded in memory, and never changes.
class ShortHashSet {
 public:
  static constexpr int kMostPrecision = 12;
  // The most that a hash takes beside its precision.
  static constexpr int kOverheadBits = 2;

  static void Append(std::string& out, std::vector<uint32_t> hashes, int precision);
  // Nothing unless the reader is at what Append() writes.
  static std::optional<ShortHashSet> Take(ByteReader& reader);

  bool MayContain(uint32_t hash) const;
  uint32_t size() const { return size_; }
  int precision() const { return precision_; }
  uint64_t memory_bytes() const {
    return sizeof *this + bits_.size() + marks_.size() * sizeof(Mark);
  }

 private:
  static constexpr uint32_t kValuesPerMark = 64;

  // A value, and where the gap to the next one begins.
  struct Mark {
    uint32_t value;
    uint32_t position;
  };

  // Past the end, it returns more than any range.
  uint64_t TakeGap(uint32_t& position) const;

  uint32_t size_ = 0;
  int precision_ = 0;
  std::string bits_;  // With a word of zeros after them.
  std::vector<Mark> marks_;
};

}  // namespace warmstone
