// A pet store's catalogue and orders, on Warmstone's tables.
#pragma once

#include <warmstone/store.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace pet_store {

// Ids, categories and customers are single words of printable characters.
struct Product {
  std::string id;
  std::string category;
  int64_t price_cents = 0;
  int64_t stock = 0;
  std::string name;
};

struct OrderLine {
  std::string product;
  int64_t quantity = 0;
};

struct Order {
  int64_t number = 0;
  std::string customer;
  int64_t total_cents = 0;
  std::vector<OrderLine> lines;
};

// Safe from many threads. A request that cannot be met fails with kInvalidArgument or kNotFound,
// and changes nothing.
class Shop {
 public:
  static warmstone::Result<std::unique_ptr<Shop>> Open(const std::string& directory,
                                                       const warmstone::Options& options);
  warmstone::Status Close() { return store_.Close(); }

  // Adds the product, or replaces the one with its id.
  warmstone::Status PutProduct(const Product& product);
  warmstone::Result<std::vector<Product>> Browse(const std::string& category) const;

  // Takes the products from stock. Once this returns, the order survives a power loss.
  warmstone::Result<Order> PlaceOrder(const std::string& customer,
                                      const std::vector<OrderLine>& lines);
  // The oldest first.
  warmstone::Result<std::vector<Order>> OrdersOf(const std::string& customer) const;

 private:
  explicit Shop(warmstone::Store store) : store_(std::move(store)) {}

  warmstone::Status OpenTables();
  warmstone::Result<Product> GetProduct(warmstone::Transaction& transaction,
                                        const std::string& id) const;
  warmstone::Result<int64_t> NextOrderNumber(warmstone::Transaction& transaction) const;
  // The rows of `table` that `index` lists under `word`, all from one moment.
  warmstone::Result<std::vector<std::string>> Lookup(const warmstone::Table& index,
                                                     const std::string& word,
                                                     const warmstone::Table& table) const;

  warmstone::Store store_;
  warmstone::Table products_;              // id -> product
  warmstone::Table products_by_category_;  // category, id -> nothing
  warmstone::Table orders_;                // number -> order
  warmstone::Table orders_by_customer_;    // customer, number -> nothing
  warmstone::Table stock_movements_;       // number, product -> quantity
};

}  // namespace pet_store
