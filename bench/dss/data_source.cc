#include "bench/dss/data_source.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "bench/dss/generator.h"
#include "bench/dss/loader.h"
#include "bench/dss/tbl_files.h"
#include "bench/dss/warehouse.h"
#include "bench/run/testbed.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr double kTblBytesAtScale1 = 1.1e9;

// Its one request is the whole load.
class WarehouseLoadClient final : public Client {
 public:
  explicit WarehouseLoadClient(std::function<Result<Tally>()> load) : load_(std::move(load)) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const Result<Tally> loaded = load_ ? std::exchange(load_, nullptr)() : Tally();
    outcome.tally = loaded.value_or({});
    return loaded.status();
  }

 private:
  std::function<Result<Tally>()> load_;
};

}  // namespace

void DataSource::AddFlags(FlagSet& flags) {
  flags.Text("tpch_dir", tpch_dir_, "DIR",
             "Load the TPC-H tables from dbgen's .tbl files here, instead of generating them at "
             "--scale");
}

Result<std::string> DataSource::Prepare(const StepUse& use) const {
  if (tpch_dir_.empty()) {
    if (use.run.scale > kLargestScale) {
      return InvalidArgument(fmt::format("the TPC-H tables go up to --scale={}", kLargestScale));
    }
    if (use.use_existing_db) return std::string();
    return fmt::format("TPC-H:      generated at scale {}\n", use.run.scale);
  }
  WARMSTONE_RETURN_IF_ERROR(BytesOfTblFiles(tpch_dir_).status());
  return fmt::format("TPC-H:      the files in {}\n", EscapeForTerminal(tpch_dir_));
}

Step DataSource::LoadStep() const {
  return {"tpch_load", StepRole::kFill, "Load the TPC-H tables into a new database",
          [this](const StepContext& context) -> Result<Workload> {
            Workload workload = {.request_kinds = {"load"}};
            workload.clients.push_back(
                std::make_unique<WarehouseLoadClient>([this, context] { return Load(context); }));
            return workload;
          }};
}

Status DataSource::LoadIfMissing(const StepContext& context) const {
  const Result<Warehouse> found = Warehouse::Open(context.testbed.store());
  if (found.not_found()) return Load(context).status();
  if (found.ok() && context.testbed.flags().use_existing_db) {
    const bool other_scale = std::abs(found->scale() / context.run.scale - 1) > 0.01;
    if (!tpch_dir_.empty() || (other_scale && context.run.scale != RunFlags().scale)) {
      PrintDiagnostic(
          "note",
          fmt::format("the TPC-H tables stay as they were loaded, at scale {:g}", found->scale()));
    }
  }
  return found.status();
}

Result<Tally> DataSource::Load(const StepContext& context) const {
  RowSource source = {std::bind_front(GenerateTable, context.run.scale), context.run.scale};
  if (!tpch_dir_.empty()) {
    const Result<uint64_t> bytes = BytesOfTblFiles(tpch_dir_);
    if (!bytes.ok()) return bytes.status();
    source = {std::bind_front(ReadTblFiles, tpch_dir_),
              static_cast<double>(*bytes) / kTblBytesAtScale1};
  }
  return LoadWarehouse(context.testbed.store(), source, context.testbed.flags().db);
}

}  // namespace warmstone::tpch
