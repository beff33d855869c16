// The orders table of Oracle's F5100 study, its transactions, and those of Guy Harrison's tests.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bench/schema/dataset.h"

namespace warmstone::orders {

// TPC-H's ORDERS, with its text columns at full width.
struct Order {
  static constexpr TableSchema kTable = {.name = "oltp_orders", .key_columns = 1};
  int64_t key = 0;
  int64_t customer = 0;
  std::string status;
  int64_t total_cents = 0;
  int64_t day = 0;
  std::string priority;
  std::string clerk;
  int64_t ship_priority = 0;
  std::string comment;
};

// Numbers the orders from 0, because their keys have gaps.
struct UniqueOrder {
  static constexpr TableSchema kTable = {.name = "oltp_uniqueorders", .key_columns = 1};
  int64_t id = 0;
  int64_t order = 0;
};

// Empty until it is built. No transaction changes an order's day.
struct OrderByDate {
  static constexpr TableSchema kTable = {.name = "oltp_orders_by_date", .key_columns = 2};
  int64_t day = 0;
  int64_t order = 0;
};

// Its size is the number of orders.
inline constexpr Dataset kDataset = {"oltp", 1, kTablesOf<Order, UniqueOrder, OrderByDate>};
std::vector<LoadPart> LoadParts(const DatasetSize& size);

// All of UniqueOrder, which the study pins in memory: the order's key for each id.
using OrderKeys = std::vector<int64_t>;
Result<std::shared_ptr<const OrderKeys>> ReadOrderKeys(const LoadedDataset& dataset);

struct ClientSetup {
  std::shared_ptr<SchemaDatabase> database;
  std::shared_ptr<const OrderKeys> keys;
  uint64_t seed = 0;
  size_t number = 0;  // Below `clients`.
  size_t clients = 1;
};

// An operation reads the prices of `count` orders, a thousand apart.
std::unique_ptr<Client> NewPriceReader(int count, const ClientSetup& setup);
// An operation adds a cent to one order's price, and commits.
std::unique_ptr<Client> NewPriceRaiser(const ClientSetup& setup);
// An operation reads two orders and adds a cent to one of them. It commits every 10,000th, and the
// last of a counted run. Each client updates a share of the orders of its own.
std::unique_ptr<Client> NewBatchUpdater(const ClientSetup& setup);
// Reads its share of the orders once. An operation is a row.
std::unique_ptr<Client> NewOrderScanner(const ClientSetup& setup);
// Builds OrderByDate. An operation is a row.
std::unique_ptr<Client> NewIndexBuilder(const std::shared_ptr<SchemaDatabase>& database);

}  // namespace warmstone::orders
