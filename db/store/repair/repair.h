#pragma once

#include <string>

#include "db/store/core/store_environment.h"
#include "warmstone/operations.h"

namespace warmstone {

// As Store::Repair(), but it leaves the store's first opening to the caller.
Result<RepairResult> RepairFiles(const std::string& directory, const Options& options,
                                 const StoreEnvironment& environment);

// For people, with the keys escaped. One line.
std::string DescribeLoss(const Loss& loss);

}  // namespace warmstone
