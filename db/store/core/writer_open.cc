// How a Writer opens, and its steps of closing.

#include <rocksdb/convenience.h>

#include <utility>

#include "db/metrics/saved_statistics.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/status.h"
#include "db/store/core/file_stack.h"
#include "db/store/core/open_database.h"
#include "db/store/core/statistics.h"
#include "db/store/core/table_moves.h"
#include "db/store/core/writer.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/metadata/flash_key.h"
#include "db/store/metadata/flash_record.h"
#include "db/store/placement/wal_dir.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {
namespace {

void StartRefiller(Writer& store) {
  std::optional<BlockLayer> blocks = FindBlockLayer(*store.db().GetFileSystem());
  if (!blocks) return;
  const auto is_in_place = [&store] {
    return store.guard->usable() && store.files->CheckInPlace().ok();
  };
  RefillHost host{.directory = store.directory.path(),
                  .table_prefix = store.directory / "",
                  .blocks = *std::move(blocks),
                  .direct_reads = store.rocks.options.use_direct_reads,
                  .is_in_place = is_in_place,
                  .log = store.caches->log()};
  if (store.rows != nullptr) {
    store.rows->TakePartIn(host, [&store] {
      std::vector<uint32_t> table_ids;
      for (const TablePointer& table : store.catalog.Tables()) table_ids.push_back(table->id);
      return table_ids;
    });
  }
  store.refiller = std::make_unique<Refiller>(std::move(host));
}

}  // namespace

Status Writer::OpenDatabase(DirectoryKind found, const Options& options,
                            const StoreEnvironment& environment) {
  const auto look_for = [&](std::string_view name) {
    return files->FileExists(directory / name, {}, nullptr);
  };
  if (look_for(kInventoryFile).ok()) {
    return InvalidArgument(directory.path() + " is a backup; restore it, or open it read-only");
  }
  if (found == DirectoryKind::kMissing) WARMSTONE_RETURN_IF_ERROR(directory.Create());
  const bool had_lock_file = !look_for("LOCK").IsNotFound();
  WARMSTONE_ASSIGN_OR_RETURN(lock_, files->LockHome());
  // Somebody may have made the database before we had the lock.
  const bool is_new = look_for("CURRENT").IsNotFound() && found != DirectoryKind::kDatabase;

  if (is_new) RemoveOrphanedStatistics(directory.path());
  Status status = OpenLocked(options, environment);
  if (!status.ok() && is_new) static_cast<void>(DeleteDatabaseAndPlacedFiles(directory));
  if (!status.ok() && !had_lock_file) directory.RemoveLockFile(found == DirectoryKind::kMissing);
  if (status.ok() && caches->saver() != nullptr) caches->saver()->Begin(directory.path());
  if (status.ok()) StartRefiller(*this);
  return status;
}

Secret Writer::RowSecret() {
  Result<std::string> key = ReadFlashKey(directory);
  if (!key.ok()) {
    key = NewSecretMaterial();
    log->WarnIfFailed("rows on flash will not outlast a restart", WriteFlashKey(directory, *key));
  }
  return {*key, "rows"};
}

Status Writer::ForgetCachedRows(uint32_t table_id) {
  {
    const MutexLock not_abandoned(release_mutex);
    refiller.reset();
  }
  // The record of what is hot can tell whether a key was cached.
  Status status = directory.DeleteWhere([](std::string_view name) {
    return name.starts_with(kFlashKeyFile) || name.starts_with(kDictionariesFile) ||
           name.starts_with(kHotPartStem);
  });
  if (status.ok()) status = directory.Sync();
  if (status.ok() && rows != nullptr) rows->Forget(table_id);
  const MutexLock not_abandoned(release_mutex);
  StartRefiller(*this);
  return status;
}

std::string Writer::ReadDictionaries() { return directory.Read(kDictionariesFile).value_or(""); }

bool Writer::SaveDictionaries(std::string_view sealed) {
  const Status status = directory.Replace(kDictionariesFile, sealed);
  log->WarnIfFailed("the dictionaries of rows on flash stay as they were", status);
  return status.ok();
}

