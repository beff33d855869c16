// The commands that show what a writer has saved of its statistics.
#pragma once

#include <memory>

#include "tools/command.h"

namespace warmstone {

std::unique_ptr<Command> NewStatsCommand();
std::unique_ptr<Command> NewReportCommand();

}  // namespace warmstone
