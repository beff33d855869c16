// The nine tables of TPC-C (revision 5.11, clause 1.3), and two indexes. Money is in cents, rates
// are in hundredths of a percent, and a null date or carrier is 0.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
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
  static constexpr TableSchema kTable = {.name = "c_warehouse", .key_columns = 1};
  int64_t id = 0;
  std::string name;
  std::string address;
  int64_t tax = 0;
  int64_t ytd = 0;
};

struct District {
  static constexpr TableSchema kTable = {.name = "c_district", .key_columns = 2};
  int64_t warehouse = 0;
  int64_t id = 0;
  std::string name;
  std::string address;
  int64_t tax = 0;
  int64_t ytd = 0;
  int64_t next_order = 0;
};

struct CustomerByName {
  static constexpr TableSchema kTable = {.name = "c_customer_by_name", .key_columns = 5};
  int64_t warehouse = 0;
  int64_t district = 0;
  std::string last;
  std::string first;
  int64_t customer = 0;
};

struct Customer {
  static constexpr TableSchema kTable = {.name = "c_customer", .key_columns = 3};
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

  auto IndexEntries() const {
    return std::tuple(CustomerByName{warehouse, district, last, first, id});
  }
};

// The specification gives it no key. Ours counts the customer's payments.
struct History {
  static constexpr TableSchema kTable = {.name = "c_history", .key_columns = 4};
  int64_t customer_warehouse = 0;
  int64_t customer_district = 0;
  int64_t customer = 0;
  int64_t payment = 0;
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t date = 0;
  int64_t amount = 0;
  std::string data;
};

struct OrderByCustomer {
  static constexpr TableSchema kTable = {.name = "c_order_by_customer", .key_columns = 4};
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t customer = 0;
  int64_t order = 0;
};

struct Order {
  static constexpr TableSchema kTable = {.name = "c_order", .key_columns = 3};
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t id = 0;
  int64_t customer = 0;
  int64_t entry_date = 0;
  int64_t carrier = 0;
  int64_t lines = 0;
  int64_t all_local = 0;

  auto IndexEntries() const {
    return std::tuple(OrderByCustomer{warehouse, district, customer, id});
  }
};

struct NewOrder {
  static constexpr TableSchema kTable = {.name = "c_new_order", .key_columns = 3};
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t order = 0;
};

struct OrderLine {
  static constexpr TableSchema kTable = {.name = "c_order_line", .key_columns = 4};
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
};

struct Item {
  static constexpr TableSchema kTable = {.name = "c_item", .key_columns = 1};
  int64_t id = 0;
  int64_t image = 0;
  std::string name;
  int64_t price = 0;
  std::string data;
};

struct Stock {
  static constexpr TableSchema kTable = {.name = "c_stock", .key_columns = 2};
  int64_t warehouse = 0;
  int64_t item = 0;
  int64_t quantity = 0;
  std::array<std::string, kDistricts> district_info;
  int64_t ytd = 0;
  int64_t orders = 0;
  int64_t remote_orders = 0;
  std::string data;
};

// Its size is the warehouses and the items.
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
