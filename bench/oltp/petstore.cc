#include "bench/oltp/petstore.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ctime>
#include <memory>
#include <utility>

#include "bench/schema/sql.h"
#include "util/errors.h"

namespace warmstone::petstore {
namespace {

constexpr int64_t kPurchasePercent = 20;
constexpr int64_t kProductsPerPage = 4;

// A pronounceable word that sorts as `number` does. So a range of products is a range of each
// index too, and the bytes searched grow in step with it.
std::string Spell(int64_t number) {
  constexpr std::string_view kConsonants = "bcdfghjklmnprstv";
  constexpr std::string_view kVowels = "aeio";
  std::string word;
  for (int shift = 30; shift >= 0; shift -= 6) {
    word += kConsonants[number >> (shift + 2) & 15];
    word += kVowels[number >> shift & 3];
  }
  return word;
}

std::string UserOf(int64_t account) { return "user-" + Spell(account); }
std::string PasswordOf(int64_t account) { return std::to_string(Mix64(account)); }
// A page of neighbouring products shares each of these.
std::string NameOnPage(int64_t page) { return Spell(page) + "fish"; }
std::string KeywordOnPage(int64_t page) { return Spell(page) + "ish"; }

int64_t DivideUp(int64_t count, int64_t each) { return (count + each - 1) / each; }

void InsertAccount(int64_t id, Dice& dice, Loader& loader) {
  const std::string user = UserOf(id);
  loader.Insert(SignOn{user, PasswordOf(id)});
  loader.Insert(Account{user, user + "@example.com", dice.Words(10, 30), dice.Words(50, 90),
                        dice.Digits(12)});
  loader.Insert(Profile{user, "english", id * kProductsPerAccount / kProductsPerCategory});
}

void InsertCategory(int64_t id, Dice& dice, Loader& loader) {
  loader.Insert(Category{id, Spell(id), dice.Words(60, 120)});
}

// The widths give products, items and inventory about the shares that they have in the study.
void InsertProduct(int64_t id, Dice& dice, Loader& loader) {
  const int64_t page = id / kProductsPerPage;
  loader.Insert(Product{id, id / kProductsPerCategory, NameOnPage(page),
                        KeywordOnPage(page) + " " + dice.Words(40, 80)});
  for (int64_t item = id * kItemsPerProduct; item < (id + 1) * kItemsPerProduct; ++item) {
    const int64_t cost_cents = dice.Between(100, 20'000);
    loader.Insert(Item{item, id, cost_cents * 3 / 2, cost_cents, dice.Between(1, 100), "P",
                       dice.Words(160, 240)});
    loader.Insert(Inventory{item, kInitialStock, dice.Words(90, 130)});
  }
}

struct Shop {
  std::shared_ptr<SchemaDatabase> database;
  int64_t products = 0;  // In the range searched.
  std::atomic<int64_t> next_order = 0;
};

template <typename Entry>
std::vector<int64_t> ProductsOf(Selection<Entry> entries) {
  std::vector<int64_t> products;
  for (const Entry& entry : entries) products.push_back(entry.product);
  return products;
}

class Shopper final : public Client {
 public:
  Shopper(std::shared_ptr<Shop> shop, uint64_t seed) : shop_(std::move(shop)), dice_(seed) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const bool buying = dice_.Percent(kPurchasePercent);
    // Each page that the shopper sees is a request of its own, and so is the checkout.
    Sql pages(*shop_->database, Sql::View::kLatest);
    const std::vector<Item> items = Search(pages);
    const Account account = buying && pages.status().ok() ? SignIn(pages) : Account();
    outcome = {.tally = pages.tally(), .kind = buying ? 1U : 0U};
    if (!buying || !pages.status().ok()) return pages.status();
    const int64_t order = shop_->next_order++;
    const Dice choices = dice_;
    return Sql::Transact(*shop_->database, outcome.tally, [&](Sql& sql) {
      dice_ = choices;  // After a conflict it makes the same ones.
      Buy(sql, order, account, items);
    });
  }

 private:
  // One page of results, from one of the three indexes.
  std::vector<int64_t> FindProducts(Sql& sql) {
    const int64_t page = dice_.Between(0, shop_->products - 1) / kProductsPerPage;
    switch (dice_.Below(3)) {
      case 0: return ProductsOf(sql.Select<ProductByName>({NameOnPage(page)}));
      case 1: return ProductsOf(sql.Select<ProductByDescription>({KeywordOnPage(page)}));
      default: break;
    }
    const int64_t first = page * kProductsPerPage;
    const auto category = sql.Get<Category>({first / kProductsPerCategory});
    return ProductsOf(sql.Select<ProductByCategory>({category.id, first},
                                                    {category.id, first + kProductsPerPage - 1}));
  }

  // Lists some products, opens one, and returns the items on its page.
  std::vector<Item> Search(Sql& sql) {
    std::vector<Product> products;
    for (const int64_t id : FindProducts(sql)) products.push_back(sql.Get<Product>({id}));

    std::vector<Item> items;
    if (!products.empty()) {
      const Product& product = dice_.Pick(products);
      for (const ItemByProduct& entry : sql.Select<ItemByProduct>({product.id})) {
        items.push_back(sql.Get<Item>({entry.item}));
        sql.Get<Inventory>({entry.item});
      }
    }
    if (items.empty()) sql.Fail({StatusCode::kCorruption, "a search of the store found nothing"});
    return items;
  }

  Account SignIn(Sql& sql) {
    const int64_t id = dice_.Between(0, shop_->products - 1) / kProductsPerAccount;
    const std::string user = UserOf(id);
    if (sql.Get<SignOn>({user}).password != PasswordOf(id)) {
      sql.Fail({StatusCode::kCorruption, "the password of " + user + " is wrong"});
    }
    sql.Get<Category>({sql.Get<Profile>({user}).favourite_category});
    return sql.Get<Account>({user});
  }

  void Buy(Sql& sql, int64_t id, const Account& account, const std::vector<Item>& items) {
    Order order = {.id = id,
                   .user = account.user,
                   .unix_time = std::time(nullptr),
                   .ship_to = account.name + ", " + account.address,
                   .card = dice_.Digits(16)};
    const auto lines = static_cast<size_t>(dice_.Between(1, std::ssize(items)));
    const size_t first = dice_.Below(items.size() - lines + 1);
    int64_t line = 0;
    for (const Item& item : std::span(items).subspan(first, lines)) {
      const int64_t quantity = dice_.Between(1, 3);
      sql.Update<Inventory>({item.id}, [quantity](Inventory& row) { row.quantity -= quantity; });
      sql.Insert(LineItem{order.id, ++line, item.id, quantity, item.list_cents});
      order.total_cents += quantity * item.list_cents;
    }
    sql.Insert(order);
    sql.Insert(OrderStatus{order.id, order.unix_time, "P"});
  }

  const std::shared_ptr<Shop> shop_;
  Dice dice_;
};

}  // namespace

std::vector<LoadPart> LoadParts(const DatasetSize& size) {
  const int64_t products = size[0];
  return {{DivideUp(products, kProductsPerAccount), 3, InsertAccount},
          {DivideUp(products, kProductsPerCategory), 1, InsertCategory},
          {products, 4 + 3 * kItemsPerProduct, InsertProduct}};
}

Result<Workload> NewWorkload(const LoadedDataset& dataset, double range, ClientGroup clients) {
  const auto shop = std::make_shared<Shop>();
  shop->database = dataset.database;
  shop->products = std::max<int64_t>(std::llround(range * static_cast<double>(dataset.size[0])), 1);
  Sql sql(*dataset.database);
  shop->next_order = sql.Select<Order>().Last().value_or(Order()).id + 1;
  WARMSTONE_RETURN_IF_ERROR(sql.status());

  return clients.Make({"search", "purchase"},
                      [&](uint64_t seed) { return std::make_unique<Shopper>(shop, seed); });
}

}  // namespace warmstone::petstore
