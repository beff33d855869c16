// Lays the user's flags over an experiment's declaration.
#pragma once

#include "bench/experiments/experiment.h"
#include "bench/flags/flag_list.h"

namespace warmstone {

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
