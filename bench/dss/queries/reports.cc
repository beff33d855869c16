// The F5100 study's seven reports, and the sort and the join of Harrison's.
#include <fmt/format.h>

#include <array>

#include "bench/dss/queries/parts.h"
#include "bench/dss/queries/queries.h"

namespace warmstone::tpch {
namespace {

Rows<Order> OrdersOn(Execution& run, Date day) {
  return ScanIndex<OrderByDate>(run, RangeOf(day)).Fetch<Order>([](const OrderByDate& entry) {
    return KeyFrom(entry.order_key);
  });
}

// The largest discount ever given.
std::string R1(Execution& run) {
  const auto most =
      Scan<LineItem>(run).Total([](const LineItem& l) { return Greatest<Money>{{l.discount}}; });
  return PrintValue("max_discount", most ? std::optional(most->value) : std::nullopt);
}

// Sales by country.
std::string R2(Execution& run) {
  return Scan<Order>(run)
      .By(&Order::customer_key, PriceOf)
      .Join(kKey, NationNamesOf<Customer>(run, Scan<Nation>(run)), kUnderMatch)
      .GroupInOrder(kKey, kValue)
      .Print("n_name|revenue");
}

// Orders by month.
std::string R3(Execution& run) {
  std::string month;
  return Scan<Order>(run)
      .GroupInOrder([](const Order& o) { return o.date + (1 - int64_t{o.date.day()}); }, kCount)
      .Select([&month](const auto& group) {
        month = fmt::format("{:04}-{:02}", group.key.year(), group.key.month());
        return std::pair(Text(month), group.value);
      })
      .Print("month|order_count");
}

// Urgent orders by country.
std::string R4(Execution& run) {
  return Scan<Order>(run, [](const Order& o) { return o.priority == "1-URGENT"; })
      .Select(&Order::customer_key)
      .Join(kWholeRow, NationNamesOf<Customer>(run, Scan<Nation>(run)),
            [](int64_t /*customer*/, Text nation) { return nation; })
      .GroupInOrder(kWholeRow, kCount)
      .Print("n_name|order_count");
}

// The revenue of one day's orders with anything sent by air.
std::string R5(Execution& run) {
  const auto revenue = OrdersOn(run, Date::Of(1995, 12, 24))
                           .WhereExists<LineItem>(
                               &Order::key, [](const LineItem& l) { return l.ship_mode == "AIR"; })
                           .Total(PriceOf);
  return PrintValue("revenue", revenue);
}

// One day's orders by priority.
std::string R6(Execution& run) {
  return OrdersOn(run, Date::Of(1993, 7, 2))
      .WhereExists<LineItem>(&Order::key, [](const LineItem& /*any*/) { return true; })
      .GroupInOrder(&Order::priority, kCount)
      .Print("o_orderpriority|order_count");
}

// Hazardous items shipped.
std::string R7(Execution& run) {
  const auto count = Scan<LineItem>(run, [](const LineItem& l) {
                       return Contains(l.comment, "hazardous");
                     }).Total(kCount);
  return PrintValue("item_count", std::optional(count.value_or(0)));
}

// Every 10,000th of all the orders, dearest first. The whole rows are sorted.
std::string RankOrders(Execution& run) {
  int64_t rank = 0;
  return Scan<Order>(run)
      .OrderBy([](const Order& o) { return std::pair(Descending(o.total_price), o.key); })
      .Where([&rank](const Order& /*next*/) { return rank++ % 10'000 == 0; })
      .By(&Order::key, PriceOf)
      .Print("o_orderkey|o_totalprice");
}

// Revenue by the order's priority. The whole orders are the build side.
std::string JoinOrders(Execution& run) {
  return Scan<LineItem>(run)
      .By(&LineItem::order_key, RevenueOf)
      .Join(kKey, Scan<Order>(run).By(&Order::key, kWholeRow),
            [](const auto& sale, const Order& o) {
              return Keyed<Text, Revenue>{o.priority, sale.value};
            })
      .GroupInOrder(kKey, kValue)
      .Print("o_orderpriority|revenue");
}

}  // namespace

std::span<const Query> ReportQueries() {
  static constexpr std::array<Query, 7> kQueries = {
      {{"r1", R1}, {"r2", R2}, {"r3", R3}, {"r4", R4}, {"r5", R5}, {"r6", R6}, {"r7", R7}}};
  return kQueries;
}

std::span<const Query> SortQuery() {
  static constexpr Query kQuery = {"sort", RankOrders};
  return {&kQuery, 1};
}

std::span<const Query> JoinQuery() {
  static constexpr Query kQuery = {"join", JoinOrders};
  return {&kQuery, 1};
}

}  // namespace warmstone::tpch