Status Writer::OpenLocked(const Options& options, const StoreEnvironment& environment) {
  // Whatever may refuse comes first, while the directory is still untouched.
  WARMSTONE_ASSIGN_OR_RETURN(const MergeOperators merge_operators,
                             CheckStoredOptions(directory, rocks.options));
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings stored, ReadTableSettings(directory));
  WARMSTONE_ASSIGN_OR_RETURN(TableSettings settings, placement.Open(stored));
  const Directory logs = LogDirectoryOf(directory, rocks.options);
  if (logs.path() != directory.path()) {
    WARMSTONE_ASSIGN_OR_RETURN(wal_dir_lock_, LockWalDir(*files, directory, logs.path()));
  }
  WARMSTONE_ASSIGN_OR_RETURN(const Survey survey, directory.Lacks("CURRENT")
                                                      ? Survey(directory, logs)
                                                      : Survey::TakeOfSound(directory, logs));
  WARMSTONE_RETURN_IF_ERROR(survey.CheckTableFilesAreThere());

  FlashEnvironment flash = environment.flash;
  const bool has_rows = RowTier::Suits(rocks.options);
  flash.owner_caches_rows = has_rows && options.flash.mode == FlashMode::kAuto;
  WARMSTONE_RETURN_IF_ERROR(files->CreateFlash(options.flash.devices, [&] {
    return OpenCaches(options.flash, flash, AsCacheOwner(options));
  }));
  WARMSTONE_RETURN_IF_ERROR(SettlePlacement(*this, options.wal_directory, stored, settings));
  // They come from the OPTIONS file alone, which earlier releases would not understand.
  if (directory.Lacks(kTableSettingsFile) && !settings.tables.empty()) {
    WARMSTONE_RETURN_IF_ERROR(directory.Replace(kTableSettingsFile, FormatTableSettings(settings)));
  }
  ApplyPoliciesEarly(settings);
  if (has_rows) {
    // In the other modes rows stay in DRAM, and the advisor samples the blocks behind them.
    const bool on_flash = flash.owner_caches_rows;
    rows = std::make_unique<RowTier>(on_flash ? caches->flash() : nullptr, rocks.block_cache,
                                     rocks.memory.dictionary_bytes, static_cast<RowHost&>(*this),
                                     on_flash ? caches->sampler().get() : nullptr, rocks.options);
  }
  reclaimer.Install(rocks.options);

  WARMSTONE_RETURN_IF_ERROR(BeginSyncMarks(survey));
  StackFileSystems(*this)->Show(survey);
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
      rocksdb::CreateLoggerFromOptions(directory.path(), rocks.options, &rocks.options.info_log)));
  JoinLog();
  WARMSTONE_RETURN_IF_ERROR(StartThreads());
  const Result<Database> database =
      OpenSurveyed(OpenAs::kPrimary, survey, rocks, merge_operators,
                   WithTableSettings(rocks, settings, environment.adjust_table_options));
  if (!database.ok()) return survey.Explain(database.status());

  db_ = database->db;
  disk_faults.Watch(db_.get());
  if (rows != nullptr) WARMSTONE_RETURN_IF_ERROR(rows->Start(*db_));
  catalog.Adopt(*database, settings);
  tables.Start(settings);

  // The store works without these, so they only log a failure.
  TidyLogs(survey);
  placement.Renew();
  if (wal_dir_lock_ != nullptr) {
    log->WarnIfFailed("wal_dir does not name its store", SignWalDir(directory, logs.path()));
  }
  TidyPlacement(*this, settings);
  reclaimer.Start();
  RecordFlash(environment.replace_flash_record);

  const bool has_had_files = survey.manifest().levels > 0;
  return has_had_files ? LeaveSequenceZero() : Status();
}

CacheOwner Writer::AsCacheOwner(const Options& options) {
  const auto table_name = [this](uint32_t table_id) {
    const TablePointer table = catalog.FindById(table_id);
    return table != nullptr ? table->name : std::string();
  };
  const auto read_statistics = [this]() -> std::optional<Statistics> {
    const Gate::Pass pass = gate.Enter();
    if (!pass || !files->CheckInPlace().ok()) return std::nullopt;
    auto read = guard->Run([this]() -> Result<Statistics> { return ReadStatistics(*this); });
    return read.ok() ? std::optional(*std::move(read)) : std::nullopt;
  };
  return {options.record_workload, /*may_save=*/true, rocks.memory.cache_bytes, table_name,
          read_statistics};
}

Status Writer::BeginSyncMarks(const Survey& survey) {
  const Directory& logs = survey.log_directory();
  for (const std::string& name : survey.dangling_logs()) {
    WARMSTONE_RETURN_IF_ERROR(logs.Delete(name));
  }
  SyncedBytes marks = survey.marks();
  for (const auto& [number, old_log] : survey.logs()) {
    // A log that stays in use is synced now: later writes must not outlive its own.
    const LogScan& scan = old_log.scan;
    const bool stays = rocks.options.avoid_flush_during_recovery && survey.IsNeededLog(number);
    if (!stays || scan.whole_bytes() == 0) continue;
    std::unique_ptr<rocksdb::FSRandomRWFile> file;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(files->NewRandomRWFile(logs / scan.name(), {}, &file, nullptr)));
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Sync({}, nullptr)));
    marks[scan.name()] = scan.whole_bytes();
  }
  if (!directory.Lacks(kTableSettingsFile)) marks.emplace(kTableSettingsFile, 0);
  WARMSTONE_ASSIGN_OR_RETURN(sync_marks, SyncMarks::Open(directory, marks));
  return {};
}

