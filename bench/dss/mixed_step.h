#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "bench/dss/query_steps.h"
#include "bench/run/step.h"

namespace warmstone::tpch {

// The step `mixed`: order lookups, beside clients that run the reports. Part of a Family, and
// outlives the step and its workloads.
class MixedStep {
 public:
  void AddFlags(FlagSet& flags);
  static bool Has(std::string_view flag) { return flag == "mixed_reports"; }
  // `queries` must outlive the step too.
  Step Make(const QueryFlags& queries, std::function<Status(const StepContext&)> load) const;

 private:
  int64_t report_clients_ = 1;
};

}  // namespace warmstone::tpch
