#include "bench/schema/database.h"

#include <algorithm>
#include <utility>

#include "util/errors.h"

namespace warmstone {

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

const Table& SchemaDatabase::table(std::string_view name) const {
  return *std::ranges::find(tables_.begin(), tables_.end() - 1, name, &Table::name);
}

}  // namespace warmstone
