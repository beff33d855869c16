#pragma once

#include "test/stress/life_plan.h"
#include "test/stress/shared.h"

namespace warmstone::stress {

// The child's whole work: life after life, until one ends in a crash or a failure. To be killed, it
// writes the delay that it wants, as std::chrono::microseconds, to `supervisor_pipe`.
[[noreturn]] void LiveUntilCrash(Shared& shared, const Setup& setup, int supervisor_pipe);

}  // namespace warmstone::stress
