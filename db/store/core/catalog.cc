#include "db/store/core/catalog.h"

#include <utility>

#include "db/store/core/store_state.h"

namespace warmstone::internal {

TablePointer Catalog::Find(std::string_view name) const {
  const MutexLock lock(mutex_);
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

TablePointer Catalog::FindById(uint32_t id) const {
  const MutexLock lock(mutex_);
  for (const auto& [name, table] : tables_) {
    if (table->id == id) return table;
  }
  return nullptr;
}

std::vector<TablePointer> Catalog::Tables() const {
  const MutexLock lock(mutex_);
  std::vector<TablePointer> tables;
  tables.reserve(tables_.size());
  for (const auto& [name, table] : tables_) tables.push_back(table);
  return tables;
}

std::shared_ptr<rocksdb::DB> Catalog::db() const {
  const MutexLock lock(mutex_);
  return db_;
}

Family Catalog::FamilyOf(uint32_t id) const {
  const MutexLock lock(mutex_);
  for (const auto& [name, table] : tables_) {
    if (table->id == id) return table->family;
  }
  return nullptr;
}

Catalog::Held Catalog::Hold(std::vector<TablePointer> tables) const {
  Held held{std::move(tables), {}, {db(), {}}};
  for (const TablePointer& table : held.tables) {
    held.locks.emplace_back(table->drop_mutex);
    if (!table->dropped) held.database.families.push_back(table->family);
  }
  return held;
}

TablePointer Catalog::Add(const Family& family, const TableOptions& options) {
  auto table = std::make_shared<TableState>(store_, db().get(), family, options);
  Apply(*table, options);
  const MutexLock lock(mutex_);
  tables_.emplace(table->name, table);
  return table;
}

void Catalog::Remove(const TableState& table) {
  const MutexLock lock(mutex_);
  tables_.erase(table.name);
}

void Catalog::Apply(TableState& table, const TableOptions& options) {
  table.set_options(options);
  const CachePolicy policy = store_.placement.FlashPolicy(options);
  const CachePolicy before = table.flash_policy.exchange(policy);
  // A victim cache cannot tell one table's blocks from another's.
  if (before != policy && policy == CachePolicy::kNone && store_.rocks.victim_cache != nullptr) {
    store_.rocks.block_cache->EraseUnRefEntries();
  }
  store_.caches->SetPolicy(table.name, policy);
}

void Catalog::Apply(const TableSettings& settings) {
  for (const TablePointer& table : Tables()) Apply(*table, settings.Of(table->name));
}

std::list<Gate::Pause> Catalog::PauseTables() const {
  std::list<Gate::Pause> pauses;
  for (const TablePointer& table : Tables()) pauses.emplace_back(table->gate);
  return pauses;
}

std::vector<TablePointer> Catalog::Adopt(const Database& database, const TableSettings& settings) {
  const MutexLock lock(mutex_);
  db_ = database.db;
  auto former = std::exchange(tables_, {});
  for (const Family& family : database.families) {
    const auto found = former.find(family->GetName());
    // The same name with another id was dropped and made again.
    if (found != former.end() && found->second->id == family->GetID()) {
      found->second->db = db_.get();
      found->second->family = family;
      tables_.insert(former.extract(found));
    } else {
      tables_.emplace(
          family->GetName(),
          std::make_shared<TableState>(store_, db_.get(), family, settings.Of(family->GetName())));
    }
  }
  std::vector<TablePointer> gone;
  gone.reserve(former.size());
  for (const auto& [name, table] : former) gone.push_back(table);
  return gone;
}

void Catalog::CloseTables() const {
  for (const TablePointer& table : Tables()) table->gate.Close();
}

void Catalog::Release() {
  const MutexLock lock(mutex_);
  for (const auto& [name, table] : tables_) table->family.reset();
  tables_.clear();
  db_.reset();
}

}  // namespace warmstone::internal
