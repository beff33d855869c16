#pragma once

#include <cstdint>
#include <vector>

#include "bench/flags/command_line.h"
#include "bench/report/results.h"
#include "warmstone/status.h"

namespace warmstone {

// Opens `store` on `configuration`, runs the command's steps until one fails or the user
// interrupts, and closes it. Each result is printed and added to `results`. `trace_ids` is the
// length of the trace, or 0 if that is unknown.
Status RunSteps(const Command& command, const StoreFlags& store, const Configuration& configuration,
                uint64_t trace_ids, std::vector<StepResult>& results);

}  // namespace warmstone
