// The JPetStore tables and indexes of Oracle's and Fujitsu's flash cache study (tables 4 and 5).
// Its figure of the two transactions is not to be had, so they make the queries that JPetStore's
// pages do.
#pragma once

#include <cstdint>
#include <string>

#include "bench/schema/dataset.h"

namespace warmstone::petstore {

inline constexpr int64_t kItemsPerProduct = 3;
inline constexpr int64_t kProductsPerCategory = 500;
inline constexpr int64_t kProductsPerAccount = 20;
inline constexpr int64_t kInitialStock = 10'000;

struct SignOn {
  static constexpr TableSchema kTable = {.name = "signon", .key_columns = 1};
  std::string user;
  std::string password;
};

struct Account {
  static constexpr TableSchema kTable = {.name = "account", .key_columns = 1};
  std::string user;
  std::string email;
  std::string name;
  std::string address;
  std::string phone;
};

struct Profile {
  static constexpr TableSchema kTable = {.name = "profile", .key_columns = 1};
  std::string user;
  std::string language;
  int64_t favourite_category = 0;
};

struct Category {
  static constexpr TableSchema kTable = {.name = "category", .key_columns = 1};
  int64_t id = 0;
  std::string name;
  std::string description;
};

struct ProductByName {
  static constexpr TableSchema kTable = {.name = "product_name", .key_columns = 2};
  std::string name;
  int64_t product = 0;
};

struct ProductByCategory {
  static constexpr TableSchema kTable = {.name = "product_category", .key_columns = 2};
  int64_t category = 0;
  int64_t product = 0;
};

struct ProductByDescription {
  static constexpr TableSchema kTable = {.name = "product_descn", .key_columns = 2};
  std::string first_word;
  int64_t product = 0;
};

struct Product {
  static constexpr TableSchema kTable = {.name = "product", .key_columns = 1};
  int64_t id = 0;
  int64_t category = 0;
  std::string name;
  std::string description;

  auto IndexEntries() const {
    return std::tuple(ProductByName{name, id}, ProductByCategory{category, id},
                      ProductByDescription{description.substr(0, description.find(' ')), id});
  }
};

struct ItemByProduct {
  static constexpr TableSchema kTable = {.name = "itemprod", .key_columns = 2};
  int64_t product = 0;
  int64_t item = 0;
};

struct Item {
  static constexpr TableSchema kTable = {.name = "item", .key_columns = 1};
  int64_t id = 0;
  int64_t product = 0;
  int64_t list_cents = 0;
  int64_t cost_cents = 0;
  int64_t supplier = 0;
  std::string status;
  std::string attributes;

  auto IndexEntries() const { return std::tuple(ItemByProduct{product, id}); }
};

struct Inventory {
  static constexpr TableSchema kTable = {.name = "inventory", .key_columns = 1};
  int64_t item = 0;
  int64_t quantity = 0;  // Below 0 means on back order.
  std::string location;
};

struct Order {
  static constexpr TableSchema kTable = {.name = "orders", .key_columns = 1};
  int64_t id = 0;
  std::string user;
  int64_t unix_time = 0;
  std::string ship_to;
  std::string card;
  int64_t total_cents = 0;
};

struct OrderStatus {
  static constexpr TableSchema kTable = {.name = "orderstatus", .key_columns = 1};
  int64_t order = 0;
  int64_t unix_time = 0;
  std::string status;
};

struct LineItem {
  static constexpr TableSchema kTable = {.name = "lineitem", .key_columns = 2};
  int64_t order = 0;
  int64_t line = 0;
  int64_t item = 0;
  int64_t quantity = 0;
  int64_t unit_cents = 0;
};

// Its size is the number of products.
inline constexpr Dataset kDataset = {
    "petstore", 1,
    kTablesOf<SignOn, Account, Profile, Category, Product, ProductByName, ProductByCategory,
              ProductByDescription, Item, ItemByProduct, Inventory, Order, OrderStatus, LineItem>};

std::vector<LoadPart> LoadParts(const DatasetSize& size);

// Shoppers who keep to the first `range` (0 to 1) of the products and the accounts. An
// operation is one visit, and two in ten end in a purchase.
Result<Workload> NewWorkload(const LoadedDataset& dataset, double range, ClientGroup clients);

}  // namespace warmstone::petstore
