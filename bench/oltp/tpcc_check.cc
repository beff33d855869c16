#include <map>
#include <set>
#include <string>
#include <utility>

#include "bench/oltp/tpcc.h"
#include "util/errors.h"

namespace warmstone::tpcc {
namespace {

// Ours, after the specification's twelve.
constexpr int kStockMatchesOrders = 13;
constexpr int kIndexesMatchTables = 14;

struct CustomerSums {
  int64_t delivered = 0;
  int64_t paid = 0;
};

struct StockSums {
  int64_t quantity = 0;
  int64_t orders = 0;
  int64_t remote_orders = 0;

  bool operator==(const StockSums&) const = default;
};

// Holds one district's orders and customers in memory at a time.
class Auditor {
 public:
  explicit Auditor(const LoadedDataset& dataset)
      : size_(dataset.size), sql_(*dataset.database, Sql::View::kSnapshot) {}

  Status Run() {
    for (w_ = 1; w_ <= size_.warehouses; ++w_) {
      for (d_ = 1; d_ <= kDistricts; ++d_) {
        customers_.clear();
        const int64_t delivered_orders = CheckOrders();
        CheckCustomers(delivered_orders);
        WARMSTONE_RETURN_IF_ERROR(sql_.status());
      }
    }
    // Payments and order lines reach across warehouses, so these come once all have been added up.
    for (w_ = 1; w_ <= size_.warehouses; ++w_) CheckWarehouse();
    WARMSTONE_RETURN_IF_ERROR(sql_.status());

    std::string complaints;
    for (const auto& [condition, place] : broken_) {
      complaints += (complaints.empty() ? "" : "; ") + NameOf(condition) + " fails in " + place;
    }
    if (complaints.empty()) return {};
    return {StatusCode::kCorruption, "the TPC-C tables are inconsistent: " + complaints};
  }

 private:
  static std::string NameOf(int condition) {
    if (condition == kStockMatchesOrders) return "the stock's account of the orders";
    if (condition == kIndexesMatchTables) return "the match of indexes and tables";
    return "condition " + std::to_string(condition);
  }

  void Expect(int condition, bool holds) {
    if (holds || broken_.contains(condition)) return;
    broken_[condition] = "warehouse " + std::to_string(w_) +
                         (d_ <= kDistricts ? ", district " + std::to_string(d_) : "");
  }

  template <typename Entry>
  void ExpectIndex(const std::set<std::string>& keys_from_table) {
    std::set<std::string> keys;
    for (const Entry& entry : sql_.Select<Entry>({w_, d_})) keys.insert(KeyOf(entry).bytes());
    Expect(kIndexesMatchTables, keys == keys_from_table);
  }

  // Returns the district's orders less its new orders.
  int64_t CheckOrders() {
    std::set<int64_t> waiting;
    for (const NewOrder& row : sql_.Select<NewOrder>({w_, d_})) waiting.insert(row.order);
    std::map<int64_t, Order> orders;
    std::set<std::string> index_keys;
    for (const Order& order : sql_.Select<Order>({w_, d_})) {
      orders[order.id] = order;
      ForEachIndexEntry(order, [&](const auto& entry) { index_keys.insert(KeyOf(entry).bytes()); });
      Expect(5, (order.carrier == 0) == waiting.contains(order.id));
    }
    ExpectIndex<OrderByCustomer>(index_keys);

    const int64_t last = sql_.Get<District>({w_, d_}).next_order - 1;
    Expect(2, !orders.empty() && orders.rbegin()->first == last);
    if (!waiting.empty()) {
      Expect(2, *waiting.rbegin() == last);
      Expect(3, *waiting.rbegin() - *waiting.begin() + 1 == std::ssize(waiting));
    }
    CheckLines(orders);
    return std::ssize(orders) - std::ssize(waiting);
  }

  // Counts down each order's lines.
  void CheckLines(std::map<int64_t, Order>& orders) {
    int64_t unmatched = 0;
    for (const OrderLine& line : sql_.Select<OrderLine>({w_, d_})) {
      Order& order = orders[line.order];
      --order.lines;
      Expect(7, (line.delivery_date == 0) == (order.carrier == 0));
      if (line.delivery_date != 0) customers_[order.customer].delivered += line.amount;
      if (line.order <= size_.customers) continue;  // The load takes nothing from the stock.
      StockSums& ordered = ordered_from_[line.supply_warehouse];
      ordered.quantity += line.quantity;
      ++ordered.orders;
      if (line.supply_warehouse != w_) ++ordered.remote_orders;
    }
    for (const auto& [id, order] : orders) {
      Expect(6, order.lines == 0);
      unmatched += order.lines;
    }
    Expect(4, unmatched == 0);
  }

  void CheckCustomers(int64_t delivered_orders) {
    for (const History& payment : sql_.Select<History>({w_, d_})) {
      customers_[payment.customer].paid += payment.amount;
      paid_at_[{payment.warehouse, payment.district}] += payment.amount;
    }
    int64_t deliveries = 0;
    std::set<std::string> index_keys;
    for (const Customer& customer : sql_.Select<Customer>({w_, d_})) {
      const CustomerSums& sums = customers_[customer.id];
      Expect(10, customer.balance == sums.delivered - sums.paid);
      Expect(12, customer.balance + customer.ytd_payment == sums.delivered);
      deliveries += customer.deliveries;
      ForEachIndexEntry(customer,
                        [&](const auto& entry) { index_keys.insert(KeyOf(entry).bytes()); });
    }
    // As it is written, the condition holds only until the first delivery.
    Expect(11, delivered_orders == size_.delivered_at_first + deliveries);
    ExpectIndex<CustomerByName>(index_keys);
  }

  void CheckWarehouse() {
    int64_t districts_ytd = 0;
    int64_t paid = 0;
    for (d_ = 1; d_ <= kDistricts; ++d_) {
      const int64_t ytd = sql_.Get<District>({w_, d_}).ytd;
      Expect(9, ytd == paid_at_[{w_, d_}]);
      districts_ytd += ytd;
      paid += paid_at_[{w_, d_}];
    }
    const int64_t ytd = sql_.Get<Warehouse>({w_}).ytd;
    Expect(1, ytd == districts_ytd);
    Expect(8, ytd == paid);

    StockSums taken;
    for (const Stock& stock : sql_.Select<Stock>({w_})) {
      taken.quantity += stock.ytd;
      taken.orders += stock.orders;
      taken.remote_orders += stock.remote_orders;
    }
    Expect(kStockMatchesOrders, taken == ordered_from_[w_]);
  }

  const Size size_;
  Sql sql_;
  int64_t w_ = 0;
  int64_t d_ = 0;  // Past the last district, it means the whole warehouse.
  std::map<int64_t, CustomerSums> customers_;
  std::map<std::pair<int64_t, int64_t>, int64_t> paid_at_;
  std::map<int64_t, StockSums> ordered_from_;
  std::map<int, std::string> broken_;  // Where each condition first failed.
};

}  // namespace

Status CheckConsistency(const LoadedDataset& dataset) { return Auditor(dataset).Run(); }

}  // namespace warmstone::tpcc
