#include "bench/oltp/oltp_family.h"

#include <any>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "bench/oltp/oltp_flags.h"
#include "bench/oltp/orders.h"
#include "bench/oltp/petstore.h"
#include "bench/oltp/petstore_tables.h"
#include "bench/oltp/tpcc.h"
#include "bench/oltp/tpcc_tables.h"
#include "bench/run/store_steps.h"
#include "bench/run/testbed.h"
#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// A dataset, and how the flags and its workload make it.
struct Recipe {
  Dataset dataset;
  DatasetSize (OltpFlags::*size)(double scale) const;
  std::vector<LoadPart> (*parts)(const DatasetSize& size);
};

constexpr Recipe kOrders = {orders::kDataset, &OltpFlags::OrdersSize, orders::LoadParts};
constexpr Recipe kPetstore = {petstore::kDataset, &OltpFlags::PetstoreSize, petstore::LoadParts};
constexpr Recipe kTpcc = {tpcc::kDataset, &OltpFlags::TpccSize, tpcc::LoadParts};

using WorkloadOn = std::function<Result<Workload>(const StepContext&, const LoadedDataset&)>;
using OrdersClientFactory = std::function<std::unique_ptr<Client>(const orders::ClientSetup&)>;

void WarnIfOrdersAreCached(const StepContext& context, const LoadedDataset& dataset) {
  constexpr uint64_t kCachedOrderBytes = 140;
  if (context.testbed.flags().cache_size * 20 <= dataset.size[0] * kCachedOrderBytes) return;
  PrintDiagnostic("warning",
                  "--cache_size holds over a twentieth of the orders, so fewer are read from "
                  "storage than in the study");
}

WorkloadOn OrdersClients(std::string kind, OrdersClientFactory new_client, bool one_pass = false) {
  return [kind = std::move(kind), new_client = std::move(new_client), one_pass](
             const StepContext& context, const LoadedDataset& dataset) -> Result<Workload> {
    using Keys = std::shared_ptr<const orders::OrderKeys>;
    if (!context.kept.has_value()) {
      const Result<Keys> keys = orders::ReadOrderKeys(dataset);
      if (!keys.ok()) return keys.status();
      context.kept = *keys;
      if (!one_pass) WarnIfOrdersAreCached(context, dataset);
    }
    orders::ClientSetup setup = {.database = dataset.database,
                                 .keys = std::any_cast<Keys>(context.kept),
                                 .clients = static_cast<size_t>(context.run.threads)};
    Workload workload = {.request_kinds = {kind},
                         .limits = one_pass ? RunLimits() : context.run.Limits(),
                         .expected_ops = one_pass ? setup.keys->size() : 0};
    for (RandomStream seeds(context.seed); setup.number < setup.clients; ++setup.number) {
      setup.seed = seeds.Next();
      workload.clients.push_back(new_client(setup));
    }
    return workload;
  };
}

WorkloadOn PriceReaders(int count) {
  return OrdersClients("read", [count](const orders::ClientSetup& setup) {
    return orders::NewPriceReader(setup, count);
  });
}

Result<Workload> BuildOrdersIndex(const StepContext& /*context*/, const LoadedDataset& dataset) {
  Workload workload = {.request_kinds = {"write"},
                       .expected_ops = static_cast<uint64_t>(dataset.size[0])};
  workload.clients.push_back(orders::NewIndexBuilder(dataset.database));
  return workload;
}

Result<Workload> TpccTerminals(const StepContext& context, const LoadedDataset& dataset) {
  Workload workload = tpcc::NewWorkload(dataset, context.run.threads, context.seed);
  workload.limits = context.run.Limits();
  return workload;
}

Result<std::string> CheckTpcc(Store& store) {
  const Result<LoadedDataset> dataset = OpenDataset(store, tpcc::kDataset);
  if (!dataset.ok()) return dataset.status();
  WARMSTONE_RETURN_IF_ERROR(tpcc::CheckConsistency(*dataset));
  return std::string("TPC-C's 12 consistency conditions hold, and the stock and indexes agree");
}

Result<Workload> OnlyCheckTpcc(const StepContext& context) {
  return Once("check", [&store = context.testbed.store()] { return CheckTpcc(store).status(); });
}

Status RequireTablesToCheck(const StepUse& use) {
  if (use.use_existing_db) return {};
  bool loaded = false;
  for (const Step& step : use.steps) {
    if (step.role == StepRole::kFill) loaded = false;
    if (step.name == "tpcc" || step.name == "tpcc_load") loaded = true;
    if (step.name == "tpcc_check" && !loaded) {
      return InvalidArgument("tpcc_check needs --use_existing_db, or tpcc or tpcc_load before it");
    }
  }
  return {};
}

class OltpFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override { flags_.AddTo(flags); }

  std::vector<Step> Steps() const override {
    Step tpcc = StepOn(kTpcc, "tpcc", "TPC-C's five transactions, then its checks", TpccTerminals);
    tpcc.check = [](const StepContext& context) { return CheckTpcc(context.testbed.store()); };
    return {
        LoadStep(kOrders, "oltp_load", "Load the orders of the oltp_* steps into a new database"),
        StepOn(kOrders, "oltp_readonly1", "Read one random order", PriceReaders(1)),
        StepOn(kOrders, "oltp_readonly2", "Read two orders", PriceReaders(2)),
        StepOn(kOrders, "oltp_readonly4", "Read four orders", PriceReaders(4)),
        StepOn(kOrders, "oltp_readwrite", "Update one order, and commit durably",
               OrdersClients("update", orders::NewPriceRaiser)),
        StepOn(kOrders, "oltp_batchupdate", "Read two orders and update one; commit each 10,000",
               OrdersClients("update", orders::NewBatchUpdater)),
        StepOn(kOrders, "oltp_scan", "Read all the orders once, in order",
               OrdersClients("read", orders::NewOrderScanner, true), StepRole::kWrite),
        StepOn(kOrders, "oltp_index", "Build an index of the orders by date", BuildOrdersIndex,
               StepRole::kWrite),
        LoadStep(kPetstore, "petstore_load", "Load the pet store into a new database"),
        StepOn(kPetstore, "petstore", "Search a shop's products; two visits in ten buy",
               std::bind_front(&OltpFamily::Shoppers, this)),
        LoadStep(kTpcc, "tpcc_load", "Load TPC-C's tables into a new database"),
        std::move(tpcc),
        {"tpcc_check", StepRole::kMaintain, "Only check TPC-C's tables", OnlyCheckTpcc},
    };
  }

  FlagReach ReachOf(std::string_view flag) const override {
    return flag == "petstore_range" || flag == "table_policy" ? FlagReach::kCaches
                                                              : FlagReach::kData;
  }

  Status Resolve(const StepUse& use) override {
    WARMSTONE_RETURN_IF_ERROR(RequireTablesToCheck(use));
    Result<TablePolicies> policies = ParseTablePolicies(flags_.table_policy);
    if (!policies.ok()) return InvalidArgument("--table_policy: " + policies.status().message());
    policies_ = *std::move(policies);
    return {};
  }

 private:
  DatasetSize SizeOf(const Recipe& recipe, const StepContext& context) const {
    return (flags_.*recipe.size)(context.run.scale);
  }

  Result<Workload> Load(const Recipe& recipe, const StepContext& context) const {
    const DatasetSize size = SizeOf(recipe, context);
    return NewLoad(context.testbed.store(), recipe.dataset, size, recipe.parts(size));
  }

  Status LoadIfMissing(const Recipe& recipe, const StepContext& context) const {
    const Result<LoadedDataset> found = OpenDataset(context.testbed.store(), recipe.dataset);
    if (found.ok() && found->size != SizeOf(recipe, context)) {
      PrintDiagnostic("note", "the " + std::string(recipe.dataset.name) +
                                  " tables keep the size that they were loaded with");
    }
    if (!found.not_found()) return found.status();
    Result<Workload> load = Load(recipe, context);
    return load.ok() ? RunLoad(*load, recipe.dataset) : load.status();
  }

  Result<LoadedDataset> OpenWithPolicies(const Recipe& recipe, const StepContext& context) const {
    Result<LoadedDataset> dataset =
        OpenDataset(context.testbed.store(), recipe.dataset,
                    context.warming_up ? Durability::kBuffered : Durability::kDurable);
    if (!dataset.ok()) return dataset;
    for (const std::string_view name : recipe.dataset.tables) {
      const Table& table = dataset->database->table(name);
      const auto wanted = policies_.find(name);
      if (wanted == policies_.end() || wanted->second == table.policy()) continue;
      WARMSTONE_RETURN_IF_ERROR(table.SetPolicy(wanted->second));
    }
    return dataset;
  }

  Step LoadStep(const Recipe& recipe, std::string_view name, std::string_view help) const {
    return {name, StepRole::kFill, help, std::bind_front(&OltpFamily::Load, this, recipe)};
  }

  // Steps of one pass take the role kWrite, which is not warmed up by reads.
  Step StepOn(const Recipe& recipe, std::string_view name, std::string_view help,
              WorkloadOn make_workload, StepRole role = StepRole::kRead) const {
    return {.name = name,
            .role = role,
            .help = help,
            .make_workload = [this, recipe, make = std::move(make_workload)](
                                 const StepContext& context) -> Result<Workload> {
              const Result<LoadedDataset> dataset = OpenWithPolicies(recipe, context);
              return dataset.ok() ? make(context, *dataset) : dataset.status();
            },
            .load = std::bind_front(&OltpFamily::LoadIfMissing, this, recipe)};
  }

  Result<Workload> Shoppers(const StepContext& context, const LoadedDataset& dataset) const {
    Result<Workload> workload =
        petstore::NewWorkload(dataset, flags_.petstore_range, context.run.threads, context.seed);
    if (workload.ok()) workload->limits = context.run.Limits();
    return workload;
  }

  OltpFlags flags_;
  TablePolicies policies_;
};

}  // namespace

std::unique_ptr<Family> NewOltpFamily() { return std::make_unique<OltpFamily>(); }

}  // namespace warmstone
