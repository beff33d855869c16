#include "bench/schema/database.h"

#include <utility>

#include "util/errors.h"
#include "util/hash.h"

namespace warmstone {

RowLocks::Shard& RowLocks::ShardOf(const std::string& name) {
  return shards_[HashToRange(Hash64(name), shards_.size())];
}

void RowLocks::Lock(const std::string& name) {
  Shard& shard = ShardOf(name);
  MutexLock lock(shard.mutex);
  const auto [entry, was_free] = shard.held.try_emplace(name);
  if (was_free) return;

  Waiter self;
  entry->second.push_back(&self);
  self.woken.wait(lock, [&self] { return self.granted; });
}

void RowLocks::Unlock(const std::string& name) {
  Shard& shard = ShardOf(name);
  const MutexLock lock(shard.mutex);
  const auto entry = shard.held.find(name);
  std::list<Waiter*>& waiters = entry->second;
  if (waiters.empty()) {
    shard.held.erase(entry);
    return;
  }
  Waiter* const heir = waiters.front();
  waiters.pop_front();
  heir->granted = true;
  heir->woken.notify_one();
}

Result<Table> OpenOrCreateTable(Store& store, std::string_view name) {
  Result<Table> table = store.OpenTable(name);
  return table.not_found() ? store.CreateTable(name) : table;
}

Result<std::shared_ptr<SchemaDatabase>> SchemaDatabase::Open(
    Store& store, std::span<const std::string_view> tables, Durability commits) {
  std::shared_ptr<SchemaDatabase> database(new SchemaDatabase(store, commits));
  for (const std::string_view name : tables) {
    WARMSTONE_ASSIGN_OR_RETURN(Table table, OpenOrCreateTable(store, name));
    database->tables_.push_back(std::move(table));
  }
  database->tables_.emplace_back();
  return database;
}

size_t SchemaDatabase::PositionOf(std::string_view table) const {
  size_t position = 0;
  while (position + 1 < tables_.size() && tables_[position].name() != table) ++position;
  return position;
}

}  // namespace warmstone
