#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "warmstone/flash_options.h"

namespace warmstone {

// Parts of a file that one read of the disk should fetch.
template <typename Part>
struct Neighbours {
  static constexpr uint64_t kMaxReadBytes = kMiB;
  static constexpr uint64_t kMaxGapBytes =
      256 * kKiB;  // Cheaper to read through than to seek over.

  // Takes some off the front of `rest`, which is sorted by their `offset`, and is not empty.
  explicit Neighbours(std::span<const Part>& rest) : begin(rest.front().offset), end(begin) {
    size_t count = 0;
    for (; count < rest.size() && rest[count].offset <= end + kMaxGapBytes &&
           rest[count].offset < begin + kMaxReadBytes;
         ++count) {
      end = std::max(end, rest[count].offset + rest[count].bytes);
    }
    parts = rest.first(count);
    rest = rest.subspan(count);
  }

  uint64_t begin;
  uint64_t end;
  std::span<const Part> parts;
};

}  // namespace warmstone
