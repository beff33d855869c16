#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "db/store/core/catalog.h"
#include "db/store/placement/placed_directory.h"

namespace warmstone::internal {

class Writer;

// Creates and drops a writer's tables, and keeps their settings in the WARMSTONE file. The caller
// holds a pass of the store, and none of any table. Safe from many threads.
class TableChanges {
 public:
  explicit TableChanges(Writer& store) : store_(store) {}

  // Once the catalog has the tables. `settings` are those in the file.
  void Start(const TableSettings& settings);

  Result<TablePointer> Create(std::string_view name, const TableOptions& options);
  Status Drop(std::string_view name);
  Status SetPolicy(TableState& table, CachePolicy policy);
  Status SetFormat(TableState& table, const TableFormat& format);
  // Where its new files go.
  Status SetDirectory(TableState& table, const PlacedDirectoryPtr& placed);
  // As Placement::Claim(), for a table's files.
  Result<PlacedDirectoryPtr> ClaimDirectory(const std::string& directory);
  // Removes the placement directories that hold nothing and that nothing is placed in. It only logs
  // a failure.
  void RemoveIdleDirectories();

  // They stand still while the caller holds the catalog's `change_mutex`.
  TableSettings Settings() const;

 private:
  Result<TablePointer> CreateFamily(const std::string& name, TableOptions options);
  Status Change(TableState& table, const std::function<void(TableOptions&)>& change);
  Status DropFamily(std::string_view name);
  Status OutcomeOf(const rocksdb::Status& change);
  // These bring the file up to date, the first with `options` for the table `name`.
  Status Save(const std::string& name, const TableOptions& options);
  Status Save(const TableSettings& settings);

  Writer& store_;
  std::string saved_text_;  // Under the catalog's `change_mutex`, as are both Save().
};

}  // namespace warmstone::internal
