#pragma once

#include <cstdint>

namespace warmstone {

// This process's seed for random tests: $WARMSTONE_SEED, or a fresh one. The first call prints it.
uint64_t TestSeed();

}  // namespace warmstone
