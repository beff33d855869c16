#include "db/store/core/catalog.h"

#include <rocksdb/db.h>

#include <utility>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::TableState;

Status CheckPolicy(CachePolicy policy) {
  return IsValid(policy) ? Status() : InvalidArgument("not a cache policy");
}

Status CheckName(std::string_view name) {
  if (!name.empty() && name.size() <= kMaxKeyBytes) return {};
  return InvalidArgument("a table's name must have from 1 to " + std::to_string(kMaxKeyBytes) +
                         " bytes");
}

// The MANIFEST decides which tables exist. RocksDB rewrites the OPTIONS file afterwards, and
// reports a failure of that as if the change had not been made.
Status OutcomeOfChange(const rocksdb::Status& status, internal::StoreState& store) {
  Status outcome = FromRocksDb(status);
  if (outcome.message().starts_with("Unable to persist options")) {
    store.log().Write(LogLevel::kWarning, outcome.message());
    return {};
  }
  if (status.IsIOError()) store.disk_faults().NoteManifestFailure(outcome);
  return outcome;
}

}  // namespace

Catalog::TablePointer Catalog::Find(std::string_view name) const {
  const MutexLock lock(mutex_);
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

Catalog::TablePointer Catalog::FindById(uint32_t id) const {
  const MutexLock lock(mutex_);
  for (const auto& [name, table] : tables_) {
    if (table->id == id) return table;
  }
  return nullptr;
}

std::vector<std::string> Catalog::Names() const {
  std::vector<std::string> names;
  for (const TablePointer& table : Tables()) names.push_back(table->name);
  return names;
}

std::shared_ptr<rocksdb::DB> Catalog::db() const {
  const MutexLock lock(mutex_);
  return db_;
}

Catalog::Held Catalog::Hold(std::vector<TablePointer> tables) const {
  Held held{std::move(tables), {}, {db(), {}}};
  for (const TablePointer& table : held.tables) {
    held.locks.emplace_back(table->drop_mutex);
    if (!table->dropped) held.database.families.push_back(table->family);
  }
  return held;
}

Result<Catalog::TablePointer> Catalog::Create(std::string_view name, const TableOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckName(name));
  WARMSTONE_RETURN_IF_ERROR(CheckPolicy(options.policy));
  Result<TablePointer> table = [&]() -> Result<TablePointer> {
    const Result<PlacedDirectoryPtr> placed = store_.ClaimForTable(options.directory);
    WARMSTONE_RETURN_IF_ERROR(placed.status());
    return CreateIn(*placed, std::string(name), options.policy);
  }();
  if (!table.ok() && !options.directory.empty()) RemoveIdleDirectories();
  return table;
}

Result<Catalog::TablePointer> Catalog::CreateIn(const PlacedDirectoryPtr& placed,
                                                const std::string& name, CachePolicy policy) {
  const TableOptions options{policy, DirectoryOf(placed)};
  const MutexLock change(change_mutex_);
  if (Find(name) != nullptr) {
    return Status(StatusCode::kAlreadyExists, "table " + Quote(name) + " already exists");
  }
  if (Tables().size() >= kMaxTables) {
    return InvalidArgument("a store is limited to " + std::to_string(kMaxTables) + " tables");
  }
  // Settings first: after a crash between the two, they name no table and are ignored.
  WARMSTONE_RETURN_IF_ERROR(SaveSettings(name, options));
  rocksdb::ColumnFamilyHandle* handle = nullptr;
  {
    // Before 9.5, RocksDB fails an assertion if it resumes meanwhile.
    const Gate::Pass no_resuming = store_.write_gate().Enter();
    WARMSTONE_RETURN_IF_ERROR(
        OutcomeOfChange(db_->CreateColumnFamily(store_.rocksdb_options(), name, &handle), store_));
  }
  TablePointer table = NewTable(OwnFamily(db_, handle));
  if (store_.rows() != nullptr) store_.rows()->RequestCheckpoint();
  store_.placement().PlaceTable(name, placed);
  ApplyOptions(*table, options);
  const MutexLock lock(mutex_);
  tables_.emplace(table->name, table);
  return table;
}

Status Catalog::Drop(std::string_view name) {
  WARMSTONE_RETURN_IF_ERROR(DropFamily(name));
  RemoveIdleDirectories();
  return {};
}

Status Catalog::DropFamily(std::string_view name) {
  if (name == rocksdb::kDefaultColumnFamilyName) {
    return InvalidArgument("the default table cannot be dropped");
  }
  const MutexLock change(change_mutex_);
  const TablePointer table = Find(name);
  if (table == nullptr) return {StatusCode::kNotFound, "no table " + Quote(name)};
  {
    const WriteLock no_flush(table->drop_mutex);
    WARMSTONE_RETURN_IF_ERROR(OutcomeOfChange(db_->DropColumnFamily(table->family.get()), store_));
    table->dropped = true;
    const MutexLock lock(mutex_);
    tables_.erase(table->name);
  }
  Retire(*table);
  store_.meter().ForgetTable(table->name);
  if (store_.rows() != nullptr) store_.rows()->RequestCheckpoint();
  store_.placement().PlaceTable(table->name, nullptr);
  return {};
}

