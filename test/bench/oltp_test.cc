#include <map>

#include "bench/oltp/oltp_family.h"
#include "bench/oltp/orders.h"
#include "bench/oltp/petstore.h"
#include "bench/schema/sql.h"
#include "test/bench/oltp_rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

struct OrdersRig : OltpRig {
  static constexpr int64_t kOrders = 2500;

  OrdersRig() : OltpRig(orders::kDataset, {kOrders}, orders::LoadParts) {}

  template <typename MakeClient>
  Measurement RunClients(const MakeClient& new_client, uint64_t ops) {
    constexpr size_t kClients = 3;
    const auto keys = Unwrap(orders::ReadOrderKeys(dataset));
    Workload workload = {.request_kinds = {"any"}};
    for (size_t i = 0; i < kClients; ++i) {
      workload.clients.push_back(new_client({dataset.database, keys, seed + i, i, kClients}));
    }
    return RunFor(workload, ops);
  }

  int64_t SumOfPrices() const {
    int64_t cents = 0;
    Sql sql(database());
    for (const orders::Order& order : sql.Select<orders::Order>()) cents += order.total_cents;
    return cents;
  }

  uint64_t seed = TestSeed();
};

TEST_CASE_METHOD(OrdersRig, "each update of an order adds one cent") {
  const int64_t before = SumOfPrices();
  RunClients(orders::NewPriceRaiser, 3000);
  CHECK(SumOfPrices() == before + 3000);
  RunClients(orders::NewBatchUpdater, 30'030);
  CHECK(SumOfPrices() == before + 33'030);
}

TEST_CASE_METHOD(OrdersRig, "a batch of updates is committed at its 10,000th") {
  const int64_t before = SumOfPrices();
  const auto client =
      orders::NewBatchUpdater({dataset.database, Unwrap(orders::ReadOrderKeys(dataset)), seed});
  Outcome outcome;
  for (int i = 1; i < 10'000; ++i) REQUIRE(client->Issue(kUnlimitedOps, outcome).ok());
  CHECK(SumOfPrices() == before);
  REQUIRE_OK(client->Issue(kUnlimitedOps, outcome));
  CHECK(SumOfPrices() == before + 10'000);
}

TEST_CASE_METHOD(OrdersRig, "a scan and an index build each cover every order once") {
  CHECK(RunClients(orders::NewOrderScanner, kUnlimitedOps).total.ops == kOrders);

  Workload build = OneClient("write", orders::NewIndexBuilder(dataset.database));
  RunFor(build, kUnlimitedOps);
  Sql sql(database());
  int64_t matching = 0;
  for (const orders::OrderByDate& entry : sql.Select<orders::OrderByDate>()) {
    matching += sql.Get<orders::Order>({entry.order}).day == entry.day;
  }
  CHECK(matching == kOrders);
}

TEST_CASE("two visits in ten buy, within the range, and what is sold leaves the inventory") {
  using namespace petstore;
  const OltpRig rig(kDataset, {1001}, LoadParts);
  const uint64_t seed = TestSeed();
  uint64_t purchases = 0;
  for (const uint64_t run : {0, 1}) {  // The second must not reuse the first one's order ids.
    Workload workload = Unwrap(NewWorkload(rig.dataset, 0.02, {8, Dice(seed + run)}));
    purchases += OltpRig::RunFor(workload, 2500).latencies[1].histogram.count();
  }
  CHECK(purchases == Approx(1000).margin(170));

  Sql sql(rig.database());
  std::map<int64_t, int64_t> sold;
  std::map<int64_t, int64_t> billed_cents;
  for (const LineItem& line : sql.Select<LineItem>()) {
    sold[line.item] += line.quantity;
    billed_cents[line.order] += line.quantity * line.unit_cents;
  }
  REQUIRE(sold.size() == 20 * kItemsPerProduct);
  CHECK(sold.rbegin()->first == 20 * kItemsPerProduct - 1);
  uint64_t wrong = 0;
  for (const Inventory& row : sql.Select<Inventory>()) {
    wrong += row.quantity + sold[row.item] != kInitialStock;
  }
  for (const Order& order : sql.Select<Order>())
    wrong += order.total_cents != billed_cents[order.id];
  CHECK(wrong == 0);
  CHECK(sql.Select<Order>().ToVector().size() == purchases);
  CHECK(sql.Select<OrderStatus>().ToVector().size() == purchases);

  // The last page of products is not full.
  Workload everywhere = Unwrap(NewWorkload(rig.dataset, 1, {2, Dice(seed)}));
  const Tally tally = OltpRig::RunFor(everywhere, 5000).total;
  CHECK(tally.found == tally.lookups);
}

TEST_CASE("sizes follow --scale unless their own flag is given") {
  CHECK(OltpFlags().OrdersSize(0.1)[0] == 150'000);
  CHECK(OltpFlags{.oltp_orders = 7}.OrdersSize(0.1)[0] == 7);
  CHECK(OltpFlags().PetstoreSize(1e-9)[0] == 1);
  CHECK(OltpFlags().TpccSize(2) == DatasetSize{8, 100'000});
  CHECK(OltpFlags().TpccSize(0.05) == DatasetSize{1, 20'000});
  CHECK(OltpFlags{.tpcc_warehouses = 2}.TpccSize(0.05) == DatasetSize{2, 100'000});
}

TEST_CASE("table policies name a workload's table") {
  CHECK(Unwrap(ParseTablePolicies("inventory:none, c_item : keep,")) ==
        TablePolicies{{"inventory", CachePolicy::kNone}, {"c_item", CachePolicy::kKeep}});
  CHECK_CONTAINS(ParseTablePolicies("inventry:none").status().message(), "'inventory'");
  CHECK_CONTAINS(ParseTablePolicies("inventory").status().message(), "TABLE:POLICY");
  CHECK_CONTAINS(ParseTablePolicies("inventory:never").status().message(), "'never'");
}

}  // namespace
}  // namespace warmstone
