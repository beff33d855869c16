// Those who use TPC-H's tables. Both workloads fail with kNotFound unless a load has finished.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/dss/operators/spill_space.h"
#include "bench/dss/queries/queries.h"
#include "bench/run/runner.h"
#include "bench/run/step.h"

namespace warmstone::tpch {

inline constexpr int64_t kMostDop = 256;

struct QueryFlags {
  int64_t dop = std::min<int64_t>(UsableProcessors(), kMostDop);
  uint64_t work_memory = SpillOptions().work_memory;
  std::string temp_dir;
  std::string answers_dir;
};

// One client, each of whose requests is a query. An endless one starts over after the last, and
// keeps neither answers nor times. `flags` outlive the workload.
Result<Workload> NewQueryWorkload(const StepContext& context, std::vector<Query> queries,
                                  const QueryFlags& flags, bool endless);

// Each request reads an order, its customer and its first line.
Result<Workload> NewOrderLookups(const StepContext& context);

}  // namespace warmstone::tpch
