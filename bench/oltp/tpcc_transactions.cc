#include <algorithm>
#include <ctime>
#include <set>

#include "bench/oltp/tpcc.h"

namespace warmstone::tpcc {
namespace {

constexpr int64_t kWholeRate = 10'000;
constexpr size_t kMostCustomerDataBytes = 500;

// Of several with the last name, the middle one by first name.
int64_t IdOf(Sql& sql, const CustomerChoice& choice) {
  if (choice.last_name.empty()) return choice.id;
  const std::vector<CustomerByName> namesakes =
      sql.Select<CustomerByName>({choice.warehouse, choice.district, choice.last_name}).ToVector();
  if (!namesakes.empty()) return namesakes[(namesakes.size() - 1) / 2].customer;
  sql.Fail({StatusCode::kCorruption, "no customer is named " + choice.last_name});
  return 0;
}

}  // namespace

std::optional<int64_t> PlaceOrder(Sql& sql, const CustomerChoice& buyer,
                                  const std::vector<WantedItem>& wanted) {
  const int64_t w = buyer.warehouse;
  const int64_t d = buyer.district;
  const auto warehouse = sql.Peek<Warehouse>({w});
  const auto customer = sql.Get<Customer>({w, d, buyer.id});

  std::vector<OrderLine> lines;
  bool all_local = true;
  for (const WantedItem& want : wanted) {
    const std::optional<Item> item = sql.Find<Item>({want.item});
    if (!item) return std::nullopt;
    const bool remote = want.supply_warehouse != w;
    const auto stock = sql.Update<Stock>({want.supply_warehouse, want.item}, [&](Stock& row) {
      row.quantity -= want.quantity;
      if (row.quantity < 10) row.quantity += 91;
      row.ytd += want.quantity;
      ++row.orders;
      if (remote) ++row.remote_orders;
    });
    all_local = all_local && !remote;
    lines.push_back({.warehouse = w,
                     .district = d,
                     .number = std::ssize(lines) + 1,
                     .item = want.item,
                     .supply_warehouse = want.supply_warehouse,
                     .quantity = want.quantity,
                     .amount = want.quantity * item->price,
                     .district_info = stock.district_info[d - 1]});
  }

  const auto district = sql.Update<District>({w, d}, [](District& row) { ++row.next_order; });
  const int64_t id = district.next_order - 1;
  sql.Insert(Order{.warehouse = w,
                   .district = d,
                   .id = id,
                   .customer = customer.id,
                   .entry_date = std::time(nullptr),
                   .lines = std::ssize(lines),
                   .all_local = all_local ? 1 : 0});
  sql.Insert(NewOrder{w, d, id});
  int64_t amount = 0;
  for (OrderLine& line : lines) {
    line.order = id;
    sql.Insert(line);
    amount += line.amount;
  }
  return amount * (kWholeRate - customer.discount) * (kWholeRate + warehouse.tax + district.tax) /
         (kWholeRate * kWholeRate);
}

Customer Pay(Sql& sql, int64_t w, int64_t d, const CustomerChoice& payer, int64_t amount) {
  const Key key = {payer.warehouse, payer.district, IdOf(sql, payer)};
  auto customer = sql.Update<Customer>(key, [&](Customer& row) {
    row.balance -= amount;
    row.ytd_payment += amount;
    ++row.payments;
    if (row.credit != "BC") return;
    std::string note;
    for (const int64_t number : {row.id, row.district, row.warehouse, d, w, amount}) {
      note += std::to_string(number) + " ";
    }
    row.data = (note + row.data).substr(0, kMostCustomerDataBytes);
  });
  const auto district = sql.Update<District>({w, d}, [&](District& row) { row.ytd += amount; });
  const auto warehouse = sql.Update<Warehouse>({w}, [&](Warehouse& row) { row.ytd += amount; });
  sql.Insert(History{.customer_warehouse = customer.warehouse,
                     .customer_district = customer.district,
                     .customer = customer.id,
                     .payment = customer.payments,
                     .warehouse = w,
                     .district = d,
                     .date = std::time(nullptr),
                     .amount = amount,
                     .data = warehouse.name + "    " + district.name});
  return customer;
}

LatestOrder OrderStatus(Sql& sql, const CustomerChoice& asker) {
  const int64_t w = asker.warehouse;
  const int64_t d = asker.district;
  const int64_t c = IdOf(sql, asker);
  const int64_t id =
      sql.Select<OrderByCustomer>({w, d, c}).Last().value_or(OrderByCustomer()).order;
  return {sql.Get<Customer>({w, d, c}), sql.Get<Order>({w, d, id}),
          sql.Select<OrderLine>({w, d, id}).ToVector()};
}

std::optional<int64_t> Deliver(Sql& sql, int64_t w, int64_t d, int64_t carrier,
                               int64_t delivered_below) {
  const std::optional<NewOrder> oldest =
      sql.Select<NewOrder>({w, d, delivered_below}, {w, d}).First();
  if (!oldest) return std::nullopt;
  sql.Delete(*oldest);

  const auto order =
      sql.Update<Order>({w, d, oldest->order}, [&](Order& row) { row.carrier = carrier; });
  int64_t amount = 0;
  for (OrderLine& line : sql.Select<OrderLine>({w, d, order.id})) {
    sql.Rewrite(line, [](OrderLine& row) { row.delivery_date = std::time(nullptr); });
    amount += line.amount;
  }
  sql.Update<Customer>({w, d, order.customer}, [&](Customer& row) {
    row.balance += amount;
    ++row.deliveries;
  });
  return order.id;
}

int64_t StockLevel(Sql& sql, int64_t w, int64_t d, int64_t threshold) {
  const int64_t next = sql.Get<District>({w, d}).next_order;
  std::set<int64_t> items;
  for (const OrderLine& line : sql.Select<OrderLine>({w, d, next - 20}, {w, d, next - 1})) {
    items.insert(line.item);
  }
  return std::count_if(items.begin(), items.end(), [&](int64_t item) {
    return sql.Get<Stock>({w, item}).quantity < threshold;
  });
}

}  // namespace warmstone::tpcc
