#pragma once

#include <memory>

#include "bench/run/step.h"

namespace warmstone {

// The steps `backup` and `restore`.
std::unique_ptr<Family> NewBackupFamily();

}  // namespace warmstone
