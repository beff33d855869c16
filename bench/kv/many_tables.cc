#include "bench/kv/many_tables.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "util/hash.h"

namespace warmstone {
namespace {

// As in db_bench.
std::string NameOfKvTable(size_t number) {
  return number == 0 ? std::string(kDefaultKvTable)
                     : fmt::format("column_family_name_{:06}", number);
}

class SpreadConnection final : public KvConnection {
 public:
  SpreadConnection(KvEngine& engine, size_t count, const WriteOptions& options) {
    while (tables_.size() < count)
      tables_.push_back(engine.Connect(NameOfKvTable(tables_.size()), options));
  }

  Status Get(std::string_view key, Tally& tally, std::string_view* value) override {
    return TableOf(key)->Get(key, tally, value);
  }
  Status MultiGet(std::span<const std::string_view> keys, Tally& tally) override {
    std::map<KvConnection*, std::vector<std::string_view>> by_table;
    for (const std::string_view key : keys) by_table[TableOf(key)].push_back(key);
    for (const auto& [table, own] : by_table)
      WARMSTONE_RETURN_IF_ERROR(table->MultiGet(own, tally));
    return {};
  }
  Result<uint64_t> Seek(std::string_view key, uint64_t most_rows, Tally& tally) override {
    return TableOf(key)->Seek(key, most_rows, tally);
  }
  Result<bool> Walk(WalkDirection direction, Tally& tally) override {
    return tables_[0]->Walk(direction, tally);
  }
  void RestartWalk() override { tables_[0]->RestartWalk(); }

  Status Put(std::string_view key, std::string_view value) override {
    return TableOf(key)->Put(key, value);
  }
  Status Delete(std::string_view key) override { return TableOf(key)->Delete(key); }
  void AddToBatch(std::string_view key, std::string_view value) override {
    (*with_batch_.insert(TableOf(key)).first)->AddToBatch(key, value);
  }
  Status WriteBatch() override {
    for (KvConnection* table : std::exchange(with_batch_, {}))
      WARMSTONE_RETURN_IF_ERROR(table->WriteBatch());
    return {};
  }
  Status Transact(std::span<const std::string> /*keys*/, std::string_view /*value*/,
                  Tally& /*tally*/) override {
    return {StatusCode::kNotSupported, "randomtransaction takes no --num_column_families"};
  }

 private:
  KvConnection* TableOf(std::string_view key) const {
    return tables_[Hash64(key) % tables_.size()].get();
  }

  std::vector<std::unique_ptr<KvConnection>> tables_;
  std::set<KvConnection*> with_batch_;
};

}  // namespace

Status ProvideTables(KvEngine& engine, size_t count) {
  for (size_t number = 1; number < count; ++number) {
    WARMSTONE_RETURN_IF_ERROR(engine.ProvideTable(NameOfKvTable(number)));
  }
  return {};
}

std::unique_ptr<KvConnection> ConnectToTables(KvEngine& engine, size_t count,
                                              const WriteOptions& options) {
  if (count == 1) return engine.Connect(kDefaultKvTable, options);
  return std::make_unique<SpreadConnection>(engine, count, options);
}

}  // namespace warmstone
