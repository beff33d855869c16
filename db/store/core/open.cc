// Opening and closing a store.

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <utility>

#include "cache/flash_cache.h"
#include "cache/flash_settings.h"
#include "db/metrics/saved_statistics.h"
#include "db/metrics/saver.h"
#include "db/rocks/host/fenced_file_system.h"
#include "db/rocks/host/limited_file_system.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/deferred_log.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "db/rocks/workarounds/log_order.h"
#include "db/store/api/access.h"
#include "db/store/backup/inventory.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/core/store_state.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/integrity/surveyed_files.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/placement/placed_file_system.h"
#include "db/store/placement/wal_dir.h"
#include "db/victim/victim_cache.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/random.h"

namespace warmstone {
namespace {

// Says what the directory holds, if that may be opened.
Result<DirectoryKind> InspectForOpen(const Directory& directory, const Options& options) {
  std::vector<std::string> flash_paths;
  for (const FlashDevice& device : options.flash.devices) flash_paths.push_back(device.path);
  Result<DirectoryKind> kind = directory.Inspect(flash_paths);
  if (!kind.ok() || *kind == DirectoryKind::kDatabase) return kind;
  if (*kind == DirectoryKind::kForeign) return NotADatabase(directory);
  if (*kind == DirectoryKind::kRemains) {
    WARMSTONE_RETURN_IF_ERROR(Survey::TakeOfSound(directory, directory).status());
    return DirectoryKind::kDatabase;  // The listing met a writer that was replacing its MANIFEST.
  }
  if (options.create_if_missing && !options.read_only) return kind;
  return Status(StatusCode::kNotFound, "there is no store in " + directory.path());
}

// For logs that stay in use: later writes must not outlive theirs. Returns the marks.
Result<SyncedBytes> SyncLogs(const Survey& survey) {
  SyncedBytes marks = survey.marks();
  const Directory& logs = survey.log_directory();
  for (const auto& [number, log] : survey.logs()) {
    if (!survey.IsNeededLog(number) || log.scan.whole_bytes() == 0) continue;
    std::unique_ptr<rocksdb::FSRandomRWFile> file;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        logs.file_system().NewRandomRWFile(logs / log.scan.name(), {}, &file, nullptr)));
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Sync({}, nullptr)));
    marks[log.scan.name()] = log.scan.whole_bytes();
  }
  return marks;
}

}  // namespace

namespace internal {

StoreState::StoreState(const std::string& path, const Options& options,
                       const StoreEnvironment& environment)
    : id_(UniqueId64()),
      fence_(
          std::make_shared<FencedFileSystem>(WithinFileSizeLimit(environment.file_system), guard_)),
      file_system_(std::make_shared<HomeFileSystem>(fence_, path)),
      directory_(*file_system_, path),
      log_(options.log),
      meter_(std::make_shared<Meter>(options.record_workload)),
      placement_(directory_, options.flash) {}

StoreState::~StoreState() = default;

Status StoreState::Open(const Options& options, const StoreEnvironment& environment) {
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options.flash));
  Result<RocksDbSetup> setup = MakeRocksDbSetup(options, environment);
  WARMSTONE_RETURN_IF_ERROR(setup.status());
  rocksdb_options_ = std::move(setup->options);
  for (std::string* path : {&rocksdb_options_.wal_dir, &rocksdb_options_.db_log_dir}) {
    if (!path->empty()) *path = CanonicalPath(*path);
  }
  block_cache_ = std::move(setup->block_cache);
  victim_cache_ = std::move(setup->victim_cache);
  if (victim_cache_ != nullptr) WARMSTONE_RETURN_IF_ERROR(CheckNotEncrypted(*file_system_));

  const Result<DirectoryKind> found = InspectForOpen(directory_, options);
  WARMSTONE_RETURN_IF_ERROR(found.status());
  if (options.read_only) return OpenAsFollower(options, environment);
  if (file_system_->FileExists(directory_ / kInventoryFile, {}, nullptr).ok()) {
    return InvalidArgument(directory_.path() + " is a backup; restore it, or open it read-only");
  }

  if (*found == DirectoryKind::kMissing) WARMSTONE_RETURN_IF_ERROR(directory_.Create());
  const bool had_lock_file =
      !file_system_->FileExists(directory_ / "LOCK", {}, nullptr).IsNotFound();
  Result<std::unique_ptr<DirectoryLock>> lock = file_system_->LockHome();
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  lock_ = *std::move(lock);
  // Somebody may have made the database before we had the lock.
  const bool is_new = file_system_->FileExists(directory_ / "CURRENT", {}, nullptr).IsNotFound() &&
                      *found != DirectoryKind::kDatabase;

  if (is_new) RemoveOrphanedStatistics(directory_.path());
  Status status = OpenAsWriter(options, environment);
  if (status.ok() && options.record_workload) StartSaving();
  if (!status.ok()) {
    if (is_new) static_cast<void>(DeleteDatabaseAndPlacedFiles(directory_));
    if (!had_lock_file) directory_.RemoveLockFile(*found == DirectoryKind::kMissing);
  }
  return status;
}

