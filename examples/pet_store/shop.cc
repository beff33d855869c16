#include "shop.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <string_view>

namespace pet_store {
namespace {

using warmstone::CachePolicy;
using warmstone::Result;
using warmstone::Status;
using warmstone::StatusCode;
using warmstone::Table;
using warmstone::Transaction;

// With these limits, no total overflows.
constexpr int64_t kMaxPriceCents = 100'000'000;
constexpr int64_t kMaxStock = 1'000'000;
constexpr size_t kMaxOrderLines = 1000;

constexpr warmstone::WriteOptions kDurable{warmstone::Durability::kDurable};

Status Refuse(std::string why) { return {StatusCode::kInvalidArgument, std::move(why)}; }

bool IsWord(std::string_view text) {
  return !text.empty() &&
         std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte > ' '; });
}

// Keys sort as bytes, so numbers get a fixed width.
std::string OrderKey(int64_t number) {
  const std::string digits = std::to_string(number);
  return std::string(19 - digits.size(), '0') + digits;
}

// No word holds a space, so the keys that begin with one word are neighbours.
std::string PairKey(const std::string& word, const std::string& key) { return word + ' ' + key; }

// Rows are text, which `warmstone scan` shows as it is.
std::string Encode(const Product& product) {
  return product.id + ' ' + product.category + ' ' + std::to_string(product.price_cents) + ' ' +
         std::to_string(product.stock) + ' ' + product.name;
}

Product DecodeProduct(const std::string& row) {
  Product product;
  std::istringstream fields(row);
  fields >> product.id >> product.category >> product.price_cents >> product.stock >> std::ws;
  std::getline(fields, product.name, '\0');
  return product;
}

std::string Encode(const Order& order) {
  std::ostringstream row;
  row << order.number << ' ' << order.customer << ' ' << order.total_cents;
  for (const OrderLine& line : order.lines) row << ' ' << line.product << ' ' << line.quantity;
  return row.str();
}

Order DecodeOrder(const std::string& row) {
  Order order;
  std::istringstream fields(row);
  fields >> order.number >> order.customer >> order.total_cents;
  for (OrderLine line; fields >> line.product >> line.quantity;) order.lines.push_back(line);
  return order;
}

template <typename Record>
Result<std::vector<Record>> DecodeAll(const Result<std::vector<std::string>>& rows,
                                      Record (*decode)(const std::string&)) {
  if (!rows.ok()) return rows.status();
  std::vector<Record> records(rows->size());
  std::transform(rows->begin(), rows->end(), records.begin(), decode);
  return records;
}

}  // namespace

Result<std::unique_ptr<Shop>> Shop::Open(const std::string& directory,
                                         const warmstone::Options& options) {
  Result<warmstone::Store> store = warmstone::Store::Open(directory, options);
  if (!store.ok()) return store.status();
  std::unique_ptr<Shop> shop(new Shop(*std::move(store)));
  if (Status status = shop->OpenTables(); !status.ok()) return status;
  return shop;
}

Status Shop::OpenTables() {
  struct Wanted {
    Table& table;
    const char* name;
    CachePolicy policy;
  };
  // Every visit reads the catalogue, so it stays on flash. Orders earn their place by being read.
  // Only an auditor reads the movements, so they never wear the flash.
  for (const Wanted& wanted : {
           Wanted{products_, "products", CachePolicy::kKeep},
           Wanted{products_by_category_, "products_by_category", CachePolicy::kKeep},
           Wanted{orders_, "orders", CachePolicy::kDefault},
           Wanted{orders_by_customer_, "orders_by_customer", CachePolicy::kDefault},
           Wanted{stock_movements_, "stock_movements", CachePolicy::kNone},
       }) {
    Result<Table> table = store_.OpenTable(wanted.name);
    if (table.not_found()) table = store_.CreateTable(wanted.name, {.policy = wanted.policy});
    if (!table.ok()) return table.status();
    wanted.table = *table;
    if (table->policy() != CachePolicy::kKeep) continue;
    // So that not even the first visitor waits for the disk. What is warm already costs no I/O.
    const Status warmed = table->Warm().status();
    if (!warmed.ok() && warmed.code() != StatusCode::kNotSupported) return warmed;
  }
  return {};
}

