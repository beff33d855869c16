#pragma once

#include <cstdint>

#include "bench/engines/kv_engine.h"
#include "bench/run/workload.h"
#include "bench/ycsb/properties.h"

namespace warmstone {

struct YcsbRun {
  YcsbProperties properties;  // With a `recordcount` above 0.
  int64_t clients = 1;
  uint64_t seed = 0;
  double compression_ratio = 0.5;
  WriteOptions write_options;
};

// YCSB's core workload on a table that LoadYcsbTable() has filled. The caller sets its limits.
Result<Workload> NewYcsbWorkload(KvEngine& engine, const YcsbRun& run);

}  // namespace warmstone