Status StoreState::OpenAsWriter(const Options& options, const StoreEnvironment& environment) {
  // Whatever may refuse comes first, while the directory is still untouched.
  const Result<MergeOperators> merge_operators = CheckStoredOptions(directory_, rocksdb_options_);
  WARMSTONE_RETURN_IF_ERROR(merge_operators.status());
  const Result<TableSettings> stored = ReadTableSettings(directory_);
  WARMSTONE_RETURN_IF_ERROR(stored.status());
  Result<TableSettings> settings = placement_.Open(*stored);
  WARMSTONE_RETURN_IF_ERROR(settings.status());
  const Directory log_directory = LogDirectoryOf(directory_, rocksdb_options_);
  if (log_directory.path() != directory_.path()) {
    Result<std::unique_ptr<DirectoryLock>> lock =
        LockWalDir(*file_system_, directory_, log_directory.path());
    WARMSTONE_RETURN_IF_ERROR(lock.status());
    wal_dir_lock_ = *std::move(lock);
  }
  const Result<Survey> survey = directory_.Lacks("CURRENT")
                                    ? Survey(directory_, log_directory)
                                    : Survey::TakeOfSound(directory_, log_directory);
  WARMSTONE_RETURN_IF_ERROR(survey.status());
  WARMSTONE_RETURN_IF_ERROR(survey->CheckTableFilesAreThere());
  FlashEnvironment flash_environment = environment.flash;
  flash_environment.owner_caches_rows =
      options.flash.mode == FlashMode::kAuto && RowTier::Suits(rocksdb_options_);
  WARMSTONE_RETURN_IF_ERROR(file_system_->CreateFlash(
      options.flash.devices, [&] { return OpenFlash(options.flash, flash_environment); }));
  WARMSTONE_RETURN_IF_ERROR(SettlePlacement(options.wal_directory, *stored, *settings));
  StartSampling(options, flash_environment.owner_caches_rows);
  if (flash_environment.owner_caches_rows) {
    rows_ = std::make_unique<RowTier>(flash_, block_cache_, row_host_, sampler_.get(),
                                      rocksdb_options_);
  }

  const Result<std::shared_ptr<rocksdb::FileSystem>> file_system = WriterFileSystem(*survey);
  WARMSTONE_RETURN_IF_ERROR(file_system.status());
  InstallBlockTier(*file_system, *settings);
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(rocksdb::CreateLoggerFromOptions(
      directory_.path(), rocksdb_options_, &rocksdb_options_.info_log)));
  log_.SetFile(rocksdb_options_.info_log);
  WARMSTONE_RETURN_IF_ERROR(StartThreads());

  const Result<Database> database =
      OpenDatabase(OpenAs::kPrimary, *survey, rocksdb_options_, *merge_operators,
                   environment.adjust_table_options);
  if (!database.ok()) return survey->Explain(database.status());

  writer_ = database->db;
  disk_faults_.Watch(writer_.get());
  if (rows_ != nullptr) WARMSTONE_RETURN_IF_ERROR(rows_->Start(*writer_));
  catalog_.Adopt(*database);
  catalog_.ApplySettings(*settings);
  TidyLogs(*survey);
  TidyPlacement(*settings);
  RecordFlash(environment.replace_flash_record);
  default_table_ = Access::Share<Table>(catalog_.Find(rocksdb::kDefaultColumnFamilyName));
  const bool has_had_files = survey->manifest().levels > 0;
  return has_had_files ? LeaveSequenceZero() : Status();
}

