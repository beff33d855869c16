// The output of `warmstone stats`: every figure that is known.
#pragma once

#include <string>

#include "tools/stats/observation.h"

namespace warmstone {

std::string ListingText(const Observation& observation);
Json ListingJson(const Observation& observation);
std::string ListingPrometheus(const Observation& observation);

}  // namespace warmstone
