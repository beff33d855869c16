#pragma once

#include <vector>

#include "bench/plan/plan.h"
#include "bench/report/results.h"
#include "warmstone/status.h"

namespace warmstone {

// Runs the plan's sessions in turn, each in scratch directories that are gone when it ends. Data
// that several sessions need is loaded once, and each starts from a copy with cold caches.
Status RunOnScratchData(const Plan& plan, std::vector<StepResult>& results);

}  // namespace warmstone