Result<std::shared_ptr<rocksdb::FileSystem>> StoreState::WriterFileSystem(const Survey& survey) {
  for (const std::string& name : survey.dangling_logs()) {
    WARMSTONE_RETURN_IF_ERROR(survey.log_directory().Delete(name));
  }
  Result<SyncedBytes> synced =
      rocksdb_options_.avoid_flush_during_recovery ? SyncLogs(survey) : survey.marks();
  WARMSTONE_RETURN_IF_ERROR(synced.status());
  if (!directory_.Lacks(kTableSettingsFile)) synced->emplace(kTableSettingsFile, 0);
  Result<std::unique_ptr<SyncMarks>> marks = SyncMarks::Open(directory_, *synced);
  WARMSTONE_RETURN_IF_ERROR(marks.status());
  sync_marks_ = *std::move(marks);
  placed_files_ = std::make_shared<PlacedFileSystem>(file_system_, placement_, rocksdb_options_);
  const auto surveyed = std::make_shared<SurveyedFiles>(NewLockedFileSystem(placed_files_),
                                                        SurveyedFiles::Reader::kWriter);
  surveyed->Show(survey);
  return disk_faults_.Install(
      rocksdb_options_,
      WithCheckedCompactions(rocksdb_options_,
                             WithLogsInOrder(WithDeferredLogs(sync_marks_->Watch(surveyed)))));
}

void StoreState::TidyLogs(const Survey& survey) {
  const Directory logs(*rocksdb_options_.env->GetFileSystem(), survey.log_directory().path());
  for (const auto& [number, log] : survey.logs()) {
    if (!survey.IsNeededLog(number)) {
      // RocksDB keeps it until the next flush, which may never come.
      if (!rocksdb_options_.allow_2pc) static_cast<void>(logs.Delete(log.scan.name()));
    } else if (log.scan.has_flaw()) {
      log_.Write(
          LogLevel::kWarning,
          logs / log.scan.name() + " is torn after byte " + std::to_string(log.scan.whole_bytes()) +
              ", and the writes after that are lost. None of them is known to have been synced");
    }
  }
}

// For a store that an earlier release, or stock RocksDB, has filled by bulk loads alone.
Status StoreState::LeaveSequenceZero() {
  if (kSequenceZeroIsSafe || writer_->GetLatestSequenceNumber() > 0) return {};
  rocksdb::WriteBatch batch;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(batch.Delete(NewAbsentKey())));
  return Write(batch, {});
}

Status StoreState::OpenAsFollower(const Options& options, const StoreEnvironment& environment) {
  const Result<std::shared_ptr<const Descriptor>> watch = file_system_->WatchHome();
  WARMSTONE_RETURN_IF_ERROR(watch.status());
  watch_ = *watch;
  const Result<TableSettings> settings = ReadTableSettings(directory_);
  WARMSTONE_RETURN_IF_ERROR(settings.status());
  WARMSTONE_RETURN_IF_ERROR(placement_.CheckPresent(*settings));
  FlashOptions flash = options.flash;
  if (flash.mode == FlashMode::kAuto) flash.mode = FlashMode::kBlocks;
  WARMSTONE_RETURN_IF_ERROR(OpenFlash(flash, environment.flash));
  follower_ = std::make_unique<Follower>(*this, file_system_);
  InstallBlockTier(follower_->file_system(), *settings);
  if (rocksdb_options_.info_log == nullptr) rocksdb_options_.info_log = NewSilentLogger();
  log_.SetFile(rocksdb_options_.info_log);

  WARMSTONE_RETURN_IF_ERROR(follower_->CatchUp());
  default_table_ = Access::Share<Table>(catalog_.Find(rocksdb::kDefaultColumnFamilyName));
  return {};
}

