#include "bench/schema/database.h"

#include <utility>

namespace warmstone {

Result<std::shared_ptr<SchemaDatabase>> SchemaDatabase::Open(
    Store& store, std::span<const std::string_view> tables, Durability commits) {
  std::shared_ptr<SchemaDatabase> database(new SchemaDatabase(store, commits));
  for (const std::string_view name : tables) {
    Result<Table> table = store.OpenTable(name);
    if (table.not_found()) table = store.CreateTable(name);
    if (!table.ok()) return table.status();
    database->tables_.push_back(*std::move(table));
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
