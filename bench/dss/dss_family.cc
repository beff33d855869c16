#include "bench/dss/dss_family.h"

#include <string>
#include <vector>

#include "bench/dss/data_source.h"
#include "cli/flags.h"

namespace warmstone {
namespace {

class DssFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Group("Decision support");
    data_.AddFlags(flags);
  }

  std::vector<Step> Steps() const override { return {data_.LoadStep()}; }

  Result<std::string> Prepare(const StepUse& use) override { return data_.Prepare(use); }

 private:
  tpch::DataSource data_;
};

}  // namespace

std::unique_ptr<Family> NewDssFamily() { return std::make_unique<DssFamily>(); }

}  // namespace warmstone
