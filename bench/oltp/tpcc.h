// TPC-C's five transactions (clauses 2.4 to 2.8), its terminals and its checks. The rows that most
// transactions want are read last, which leaves the least time for a conflict.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/oltp/tpcc_tables.h"
#include "bench/schema/sql.h"

namespace warmstone::tpcc {

struct CustomerChoice {
  int64_t warehouse = 0;
  int64_t district = 0;
  int64_t id = 0;
  std::string last_name;  // Unless it is empty, it chooses instead of the id.
};

struct WantedItem {
  int64_t supply_warehouse = 0;
  int64_t item = 0;
  int64_t quantity = 0;
};

// Returns the total, after discount and tax. None if an item does not exist: roll back.
std::optional<int64_t> PlaceOrder(Sql& sql, const CustomerChoice& buyer,
                                  const std::vector<WantedItem>& wanted);

// At a district that need not be the customer's. Returns the customer afterwards.
Customer Pay(Sql& sql, int64_t warehouse, int64_t district, const CustomerChoice& payer,
             int64_t amount);

struct LatestOrder {
  Customer customer;
  Order order;
  std::vector<OrderLine> lines;
};

LatestOrder OrderStatus(Sql& sql, const CustomerChoice& asker);

// Delivers a district's oldest new order, and returns its id; none if there is none. All below
// `delivered_below` must be delivered, which saves stepping over their deleted rows.
std::optional<int64_t> Deliver(Sql& sql, int64_t warehouse, int64_t district, int64_t carrier,
                               int64_t delivered_below);

// Counts the items of a district's last twenty orders whose stock is under the threshold.
int64_t StockLevel(Sql& sql, int64_t warehouse, int64_t district, int64_t threshold);

// Terminals that enter TPC-C's five transactions in the specification's mix, without keying or
// think times. An operation is one of them, and a New-Order that is rolled back counts.
Workload NewWorkload(const LoadedDataset& dataset, ClientGroup clients);

// Reads a snapshot of the tables. Fails with kCorruption, naming each that is broken, unless the
// twelve consistency conditions of clause 3.3.2 hold, the stock accounts for every order line, and
// the indexes match their tables.
Status CheckConsistency(const LoadedDataset& dataset);

}  // namespace warmstone::tpcc
