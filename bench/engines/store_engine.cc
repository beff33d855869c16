#include <optional>
#include <string>
#include <utility>

#include "bench/engines/kv_engine.h"
#include "db/store/core/store_environment.h"
#include "util/errors.h"

namespace warmstone {
namespace {

Status CountStoreLookup(std::string_view key, const Result<std::string>& value, Tally& tally) {
  ++tally.lookups;
  if (!value.ok()) return value.not_found() ? Status() : value.status();
  ++tally.found;
  tally.bytes += key.size() + value->size();
  return {};
}

class StoreConnection final : public KvConnection {
 public:
  StoreConnection(Store& store, Table table, const WriteOptions& options)
      : store_(store), table_(std::move(table)), options_(options) {}

  Status Get(std::string_view key, Tally& tally, std::string_view* value) override {
    Result<std::string> found = table_.Get(key);
    Status status = CountStoreLookup(key, found, tally);
    if (value != nullptr && found.ok()) *value = value_ = *std::move(found);
    return status;
  }

  Status MultiGet(std::span<const std::string_view> keys, Tally& tally) override {
    const std::vector<Result<std::string>> values = table_.MultiGet(keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      WARMSTONE_RETURN_IF_ERROR(CountStoreLookup(keys[i], values[i], tally));
    }
    return {};
  }

  Result<uint64_t> Seek(std::string_view key, uint64_t most_rows, Tally& tally) override {
    Cursor cursor = table_.NewCursor();
    cursor.Seek(key);
    ++tally.lookups;
    if (cursor.valid() && cursor.key() == key) ++tally.found;
    uint64_t rows = 0;
    for (; rows < most_rows && cursor.valid(); ++rows, cursor.Next()) {
      tally.bytes += cursor.key().size() + cursor.value().size();
    }
    WARMSTONE_RETURN_IF_ERROR(cursor.status());
    return rows;
  }

  Result<bool> Walk(WalkDirection direction, Tally& tally) override {
    const bool forward = direction == WalkDirection::kForward;
    if (walk_) {
      forward ? walk_->Next() : walk_->Prev();
    } else {
      walk_.emplace(table_.NewCursor());
      forward ? walk_->SeekToFirst() : walk_->SeekToLast();
    }
    if (!walk_->valid()) return walk_->status().ok() ? Result<bool>(false) : walk_->status();
    tally.bytes += walk_->key().size() + walk_->value().size();
    return true;
  }
  void RestartWalk() override { walk_.reset(); }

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

 private:
  Store& store_;
  const Table table_;
  const WriteOptions options_;
  std::string value_;
  std::optional<Cursor> walk_;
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

std::unique_ptr<KvEngine> NewStoreEngine(Store& store) {
  return std::make_unique<StoreEngine>(store);
}

}  // namespace warmstone
