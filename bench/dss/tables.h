// TPC-H's eight tables, with their columns in the specification's order, and two indexes. A row's
// text belongs to whatever the row was decoded from.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "bench/dss/date.h"
#include "bench/schema/row.h"

namespace warmstone::tpch {

// An exact decimal with two places: 12.50 is 1250, and a discount of 0.06 is 6.
using Hundredths = int64_t;

struct Region {
  static constexpr std::string_view kTable = "tpch_region";
  int64_t key = 0;
  std::string_view name;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) { return std::tie(row.name, row.comment); }
};

struct Nation {
  static constexpr std::string_view kTable = "tpch_nation";
  int64_t key = 0;
  std::string_view name;
  int64_t region_key = 0;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) { return std::tie(row.name, row.region_key, row.comment); }
};

struct Supplier {
  static constexpr std::string_view kTable = "tpch_supplier";
  int64_t key = 0;
  std::string_view name;
  std::string_view address;
  int64_t nation_key = 0;
  std::string_view phone;
  Hundredths balance = 0;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.name, row.address, row.nation_key, row.phone, row.balance, row.comment);
  }
};

struct Customer {
  static constexpr std::string_view kTable = "tpch_customer";
  int64_t key = 0;
  std::string_view name;
  std::string_view address;
  int64_t nation_key = 0;
  std::string_view phone;
  Hundredths balance = 0;
  std::string_view segment;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.name, row.address, row.nation_key, row.phone, row.balance, row.segment,
                    row.comment);
  }
};

struct Part {
  static constexpr std::string_view kTable = "tpch_part";
  int64_t key = 0;
  std::string_view name;
  std::string_view manufacturer;
  std::string_view brand;
  std::string_view type;
  int64_t size = 0;
  std::string_view container;
  Hundredths retail_price = 0;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.name, row.manufacturer, row.brand, row.type, row.size, row.container,
                    row.retail_price, row.comment);
  }
};

struct PartSupp {
  static constexpr std::string_view kTable = "tpch_partsupp";
  int64_t part_key = 0;
  int64_t supplier_key = 0;
  int64_t repeat = 0;  // From 0. At some small scales dbgen gives a part one supplier twice.
  int64_t available = 0;
  Hundredths supply_cost = 0;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.part_key, row.supplier_key, row.repeat); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.available, row.supply_cost, row.comment);
  }
};

struct Order {
  static constexpr std::string_view kTable = "tpch_orders";
  int64_t key = 0;
  int64_t customer_key = 0;
  char status = 0;
  Hundredths total_price = 0;
  Date date;
  std::string_view priority;
  std::string_view clerk;
  int64_t ship_priority = 0;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.key); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.customer_key, row.status, row.total_price, row.date, row.priority,
                    row.clerk, row.ship_priority, row.comment);
  }
};

struct LineItem {
  static constexpr std::string_view kTable = "tpch_lineitem";
  int64_t order_key = 0;
  int64_t part_key = 0;
  int64_t supplier_key = 0;
  int64_t line_number = 0;
  Hundredths quantity = 0;
  Hundredths extended_price = 0;
  Hundredths discount = 0;
  Hundredths tax = 0;
  char return_flag = 0;
  char line_status = 0;
  Date ship_date;
  Date commit_date;
  Date receipt_date;
  std::string_view ship_instruction;
  std::string_view ship_mode;
  std::string_view comment;

  static auto KeyColumns(auto& row) { return std::tie(row.order_key, row.line_number); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.part_key, row.supplier_key, row.quantity, row.extended_price, row.discount,
                    row.tax, row.return_flag, row.line_status, row.ship_date, row.commit_date,
                    row.receipt_date, row.ship_instruction, row.ship_mode, row.comment);
  }
};

// The indexes. An entry holds the key of its row.
struct OrderByDate {
  static constexpr std::string_view kTable = "tpch_orders_by_date";
  Date date;
  int64_t order_key = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.date, row.order_key); }
  static auto OtherColumns(auto& /*row*/) { return std::tie(); }
};

struct LineItemByPart {
  static constexpr std::string_view kTable = "tpch_lineitem_by_part";
  int64_t part_key = 0;
  int64_t order_key = 0;
  int64_t line_number = 0;

  static auto KeyColumns(auto& row) {
    return std::tie(row.part_key, row.order_key, row.line_number);
  }
  static auto OtherColumns(auto& /*row*/) { return std::tie(); }
};

inline constexpr auto kTables = kTablesOf<Region, Nation, Supplier, Customer, Part, PartSupp, Order,
                                          LineItem, OrderByDate, LineItemByPart>;

}  // namespace warmstone::tpch
