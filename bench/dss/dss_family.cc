#include "bench/dss/dss_family.h"

#include <functional>
#include <string>
#include <vector>

#include "bench/dss/data_source.h"
#include "bench/dss/mixed_step.h"
#include "bench/dss/query_steps.h"
#include "cli/flags.h"
#include "util/errors.h"

namespace warmstone {
namespace {

class DssFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Group("Decision support");
    data_.AddFlags(flags);
    queries_.AddTo(flags);
    mixed_.AddFlags(flags);
  }

  std::vector<Step> Steps() const override {
    std::vector<Step> steps =
        queries_.Steps(std::bind_front(&tpch::DataSource::LoadIfMissing, &data_));
    steps.insert(steps.begin(), data_.LoadStep());
    steps.push_back(mixed_.Make(queries_, steps.back().load));
    return steps;
  }

  FlagReach ReachOf(std::string_view flag) const override {
    if (tpch::MixedStep::Has(flag)) return FlagReach::kCaches;
    return tpch::QueryFlags::Has(flag) ? FlagReach::kRequests : FlagReach::kData;
  }

  Status Resolve(const StepUse& use) override { return queries_.Resolve(use); }

  Result<std::string> Prepare(const StepUse& use) override {
    WARMSTONE_RETURN_IF_ERROR(queries_.Prepare());
    return data_.Prepare(use);
  }

 private:
  tpch::DataSource data_;
  tpch::QueryFlags queries_;
  tpch::MixedStep mixed_;
};

}  // namespace

std::unique_ptr<Family> NewDssFamily() { return std::make_unique<DssFamily>(); }

}  // namespace warmstone
