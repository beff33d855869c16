#pragma once

#include <cstdint>

#include "bench/run/workload.h"
#include "bench/schema/dataset.h"

namespace warmstone::tpcc {

// Terminals that enter TPC-C's five transactions in the specification's mix, without keying or
// think times. An operation is one of them, and a New-Order that is rolled back counts.
Workload NewWorkload(const LoadedDataset& dataset, int64_t clients, uint64_t seed);

// Reads a snapshot of the tables. Fails with kCorruption, naming each that is broken, unless the
// twelve consistency conditions of clause 3.3.2 hold, the stock accounts for every order line, and
// the indexes match their tables.
Status CheckConsistency(const LoadedDataset& dataset);

}  // namespace warmstone::tpcc
