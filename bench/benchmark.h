#pragma once

#include "bench/flags/command_line.h"
#include "warmstone/status.h"

namespace warmstone {

// Runs the command's steps under each of its configurations, printing the results as they come.
// What was measured before an error or an interrupt is still reported.
Status RunBenchmark(const Command& command);

}  // namespace warmstone
