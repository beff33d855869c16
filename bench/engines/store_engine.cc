#include <future>
#include <string>
#include <utility>

#include "bench/engines/kv_engine.h"
#include "cli/console.h"
#include "db/store/core/store_environment.h"
#include "util/errors.h"

namespace warmstone {
namespace {

class StoreConnection final : public CursorConnection<Cursor> {
 public:
  StoreConnection(Store& store, Table table, const WriteOptions& options)
      : store_(store), table_(std::move(table)), options_(options) {}

  Status Get(std::string_view key, Tally& tally, std::string_view* value) override {
    Result<std::string> found = table_.Get(key);
    Status status = tally.CountLookup(key, found);
    if (value != nullptr && found.ok()) *value = value_ = *std::move(found);
    return status;
  }

  Status MultiGet(std::span<const std::string_view> keys, Tally& tally) override {
    const std::vector<Result<std::string>> values = table_.MultiGet(keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      WARMSTONE_RETURN_IF_ERROR(tally.CountLookup(keys[i], values[i]));
    }
    return {};
  }

  Status Put(std::string_view key, std::string_view value) override {
    return table_.Put(key, value, options_);
  }
  Status Delete(std::string_view key) override { return table_.Delete(key, options_); }
  void AddToBatch(std::string_view key, std::string_view value) override {
    batch_.Put(table_, key, value);
  }
  Status WriteBatch() override {
    Status status = store_.Write(batch_, options_);
    batch_.Clear();
    return status;
  }
  Status Transact(std::span<const std::string> keys, std::string_view value,
                  Tally& tally) override {
    const auto update = [&](Transaction& transaction) -> Status {
      for (const std::string& key : keys) {
        WARMSTONE_RETURN_IF_ERROR(tally.CountLookup(key, transaction.Get(table_, key)));
        transaction.Put(table_, key, value);
      }
      return {};
    };
    return store_.Transact(update, options_);
  }

 private:
  Cursor NewCursor() override { return table_.NewCursor(); }

  Store& store_;
  const Table table_;
  const WriteOptions options_;
  std::string value_;
  Batch batch_;
};

class StoreEngine final : public KvEngine {
 public:
  explicit StoreEngine(Store& store) : store_(store) {}

  Status ProvideTable(std::string_view name) override {
    const Result<Table> table = store_.OpenTable(name);
    return table.not_found() ? store_.CreateTable(name).status() : table.status();
  }
  std::unique_ptr<KvConnection> Connect(std::string_view table,
                                        const WriteOptions& options) override {
    return std::make_unique<StoreConnection>(store_, store_.OpenTable(table).value_or({}), options);
  }

  Status Flush() override { return store_.Flush(); }
  Status Compact() override { return store_.Compact(); }
  void AbandonCompactions() override { warmstone::AbandonCompactions(store_); }
  Status Close() override { return store_.Close(); }
  Statistics GetStatistics() const override { return store_.GetStatistics(); }

 private:
  Store& store_;
};

}  // namespace

Status KvEngine::CompactUntilInterrupted() {
  std::future<Status> compacted = std::async(std::launch::async, [this] { return Compact(); });
  while (compacted.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    if (!Interrupted()) continue;
    AbandonCompactions();
    break;
  }
  return compacted.get();
}

std::unique_ptr<KvEngine> NewStoreEngine(Store& store) {
  return std::make_unique<StoreEngine>(store);
}

}  // namespace warmstone
