#include "db/store/core/database.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "db/rocks/host/background_env.h"
#include "db/rocks/status.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/headroom.h"
#include "util/random.h"

namespace warmstone {
namespace {

// RocksDB tries the options by opening CURRENT, and blames them for any error.
bool IsFailedProbe(const Status& status, const rocksdb::Options& options) {
  const bool direct = options.use_direct_reads || options.use_direct_io_for_flush_and_compaction;
  return status.message().starts_with("Found options incompatible with filesystem") ||
         (!direct && status.message().starts_with("Direct I/O is not supported"));
}

// RocksDB ends the process if it cannot start one of these, or if one of them lacks memory.
int FileOpeningThreads(const Survey& survey) {
  constexpr size_t kFilesPerThread = 8;
  constexpr size_t kMostThreads = 16;
  const size_t threads =
      std::min(LiveFilesOf(survey.manifest()).size() / kFilesPerThread, kMostThreads);
  // Twice as many, because a thread counts against a limit for a moment after it is joined.
  const bool is_safe =
      threads > 1 && !AllocationsCanFail() && CheckRoomForThreads(2 * threads).ok();
  return is_safe ? static_cast<int>(threads) : 1;
}

std::set<uint64_t> TableFilesOf(rocksdb::DB& db, const Family& family) {
  rocksdb::ColumnFamilyMetaData metadata;
  db.GetColumnFamilyMetaData(family.get(), &metadata);
  std::set<uint64_t> numbers;
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) numbers.insert(file.file_number);
  }
  return numbers;
}

rocksdb::Status CompactFamily(rocksdb::DB& db, const Family& family) {
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const std::set<uint64_t> before = TableFilesOf(db, family);
  rocksdb::Status status = db.CompactRange(options, family.get(), nullptr, nullptr);
  if (!status.ok()) return status;
  // When all files are in level 0 and none overlap, RocksDB only moves them down.
  const std::set<uint64_t> after = TableFilesOf(db, family);
  const bool only_moved =
      std::any_of(after.begin(), after.end(), [&](uint64_t file) { return before.contains(file); });
  return only_moved ? db.CompactRange(options, family.get(), nullptr, nullptr) : status;
}

}  // namespace

Family OwnFamily(std::shared_ptr<rocksdb::DB> db, rocksdb::ColumnFamilyHandle* handle) {
  return {handle, [db = std::move(db)](rocksdb::ColumnFamilyHandle* owned) mutable {
            db->DestroyColumnFamilyHandle(owned).PermitUncheckedError();
            db.reset();
          }};
}

Result<Database> OpenDatabase(OpenAs role, const Survey& survey, const rocksdb::Options& options,
                              const MergeOperators& merge_operators, const FamilyAdjuster& adjust) {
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
    if (role == OpenAs::kSecondary) levels = std::max(levels, survey.manifest().levels);
    if (adjust) adjust(name, descriptors.back().options);
  }
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DBOptions chosen =
      role == OpenAs::kPrimary ? rocksdb::DBOptions(options) : WithoutSharedThreads(options);
  if (chosen.max_file_opening_threads == 0) {
    chosen.max_file_opening_threads = FileOpeningThreads(survey);
  }
  // A failed write tore the log's last record, and then only some tables were flushed. The survey
  // refuses any other such tear, and the usual mode would refuse this one too.
  if (survey.HasTableAheadOfTear() &&
      chosen.wal_recovery_mode == rocksdb::WALRecoveryMode::kPointInTimeRecovery) {
    chosen.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  }
  Result<std::unique_ptr<rocksdb::DB>> db =
      OpenRocksDb(role, chosen, directory.path(), descriptors, handles);
  if (IsFailedProbe(db.status(), options)) {
    return Status(StatusCode::kIoError,
                  directory / "CURRENT" + " could not be opened (" + db.status().message() + ")");
  }
  WARMSTONE_RETURN_IF_ERROR(db.status());
  Database database{*std::move(db), {}};
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    database.families.push_back(OwnFamily(database.db, handle));
  }
  return database;
}

std::string NewAbsentKey() {
  std::string key;
  AppendFixed(key, UniqueId64());
  AppendFixed(key, UniqueId64());
  return key;
}

Status FlushDatabase(const Database& database) {
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  handles.reserve(database.families.size());
  for (const Family& family : database.families) handles.push_back(family.get());
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;  // Or it would wait for compactions first.
  return FromRocksDb(database.db->Flush(options, handles));
}

Status CompactDatabase(const Database& database) {
  for (const Family& family : database.families) {
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(CompactFamily(*database.db, family)));
  }
  return {};
}

}  // namespace warmstone
