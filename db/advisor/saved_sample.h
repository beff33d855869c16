// The sample is saved with the statistics.
#pragma once

#include <memory>
#include <string>

#include "db/advisor/sampler.h"
#include "warmstone/status.h"

namespace warmstone {

// Empty if the database in `directory` has none.
Result<Sample> ReadSavedSample(const std::string& directory);

}  // namespace warmstone