Status Writer::StartThreads() {
  has_threads_ = true;
  rocksdb_in_use_.emplace();
  background_env_ =
      std::make_shared<BackgroundEnv>(rocks.options.env, guard, [this] { CancelBackgroundWork(); });
  rocks.options.env = background_env_.get();
  WARMSTONE_RETURN_IF_ERROR(background_env_->Start());
  WARMSTONE_RETURN_IF_ERROR(aside_.Start());
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  background_env_->PrepareThreads();
  aside_.Submit({PrepareThreadForRocksDb});
  // RocksDB is about to start its timer. If that fails, no database of the process closes safely.
  WARMSTONE_RETURN_IF_ERROR(CheckRoomForThreads(1));
  return CheckHeadroom();
}

void Writer::TidyLogs(const Survey& survey) {
  const Directory logs(*rocks.options.env->GetFileSystem(), survey.log_directory().path());
  for (const auto& [number, old_log] : survey.logs()) {
    const LogScan& scan = old_log.scan;
    if (!survey.IsNeededLog(number)) {
      // RocksDB keeps it until the next flush, which may never come.
      if (!rocks.options.allow_2pc) static_cast<void>(logs.Delete(scan.name()));
    } else if (scan.has_flaw()) {
      log->Write(
          LogLevel::kWarning,
          logs / scan.name() + " is torn after byte " + std::to_string(scan.whole_bytes()) +
              ", and the writes after that are lost. None of them is known to have been synced");
    }
  }
}

// The record is only a hint, so this fails nothing.
void Writer::RecordFlash(bool replace) {
  if (!replace && !directory.Lacks(kFlashRecordFile)) return;
  const FlashCache* const flash = caches->flash().get();
  FlashOptions settings = flash != nullptr ? flash->OptionsToReopen() : FlashOptions();
  if (rocks.memory.derives_flash_index) settings.index_memory_bytes = 0;
  const Status status = WriteFlashRecord(directory, settings);
  // The old record may name a dropped device.
  if (!status.ok()) static_cast<void>(directory.Delete(kFlashRecordFile));
  log->WarnIfFailed("the store's flash is not on record", status);
}

// For a store that an earlier release, or stock RocksDB, has filled by bulk loads alone.
Status Writer::LeaveSequenceZero() {
  if (kSequenceZeroIsSafe || db_->GetLatestSequenceNumber() > 0) return {};
  return WriteNothing(/*table_id=*/0);
}

void Writer::OnFlashChanged() {
  if (rows != nullptr) rows->RequestCheckpoint();
  RecordFlash(/*replace=*/true);
}

Status Writer::RunClosing(Status (*close)(StoreState&)) {
  Status status = RunAside(close);
  if (guard->tripped()) {
    aside_.BeginToStop();  // One of its threads may be stuck.
  } else {
    aside_.Stop();
  }
  return status;
}

// Should the flush fail, the log still has all but the unlogged writes.
Status Writer::FinishWriting() {
  if (catalog.db() == nullptr) return {};  // Opening has failed.
  reclaimer.Stop();
  counter_folder.Stop();
  Status synced = PrepareToWrite();
  if (synced.ok()) synced = disk_faults.Explain(FromRocksDb(db_->SyncWAL()));
  Status flushed = Flush();
  needs_log_ = !flushed.ok();
  const bool log_is_enough = needs_log_ && !has_unlogged_writes_;
  if (log_is_enough) log->WarnIfFailed(directory.path() + " still needs its log", flushed);
  if (rows != nullptr) rows->Stop();
  return log_is_enough ? synced : flushed;
}

Status Writer::CloseDatabase() {
  if (db_ == nullptr) return {};
  disk_faults.Watch(nullptr);
  const rocksdb::Status status = db_->Close();
  db_.reset();  // Not by an exception, after which destroying it would hang.
  was_open_ = true;
  return FromRocksDb(status);
}

void Writer::AfterDatabaseCloses() {
  background_env_.reset();
  rocksdb_in_use_.reset();
  if (pinned_files != nullptr) pinned_files->Stop();
  // If this fails, the store merely goes on asking for a log that holds no rows.
  if (!needs_log_) static_cast<void>(sync_marks->ForgetLogs());
  if (was_open_) placement.Renew();
  sync_marks.reset();
  scrubber.reset();
  pinned_files.reset();
  placed_files.reset();
}

void Writer::Unlock() {
  wal_dir_lock_.reset();
  lock_.reset();
}

void Writer::StopThreads() {
  CancelBackgroundWork();
  if (background_env_ != nullptr) background_env_->Stop();
  reclaimer.Stop();
  counter_folder.Stop();
  if (pinned_files != nullptr) pinned_files->Stop();
}

// Ends the wait of those who wait for a flush or a compaction.
void Writer::CancelBackgroundWork() const {
  if (const std::shared_ptr<rocksdb::DB> open = catalog.db()) {
    rocksdb::CancelAllBackgroundWork(open.get(), /*wait=*/false);
  }
}

}  // namespace warmstone::internal
