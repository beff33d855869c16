#pragma once

#include "test/stress/run_plan.h"
#include "test/stress/shared.h"

namespace warmstone::stress {

// The child's whole work: run after run, until one ends in a crash or a failure. To be killed, it
// writes the delay that it wants, as std::chrono::microseconds, to `supervisor_pipe`.
[[noreturn]] void RunUntilCrash(Shared& shared, const Setup& setup, int supervisor_pipe);

}  // namespace warmstone::stress
