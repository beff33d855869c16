#include "bench/oltp/oltp_flags.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "bench/oltp/orders.h"
#include "bench/oltp/petstore_tables.h"
#include "bench/oltp/tpcc_tables.h"
#include "cache/flash_settings.h"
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

}  // namespace

void OltpFlags::AddTo(FlagSet& flags) {
  flags.Group("OLTP");
  flags.Integer("oltp_orders", oltp_orders, {0, kMostRows},
                "Orders for the oltp_* steps; 0 is 1,500,000 times --scale");
  flags.Integer("petstore_products", petstore_products, {0, kMostRows},
                "Products in the pet store; 0 is 200,000 times --scale");
  flags.Real("petstore_range", petstore_range, {0, 1},
             "The share of the products that shoppers search");
  flags.Integer("tpcc_warehouses", tpcc_warehouses, {0, kMostWarehouses},
                "TPC-C's warehouses; 0 is 4 times --scale");
  flags.Integer("tpcc_items", tpcc_items, {0, tpcc::kFullItems},
                "Fewer items than TPC-C's 100,000, down to 1,000, shrink each warehouse; 0 does "
                "that only where --scale gives less than one");
  flags.Text("table_policy", table_policy, "TABLE:POLICY,...",
             "The claim of these steps' tables on flash: default, keep or none");
}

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
    const Result<CachePolicy> policy = ParseCachePolicy(Trim(halves[1]));
    if (!policy.ok()) return policy.status();
    policies[std::string(table)] = *policy;
  }
  return policies;
}

}  // namespace warmstone
