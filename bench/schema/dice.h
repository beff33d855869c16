#pragma once

#include <cstdint>
#include <string>

#include "bench/kv/key_chooser.h"

namespace warmstone {

// Random values for columns, the same on every platform. Both ends of a range are included. One
// thread at a time.
class Dice : public RandomStream {
 public:
  using RandomStream::RandomStream;

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(Below(static_cast<uint64_t>(most - least) + 1));
  }
  bool Percent(int64_t chance) { return Between(1, 100) <= chance; }

  // Random characters, which hardly compress.
  std::string Alphanumeric(int64_t least_bytes, int64_t most_bytes);
  std::string Digits(int64_t bytes);
  // Made-up words, which compress about as well as prose. At most 64 KiB.
  std::string Words(int64_t least_bytes, int64_t most_bytes);
};

}  // namespace warmstone
