#pragma once

#include <cstdint>

#include "bench/run/workload.h"
#include "bench/ycsb/properties.h"
#include "warmstone/store.h"

namespace warmstone {

struct YcsbRun {
  YcsbProperties properties;  // With a `recordcount` above 0.
  int64_t clients = 1;
  uint64_t seed = 0;
  double compression_ratio = 0.5;
  WriteOptions write_options;
};

// YCSB's core workload on a table that LoadYcsbTable() has filled. The caller sets its limits.
Result<Workload> NewYcsbWorkload(const Store& store, const YcsbRun& run);

}  // namespace warmstone
