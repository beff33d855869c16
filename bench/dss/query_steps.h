// The steps that run queries, and their flags.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/run/step.h"

namespace warmstone::tpch {

enum class QuerySet { kReports, kTpch, kSort, kJoin };

// Part of a Family. It outlives the steps and workloads that it makes.
struct QueryFlags {
  QueryFlags();

  void AddTo(FlagSet& flags);
  // Whether `flag` is one of these, none of which touches the data or the caches.
  static bool Has(std::string_view flag);
  // See Family.
  Status Resolve(const StepUse& use);
  Status Prepare() const;

  // dss, tpch, dss_sort and dss_join.
  std::vector<Step> Steps(const std::function<Status(const StepContext&)>& load) const;

  int64_t dop;
  uint64_t work_memory;
  std::string temp_dir;
  std::string queries;
  std::string answers_dir;
  std::vector<uint64_t> numbers;  // From `queries`.
};

// One client, each of whose requests is a query. An endless one starts over after the last, and
// keeps neither answers nor times.
Result<Workload> NewQueryWorkload(QuerySet set, const QueryFlags& flags, const StepContext& context,
                                  bool endless = false);

}  // namespace warmstone::tpch
