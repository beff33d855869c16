#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// The step `io`: bare reads and writes of a scratch file on the data device.
std::unique_ptr<Family> NewIoFamily();

}  // namespace warmstone
