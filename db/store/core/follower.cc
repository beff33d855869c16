#include "db/store/core/follower.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <list>
#include <utility>
#include <vector>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/store/core/store_state.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/metadata/read_only_file_system.h"
#include "db/store/placement/ownership.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr int kMaxOpenAttempts = 100;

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
  const size_t wanted = lacking.size();
  for (const rocksdb::LiveFileMetaData& file : opened) lacking.erase(file.relative_filename);
  if (lacking.empty() && opened.size() == wanted) return {};
  const std::string name = lacking.empty() ? "CURRENT" : lacking.begin()->first;
  return {StatusCode::kCorruption, survey.directory() / name + ": a follower could not open it"};
}

// Once a blob file has been deleted, a secondary may silently show its table as it was long ago, or
// as empty. It asks for every blob file in the MANIFEST, even for one that has gone since.
class BlobRefusingFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneBlobRefusingFileSystem"; }

  rocksdb::IOStatus GetFileSize(const std::string& path, const rocksdb::IOOptions& options,
                                uint64_t* bytes, rocksdb::IODebugContext* dbg) override {
    return path.ends_with(".blob") ? Refusal(path)
                                   : target()->GetFileSize(path, options, bytes, dbg);
  }
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* dbg) override {
    if (path.ends_with(".blob")) return Refusal(path);
    return target()->NewRandomAccessFile(path, options, file, dbg);
  }

 private:
  static rocksdb::IOStatus Refusal(const std::string& path) {
    return rocksdb::IOStatus::NotSupported(path, "a follower cannot read blob files");
  }
};

}  // namespace

Follower::Follower(internal::StoreState& store, const std::shared_ptr<rocksdb::FileSystem>& disk)
    : store_(store),
      files_(std::make_shared<SurveyedFiles>(
          std::make_shared<BlobRefusingFileSystem>(NewReadOnlyFileSystem(disk)),
          SurveyedFiles::Reader::kFollower)) {}

Status Follower::CatchUp() {
  const MutexLock lock(mutex_);
  WARMSTONE_RETURN_IF_ERROR(Advance());
  const Result<TableSettings> settings = ReadTableSettings(store_.directory());
  if (settings.ok()) store_.catalog().ApplySettings(*settings);
  return settings.status();
}

std::shared_ptr<const Database> Follower::Freeze() {
  const MutexLock lock(mutex_);
  return {view_, &view_->database};
}

bool Follower::ManifestStandsStill() const {
  return ReadManifestStamp(store_.directory()).value_or("") == view_->manifest_stamp;
}

// Fails with kBusy if the writer got in the way.
Result<Follower::View> Follower::TryToOpen() const {
  const Directory& directory = store_.directory();
  const rocksdb::Options& options = store_.rocksdb_options();
  const Status overtaken(StatusCode::kBusy,
                         directory.path() + " changes faster than a follower can open it");
  const std::string stamp = ReadManifestStamp(directory).value_or("");
  const std::string generation = directory.Read(kGenerationFile).value_or("");
  const Result<MergeOperators> merge_operators = CheckStoredOptions(directory, options);
  WARMSTONE_RETURN_IF_ERROR(merge_operators.status());
  Result<Survey> survey = Survey::TakeOfSound(directory, LogDirectoryOf(directory, options));
  WARMSTONE_RETURN_IF_ERROR(survey.status());

  files_->Show(*survey);
  Result<Database> database = OpenDatabase(OpenAs::kSecondary, *survey, options, *merge_operators);
  const Status status = database.ok() ? CheckHasAllFiles(*database, *survey) : database.status();
  // RocksDB passes over a log that has gone, and no log holds a bulk load that came meanwhile.
  if (survey->HasLostALog() || directory.Read(kGenerationFile).value_or("") != generation) {
    return overtaken;
  }
  if (status.ok()) return View{stamp, *std::move(survey), *std::move(database)};
  const Status missing = survey->CheckTableFilesAreThere();
  if (ReadManifestStamp(directory).value_or("") != stamp) return overtaken;
  return missing.ok() ? survey->Explain(status) : missing;
}

Result<Follower::View> Follower::Open() const {
  for (int attempt = 1;; ++attempt) {
    Result<View> view = TryToOpen();
    if (view.status().code() != StatusCode::kBusy || attempt == kMaxOpenAttempts) return view;
  }
}

// After a failure, what it holds may be no moment of history.
bool Follower::CatchUpInPlace() {
  files_->Show(view_->survey);
  return view_->database.db->TryCatchUpWithPrimary().ok() && !view_->survey.HasLostALog();
}

Status Follower::Advance() {
  Catalog& catalog = store_.catalog();
  std::list<Gate::Pause> pauses;
  if (view_.use_count() == 1 && !MayHaveReusedAName(view_->database) && ManifestStandsStill() &&
      view_->survey.ContinueLogs().ok() && ManifestStandsStill()) {
    pauses = catalog.PauseTables();
    if (CatchUpInPlace()) return {};
    // Readers wait for its successor.
  }
  Result<View> opened = Open();
  WARMSTONE_RETURN_IF_ERROR(opened.status());
  const std::shared_ptr<View> former =
      std::exchange(view_, std::make_shared<View>(*std::move(opened)));
  if (pauses.empty()) pauses = catalog.PauseTables();
  const std::vector<Catalog::TablePointer> gone = catalog.Adopt(view_->database);
  pauses.clear();
  for (const Catalog::TablePointer& table : gone) Catalog::Retire(*table);
  return {};
}

}  // namespace warmstone
