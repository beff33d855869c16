#include "bench/oltp/oltp_family.h"

#include <algorithm>
#include <any>
#include <cmath>
#include <utility>
#include <vector>

#include "bench/families.h"
#include "bench/oltp/orders.h"
#include "bench/oltp/petstore.h"
#include "bench/oltp/tpcc.h"
#include "bench/run/testbed.h"
#include "cache/flash_settings.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr int64_t kOrdersAtScale1 = 1'500'000;
constexpr int64_t kProductsAtScale1 = 200'000;
constexpr int64_t kWarehousesAtScale1 = 4;

constexpr int64_t kMostRows = 10'000'000'000;
constexpr int64_t kMostWarehouses = 100'000;
constexpr int64_t kFewestItems = 1000;

int64_t GivenOrScaled(int64_t given, double scaled, int64_t most) {
  if (given > 0) return given;
  return std::llround(std::clamp(scaled, 1.0, static_cast<double>(most)));
}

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
      WARMSTONE_ASSIGN_OR_RETURN(context.kept, orders::ReadOrderKeys(dataset));
      if (!one_pass) WarnIfOrdersAreCached(context, dataset);
    }
    orders::ClientSetup setup = {.database = dataset.database,
                                 .keys = std::any_cast<Keys>(context.kept),
                                 .clients = static_cast<size_t>(context.run.threads)};
    Workload workload = context.clients().Make({kind}, [&](uint64_t seed) {
      setup.seed = seed;
      std::unique_ptr<Client> client = new_client(setup);
      ++setup.number;
      return client;
    });
    if (one_pass) {
      workload.limits = {};
      workload.expected_ops = setup.keys->size();
    }
    return workload;
  };
}

WorkloadOn PriceReaders(int count) {
  return OrdersClients("read", std::bind_front(orders::NewPriceReader, count));
}

Result<Workload> BuildOrdersIndex(const StepContext& /*context*/, const LoadedDataset& dataset) {
  Workload workload = OneClient("write", orders::NewIndexBuilder(dataset.database));
  workload.expected_ops = static_cast<uint64_t>(dataset.size[0]);
  return workload;
}

Result<Workload> TpccTerminals(const StepContext& context, const LoadedDataset& dataset) {
  return tpcc::NewWorkload(dataset, context.clients());
}

Result<std::string> CheckTpcc(Store& store) {
  WARMSTONE_ASSIGN_OR_RETURN(const LoadedDataset dataset, OpenDataset(store, tpcc::kDataset));
  WARMSTONE_RETURN_IF_ERROR(tpcc::CheckConsistency(dataset));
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
  void AddFlags(FlagSet& flags) override {
    flags.Group("OLTP");
    flags.Integer("oltp_orders", flags_.oltp_orders, {0, kMostRows},
                  "Orders for the oltp_* steps; 0 is 1,500,000 times --scale");
    flags.Integer("petstore_products", flags_.petstore_products, {0, kMostRows},
                  "Products in the pet store; 0 is 200,000 times --scale");
    flags.Real("petstore_range", flags_.petstore_range, {0, 1},
               "The share of the products that shoppers search");
    flags.Integer("tpcc_warehouses", flags_.tpcc_warehouses, {0, kMostWarehouses},
                  "TPC-C's warehouses; 0 is 4 times --scale");
    flags.Integer("tpcc_items", flags_.tpcc_items, {0, tpcc::kFullItems},
                  "Fewer items than TPC-C's 100,000, down to 1,000, shrink each warehouse; 0 does "
                  "that only where --scale gives less than one");
    flags.Text("table_policy", flags_.table_policy, "TABLE:POLICY,...",
               "The claim of these steps' tables on flash: default, keep or none");
  }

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
    return petstore::NewWorkload(dataset, flags_.petstore_range, context.clients());
  }

  OltpFlags flags_;
  TablePolicies policies_;
};

}  // namespace

DatasetSize OltpFlags::OrdersSize(double scale) const {
  return {GivenOrScaled(oltp_orders, scale * kOrdersAtScale1, kMostRows)};
}

DatasetSize OltpFlags::PetstoreSize(double scale) const {
  return {GivenOrScaled(petstore_products, scale * kProductsAtScale1, kMostRows)};
}

DatasetSize OltpFlags::TpccSize(double scale) const {
  const double warehouses = scale * kWarehousesAtScale1;
  const double share_of_items = tpcc_warehouses > 0 ? 1 : warehouses;
  const int64_t items =
      GivenOrScaled(tpcc_items, share_of_items * tpcc::kFullItems, tpcc::kFullItems);
  return {GivenOrScaled(tpcc_warehouses, warehouses, kMostWarehouses),
          std::max(items, kFewestItems)};
}

Result<TablePolicies> ParseTablePolicies(std::string_view text) {
  std::vector<std::string_view> tables;
  for (const Dataset& dataset : {orders::kDataset, petstore::kDataset, tpcc::kDataset}) {
    tables.insert(tables.end(), dataset.tables.begin(), dataset.tables.end());
  }
  TablePolicies policies;
  for (const std::string_view entry : Split(text, ',')) {
    if (Trim(entry).empty()) continue;
    const std::vector<std::string_view> halves = Split(entry, ':');
    if (halves.size() != 2) return InvalidArgument(Quote(entry) + " is not TABLE:POLICY");
    const std::string_view table = Trim(halves[0]);
    if (std::find(tables.begin(), tables.end(), table) == tables.end()) {
      return UnknownWord("table", table, tables);
    }
    WARMSTONE_ASSIGN_OR_RETURN(policies[std::string(table)], ParseCachePolicy(Trim(halves[1])));
  }
  return policies;
}

std::unique_ptr<Family> NewOltpFamily() { return std::make_unique<OltpFamily>(); }

}  // namespace warmstone
