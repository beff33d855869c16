#include "bench/oltp/tpcc.h"

#include <functional>
#include <string>
#include <vector>

#include "bench/report/results.h"
#include "test/bench/oltp_rig.h"
#include "test/support/seed.h"

namespace warmstone::tpcc {
namespace {

// Each district has 30 customers, and orders 22 to 30 are undelivered.
struct TpccRig : OltpRig {
  TpccRig() : OltpRig(kDataset, {2, 1000}, LoadParts) {}

  template <typename Row>
  size_t Count() {
    return Sql(database()).Select<Row>().ToVector().size();
  }
};

TEST_CASE_METHOD(TpccRig, "TPC-C loads its tables in the specification's proportions") {
  CHECK(Count<Warehouse>() == 2);
  CHECK(Count<District>() == 20);
  CHECK(Count<Item>() == 1000);
  CHECK(Count<Stock>() == 2000);
  CHECK(Count<Customer>() == 600);
  CHECK(Count<History>() == 600);
  CHECK(Count<Order>() == 600);
  CHECK(Count<NewOrder>() == 180);
  CHECK(Count<OrderLine>() == Approx(6000).margin(400));
  CHECK(LastName(371) == "PRICALLYOUGHT");
  CHECK_OK(CheckConsistency(dataset));
}

TEST_CASE("NURand favours values whose low bits are set") {
  Dice dice(TestSeed());
  std::vector<int> hits(1024);
  for (int i = 0; i < 100'000; ++i) ++hits.at(NuRand(dice, 255, 1, 0, 1023));
  // Each of eight bits is set three times in four, and the constant moves 255 to 256.
  CHECK(hits[256] == Approx(100'000 * 0.1001 / 4).margin(300));
  CHECK(hits[1] < 10);
}

TEST_CASE_METHOD(TpccRig, "an order is placed, paid for, asked after and delivered") {
  const CustomerChoice buyer = {1, 3, 7};
  Sql before(database(), Sql::View::kSnapshot);
  const int64_t amount = 12 * before.Get<Item>({5}).price + 2 * before.Get<Item>({9}).price;
  const double rate =
      (1 - before.Get<Customer>({1, 3, 7}).discount / 1e4) *
      (1 + (before.Get<Warehouse>({1}).tax + before.Get<District>({1, 3}).tax) / 1e4);

  Sql sql(database());
  const auto total = PlaceOrder(sql, buyer, {{2, 9, 2}, {1, 5, 10}, {1, 5, 2}});
  CHECK(total.value_or(0) == Approx(amount * rate).margin(1));
  CHECK(sql.Get<Stock>({1, 5}).ytd == 12);
  CHECK((before.Get<Stock>({1, 5}).quantity - 12 - sql.Get<Stock>({1, 5}).quantity) % 91 == 0);
  CHECK(sql.Get<Stock>({2, 9}).remote_orders == 1);

  CHECK(Pay(sql, 2, 1, buyer, 500).balance == -1500);
  CHECK(sql.Get<Warehouse>({2}).ytd == before.Get<Warehouse>({2}).ytd + 500);

  for (int64_t order = 22; order <= 31; ++order)
    CHECK(Deliver(sql, 1, 3, 4, 0).value_or(0) == order);
  CHECK(!Deliver(sql, 1, 3, 4, 0));
  REQUIRE_OK(sql.Commit());

  Sql after(database());
  const LatestOrder latest = OrderStatus(after, buyer);
  CHECK(latest.order.id == 31);
  CHECK(latest.order.carrier == 4);
  CHECK(latest.order.all_local == 0);
  REQUIRE(latest.lines.size() == 3);
  CHECK(latest.lines[0].amount + latest.lines[1].amount + latest.lines[2].amount == amount);
  CHECK(OrderStatus(after, {1, 3, 0, LastName(4)}).customer.last == LastName(4));

  CHECK(StockLevel(after, 1, 3, 10) == 0);
  CHECK(StockLevel(after, 1, 3, 101) == Approx(175).margin(60));
  CHECK_OK(CheckConsistency(dataset));
}

TEST_CASE_METHOD(TpccRig, "concurrent terminals keep the mix and leave the tables consistent") {
  Workload workload = NewWorkload(dataset, {10, Dice(TestSeed())});
  StepResult result = {.measurement = RunFor(workload, 4000)};
  std::vector<uint64_t> counts;
  counts.reserve(result.measurement.latencies.size());
  for (const RequestLatency& kind : result.measurement.latencies) {
    counts.push_back(kind.histogram.count());
  }
  CHECK(counts == std::vector<uint64_t>{1800, 1720, 160, 160, 160});

  workload.annotate(result);
  const double rollbacks = ValueOf(result, "rollbacks").value_or(0);
  CHECK(rollbacks > 0);
  CHECK(rollbacks < 45);
  CHECK(Count<Order>() == 600 + 1800 - static_cast<size_t>(rollbacks));
  CHECK(Count<History>() == 600 + 1720);
  CHECK_OK(CheckConsistency(dataset));
}

using Damage = std::function<void(Sql&)>;

template <typename Row>
Damage Raise(const Key& key, int64_t Row::*column) {
  return [key, column](Sql& sql) { sql.Update<Row>(key, [column](Row& row) { ++(row.*column); }); };
}

template <typename Row>
Damage DeleteFirst(const Key& prefix) {
  return [prefix](Sql& sql) { sql.Delete(sql.Select<Row>(prefix).First().value_or(Row())); };
}

TEST_CASE_METHOD(TpccRig, "each of TPC-C's checks fails on data that breaks it") {
  const std::vector<std::pair<std::string, Damage>> damages = {
      {"condition 1 fails in warehouse 2", Raise({2}, &Warehouse::ytd)},
      {"condition 2 fails in warehouse 2, district 9", Raise({2, 9}, &District::next_order)},
      {"condition 3 fails in warehouse 2, district 8", DeleteFirst<NewOrder>({2, 8, 25})},
      {"condition 4 fails in warehouse 2, district 7", DeleteFirst<OrderLine>({2, 7, 3})},
      {"condition 5 fails in warehouse 2, district 6", Raise({2, 6, 30}, &Order::carrier)},
      {"condition 6 fails in warehouse 2, district 5", Raise({2, 5, 1}, &Order::lines)},
      {"condition 7 fails in warehouse 2, district 4",
       Raise({2, 4, 30, 1}, &OrderLine::delivery_date)},
      {"condition 8 fails in warehouse 1", DeleteFirst<History>({1, 10})},
      {"condition 9 fails in warehouse 1, district 9", Raise({1, 9}, &District::ytd)},
      {"condition 10 fails in warehouse 1, district 8", Raise({1, 8, 2}, &Customer::balance)},
      {"condition 11 fails in warehouse 1, district 7", DeleteFirst<NewOrder>({1, 7})},
      {"condition 12 fails in warehouse 1, district 6", Raise({1, 6, 2}, &Customer::ytd_payment)},
      {"account of the orders fails in warehouse 1", Raise({1, 77}, &Stock::ytd)},
      {"indexes and tables fails in warehouse 1, district 5", DeleteFirst<CustomerByName>({1, 5})},
      {"indexes and tables fails in warehouse 1, district 4", DeleteFirst<OrderByCustomer>({1, 4})},
      {"c_district is missing", DeleteFirst<District>({1, 3})},
  };
  // A condition is reported where it first fails, so each damage lies before the ones above it.
  for (const auto& [complaint, damage] : damages) {
    CHECK(CheckConsistency(dataset).message().find(complaint) == std::string::npos);
    Sql sql(database());
    damage(sql);
    REQUIRE_OK(sql.Commit());
    CHECK_CONTAINS(CheckConsistency(dataset).message(), complaint);
  }
}

}  // namespace
}  // namespace warmstone::tpcc