Status StoreState::OpenFlash(const FlashOptions& options, FlashEnvironment environment) {
  if (options.devices.empty()) return {};
  environment.log = [this](LogLevel level, std::string_view line) { log_.Write(level, line); };
  Result<std::shared_ptr<FlashCache>> flash = FlashCache::Open(options, environment);
  if (flash.ok()) flash_ = *flash;
  if (flash.ok()) placement_.SetFlash(flash_->devices());  // With the paths resolved.
  if (victim_cache_ != nullptr) victim_cache_->Connect(flash_, environment.log);
  return flash.status();
}

void StoreState::InstallBlockTier(const std::shared_ptr<rocksdb::FileSystem>& file_system,
                                  const TableSettings& settings) {
  blocks_.emplace(flash_, meter_, sampler_);
  // Opening the database already reads its table files.
  for (const auto& [name, table] : settings.tables) {
    blocks_->SetPolicy(name, placement_.FlashPolicy(table));
  }
  blocks_->InstallInDatabase(rocksdb_options_, file_system);
  blocks_->InstallInColumnFamily(rocksdb_options_);
}

Status StoreState::Close() {
  const MutexLock lock(close_mutex_);
  if (final_statistics_) return {};
  gate_.Close();
  catalog_.CloseTables();
  leases_->ReleaseAll();

  // No call is running now, and none can start.
  const Status finished = writer_ != nullptr ? FinishWriting() : Status();
  if (rows_ != nullptr) rows_->Stop();
  Statistics measured = MeasureDatabase(/*closing=*/true);
  const bool was_writer = writer_ != nullptr;
  const Status released = ReleaseDatabase();
  const MutexLock releasing(release_mutex_);
  if (guard_->tripped()) return guard_->Refusal();
  background_env_.reset();
  rocksdb_in_use_.reset();
  // If this fails, the store merely goes on asking for a log that holds no rows.
  if (was_writer && !needs_log_) static_cast<void>(sync_marks_->ForgetLogs());
  if (was_writer) placement_.Renew();
  if (flash_ != nullptr && victim_cache_ != nullptr) SpillToFlash(*block_cache_, *flash_);
  if (flash_ != nullptr) flash_->Close();
  final_statistics_ = ReadCounters(std::move(measured));
  if (saver_ != nullptr) {
    saver_->End(directory_.path(),
                file_system_->CheckInPlace().ok() ? final_statistics_ : std::nullopt);
  }

  log_.SetFile(nullptr);
  rocksdb_options_ = {};
  block_cache_.reset();
  rows_.reset();
  victim_cache_.reset();
  blocks_.reset();
  flash_.reset();
  placed_files_.reset();
  sync_marks_.reset();
  placement_.Close();
  watch_.reset();
  wal_dir_lock_.reset();
  lock_.reset();
  return finished.ok() ? released : finished;
}

Status StoreState::ReleaseDatabase() {
  catalog_.Release();
  follower_.reset();
  if (writer_ == nullptr) return {};
  disk_faults_.Watch(nullptr);
  const rocksdb::Status status = writer_->Close();
  writer_.reset();  // Not by an exception, after which destroying it would hang.
  return FromRocksDb(status);
}

}  // namespace internal

void AbandonCompactions(Store& store) {
  internal::Access::StateOf(store)->catalog().db()->DisableManualCompaction();
}

Result<Store> Store::Open(const std::string& directory, const Options& options) {
  return OpenStore(directory, options, {});
}

}  // namespace warmstone
