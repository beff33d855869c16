// Lays the user's flags over an experiment's declaration.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/experiments/experiment.h"
#include "bench/flags/flag_list.h"
#include "warmstone/status.h"

namespace warmstone {

// A line for each, which starts with its name.
std::string ListExperiments();
// Never null. An unknown name is an error with the nearest valid one.
Result<const Experiment*> FindExperiment(std::string_view name);

struct ResolvedSide {
  std::string name;  // If empty, `flags` may compare several, each named after its devices.
  FlagList flags;
};

struct ResolvedPart {
  PartOutline outline;  // Without its commands.
  std::vector<ResolvedSide> sides;
};

// The user's --compare replaces the sides. Their --data_device replaces the disks that hold data,
// and their --flash_device also holds the data of an all-flash side. A flag that sets a side apart
// cannot be overridden.
Result<ResolvedPart> ResolvePart(const Experiment& experiment, const Part& part, bool quick,
                                 FlagList user_flags);

}  // namespace warmstone
