#include "db/store/core/table_changes.h"

#include <utility>
#include <vector>

#include "db/rocks/status.h"
#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

Status CheckPolicy(CachePolicy policy) {
  return IsValid(policy) ? Status() : InvalidArgument("not a cache policy");
}

// The caller holds the catalog's change_mutex.
void ForgetRowsOfDroppedTables(StoreState& store) {
  if (store.rows == nullptr) return;
  std::vector<uint32_t> table_ids;
  for (const TablePointer& table : store.catalog.Tables()) table_ids.push_back(table->id);
  store.rows->KeepOnly(table_ids);
}

}  // namespace

void TableChanges::Start(const TableSettings& settings) {
  const MutexLock change(store_.catalog.change_mutex);
  saved_text_ = FormatTableSettings(settings);
  store_.catalog.Apply(settings);
  ForgetRowsOfDroppedTables(store_);
}

Result<TablePointer> TableChanges::Create(std::string_view name, const TableOptions& options) {
  if (name.empty() || name.size() > kMaxKeyBytes) {
    return InvalidArgument("a table's name must have from 1 to " + std::to_string(kMaxKeyBytes) +
                           " bytes");
  }
  WARMSTONE_RETURN_IF_ERROR(CheckPolicy(options.policy));
  WARMSTONE_RETURN_IF_ERROR(CheckCanWrite(options.format));
  WARMSTONE_RETURN_IF_ERROR(CheckTableKind(options));
  Result<TablePointer> table = CreateFamily(std::string(name), options);
  if (table.ok() && (*table)->expires()) store_.reclaimer.NoteExpiry();
  if (!table.ok() && !options.directory.empty()) RemoveIdleDirectories();
  return table;
}

Result<TablePointer> TableChanges::CreateFamily(const std::string& name, TableOptions options) {
  WARMSTONE_ASSIGN_OR_RETURN(const PlacedDirectoryPtr placed, ClaimDirectory(options.directory));
  options.directory = DirectoryOf(placed);
  Catalog& catalog = store_.catalog;
  const MutexLock change(catalog.change_mutex);
  if (catalog.Find(name) != nullptr) {
    return Status(StatusCode::kAlreadyExists, "table " + Quote(name) + " already exists");
  }
  if (catalog.Tables().size() >= kMaxTables) {
    return InvalidArgument("a store is limited to " + std::to_string(kMaxTables) + " tables");
  }
  // Settings first: after a crash between the two, they name no table and are ignored.
  WARMSTONE_RETURN_IF_ERROR(Save(name, options));
  rocksdb::ColumnFamilyOptions family_options = store_.rocks.options;
  ApplyTableOptions(options, store_.rocks.expiry_clock, family_options);
  store_.rocks.indexes->Govern(family_options);
  rocksdb::ColumnFamilyHandle* handle = nullptr;
  {
    // Before 9.5, RocksDB fails an assertion if it resumes meanwhile.
    const Gate::Pass no_resuming = store_.write_gate.Enter();
    WARMSTONE_RETURN_IF_ERROR(
        OutcomeOf(store_.db().CreateColumnFamily(family_options, name, &handle)));
  }
  const Family family = OwnFamily(catalog.db(), handle);
  if (store_.rows != nullptr) store_.rows->RequestCheckpoint();
  store_.placement.PlaceTable(name, placed);
  return catalog.Add(family, options);
}

Status TableChanges::Drop(std::string_view name) {
  WARMSTONE_RETURN_IF_ERROR(DropFamily(name));
  RemoveIdleDirectories();
  return {};
}

