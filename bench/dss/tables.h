// TPC-H's eight tables, and two indexes. But for the key's, the columns are in the specification's
// order. A row's text belongs to whatever the row was decoded from.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

#include "bench/schema/row.h"

namespace warmstone::tpch {

// A day of the Gregorian calendar. A plain value.
struct Date {
  int32_t days = 0;  // Since 1970-01-01.

  static constexpr Date Of(int year, unsigned month, unsigned day) {
    const std::chrono::sys_days since_1970 = std::chrono::year_month_day(
        std::chrono::year(year), std::chrono::month(month), std::chrono::day(day));
    return {static_cast<int32_t>(since_1970.time_since_epoch().count())};
  }

  constexpr std::chrono::year_month_day calendar() const {
    return std::chrono::sys_days(std::chrono::days(days));
  }
  constexpr int year() const { return static_cast<int>(calendar().year()); }
  constexpr unsigned month() const { return static_cast<unsigned>(calendar().month()); }
  constexpr unsigned day() const { return static_cast<unsigned>(calendar().day()); }

  constexpr Date operator+(int64_t more_days) const {
    return {static_cast<int32_t>(days + more_days)};
  }
  constexpr auto operator<=>(const Date&) const = default;
};

// An exact decimal with two places: 12.50 is 1250, and a discount of 0.06 is 6.
using Hundredths = int64_t;

struct Region {
  static constexpr TableSchema kTable = {.name = "tpch_region", .key_columns = 1};
  int64_t key = 0;
  std::string_view name;
  std::string_view comment;
};

struct Nation {
  static constexpr TableSchema kTable = {.name = "tpch_nation", .key_columns = 1};
  int64_t key = 0;
  std::string_view name;
  int64_t region_key = 0;
  std::string_view comment;
};

struct Supplier {
  static constexpr TableSchema kTable = {.name = "tpch_supplier", .key_columns = 1};
  int64_t key = 0;
  std::string_view name;
  std::string_view address;
  int64_t nation_key = 0;
  std::string_view phone;
  Hundredths balance = 0;
  std::string_view comment;
};

struct Customer {
  static constexpr TableSchema kTable = {.name = "tpch_customer", .key_columns = 1};
  int64_t key = 0;
  std::string_view name;
  std::string_view address;
  int64_t nation_key = 0;
  std::string_view phone;
  Hundredths balance = 0;
  std::string_view segment;
  std::string_view comment;
};

struct Part {
  static constexpr TableSchema kTable = {.name = "tpch_part", .key_columns = 1};
  int64_t key = 0;
  std::string_view name;
  std::string_view manufacturer;
  std::string_view brand;
  std::string_view type;
  int64_t size = 0;
  std::string_view container;
  Hundredths retail_price = 0;
  std::string_view comment;
};

struct PartSupp {
  static constexpr TableSchema kTable = {.name = "tpch_partsupp", .key_columns = 3};
  int64_t part_key = 0;
  int64_t supplier_key = 0;
  int64_t repeat = 0;  // From 0. At some small scales dbgen gives a part one supplier twice.
  int64_t available = 0;
  Hundredths supply_cost = 0;
  std::string_view comment;
};

struct OrderByDate {
  static constexpr TableSchema kTable = {.name = "tpch_orders_by_date", .key_columns = 2};
  Date date;
  int64_t order_key = 0;
};

struct Order {
  static constexpr TableSchema kTable = {.name = "tpch_orders", .key_columns = 1};
  int64_t key = 0;
  int64_t customer_key = 0;
  char status = 0;
  Hundredths total_price = 0;
  Date date;
  std::string_view priority;
  std::string_view clerk;
  int64_t ship_priority = 0;
  std::string_view comment;
  auto IndexEntries() const { return std::tuple(OrderByDate{date, key}); }
};

struct LineItemByPart {
  static constexpr TableSchema kTable = {.name = "tpch_lineitem_by_part", .key_columns = 3};
  int64_t part_key = 0;
  int64_t order_key = 0;
  int64_t line_number = 0;
};

struct LineItem {
  static constexpr TableSchema kTable = {.name = "tpch_lineitem", .key_columns = 2};
  int64_t order_key = 0;
  int64_t line_number = 0;
  int64_t part_key = 0;
  int64_t supplier_key = 0;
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
  auto IndexEntries() const { return std::tuple(LineItemByPart{part_key, order_key, line_number}); }
};

inline constexpr auto kTables = kTablesOf<Region, Nation, Supplier, Customer, Part, PartSupp, Order,
                                          LineItem, OrderByDate, LineItemByPart>;

}  // namespace warmstone::tpch
