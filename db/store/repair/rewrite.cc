#include "db/store/repair/rewrite.h"

#include <rocksdb/db.h>

#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/host/background_env.h"
#include "db/rocks/log.h"
#include "db/rocks/status.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/integrity/surveyed_files.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// A file that shares a key with its neighbour takes that along, so each is looked for in its turn.
Status RewriteFile(const Database& database, const std::string& name) {
  for (const Family& family : database.families) {
    rocksdb::ColumnFamilyMetaData metadata;
    database.db->GetColumnFamilyMetaData(family.get(), &metadata);
    for (const rocksdb::LevelMetaData& level : metadata.levels) {
      for (const rocksdb::SstFileMetaData& file : level.files) {
        if (file.file_number != FileNumberOf(name)) continue;
        rocksdb::CompactionOptions as_configured;
        as_configured.compression = rocksdb::kDisableCompressionOption;
        return FromRocksDb(
            database.db->CompactFiles(as_configured, family.get(), {file.name}, level.level));
      }
    }
  }
  return {};
}

// The compaction also drops the older versions, which a later one might try to move.
Status DeleteUnreadableRows(const Database& table, const std::set<std::string>& keys) {
  rocksdb::ColumnFamilyHandle* const family = table.families[0].get();
  for (const std::string& key : keys) {
    rocksdb::PinnableSlice value;
    rocksdb::Status status = table.db->Get({}, family, key, &value);
    if (status.IsCorruption()) status = table.db->Delete({}, family, key);
    if (!status.IsNotFound()) WARMSTONE_RETURN_IF_ERROR(FromRocksDb(status));
  }
  return CompactDatabase(table, {*keys.begin(), *keys.rbegin() + '\0'});
}

Status OpenAndRewrite(const Survey& survey, const RewriteSetup& setup, const RewriteTask& task) {
  WARMSTONE_ASSIGN_OR_RETURN(const MergeOperators merge_operators,
                             CheckStoredOptions(survey.directory(), setup.rocks.options));
  const Result<Database> database =
      OpenSurveyed(OpenAs::kPrimary, survey, setup.rocks, merge_operators,
                   [&](const std::string& table, rocksdb::ColumnFamilyOptions& options) {
                     if (setup.adjust) setup.adjust(table, options);
                     options.disable_auto_compactions = true;
                     options.enable_blob_garbage_collection = false;
                   });
  WARMSTONE_RETURN_IF_ERROR(database.status());
  if (task.everything) return CompactDatabase(*database, {}, /*moves_blobs=*/true);
  for (const std::string& name : task.table_files)
    WARMSTONE_RETURN_IF_ERROR(RewriteFile(*database, name));
  for (const Family& family : database->families) {
    const auto keys = task.doubtful_keys.find(family->GetID());
    if (keys == task.doubtful_keys.end()) continue;
    WARMSTONE_RETURN_IF_ERROR(DeleteUnreadableRows({database->db, {family}}, keys->second));
  }
  return {};
}

}  // namespace

Status RewriteDatabase(const std::shared_ptr<rocksdb::FileSystem>& disk, const Directory& directory,
                       const Directory& log_directory, RewriteSetup setup,
                       const RewriteTask& task) {
  WARMSTONE_ASSIGN_OR_RETURN(const Survey survey, Survey::Take(directory, log_directory));
  const auto files = std::make_shared<SurveyedFiles>(disk, SurveyedFiles::Reader::kWriter);
  files->Show(survey);
  const auto meter = std::make_shared<Meter>(/*records_workload=*/false);
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(
      setup.rocks.indexes->Watch(NewIdentifyingFileSystem(files, meter), meter));
  rocksdb::Options& options = setup.rocks.options;
  options.env = env.get();
  options.info_log = NewSilentLogger();
  options.create_if_missing = false;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  options.avoid_flush_during_recovery = false;
  options.track_and_verify_wals_in_manifest = false;
  if (task.everything)
    options.compaction_readahead_size = 0;  // It would be for every file at once.
  ForgiveMissingRows(options);
  options = {WithoutSharedThreads(options), options};

  WARMSTONE_ASSIGN_OR_RETURN(const std::string record_name, NewestOptionsFile(directory));
  WARMSTONE_ASSIGN_OR_RETURN(const std::string record,
                             record_name.empty() ? std::string() : directory.Read(record_name));
  const Status rewritten = OpenAndRewrite(survey, setup, task);
  WARMSTONE_ASSIGN_OR_RETURN(const std::string newest, NewestOptionsFile(directory));
  if (newest != record_name) {
    WARMSTONE_RETURN_IF_ERROR(record.empty() ? directory.Delete(newest)
                                             : directory.Replace(newest, record));
  }
  return rewritten;
}

}  // namespace warmstone
