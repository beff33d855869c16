#include "db/store/core/follower.h"

#include <rocksdb/listener.h>

#include <algorithm>
#include <list>
#include <utility>
#include <vector>

#include "db/rocks/compat.h"
#include "db/store/backup/file_pins.h"
#include "db/store/core/file_stack.h"
#include "db/store/core/open_database.h"
#include "db/store/integrity/open_checks.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

constexpr int kMaxOpenAttempts = 100;

// As a listener it lasts as long as the database, which cursors and snapshots may keep.
struct PinOwner final : rocksdb::EventListener {
  explicit PinOwner(const std::string& directory) : pin(directory) {}
  const FilePin pin;
};

// If a table was dropped and its name used again, RocksDB's catching up may touch the freed one.
// That leaves a gap in the ids, which are never reused.
bool MayHaveReusedAName(const Database& database) {
  return std::any_of(database.families.begin(), database.families.end(), [&](const Family& family) {
    return family->GetID() >= database.families.size();
  });
}

// For want of a table file that it can open, a secondary takes an older state of that table.
Status CheckHasAllFiles(const Database& database, const Survey& survey) {
  std::vector<rocksdb::LiveFileMetaData> opened;
  database.db->GetLiveFilesMetaData(&opened);
  LiveFiles lacking = LiveFilesOf(survey.manifest());
  std::erase_if(lacking, [](const auto& file) { return file.first.ends_with(".blob"); });
  const size_t wanted = lacking.size();
  for (const rocksdb::LiveFileMetaData& file : opened) lacking.erase(file.relative_filename);
  if (lacking.empty() && opened.size() == wanted) return {};
  const std::string name = lacking.empty() ? "CURRENT" : lacking.begin()->first;
  return {StatusCode::kCorruption, survey.directory() / name + ": a follower could not open it"};
}

uint64_t LoggedBytes(const Survey& survey) {
  uint64_t bytes = 0;
  for (const auto& [number, log] : survey.logs()) bytes += log.scan.whole_bytes();
  return bytes;
}

}  // namespace

Status Follower::OpenDatabase(DirectoryKind /*found*/, const Options& options,
                              const StoreEnvironment& environment) {
  files->RefuseChanges();
  WARMSTONE_ASSIGN_OR_RETURN(watch_, files->WatchHome());
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings settings, ReadTableSettings(directory));
  WARMSTONE_RETURN_IF_ERROR(placement.CheckPresent(settings));
  FlashOptions flash = options.flash;
  if (flash.mode == FlashMode::kAuto) flash.mode = FlashMode::kBlocks;
  WARMSTONE_RETURN_IF_ERROR(
      OpenCaches(flash, environment.flash, {options.record_workload, /*may_save=*/false}));
  ApplyPoliciesEarly(settings);
  surveyed_files_ = StackFileSystems(*this);
  if (rocks.options.info_log == nullptr) rocks.options.info_log = NewSilentLogger();
  JoinLog();
  return CatchUp();
}

Status Follower::CloseDatabase() {
  const MutexLock lock(mutex_);
  view_.reset();
  return {};
}

Status Follower::CatchUp() {
  const MutexLock lock(mutex_);
  WARMSTONE_RETURN_IF_ERROR(Advance());
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings settings, ReadTableSettings(directory));
  const MutexLock change(catalog.change_mutex);
  catalog.Apply(settings);
  return {};
}

Moment Follower::Freeze() {
  const MutexLock lock(mutex_);
  return {.frozen = {view_, &view_->database}};
}

bool Follower::ManifestStandsStill() const {
  return ReadManifestStamp(directory).value_or("") == view_->manifest_stamp;
}

// Fails with kBusy if the writer got in the way.
Result<Follower::View> Follower::TryToOpenView() const {
  const auto owner = std::make_shared<PinOwner>(directory.path());
  RocksDbSetup setup = rocks;
  rocksdb::Options& options = setup.options;
  options.listeners.push_back(owner);
  const Status overtaken(StatusCode::kBusy,
                         directory.path() + " changes faster than a follower can open it");
  const std::string stamp = ReadManifestStamp(directory).value_or("");
  const std::string generation = directory.Read(kGenerationFile).value_or("");
  WARMSTONE_ASSIGN_OR_RETURN(const std::string options_file, NewestOptionsFile(directory));
  WARMSTONE_ASSIGN_OR_RETURN(const MergeOperators merge_operators,
                             CheckStoredOptions(directory, options));
  WARMSTONE_ASSIGN_OR_RETURN(Survey survey,
                             Survey::TakeOfSound(directory, LogDirectoryOf(directory, options)));
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> present,
                             directory.ListWhere(IsTableOrBlobFile));
  owner->pin.KeepOnly(LiveFilesOf(survey.manifest()), present);
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings settings, ReadTableSettings(directory));
  // A table may have been dropped since the survey, and one of another kind have taken its name.
  if (NewestOptionsFile(directory).value_or("") != options_file) return overtaken;

  const OpenAs role = survey.manifest().has_had_blobs ? OpenAs::kReadOnly : OpenAs::kSecondary;
  Result<Database> database = overtaken;
  surveyed_files_->ShowToNewReader(survey, [&] {
    database =
        OpenSurveyed(role, survey, setup, merge_operators, WithTableSettings(setup, settings));
  });
  Status status = database.ok() ? CheckHasAllFiles(*database, survey) : database.status();
  // RocksDB does not look for blob files until it reads them.
  if (status.ok() && role == OpenAs::kReadOnly) status = survey.CheckTableFilesAreThere();
  // RocksDB passes over a log that has gone, and no log holds a bulk load that came meanwhile.
  if (survey.HasLostALog() || directory.Read(kGenerationFile).value_or("") != generation) {
    return overtaken;
  }
  const uint64_t logged_bytes = LoggedBytes(survey);
  if (status.ok())
    return View{stamp, logged_bytes, std::move(survey), settings, *std::move(database)};
  const Status missing = survey.CheckTableFilesAreThere();
  if (ReadManifestStamp(directory).value_or("") != stamp) return overtaken;
  return missing.ok() ? survey.Explain(status) : missing;
}

Result<Follower::View> Follower::OpenView() const {
  for (int attempt = 1;; ++attempt) {
    Result<View> view = TryToOpenView();
    if (view.status().code() != StatusCode::kBusy || attempt == kMaxOpenAttempts) return view;
  }
}

// After a failure, what it holds may be no moment of history.
bool Follower::CatchUpInPlace() {
  surveyed_files_->Show(view_->survey);
  return view_->database.db->TryCatchUpWithPrimary().ok() && !view_->survey.HasLostALog();
}

Status Follower::Advance() {
  std::list<Gate::Pause> pauses;
  if (view_.use_count() == 1 && !MayHaveReusedAName(view_->database) && ManifestStandsStill() &&
      view_->survey.ContinueLogs().ok() && ManifestStandsStill()) {
    if (!view_->survey.manifest().has_had_blobs) {
      pauses = catalog.PauseTables();
      if (CatchUpInPlace()) return {};
      // Readers wait for its successor.
    } else if (LoggedBytes(view_->survey) == view_->logged_bytes) {
      return {};
    }
  }
  WARMSTONE_ASSIGN_OR_RETURN(View opened, OpenView());
  const std::shared_ptr<View> former =
      std::exchange(view_, std::make_shared<View>(std::move(opened)));
  if (pauses.empty()) pauses = catalog.PauseTables();
  const std::vector<TablePointer> gone = catalog.Adopt(view_->database, view_->settings);
  pauses.clear();
  for (const TablePointer& table : gone) table->Retire();
  return {};
}

}  // namespace warmstone::internal
