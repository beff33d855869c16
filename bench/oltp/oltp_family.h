#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// The steps oltp_*, petstore* and tpcc*, and their flags.
std::unique_ptr<Family> NewOltpFamily();

}  // namespace warmstone