Status Catalog::SetPolicy(TableState& table, CachePolicy policy) {
  WARMSTONE_RETURN_IF_ERROR(CheckPolicy(policy));
  const MutexLock change(change_mutex_);
  if (table.dropped) return table.Refusal();
  const TableOptions options{policy, table.options().directory};
  WARMSTONE_RETURN_IF_ERROR(SaveSettings(table.name, options));
  ApplyOptions(table, options);
  return {};
}

Status Catalog::SetDirectory(TableState& table, const PlacedDirectoryPtr& placed) {
  const MutexLock change(change_mutex_);
  if (table.dropped) return table.Refusal();
  const TableOptions options{table.options().policy, DirectoryOf(placed)};
  WARMSTONE_RETURN_IF_ERROR(SaveSettings(table.name, options));
  store_.placement().PlaceTable(table.name, placed);
  ApplyOptions(table, options);
  return {};
}

void Catalog::RemoveIdleDirectories() {
  const MutexLock change(change_mutex_);
  // A store does not open if its settings name a placement directory that has gone.
  Status status = SaveSettings(Settings());
  if (status.ok()) status = store_.placement().RemoveIdleDirectories();
  if (status.ok()) return;
  store_.log().Write(LogLevel::kWarning,
                     "unused settings or directories remain: " + status.message());
}

Status Catalog::WithSettings(const std::function<Status(const TableSettings&)>& action) {
  const MutexLock change(change_mutex_);
  return action(Settings());
}

void Catalog::ApplyOptionsAgain(const std::function<void()>& change) {
  const MutexLock lock(change_mutex_);
  change();
  for (const TablePointer& table : Tables()) ApplyOptions(*table, table->options());
}

void Catalog::CloseTables() {
  for (const TablePointer& table : Tables()) table->gate.Close();
}

void Catalog::Release() {
  const MutexLock lock(mutex_);
  for (const auto& [name, table] : tables_) table->family.reset();
  tables_.clear();
  db_.reset();
}

std::list<Gate::Pause> Catalog::PauseTables() {
  std::list<Gate::Pause> pauses;
  for (const TablePointer& table : Tables()) pauses.emplace_back(table->gate);
  return pauses;
}

std::vector<Catalog::TablePointer> Catalog::Adopt(const Database& database) {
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
      tables_.emplace(family->GetName(), NewTable(family));
    }
  }
  std::vector<TablePointer> gone;
  gone.reserve(former.size());
  for (const auto& [name, table] : former) gone.push_back(table);
  return gone;
}

void Catalog::Retire(TableState& table) {
  table.dropped = true;
  table.gate.Close();
  table.family.reset();
}

void Catalog::ApplySettings(const TableSettings& settings) {
  const MutexLock change(change_mutex_);
  saved_settings_ = FormatTableSettings(settings);
  for (const TablePointer& table : Tables()) {
    const auto found = settings.tables.find(table->name);
    ApplyOptions(*table, found == settings.tables.end() ? TableOptions() : found->second);
  }
}

std::vector<Catalog::TablePointer> Catalog::Tables() const {
  const MutexLock lock(mutex_);
  std::vector<TablePointer> tables;
  tables.reserve(tables_.size());
  for (const auto& [name, table] : tables_) tables.push_back(table);
  return tables;
}

Catalog::TablePointer Catalog::NewTable(const Family& family) const {
  auto table =
      std::make_shared<TableState>(store_, store_.id(), family->GetName(), family->GetID());
  table->db = db_.get();
  table->family = family;
  table->meter = store_.meter().Table(table->name);
  return table;
}

void Catalog::ApplyOptions(TableState& table, const TableOptions& options) {
  table.set_options(options);
  const CachePolicy policy = store_.placement().FlashPolicy(options);
  const CachePolicy before = table.flash_policy.exchange(policy);
  if (before != policy && policy == CachePolicy::kNone && store_.spilling_cache() != nullptr) {
    store_.spilling_cache()->EraseUnRefEntries();
  }
  store_.blocks().SetPolicy(table.name, policy);
}

TableSettings Catalog::Settings() const {
  TableSettings settings{.wal_directory = DirectoryOf(store_.placement().DirectoryForLog())};
  for (const TablePointer& table : Tables()) settings.tables[table->name] = table->options();
  return settings;
}

Status Catalog::SaveSettings(std::string_view name, const TableOptions& options) {
  TableSettings settings = Settings();
  settings.tables[std::string(name)] = options;
  return SaveSettings(settings);
}

Status Catalog::SaveSettings(const TableSettings& settings) {
  std::string text = FormatTableSettings(settings);
  if (text == saved_settings_) return {};
  saved_settings_.clear();  // After a failure, the file may hold either.
  WARMSTONE_RETURN_IF_ERROR(store_.directory().Replace(kTableSettingsFile, text));
  store_.sync_marks().Mark(std::string(kTableSettingsFile), 0);
  saved_settings_ = std::move(text);
  return {};
}

}  // namespace warmstone
