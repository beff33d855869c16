#pragma once

#include <memory>
#include <vector>

#include "bench/run/step.h"

namespace warmstone {

// A new object of every family of steps, in the order of the help.
std::vector<std::shared_ptr<Family>> NewFamilies();

}  // namespace warmstone
