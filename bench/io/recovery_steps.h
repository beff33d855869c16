#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// The step that times the flash cache alone, as it opens after kill -9.
std::unique_ptr<Family> NewRecoveryFamily();

}  // namespace warmstone
