#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "db/sst/table_index.h"

namespace warmstone {

// Guesses where a table file's keys lie between its separators. It reads a key as a number whose
// digits are the bytes that the separators have at each position, so that "0200" follows "0199"
// as closely as it does for the program that wrote them.
class KeyScale {
 public:
  explicit KeyScale(const TableIndex& index);

  // About that fraction of the way, in either direction. It may be `to`, but is beyond `from` if
  // the two differ. Both must be separators.
  std::string Between(std::string_view from, std::string_view to, double fraction) const;

 private:
  uint64_t NumberOf(std::string_view key, size_t begin, size_t end) const;

  std::vector<std::vector<uint8_t>> digits_;  // By position. Sorted, and none is empty.
};

}  // namespace warmstone
