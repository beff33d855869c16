// The transactions of the step `mixed`.
#pragma once

#include <cstdint>

#include "bench/dss/warehouse.h"
#include "bench/run/workload.h"

namespace warmstone::tpch {

// Clients that each read an order, its customer and its first line. Nine requests in ten go to a
// tenth of the orders. The result gets the figure "oltp_flash_hit_percent", which counts the reads
// of these clients alone, whatever else runs on the store.
Workload NewOrderLookups(const Warehouse& warehouse, int64_t clients, uint64_t seed);

}  // namespace warmstone::tpch
