#include "db/store/core/open_database.h"

#include <algorithm>
#include <utility>

#include "db/rocks/host/background_env.h"
#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone {
namespace {

// Up to so many files are opened with the database, so that no read has to wait for that.
constexpr size_t kMostFilesOpenedAtOnce = 256;

// RocksDB ends the process if it cannot start one of these, or if one of them lacks memory.
int FileOpeningThreads(size_t files) {
  constexpr size_t kFilesPerThread = 8;
  constexpr size_t kMostThreads = 16;
  const size_t threads = std::min(files / kFilesPerThread, kMostThreads);
  // Twice as many, because a thread counts against a limit for a moment after it is joined.
  const bool is_safe =
      threads > 1 && !AllocationsCanFail() && CheckRoomForThreads(2 * threads).ok();
  return is_safe ? static_cast<int>(threads) : 1;
}

}  // namespace

FamilyAdjuster WithTableSettings(const RocksDbSetup& setup, TableSettings settings,
                                 FamilyAdjuster first) {
  return [clock = setup.expiry_clock, settings = std::move(settings), first = std::move(first)](
             const std::string& name, rocksdb::ColumnFamilyOptions& options) {
    if (first) first(name, options);
    ApplyTableOptions(settings.Of(name), clock, options);
  };
}

Result<Database> OpenSurveyed(OpenAs role, const Survey& survey, const RocksDbSetup& setup,
                              const MergeOperators& merge_operators, const FamilyAdjuster& adjust) {
  const rocksdb::Options& options = setup.options;
  const Directory& directory = survey.directory();
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  for (const auto& [id, table] : survey.manifest().tables) {
    const std::string& name = table.name;
    descriptors.emplace_back(name, options);
    if (const auto found = merge_operators.find(name); found != merge_operators.end()) {
      descriptors.back().options.merge_operator = found->second;
    }
    // A secondary crashes on a file in a level that it does not have.
    int& levels = descriptors.back().options.num_levels;
    if (role != OpenAs::kPrimary) levels = std::max(levels, survey.manifest().levels);
    adjust(name, descriptors.back().options);
    setup.indexes->Govern(descriptors.back().options);
  }
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DBOptions chosen =
      role == OpenAs::kPrimary ? rocksdb::DBOptions(options) : WithoutSharedThreads(options);
  // RocksDB opens files on demand only under a limit, which at first it cuts to that on
  // descriptors.
  const size_t files = LiveFilesOf(survey.manifest()).size();
  // RocksDB asks that of FIFO compaction.
  const bool needs_all_open = std::ranges::any_of(descriptors, [](const auto& table) {
    return table.options.compaction_style == rocksdb::kCompactionStyleFIFO;
  });
  int most_files = chosen.max_open_files;
  if (most_files == -1 && !needs_all_open) most_files = setup.memory.open_files;
  const bool on_demand =
      most_files != -1 && (files > kMostFilesOpenedAtOnce || most_files < setup.memory.open_files);
  chosen.max_open_files = on_demand ? most_files : -1;
  if (on_demand) {
    setup.indexes->ExpectAnyFile();
    chosen.skip_stats_update_on_db_open = true;
    // A secondary would open every file for that.
    if (role == OpenAs::kSecondary) chosen.verify_sst_unique_id_in_manifest = false;
  }
  if (chosen.max_file_opening_threads == 0) {
    chosen.max_file_opening_threads = on_demand ? 1 : FileOpeningThreads(files);
  }
  // A failed write tore the log's last record, and then only some tables were flushed. The survey
  // refuses any other such tear, and the usual mode would refuse this one too.
  if (survey.HasTableAheadOfTear() &&
      chosen.wal_recovery_mode == rocksdb::WALRecoveryMode::kPointInTimeRecovery) {
    chosen.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  }
  Result<std::unique_ptr<rocksdb::DB>> db =
      OpenRocksDb(role, chosen, directory.path(), descriptors, handles);
  if (IsFailureToOpenCurrent(db.status(), UsesDirectIo(options))) {
    return Status(StatusCode::kIoError,
                  directory / "CURRENT" + " could not be opened (" + db.status().message() + ")");
  }
  WARMSTONE_RETURN_IF_ERROR(db.status());
  Database database{*std::move(db), {}};
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    database.families.push_back(OwnFamily(database.db, handle));
  }
  if (role == OpenAs::kPrimary && database.db->GetDBOptions().max_open_files != most_files) {
    const Status limited =
        FromRocksDb(database.db->SetDBOptions({{"max_open_files", std::to_string(most_files)}}));
    if (!IsFailureToSaveOptions(limited)) WARMSTONE_RETURN_IF_ERROR(limited);
  }
  return database;
}

}  // namespace warmstone
