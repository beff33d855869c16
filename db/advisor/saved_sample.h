// The sample is saved with the statistics.
#pragma once

#include <memory>
#include <string>

#include "db/advisor/sampler.h"
#include "warmstone/status.h"

namespace warmstone {

class Meter;

// One that `meter` saves, and whose Gets it counts.
std::shared_ptr<Sampler> NewSavedSampler(const std::shared_ptr<Meter>& meter,
                                         const SampledSetup& setup,
                                         std::function<std::string(uint32_t)> table_name = {});

// Empty if the database in `directory` has none.
Result<Sample> ReadSavedSample(const std::string& directory);

// A sample that cannot be read is simply replaced.
void ResumeSavedSample(Sampler& sampler, const std::string& directory);

}  // namespace warmstone
