#pragma once

#include <memory>
#include <string>

#include "bench/run/step.h"

namespace warmstone {

// The steps `backup` and `restore`.
std::unique_ptr<Family> NewBackupFamily();

// The step backup would replace it, so a run must not start with one of the user's there.
bool HoldsBackup(const std::string& directory);

}  // namespace warmstone
