// Placing a store's log, and moving its tables.

#include <rocksdb/db.h>

#include <chrono>
#include <thread>

#include "db/store/core/store_state.h"
#include "db/store/placement/file_move.h"
#include "db/store/placement/placed_file_system.h"
#include "db/store/placement/wal_dir.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

Result<std::vector<std::string>> LiveFilesOf(TableState& table) {
  const Gate::Pass pass = table.gate.Enter();
  if (!pass) return table.Refusal();
  rocksdb::ColumnFamilyMetaData metadata;
  table.db->GetColumnFamilyMetaData(table.family.get(), &metadata);
  std::vector<std::string> names;
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) names.push_back(LeafOf(file.name));
  }
  for (const rocksdb::BlobMetaData& file : metadata.blob_files)
    names.push_back(LeafOf(file.blob_file_name));
  return names;
}

Status WhyStop(const TableState& table) {
  return table.dropped || table.store.gate().closed() ? table.Refusal() : Status();
}

// Of RocksDB's other ways with logs, none keeps to one directory and to one file for each name.
Status CheckLogCanBePlaced(const rocksdb::Options& options) {
  if (options.wal_dir.empty() && options.WAL_ttl_seconds == 0 && options.WAL_size_limit_MB == 0 &&
      options.recycle_log_file_num == 0) {
    return {};
  }
  return InvalidArgument(
      "a store with a wal_directory cannot use wal_dir, WAL_ttl_seconds, WAL_size_limit_MB or "
      "recycle_log_file_num");
}

}  // namespace

Result<PlacedDirectoryPtr> StoreState::ClaimForTable(const std::string& directory) {
  Result<PlacedDirectoryPtr> placed = placement_.Claim(directory);
  const bool direct =
      rocksdb_options_.use_direct_reads || rocksdb_options_.use_direct_io_for_flush_and_compaction;
  if (placed.ok() && *placed != nullptr && direct)
    WARMSTONE_RETURN_IF_ERROR((*placed)->CheckDirectIo());
  return placed;
}

Status StoreState::SettlePlacement(const std::string& wal_directory, const TableSettings& stored,
                                   TableSettings& settings) {
  if (FormatTableSettings(settings) != FormatTableSettings(stored)) {
    log_.Write(LogLevel::kInfo, directory_.path() + " is a copy, so nothing in it is placed");
  }
  if (!wal_directory.empty()) {
    const Result<PlacedDirectoryPtr> placed = placement_.Claim(wal_directory);
    WARMSTONE_RETURN_IF_ERROR(placed.status());
    placement_.PlaceLog(*placed);
    settings.wal_directory = DirectoryOf(*placed);
  }
  if (!settings.wal_directory.empty())
    WARMSTONE_RETURN_IF_ERROR(CheckLogCanBePlaced(rocksdb_options_));
  const std::string text = FormatTableSettings(settings);
  return text == FormatTableSettings(stored) ? Status()
                                             : directory_.Replace(kTableSettingsFile, text);
}

// The store works wherever its files are, so none of this can fail an open.
void StoreState::TidyPlacement(const TableSettings& settings) {
  const auto report = [this](const std::string& what, const Status& status) {
    if (!status.ok()) log_.Write(LogLevel::kWarning, what + ": " + status.ToString());
  };
  placement_.Renew();
  if (wal_dir_lock_ != nullptr) {
    report("wal_dir does not name its store", SignWalDir(directory_, rocksdb_options_.wal_dir));
  }
  report("files that a crash left behind remain", placement_.DeleteOrphans());
  if (!placement_.found_any()) return;
  // A crash has cut a move short, or stock RocksDB has written the table.
  for (const Catalog::TablePointer& table : catalog_.Tables()) {
    FileMove move(*placed_files_, placement_, placement_.DirectoryForTable(table->name), {});
    report("some files of table " + Quote(table->name) + " are not in its directory",
           GatherFiles(*table, move));
  }
  // A crash has come between saving a table's settings and creating it, or after dropping it.
  for (const auto& [name, table] : settings.tables) {
    if (catalog_.Find(name) == nullptr) placement_.PlaceTable(name, nullptr);
  }
  catalog_.RemoveIdleDirectories();
}

// All that may well fail, or take long, comes before the table's directory changes.
Status StoreState::MoveTable(TableState& table, const std::string& directory) {
  const MutexLock lock(move_mutex_);
  Status status = [&]() -> Status {
    const Result<PlacedDirectoryPtr> placed = ClaimForTable(directory);
    WARMSTONE_RETURN_IF_ERROR(placed.status());
    FileMove move(*placed_files_, placement_, *placed, [&] { return WhyStop(table); });
    const Result<std::vector<std::string>> names = LiveFilesOf(table);
    WARMSTONE_RETURN_IF_ERROR(names.status());
    WARMSTONE_RETURN_IF_ERROR(move.Copy(*names));
    WARMSTONE_RETURN_IF_ERROR(catalog_.SetDirectory(table, *placed));
    WARMSTONE_RETURN_IF_ERROR(move.Switch());
    return GatherFiles(table, move);
  }();
  if (status.ok()) placement_.Renew();
  catalog_.RemoveIdleDirectories();
  return status;
}

// New files already go where `move` leads. This brings those that were begun before.
Status StoreState::GatherFiles(TableState& table, FileMove& move) {
  const std::vector<PlacedFileSystem::NewFile> new_files = placed_files_->NewFilesOf(table.name);
  for (const PlacedFileSystem::NewFile& file : new_files) {
    if (!file.writer.expired() && file.begun_in == DirectoryOf(move.placed())) continue;
    while (!file.writer.expired()) {
      WARMSTONE_RETURN_IF_ERROR(WhyStop(table));
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    // RocksDB abandons some files, empty or half written. One that is live gets its turn below.
    Status copied = move.Copy({file.name});
    if (!copied.ok() && copied.code() != StatusCode::kCorruption) return copied;
  }
  const Result<std::vector<std::string>> names = LiveFilesOf(table);
  WARMSTONE_RETURN_IF_ERROR(names.status());
  WARMSTONE_RETURN_IF_ERROR(move.Copy(*names));
  return move.Switch();
}

}  // namespace warmstone::internal
