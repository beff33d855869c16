// The JPetStore tables and indexes of Oracle's and Fujitsu's flash cache study (tables 4 and 5).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "bench/schema/dataset.h"

namespace warmstone::petstore {

inline constexpr int64_t kItemsPerProduct = 3;
inline constexpr int64_t kProductsPerCategory = 500;
inline constexpr int64_t kProductsPerAccount = 20;
inline constexpr int64_t kInitialStock = 10'000;

struct SignOn {
  static constexpr std::string_view kTable = "signon";
  std::string user;
  std::string password;

  static auto KeyColumns(auto& row) { return std::tie(row.user); }
  static auto OtherColumns(auto& row) { return std::tie(row.password); }
};

struct Account {
  static constexpr std::string_view kTable = "account";
  std::string user;
  std::string email;
  std::string name;
  std::string address;
  std::string phone;

  static auto KeyColumns(auto& row) { return std::tie(row.user); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.email, row.name, row.address, row.phone);
  }
};

struct Profile {
  static constexpr std::string_view kTable = "profile";
  std::string user;
  std::string language;
  int64_t favourite_category = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.user); }
  static auto OtherColumns(auto& row) { return std::tie(row.language, row.favourite_category); }
};

struct Category {
  static constexpr std::string_view kTable = "category";
  int64_t id = 0;
  std::string name;
  std::string description;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) { return std::tie(row.name, row.description); }
};

struct ProductByName {
  static constexpr std::string_view kTable = "product_name";
  std::string name;
  int64_t product = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.name, row.product); }
};

struct ProductByCategory {
  static constexpr std::string_view kTable = "product_category";
  int64_t category = 0;
  int64_t product = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.category, row.product); }
};

struct ProductByDescription {
  static constexpr std::string_view kTable = "product_descn";
  std::string first_word;
  int64_t product = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.first_word, row.product); }
};

struct Product {
  static constexpr std::string_view kTable = "product";
  int64_t id = 0;
  int64_t category = 0;
  std::string name;
  std::string description;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) { return std::tie(row.category, row.name, row.description); }
  auto IndexEntries() const {
    return std::tuple(ProductByName{name, id}, ProductByCategory{category, id},
                      ProductByDescription{description.substr(0, description.find(' ')), id});
  }
};

struct ItemByProduct {
  static constexpr std::string_view kTable = "itemprod";
  int64_t product = 0;
  int64_t item = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.product, row.item); }
};

struct Item {
  static constexpr std::string_view kTable = "item";
  int64_t id = 0;
  int64_t product = 0;
  int64_t list_cents = 0;
  int64_t cost_cents = 0;
  int64_t supplier = 0;
  std::string status;
  std::string attributes;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.product, row.list_cents, row.cost_cents, row.supplier, row.status,
                    row.attributes);
  }
  auto IndexEntries() const { return std::tuple(ItemByProduct{product, id}); }
};

struct Inventory {
  static constexpr std::string_view kTable = "inventory";
  int64_t item = 0;
  int64_t quantity = 0;  // Below 0 means on back order.
  std::string location;

  static auto KeyColumns(auto& row) { return std::tie(row.item); }
  static auto OtherColumns(auto& row) { return std::tie(row.quantity, row.location); }
};

struct Order {
  static constexpr std::string_view kTable = "orders";
  int64_t id = 0;
  std::string user;
  int64_t unix_time = 0;
  std::string ship_to;
  std::string card;
  int64_t total_cents = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.id); }
  static auto OtherColumns(auto& row) {
    return std::tie(row.user, row.unix_time, row.ship_to, row.card, row.total_cents);
  }
};

struct OrderStatus {
  static constexpr std::string_view kTable = "orderstatus";
  int64_t order = 0;
  int64_t unix_time = 0;
  std::string status;

  static auto KeyColumns(auto& row) { return std::tie(row.order); }
  static auto OtherColumns(auto& row) { return std::tie(row.unix_time, row.status); }
};

struct LineItem {
  static constexpr std::string_view kTable = "lineitem";
  int64_t order = 0;
  int64_t line = 0;
  int64_t item = 0;
  int64_t quantity = 0;
  int64_t unit_cents = 0;

  static auto KeyColumns(auto& row) { return std::tie(row.order, row.line); }
  static auto OtherColumns(auto& row) { return std::tie(row.item, row.quantity, row.unit_cents); }
};

// Its size is the number of products.
inline constexpr Dataset kDataset = {
    "petstore", 1,
    kTablesOf<SignOn, Account, Profile, Category, Product, ProductByName, ProductByCategory,
              ProductByDescription, Item, ItemByProduct, Inventory, Order, OrderStatus, LineItem>};

}  // namespace warmstone::petstore
