#include "bench/oltp/orders.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "bench/schema/transaction.h"
#include "util/errors.h"

namespace warmstone::orders {
namespace {

constexpr uint64_t kIdStride = 1000;
constexpr uint64_t kUpdatesPerCommit = 10'000;
constexpr uint64_t kRowsPerScanRequest = 1000;

constexpr std::array<std::string_view, 5> kPriorities = {
    "1-URGENT       ", "2-HIGH         ", "3-MEDIUM       ", "4-NOT SPECIFIED", "5-LOW          "};

void RaisePrice(Order& order) { ++order.total_cents; }

class PriceReader final : public Client {
 public:
  PriceReader(ClientSetup setup, int count) : setup_(std::move(setup)), count_(count) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const OrderKeys& keys = *setup_.keys;
    const uint64_t id = dice_.Below(keys.size());
    Transaction sql(*setup_.database);
    total_cents_ = 0;
    for (uint64_t i = 0; i < count_; ++i) {
      total_cents_ += sql.Get<Order>({keys[(id + i * kIdStride) % keys.size()]}).total_cents;
    }
    outcome.tally = sql.tally();
    return sql.Commit();
  }

 private:
  const ClientSetup setup_;
  const uint64_t count_;
  Dice dice_{setup_.seed};
  int64_t total_cents_ = 0;
};

class PriceRaiser final : public Client {
 public:
  explicit PriceRaiser(ClientSetup setup) : setup_(std::move(setup)) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const OrderKeys& keys = *setup_.keys;
    Transaction sql(*setup_.database);
    sql.Update<Order>({keys[dice_.Below(keys.size())]}, RaisePrice);
    outcome.tally = sql.tally();
    return sql.Commit();
  }

 private:
  const ClientSetup setup_;
  Dice dice_{setup_.seed};
};

// A client's own orders; none if there are more clients than orders.
std::span<const int64_t> ShareOf(const ClientSetup& setup) {
  const size_t begin = setup.keys->size() * setup.number / setup.clients;
  const size_t end = setup.keys->size() * (setup.number + 1) / setup.clients;
  return std::span(*setup.keys).subspan(begin, end - begin);
}

class BatchUpdater final : public Client {
 public:
  explicit BatchUpdater(ClientSetup setup) : setup_(std::move(setup)) {}

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    outcome.tally = {};
    if (share_.empty()) return {};
    Transaction& sql = open_ ? *open_ : open_.emplace(*setup_.database);
    const Tally before = sql.tally();
    const OrderKeys& keys = *setup_.keys;
    sql.Get<Order>({keys[dice_.Below(keys.size())]});
    auto order = sql.Get<Order>({share_[dice_.Below(share_.size())]});
    sql.Rewrite(order, RaisePrice);
    const Tally& now = sql.tally();
    outcome.tally = {1, now.bytes - before.bytes, now.lookups - before.lookups,
                     now.found - before.found};

    if (++updates_ % kUpdatesPerCommit != 0 && most_ops > 1) return sql.status();
    Status committed = sql.Commit();
    open_.reset();
    return committed;
  }

 private:
  const ClientSetup setup_;
  const std::span<const int64_t> share_ = ShareOf(setup_);
  Dice dice_{setup_.seed};
  std::optional<Transaction> open_;
  uint64_t updates_ = 0;
};

// A scan of orders that goes on from one request to the next.
class OrderScan {
 public:
  OrderScan(SchemaDatabase& database, const Key& first, const Key& last)
      : sql_(database), orders_(sql_.Select<Order>(first, last)) {}

  // Returns no operations at the end.
  template <typename Visit>
  Result<Tally> Continue(uint64_t most_rows, const Visit& visit) {
    const uint64_t bytes_before = sql_.tally().bytes;
    auto& at = at_ ? *at_ : at_.emplace(orders_.begin());
    uint64_t rows = 0;
    for (; rows < std::min(most_rows, kRowsPerScanRequest) && at != orders_.end(); ++rows, ++at) {
      visit(*at);
    }
    WARMSTONE_RETURN_IF_ERROR(sql_.status());
    return Tally{.ops = rows, .bytes = sql_.tally().bytes - bytes_before};
  }

