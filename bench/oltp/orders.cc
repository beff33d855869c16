#include "bench/oltp/orders.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "bench/schema/sql.h"
#include "util/errors.h"

namespace warmstone::orders {
namespace {

constexpr uint64_t kIdStride = 1000;
constexpr uint64_t kUpdatesPerCommit = 10'000;
constexpr uint64_t kRowsPerScanRequest = 1000;

constexpr std::array<std::string_view, 5> kPriorities = {
    "1-URGENT       ", "2-HIGH         ", "3-MEDIUM       ", "4-NOT SPECIFIED", "5-LOW          "};

void RaisePrice(Order& order) { ++order.total_cents; }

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
    Sql& sql = open_ ? *open_ : open_.emplace(*setup_.database);
    const Tally before = sql.tally();
    sql.Peek<Order>({dice_.Pick(*setup_.keys)});  // Or every batch would conflict with the others.
    auto order = sql.Get<Order>({dice_.Pick(share_)});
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
  std::optional<Sql> open_;
  uint64_t updates_ = 0;
};

// A scan of orders that goes on from one request to the next.
class OrderScan {
 public:
  OrderScan(std::shared_ptr<SchemaDatabase> database, const Key& first, const Key& last)
      : database_(std::move(database)), orders_(sql_.Select<Order>(first, last)) {}

  // Counts an operation for each row, and so none at the end.
  template <typename Visit>
  Status Continue(uint64_t most_rows, Tally& tally, const Visit& visit) {
    const uint64_t bytes_before = sql_.tally().bytes;
    auto& at = at_ ? *at_ : at_.emplace(orders_.begin());
    uint64_t rows = 0;
    for (; rows < std::min(most_rows, kRowsPerScanRequest) && at != orders_.end(); ++rows, ++at) {
      visit(*at);
    }
    tally = {.ops = rows, .bytes = sql_.tally().bytes - bytes_before};
    return sql_.status();
  }

 private:
  const std::shared_ptr<SchemaDatabase> database_;
  Sql sql_{*database_, Sql::View::kSnapshot};
  Selection<Order> orders_;
  std::optional<Selection<Order>::Iterator> at_;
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
                        .priority = std::string(dice.Pick(kPriorities)),
                        .clerk = "Clerk#000000" + dice.Digits(3),
                        .comment = dice.Words(79, 79)});
  };
  return {{orders, 2, insert}};
}

Result<std::shared_ptr<const OrderKeys>> ReadOrderKeys(const LoadedDataset& dataset) {
  OrderKeys keys;
  Sql sql(*dataset.database, Sql::View::kSnapshot);
  for (const UniqueOrder& row : sql.Select<UniqueOrder>()) keys.push_back(row.order);
  if (keys.empty() || std::cmp_not_equal(keys.size(), dataset.size[0])) {
    sql.Fail({StatusCode::kCorruption, "oltp_uniqueorders does not have a row for each order"});
  }
  WARMSTONE_RETURN_IF_ERROR(sql.status());
  return std::make_shared<const OrderKeys>(std::move(keys));
}

std::unique_ptr<Client> NewPriceReader(int count, const ClientSetup& setup) {
  return NewClient([=, dice = Dice(setup.seed)](uint64_t /*most_ops*/, Outcome& outcome) mutable {
    const OrderKeys& keys = *setup.keys;
    const uint64_t id = dice.Below(keys.size());
    Sql sql(*setup.database, Sql::View::kLatest);
    for (int i = 0; i < count; ++i) sql.Get<Order>({keys[(id + i * kIdStride) % keys.size()]});
    outcome.tally = sql.tally();
    return sql.Commit();
  });
}

std::unique_ptr<Client> NewPriceRaiser(const ClientSetup& setup) {
  return NewClient([=, dice = Dice(setup.seed)](uint64_t /*most_ops*/, Outcome& outcome) mutable {
    const Key key = {dice.Pick(*setup.keys)};
    return Sql::Transact(*setup.database, outcome.tally,
                         [&](Sql& sql) { sql.Update<Order>(key, RaisePrice); });
  });
}

std::unique_ptr<Client> NewBatchUpdater(const ClientSetup& setup) {
  return std::make_unique<BatchUpdater>(setup);
}

std::unique_ptr<Client> NewOrderScanner(const ClientSetup& setup) {
  const std::span<const int64_t> share = ShareOf(setup);
  std::shared_ptr<OrderScan> scan;
  if (!share.empty())
    scan = std::make_shared<OrderScan>(setup.database, share.front(), share.back());
  return NewClient([scan](uint64_t most_ops, Outcome& outcome) {
    outcome.tally = {};
    return scan ? scan->Continue(most_ops, outcome.tally, [](const Order& /*read*/) {}) : Status();
  });
}

std::unique_ptr<Client> NewIndexBuilder(const std::shared_ptr<SchemaDatabase>& database) {
  const auto scan = std::make_shared<OrderScan>(database, Key(), Key());
  return NewClient([=, loader = Loader(*database)](uint64_t most_ops, Outcome& outcome) mutable {
    const auto index = [&](const Order& order) {
      loader.Insert(OrderByDate{order.day, order.key});
    };
    WARMSTONE_RETURN_IF_ERROR(scan->Continue(most_ops, outcome.tally, index));
    return outcome.tally.ops > 0 ? loader.Write().status() : database->store().Flush();
  });
}

}  // namespace warmstone::orders
