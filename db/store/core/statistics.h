// Gathers a store's statistics. The caller holds a pass of the store, or is closing it.
#pragma once

#include "warmstone/statistics.h"

namespace warmstone::internal {

class StoreState;

// The sizes, which only an open database can tell.
Statistics MeasureDatabase(StoreState& store);
// The counts, which are final only once the database and the flash have closed.
Statistics AddCounters(StoreState& store, Statistics measured);

inline Statistics ReadStatistics(StoreState& store) {
  return AddCounters(store, MeasureDatabase(store));
}

}  // namespace warmstone::internal
