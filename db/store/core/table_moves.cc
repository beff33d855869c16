#include "db/store/core/table_moves.h"

#include <chrono>
#include <thread>

#include "db/store/placement/file_move.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

Status CopyLiveFiles(TableState& table, FileMove& move) {
  rocksdb::ColumnFamilyMetaData metadata;
  WARMSTONE_RETURN_IF_ERROR(table.ListFiles(metadata));
  std::vector<std::string> names;
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) names.push_back(LeafOf(file.name));
  }
  for (const rocksdb::BlobMetaData& file : metadata.blob_files) {
    names.push_back(LeafOf(file.blob_file_name));
  }
  return move.Copy(names);
}

// New files already go where `move` leads. This brings those that were begun before.
Status GatherFiles(Writer& store, TableState& table, FileMove& move) {
  for (const PlacedFileSystem::NewFile& file : store.placed_files->NewFilesOf(table.name)) {
    if (!file.writer.expired() && file.begun_in == DirectoryOf(move.placed())) continue;
    while (!file.writer.expired()) {
      WARMSTONE_RETURN_IF_ERROR(table.CheckOpen());
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    // RocksDB abandons some files, empty or half written. One that is live gets its turn below.
    Status copied = move.Copy({file.name});
    if (!copied.ok() && copied.code() != StatusCode::kCorruption) return copied;
  }
  WARMSTONE_RETURN_IF_ERROR(CopyLiveFiles(table, move));
  return move.Switch();
}

// All that may well fail, or take long, comes before the table's directory changes.
Status TryToMove(Writer& store, TableState& table, const std::string& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const PlacedDirectoryPtr placed,
                             store.tables.ClaimDirectory(directory));
  FileMove move(*store.placed_files, store.placement, placed,
                [&](uint64_t /*bytes*/) { return table.CheckOpen(); });
  WARMSTONE_RETURN_IF_ERROR(CopyLiveFiles(table, move));
  WARMSTONE_RETURN_IF_ERROR(store.tables.SetDirectory(table, placed));
  WARMSTONE_RETURN_IF_ERROR(move.Switch());
  return GatherFiles(store, table, move);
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

Status SettlePlacement(Writer& store, const std::string& wal_directory, const TableSettings& stored,
                       TableSettings& settings) {
  const std::string stored_text = FormatTableSettings(stored);
  if (FormatTableSettings(settings) != stored_text) {
    store.log->Write(LogLevel::kInfo,
                     store.directory.path() + " is a copy, so nothing in it is placed");
  }
  if (!wal_directory.empty()) {
    WARMSTONE_ASSIGN_OR_RETURN(const PlacedDirectoryPtr placed,
                               store.placement.Claim(wal_directory));
    store.placement.PlaceLog(placed);
    settings.wal_directory = DirectoryOf(placed);
  }
  if (!settings.wal_directory.empty()) {
    WARMSTONE_RETURN_IF_ERROR(CheckLogCanBePlaced(store.rocks.options));
  }
  const std::string text = FormatTableSettings(settings);
  return text == stored_text ? Status() : store.directory.Replace(kTableSettingsFile, text);
}

void TidyPlacement(Writer& store, const TableSettings& settings) {
  store.log->WarnIfFailed("files that a crash left behind remain", store.placement.DeleteOrphans());
  if (!store.placement.found_any()) return;
  // A crash has cut a move short, or stock RocksDB has written the table.
  for (const TablePointer& table : store.catalog.Tables()) GatherStrayFiles(store, *table);
  // A crash has come between saving a table's settings and creating it, or after dropping it.
  for (const auto& [name, table] : settings.tables) {
    if (store.catalog.Find(name) == nullptr) store.placement.PlaceTable(name, nullptr);
  }
  store.tables.RemoveIdleDirectories();
}

Status MoveTable(Writer& store, TableState& table, const std::string& directory) {
  const MutexLock lock(store.move_mutex);
  Status status = TryToMove(store, table, directory);
  if (status.ok()) store.placement.Renew();
  store.tables.RemoveIdleDirectories();
  return status;
}

void GatherStrayFiles(Writer& store, TableState& table) {
  Placement& placement = store.placement;
  FileMove move(*store.placed_files, placement, placement.DirectoryForTable(table.name), {});
  store.log->WarnIfFailed("some files of table " + Quote(table.name) + " are not in its directory",
                          GatherFiles(store, table, move));
}

}  // namespace warmstone::internal
