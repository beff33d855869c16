// The pet store's two transactions. The study's figure of them is not to be had, so they make the
// queries that JPetStore's pages do.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/run/workload.h"
#include "bench/schema/dataset.h"

namespace warmstone::petstore {

std::vector<LoadPart> LoadParts(const DatasetSize& size);

// Shoppers who keep to the first `range` (0 to 1) of the products and the accounts. An
// operation is one visit, and two in ten end in a purchase.
Result<Workload> NewWorkload(const LoadedDataset& dataset, double range, int64_t clients,
                             uint64_t seed);

}  // namespace warmstone::petstore
