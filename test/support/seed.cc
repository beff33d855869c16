#include "test/support/seed.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "util/random.h"

namespace warmstone {

uint64_t TestSeed() {
  static const uint64_t seed = [] {
    const char* const given = std::getenv("WARMSTONE_SEED");
    const uint64_t value = given != nullptr ? std::stoull(given) : UniqueId64();
    std::fprintf(stderr, "WARMSTONE_SEED=%" PRIu64 "\n", value);
    return value;
  }();
  return seed;
}

}  // namespace warmstone
