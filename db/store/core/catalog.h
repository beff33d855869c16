#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/core/database.h"
#include "db/store/core/table_state.h"
#include "db/store/metadata/directory.h"
#include "db/store/metadata/table_settings.h"
#include "db/store/placement/placed_directory.h"
#include "util/mutex.h"

namespace warmstone {

// The tables of one store, and their settings. Safe from many threads.
class Catalog {
 public:
  using TablePointer = std::shared_ptr<internal::TableState>;

  // Tables that cannot be dropped while this exists.
  struct Held {
    std::vector<TablePointer> tables;
    std::vector<std::shared_lock<std::shared_mutex>> locks;
    Database database;  // With only their column families.
  };

  explicit Catalog(internal::StoreState& store) : store_(store) {}

  // Null if there is none.
  TablePointer Find(std::string_view name) const;
  TablePointer FindById(uint32_t id) const;
  std::vector<std::string> Names() const;
  std::vector<TablePointer> Tables() const;
  std::shared_ptr<rocksdb::DB> db() const;
  // For the writer. Leaves out those that have been dropped.
  Held Hold(std::vector<TablePointer> tables) const;
  Held HoldAll() const { return Hold(Tables()); }

  // The caller of these holds no pass of any table.
  Result<TablePointer> Create(std::string_view name, const TableOptions& options);
  Status Drop(std::string_view name);
  Status SetPolicy(internal::TableState& table, CachePolicy policy);
  // Where its new files go.
  Status SetDirectory(internal::TableState& table, const PlacedDirectoryPtr& placed);
  // Removes the placement directories that hold nothing and that nothing is placed in. It only logs
  // a failure.
  void RemoveIdleDirectories();
  // Runs `action` while the tables and their settings stand still.
  Status WithSettings(const std::function<Status(const TableSettings&)>& action);
  // Runs `change` likewise, and then works out anew what flash is to do for each table.
  void ApplyOptionsAgain(const std::function<void()>& change);
  // Waits for the calls on every table, and refuses new ones.
  void CloseTables();
  // Lets go of the database, after CloseTables().
  void Release();

  // For opening, and for a follower's catching up: one thread at a time.
  // Holds back every call on a table, until the result is destroyed.
  std::list<Gate::Pause> PauseTables();
  // Makes the tables those of `database`. They are paused. Returns those that are gone, for
  // Retire() once the pause is over.
  std::vector<TablePointer> Adopt(const Database& database);
  static void Retire(internal::TableState& table);
  void ApplySettings(const TableSettings& settings);

 private:
  TablePointer NewTable(const Family& family) const;
  Result<TablePointer> CreateIn(const PlacedDirectoryPtr& placed, const std::string& name,
                                CachePolicy policy);
  Status DropFamily(std::string_view name);
  void ApplyOptions(internal::TableState& table, const TableOptions& options);
  TableSettings Settings() const;
  // Brings the WARMSTONE file up to date, with `options` for the table `name`.
  Status SaveSettings(std::string_view name, const TableOptions& options);
  Status SaveSettings(const TableSettings& settings);

  internal::StoreState& store_;

  Mutex change_mutex_;  // Held throughout a change, I/O included.
  std::string saved_settings_;

  mutable Mutex mutex_;  // Held briefly, and also to change a table's `db` and `family`.
  std::shared_ptr<rocksdb::DB> db_;
  std::map<std::string, TablePointer, std::less<>> tables_;
};

}  // namespace warmstone
