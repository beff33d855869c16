#include "bench/oltp/tpcc.h"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "bench/report/results.h"
#include "util/errors.h"

namespace warmstone::tpcc {
namespace {

enum Kind : size_t { kNewOrder, kPayment, kOrderStatus, kDelivery, kStockLevel };
constexpr std::array<size_t, 5> kPercentOfKind = {45, 43, 4, 4, 4};

// NURand's constants are fixed, so that one run finds the rows hot that another warmed. The first
// is 66 from the load's, as clause 2.1.6.1 allows.
constexpr int64_t kLastNameConstant = 223;
constexpr int64_t kCustomerConstant = 259;
constexpr int64_t kItemConstant = 7911;

struct Company {
  explicit Company(const LoadedDataset& dataset)
      : database(dataset.database),
        size(dataset.size),
        delivered_below(size.warehouses * kDistricts) {}

  const std::shared_ptr<SchemaDatabase> database;
  const Size size;
  // For each district. It may lag, which costs only time.
  std::vector<std::atomic<int64_t>> delivered_below;
  std::atomic<uint64_t> new_orders = 0;
  std::atomic<uint64_t> rollbacks = 0;
};

class Terminal final : public Client {
 public:
  Terminal(std::shared_ptr<Company> company, uint64_t seed)
      : company_(std::move(company)), dice_(seed) {
    for (size_t kind = 0; kind < kPercentOfKind.size(); ++kind) {
      deck_.insert(deck_.end(), kPercentOfKind[kind], static_cast<Kind>(kind));
    }
  }

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    outcome.kind = DrawKind();
    const int64_t w = dice_.Between(1, size_.warehouses);
    if (outcome.kind == kDelivery) return DeliverInEachDistrict(w, outcome.tally);

    const int64_t d = dice_.Between(1, kDistricts);
    if (outcome.kind == kNewOrder) return EnterOrder(w, d, outcome.tally);
    if (outcome.kind == kPayment) return EnterPayment(w, d, outcome.tally);
    Sql sql(*company_->database);
    if (outcome.kind == kOrderStatus) {
      OrderStatus(sql, DrawCustomerByNameOrId(w, d));
    } else {
      StockLevel(sql, w, d, dice_.Between(10, 20));
    }
    outcome.tally = sql.tally();
    return sql.Commit();
  }

 private:
  // Deals from a deck of a hundred cards, so that even a short run has the right mix.
  Kind DrawKind() {
    if (cards_left_ == 0) cards_left_ = deck_.size();
    const size_t drawn = dice_.Below(cards_left_--);
    std::swap(deck_[drawn], deck_[cards_left_]);
    return deck_[cards_left_];
  }

  int64_t DrawOtherWarehouse(int64_t home) {
    if (size_.warehouses == 1) return home;
    const int64_t other = dice_.Between(1, size_.warehouses - 1);
    return other < home ? other : other + 1;
  }

  CustomerChoice DrawCustomer(int64_t w, int64_t d) {
    return {w, d, NuRand(dice_, 1023, kCustomerConstant, 1, size_.customers)};
  }

  CustomerChoice DrawCustomerByNameOrId(int64_t w, int64_t d) {
    if (dice_.Percent(40)) return DrawCustomer(w, d);
    return {w, d, 0, LastName(NuRand(dice_, 255, kLastNameConstant, 0, size_.last_names - 1))};
  }

  Status EnterOrder(int64_t w, int64_t d, Tally& tally) {
    std::vector<WantedItem> wanted(dice_.Between(5, 15));
    for (WantedItem& want : wanted) {
      want = {.supply_warehouse = dice_.Percent(1) ? DrawOtherWarehouse(w) : w,
              .item = NuRand(dice_, 8191, kItemConstant, 1, size_.items),
              .quantity = dice_.Between(1, 10)};
    }
    const bool mistyped = dice_.Percent(1);
    if (mistyped) wanted.back().item = size_.items + 1;

    const CustomerChoice buyer = DrawCustomer(w, d);
    Status status = Sql::Transact(*company_->database, tally, [&](Sql& sql) {
      if (PlaceOrder(sql, buyer, wanted)) return;
      sql.Fail({mistyped ? StatusCode::kCancelled : StatusCode::kCorruption,
                "a row of c_item is missing"});
    });
    ++company_->new_orders;
    if (status.code() != StatusCode::kCancelled) return status;
    ++company_->rollbacks;
    return {};
  }

  Status EnterPayment(int64_t w, int64_t d, Tally& tally) {
    const bool remote = dice_.Percent(15);
    const int64_t payer_warehouse = remote ? DrawOtherWarehouse(w) : w;
    const int64_t payer_district = remote ? dice_.Between(1, kDistricts) : d;
    const CustomerChoice payer = DrawCustomerByNameOrId(payer_warehouse, payer_district);
    const int64_t amount = dice_.Between(100, 500'000);
    return Sql::Transact(*company_->database, tally,
                         [&](Sql& sql) { Pay(sql, w, d, payer, amount); });
  }

  // Each district commits by itself, as clause 2.7.4.1 allows.
  Status DeliverInEachDistrict(int64_t w, Tally& tally) {
    const int64_t carrier = dice_.Between(1, 10);
    for (int64_t d = 1; d <= kDistricts; ++d) {
      std::atomic<int64_t>& delivered_below =
          company_->delivered_below[(w - 1) * kDistricts + d - 1];
      std::optional<int64_t> order;
      WARMSTONE_RETURN_IF_ERROR(Sql::Transact(*company_->database, tally, [&](Sql& sql) {
        order = Deliver(sql, w, d, carrier, delivered_below);
      }));
      if (order) delivered_below = *order + 1;
    }
    return {};
  }

  const std::shared_ptr<Company> company_;
  const Size& size_ = company_->size;
  Dice dice_;
  std::vector<Kind> deck_;
  size_t cards_left_ = 0;
};

}  // namespace

Workload NewWorkload(const LoadedDataset& dataset, ClientGroup clients) {
  const auto company = std::make_shared<Company>(dataset);
  Workload workload =
      clients.Make({"new_order", "payment", "order_status", "delivery", "stock_level"},
                   [&](uint64_t seed) { return std::make_unique<Terminal>(company, seed); });
  workload.annotate = [company](StepResult& result) {
    const auto new_orders = static_cast<double>(company->new_orders);
    const Measurement& run = result.measurement;
    result.figures.push_back(
        {"new_orders_per_minute", 60 * run.OpsPerSecond() * run.PerOp(new_orders)});
    result.figures.push_back({"rollbacks", static_cast<double>(company->rollbacks)});
    result.summary = "(" + std::to_string(company->new_orders) + " new orders, " +
                     std::to_string(company->rollbacks) + " rolled back)";
  };
  return workload;
}

}  // namespace warmstone::tpcc
