#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// The steps of decision support, tpch_load, tpch and dss, and their flags.
std::unique_ptr<Family> NewDssFamily();

}  // namespace warmstone