Status TableChanges::DropFamily(std::string_view name) {
  if (name == rocksdb::kDefaultColumnFamilyName) {
    return InvalidArgument("the default table cannot be dropped");
  }
  const MutexLock change(store_.catalog.change_mutex);
  const TablePointer table = store_.catalog.Find(name);
  if (table == nullptr) return {StatusCode::kNotFound, "no table " + Quote(name)};
  {
    const WriteLock no_flush(table->drop_mutex);
    WARMSTONE_RETURN_IF_ERROR(OutcomeOf(store_.db().DropColumnFamily(table->family.get())));
    table->dropped = true;
    store_.catalog.Remove(*table);
  }
  table->Retire();
  store_.caches->meter().ForgetTable(table->name);
  ForgetRowsOfDroppedTables(store_);
  if (store_.rows != nullptr) store_.rows->RequestCheckpoint();
  store_.placement.PlaceTable(table->name, nullptr);
  return {};
}

Status TableChanges::SetPolicy(TableState& table, CachePolicy policy) {
  WARMSTONE_RETURN_IF_ERROR(CheckPolicy(policy));
  return Change(table, [&](TableOptions& options) { options.policy = policy; });
}

Status TableChanges::SetFormat(TableState& table, const TableFormat& format) {
  WARMSTONE_RETURN_IF_ERROR(CheckCanWrite(format));
  return Change(table, [&](TableOptions& options) { options.format = format; });
}

Status TableChanges::Change(TableState& table, const std::function<void(TableOptions&)>& change) {
  const MutexLock lock(store_.catalog.change_mutex);
  if (table.dropped) return table.Refusal();
  TableOptions options = table.options();
  change(options);
  WARMSTONE_RETURN_IF_ERROR(Save(table.name, options));
  store_.catalog.Apply(table, options);
  return {};
}

Status TableChanges::SetDirectory(TableState& table, const PlacedDirectoryPtr& placed) {
  const MutexLock change(store_.catalog.change_mutex);
  if (table.dropped) return table.Refusal();
  TableOptions options = table.options();
  options.directory = DirectoryOf(placed);
  WARMSTONE_RETURN_IF_ERROR(Save(table.name, options));
  store_.placement.PlaceTable(table.name, placed);
  store_.catalog.Apply(table, options);
  return {};
}

Result<PlacedDirectoryPtr> TableChanges::ClaimDirectory(const std::string& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(PlacedDirectoryPtr placed, store_.placement.Claim(directory));
  if (placed != nullptr && UsesDirectIo(store_.rocks.options)) {
    WARMSTONE_RETURN_IF_ERROR(placed->CheckDirectIo());
  }
  return placed;
}

void TableChanges::RemoveIdleDirectories() {
  const MutexLock change(store_.catalog.change_mutex);
  // A store does not open if its settings name a placement directory that has gone.
  Status status = Save(Settings());
  if (status.ok()) status = store_.placement.RemoveIdleDirectories();
  store_.log->WarnIfFailed("unused settings or directories remain", status);
}

TableSettings TableChanges::Settings() const {
  TableSettings settings{.wal_directory = DirectoryOf(store_.placement.DirectoryForLog())};
  for (const TablePointer& table : store_.catalog.Tables()) {
    settings.tables[table->name] = table->options();
  }
  return settings;
}

// The MANIFEST decides which tables exist. RocksDB rewrites the OPTIONS file afterwards, and
// reports a failure of that as if the change had not been made.
Status TableChanges::OutcomeOf(const rocksdb::Status& change) {
  Status outcome = FromRocksDb(change);
  if (IsFailureToSaveOptions(outcome)) {
    store_.log->Write(LogLevel::kWarning, outcome.message());
    return {};
  }
  if (change.IsIOError()) store_.disk_faults.NoteManifestFailure(outcome);
  return outcome;
}

Status TableChanges::Save(const std::string& name, const TableOptions& options) {
  TableSettings settings = Settings();
  settings.tables[name] = options;
  return Save(settings);
}

Status TableChanges::Save(const TableSettings& settings) {
  std::string text = FormatTableSettings(settings);
  if (text == saved_text_) return {};
  saved_text_.clear();  // After a failure, the file may hold either.
  WARMSTONE_RETURN_IF_ERROR(store_.directory.Replace(kTableSettingsFile, text));
  store_.sync_marks->Mark(std::string(kTableSettingsFile), 0);
  saved_text_ = std::move(text);
  return {};
}

}  // namespace warmstone::internal