Status Shop::PutProduct(const Product& product) {
  if (!IsWord(product.id) || !IsWord(product.category)) {
    return Refuse("an id and a category are one word each");
  }
  if (product.price_cents < 0 || product.price_cents > kMaxPriceCents || product.stock < 0 ||
      product.stock > kMaxStock) {
    return Refuse("the price or the stock is out of range");
  }
  // A row and its index entries change together, so no crash and no other thread sets them apart.
  const auto replace = [&](Transaction& transaction) -> Status {
    const Result<Product> former = GetProduct(transaction, product.id);
    if (!former.ok() && !former.not_found()) return former.status();
    if (former.ok())
      transaction.Delete(products_by_category_, PairKey(former->category, product.id));
    transaction.Put(products_by_category_, PairKey(product.category, product.id), "");
    transaction.Put(products_, product.id, Encode(product));
    return {};
  };
  return store_.Transact(replace, kDurable);
}

Result<std::vector<Product>> Shop::Browse(const std::string& category) const {
  return DecodeAll(Lookup(products_by_category_, category, products_), DecodeProduct);
}

Result<Order> Shop::PlaceOrder(const std::string& customer, const std::vector<OrderLine>& lines) {
  if (!IsWord(customer)) return Refuse("a customer is one word");
  if (lines.empty() || lines.size() > kMaxOrderLines) return Refuse("an order has 1 to 1000 lines");
  std::map<std::string, int64_t> quantities;
  for (const OrderLine& line : lines) {
    if (line.quantity < 1 || line.quantity > kMaxStock) return Refuse("a quantity is out of range");
    quantities[line.product] += line.quantity;
  }

  // It is run again if another order comes between, so it starts afresh.
  Order order;
  const auto place = [&](Transaction& transaction) -> Status {
    order = {0, customer, 0, {}};
    for (const auto& [id, quantity] : quantities) {
      Result<Product> product = GetProduct(transaction, id);
      if (!product.ok()) return product.status();
      if (product->stock < quantity) {
        return Refuse("only " + std::to_string(product->stock) + " of " + id + " in stock");
      }
      product->stock -= quantity;
      order.total_cents += product->price_cents * quantity;
      order.lines.push_back({id, quantity});
      transaction.Put(products_, id, Encode(*product));
    }
    const Result<int64_t> number = NextOrderNumber(transaction);
    if (!number.ok()) return number.status();
    order.number = *number;
    const std::string key = OrderKey(order.number);
    for (const auto& [id, quantity] : quantities) {
      transaction.Put(stock_movements_, PairKey(key, id), std::to_string(-quantity));
    }
    transaction.Put(orders_, key, Encode(order));
    transaction.Put(orders_by_customer_, PairKey(customer, key), "");
    return {};
  };
  if (Status status = store_.Transact(place, kDurable); !status.ok()) return status;
  return order;
}

Result<std::vector<Order>> Shop::OrdersOf(const std::string& customer) const {
  return DecodeAll(Lookup(orders_by_customer_, customer, orders_), DecodeOrder);
}

// The cursor has passed over all later keys, so a second order with this number is a conflict.
Result<int64_t> Shop::NextOrderNumber(Transaction& transaction) const {
  warmstone::Cursor newest = transaction.NewCursor(orders_);
  newest.SeekToLast();
  if (!newest.status().ok()) return newest.status();
  return newest.valid() ? DecodeOrder(std::string(newest.value())).number + 1 : 1;
}

Result<Product> Shop::GetProduct(Transaction& transaction, const std::string& id) const {
  const Result<std::string> row = transaction.Get(products_, id);
  if (row.not_found()) return Status(StatusCode::kNotFound, "there is no product " + id);
  if (!row.ok()) return row.status();
  return DecodeProduct(*row);
}

Result<std::vector<std::string>> Shop::Lookup(const Table& index, const std::string& word,
                                              const Table& table) const {
  const Result<warmstone::Snapshot> moment = store_.NewSnapshot();
  if (!moment.ok()) return moment.status();
  // '!' is the byte after the space.
  warmstone::Cursor cursor =
      index.NewCursor({.lower_bound = word + ' ', .upper_bound = word + '!', .snapshot = *moment});
  std::vector<std::string> keys;
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    keys.emplace_back(cursor.key().substr(word.size() + 1));
  }
  if (!cursor.status().ok()) return cursor.status();

  // One call, so that the reads from flash and disk overlap.
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  std::vector<std::string> rows;
  for (Result<std::string>& row : table.MultiGet(views, {.snapshot = *moment})) {
    if (!row.ok()) return row.status();
    rows.push_back(*std::move(row));
  }
  return rows;
}

}  // namespace pet_store
