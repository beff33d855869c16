#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/kv/kv_flags.h"
#include "bench/run/step.h"
#include "bench/ycsb/properties.h"

namespace warmstone {

// The steps ycsba to ycsbf and ycsb. They are part of the key-value family, whose flags they share,
// and each method does its part of the Family's of that name.
class YcsbSteps {
 public:
  // `kv` outlives this object, as does the set of flags until Resolve().
  explicit YcsbSteps(const KvFlags& kv) : kv_(kv) {}

  void AddFlags(FlagSet& flags);
  std::vector<Step> Steps() const;
  Status Resolve(const StepUse& use);
  // Empty if none of these steps is to run.
  std::string Prepare() const;

 private:
  Result<Workload> MakeWorkload(char letter, const StepContext& context) const;

  const KvFlags& kv_;
  const FlagSet* flag_set_ = nullptr;
  std::string files_;
  YcsbOverrides overrides_;
  std::map<char, YcsbProperties> workloads_;  // Those that are to run.
};

}  // namespace warmstone
