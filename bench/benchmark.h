#pragma once

#include "bench/plan/plan.h"
#include "warmstone/status.h"

namespace warmstone {

// Carries the plan out, printing the results as they come. What was measured before an error or an
// interrupt is still reported.
Status RunBenchmark(const Plan& plan);

}  // namespace warmstone