 private:
  Transaction sql_;
  Selection<Order> orders_;
  std::optional<Selection<Order>::Iterator> at_;
};

class OrderScanner final : public Client {
 public:
  explicit OrderScanner(const ClientSetup& setup) : database_(setup.database) {
    const std::span<const int64_t> share = ShareOf(setup);
    if (!share.empty()) scan_.emplace(*database_, share.front(), share.back());
  }

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    outcome.tally = {};
    if (!scan_) return {};
    const Result<Tally> read = scan_->Continue(
        most_ops, [this](const Order& order) { total_cents_ += order.total_cents; });
    outcome.tally = read.value_or({});
    return read.status();
  }

 private:
  const std::shared_ptr<SchemaDatabase> database_;
  std::optional<OrderScan> scan_;
  int64_t total_cents_ = 0;
};

class IndexBuilder final : public Client {
 public:
  explicit IndexBuilder(std::shared_ptr<SchemaDatabase> database)
      : database_(std::move(database)) {}

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    const Result<Tally> read = scan_.Continue(most_ops, [this](const Order& order) {
      loader_.Insert(OrderByDate{order.day, order.key});
    });
    if (!read.ok()) return read.status();
    outcome.tally = *read;
    return read->ops > 0 ? loader_.Write().status() : database_->store().Flush();
  }

 private:
  const std::shared_ptr<SchemaDatabase> database_;
  OrderScan scan_{*database_, {}, {}};
  Loader loader_{*database_};
};

}  // namespace

std::vector<LoadPart> LoadParts(const DatasetSize& size) {
  const int64_t orders = size[0];
  const auto insert = [orders](int64_t id, Dice& dice, Loader& loader) {
    const int64_t key = id / 8 * 32 + id % 8 + 1;  // TPC-H uses 8 keys in every 32.
    loader.Insert(UniqueOrder{id, key});
    loader.Insert(Order{.key = key,
                        .customer = dice.Between(1, orders / 10 + 1),
                        .status = dice.Percent(50) ? "F" : "O",
                        .total_cents = dice.Between(90'000, 50'000'000),
                        .day = dice.Between(8035, 10'440),  // 1992 to August 1998.
                        .priority = std::string(kPriorities[dice.Below(kPriorities.size())]),
                        .clerk = "Clerk#000000" + dice.Digits(3),
                        .comment = dice.Words(79, 79)});
  };
  return {{orders, 2, insert}};
}

Result<std::shared_ptr<const OrderKeys>> ReadOrderKeys(const LoadedDataset& dataset) {
  OrderKeys keys;
  Transaction sql(*dataset.database);
  for (const UniqueOrder& row : sql.Select<UniqueOrder>()) keys.push_back(row.order);
  if (keys.empty() || std::cmp_not_equal(keys.size(), dataset.size[0])) {
    sql.Fail({StatusCode::kCorruption, "oltp_uniqueorders does not have a row for each order"});
  }
  WARMSTONE_RETURN_IF_ERROR(sql.status());
  return std::make_shared<const OrderKeys>(std::move(keys));
}

std::unique_ptr<Client> NewPriceReader(const ClientSetup& setup, int count) {
  return std::make_unique<PriceReader>(setup, count);
}

std::unique_ptr<Client> NewPriceRaiser(const ClientSetup& setup) {
  return std::make_unique<PriceRaiser>(setup);
}

std::unique_ptr<Client> NewBatchUpdater(const ClientSetup& setup) {
  return std::make_unique<BatchUpdater>(setup);
}

std::unique_ptr<Client> NewOrderScanner(const ClientSetup& setup) {
  return std::make_unique<OrderScanner>(setup);
}

std::unique_ptr<Client> NewIndexBuilder(std::shared_ptr<SchemaDatabase> database) {
  return std::make_unique<IndexBuilder>(std::move(database));
}

}  // namespace warmstone::orders
