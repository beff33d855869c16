// The nine tables of TPC-C (revision 5.11, clause 1.3), and two indexes. Money is in cents, rates
// are in hundredths of a percent, and a null date or carrier is 0.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "bench/schema/dataset.h"

namespace warmstone::tpcc {

inline constexpr int64_t kDistricts = 10;
inline constexpr int64_t kFullItems = 100'000;

// With fewer items than the specification's, the districts shrink in proportion.
struct Size {
  explicit Size(const DatasetSize& size) : warehouses(size[0]), items(size[1]) {}

  int64_t warehouses;
  int64_t items;
  // These are for each district. It starts with one order for each customer.
  int64_t customers = items * 3 / 100;
  int64_t delivered_at_first = customers * 7 / 10;
  int64_t last_names = std::max<int64_t>(customers / 3, 1);
};

struct Warehouse {
  static constexpr std::string_view kTable = "c_warehouse";
  int64_t id = 0;
  std::string name;
  std::string address;
  int64_t tax = 0;
  int64_t ytd = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) { return std::tie(row.name, row.address, row.tax, row.ytd); }
};

struct District {
  static constexpr std::string_view kTable = "c_district";
  int64_t warehouse = 0;
  int64_t id = 0;
  std::string name;
  std::string address;
  int64_t tax = 0;
  int64_t ytd = 0;
  int64_t next_order = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.warehouse, row.id); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.name, row.address, row.tax, row.ytd, row.next_order);
  }
};

struct CustomerByName {
  static constexpr std::string_view kTable = "c_customer_by_name";
  int64_t warehouse = 0;
  int64_t district = 0;
  std::string last;
  std::string first;
  int64_t customer = 0;

  static auto KeyColumns(auto& row) {
    return std::tie(row.warehouse, row.district, row.last, row.first, row.customer);
  }
};

struct Customer {
  static constexpr std::string_view kTable = "c_customer";
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t id = 0;
  std::string first;
  std::string middle;
  std::string last;
  std::string address;
  std::string phone;
  int64_t since = 0;
  std::string credit;
  int64_t credit_limit = 0;
  int64_t discount = 0;
  int64_t balance = 0;
  int64_t ytd_payment = 0;
  int64_t payments = 0;
  int64_t deliveries = 0;
  std::string data;

  static auto KeyColumns(auto& row) { return std::tie(row.warehouse, row.district, row.id); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.first, row.middle, row.last, row.address, row.phone, row.since, row.credit,
                    row.credit_limit, row.discount, row.balance, row.ytd_payment, row.payments,
                    row.deliveries, row.data);
  }
  auto IndexEntries() const {
    return std::tuple(CustomerByName{warehouse, district, last, first, id});
  }
};

// The specification gives it no key. Ours counts the customer's payments.
struct History {
  static constexpr std::string_view kTable = "c_history";
  int64_t customer_warehouse = 0;
  int64_t customer_district = 0;
  int64_t customer = 0;
  int64_t payment = 0;
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t date = 0;
  int64_t amount = 0;
  std::string data;

  static auto KeyColumns(auto& row) {
    return std::tie(row.customer_warehouse, row.customer_district, row.customer, row.payment);
  }
  static auto OtherColumns(auto& row) {
    return std::tie(row.warehouse, row.district, row.date, row.amount, row.data);
  }
};

struct OrderByCustomer {
  static constexpr std::string_view kTable = "c_order_by_customer";
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t customer = 0;
  int64_t order = 0;

  static auto KeyColumns(auto& row) {
    return std::tie(row.warehouse, row.district, row.customer, row.order);
  }
};

struct Order {
  static constexpr std::string_view kTable = "c_order";
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t id = 0;
  int64_t customer = 0;
  int64_t entry_date = 0;
  int64_t carrier = 0;
  int64_t lines = 0;
  int64_t all_local = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.warehouse, row.district, row.id); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.customer, row.entry_date, row.carrier, row.lines, row.all_local);
  }
  auto IndexEntries() const {
    return std::tuple(OrderByCustomer{warehouse, district, customer, id});
  }
};

struct NewOrder {
  static constexpr std::string_view kTable = "c_new_order";
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t order = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.warehouse, row.district, row.order); }
};

struct OrderLine {
  static constexpr std::string_view kTable = "c_order_line";
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t order = 0;
  int64_t number = 0;
  int64_t item = 0;
  int64_t supply_warehouse = 0;
  int64_t delivery_date = 0;
  int64_t quantity = 0;
  int64_t amount = 0;
  std::string district_info;

  static auto KeyColumns(auto& row) {
    return std::tie(row.warehouse, row.district, row.order, row.number);
  }
  static auto OtherColumns(auto& row) {
    return std::tie(row.item, row.supply_warehouse, row.delivery_date, row.quantity, row.amount,
                    row.district_info);
  }
};

struct Item {
  static constexpr std::string_view kTable = "c_item";
  int64_t id = 0;
  int64_t image = 0;
  std::string name;
  int64_t price = 0;
  std::string data;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) { return std::tie(row.image, row.name, row.price, row.data); }
};

struct Stock {
  static constexpr std::string_view kTable = "c_stock";
  int64_t warehouse = 0;
  int64_t item = 0;
  int64_t quantity = 0;
  std::array<std::string, kDistricts> district_info;
  int64_t ytd = 0;
  int64_t orders = 0;
  int64_t remote_orders = 0;
  std::string data;

  static auto KeyColumns(auto& row) { return std::tie(row.warehouse, row.item); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.quantity, row.district_info, row.ytd, row.orders, row.remote_orders,
                    row.data);
  }
};

// Its size is the warehouses and the items. The rows that most transactions want come last, so that
// their locks are held for little more than the commit.
inline constexpr Dataset kDataset = {
    "tpcc", 1,
    kTablesOf<NewOrder, Order, OrderByCustomer, OrderLine, Item, Stock, History, Customer,
              CustomerByName, District, Warehouse>};
std::vector<LoadPart> LoadParts(const DatasetSize& size);

// The skewed choice of clause 2.1.6. `constant` decides which values are hot.
int64_t NuRand(Dice& dice, int64_t spread, int64_t constant, int64_t least, int64_t most);
// Of a number from 0 to 999.
std::string LastName(int64_t number);

}  // namespace warmstone::tpcc
