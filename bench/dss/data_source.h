#pragma once

#include <string>

#include "bench/run/step.h"

namespace warmstone::tpch {

// Where the TPC-H tables come from: dbgen's files, or the generator. It is the part of a Family
// that loads, and outlives the steps and workloads that it makes.
class DataSource {
 public:
  void AddFlags(FlagSet& flags);
  // See Family::Prepare().
  Result<std::string> Prepare(const StepUse& use) const;

  // The step tpch_load.
  Step LoadStep() const;
  // For Step::load.
  Status LoadIfMissing(const StepContext& context) const;

 private:
  Result<Tally> Load(const StepContext& context) const;

  std::string tpch_dir_;
};

}  // namespace warmstone::tpch
