#pragma once

#include "test/stress/operations.h"

namespace warmstone::stress {

// Forks while the other threads work. The child finds its parent's store refused and closes it, and
// with `opens_own` writes, flushes and reads a store of its own. The other threads' reads, and the
// next run, check that the parent's has come to no harm.
void ForkAndWait(Arena& arena, bool opens_own);

}  // namespace warmstone::stress
