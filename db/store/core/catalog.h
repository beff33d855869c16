#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/core/table_state.h"
#include "db/store/metadata/table_settings.h"

namespace warmstone::internal {

// The tables that a store has open. Safe from many threads.
class Catalog {
 public:
  // Tables that cannot be dropped while this exists.
  struct Held {
    std::vector<TablePointer> tables;
    std::vector<std::shared_lock<std::shared_mutex>> locks;
    Database database;  // With only their column families.
  };

  explicit Catalog(StoreState& store) : store_(store) {}

  // Null if there is none.
  TablePointer Find(std::string_view name) const;
  TablePointer FindById(uint32_t id) const;
  std::vector<TablePointer> Tables() const;
  std::shared_ptr<rocksdb::DB> db() const;
  // For the writer. It needs no pass, and so serves the flushes of a store that is closing.
  Family FamilyOf(uint32_t id) const;
  // For the writer. Leaves out those that have been dropped.
  Held Hold(std::vector<TablePointer> tables) const;
  Held HoldAll() const { return Hold(Tables()); }

  // Held throughout a change of the tables or their settings, I/O included.
  Mutex change_mutex;
  TablePointer Add(const Family& family, const TableOptions& options) REQUIRES(change_mutex);
  void Remove(const TableState& table) REQUIRES(change_mutex);
  // Also works out what flash is to do for the table.
  void Apply(TableState& table, const TableOptions& options) REQUIRES(change_mutex);
  void Apply(const TableSettings& settings) REQUIRES(change_mutex);

  // For opening, and for a follower's catching up: one thread at a time.

  // Holds back every call on a table, until the result is destroyed.
  std::list<Gate::Pause> PauseTables() const;
  // Makes the tables those of `database`. They are paused. Returns those that are gone, to be
  // retired once the pause is over.
  std::vector<TablePointer> Adopt(const Database& database, const TableSettings& settings);

  // Waits for the calls on every table, and refuses new ones.
  void CloseTables() const;
  // Lets go of the database, after CloseTables().
  void Release();

 private:
  StoreState& store_;
  mutable Mutex mutex_;  // Held briefly, and also to change a table's `db` and `family`.
  std::shared_ptr<rocksdb::DB> db_ GUARDED_BY(mutex_);
  std::map<std::string, TablePointer, std::less<>> tables_ GUARDED_BY(mutex_);
};

}  // namespace warmstone::internal
