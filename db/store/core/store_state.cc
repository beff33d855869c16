#include "db/store/core/store_state.h"

#include <chrono>
#include <utility>

#include "cache/flash_settings.h"
#include "db/rocks/host/process.h"
#include "db/store/core/access.h"
#include "db/store/core/statistics.h"
#include "db/store/integrity/survey.h"
#include "db/victim/victim_cache.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/path.h"
#include "util/random.h"
#include "util/threads.h"

namespace warmstone::internal {
namespace {

// Those that come before the LOG has begun.
constexpr size_t kMostEarlyLogLines = 256;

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

}  // namespace

bool RunWithPatience(const std::function<void()>& work) {
  const Result<bool> ended = Contained([&] { return RunWithin(std::chrono::seconds(10), work); });
  if (ended.ok()) return *ended;
  IgnoringExceptions(work);
  return true;
}

StoreState::StoreState(const std::string& path, const Options& options,
                       const StoreEnvironment& environment)
    : id(UniqueId64()),
      guard(std::make_shared<Guard>(MendThreadAfterRocksDb)),
      log(std::make_shared<EventLog>(options.log, kMostEarlyLogLines)),
      files(std::make_shared<HomeFileSystem>(environment.file_system, path, guard)),
      directory(*files, path),
      placement(directory, options.flash) {}

Status StoreState::Open(const Options& options, const StoreEnvironment& environment) {
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options.flash));
  WARMSTONE_ASSIGN_OR_RETURN(rocks, MakeRocksDbSetup(options, environment));
  if (options.memory_bytes > 0 && !rocks.indexes->has_limit()) {
    log->Write(LogLevel::kWarning,
               "memory_bytes does not bound the indexes and filters, which this RocksDB cannot "
               "page safely");
  }
  for (std::string* path : {&rocks.options.wal_dir, &rocks.options.db_log_dir}) {
    if (!path->empty()) *path = CanonicalPath(*path);
  }
  if (rocks.victim_cache != nullptr) WARMSTONE_RETURN_IF_ERROR(CheckNotEncrypted(*files));
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryKind found, InspectForOpen(directory, options));
  WARMSTONE_RETURN_IF_ERROR(OpenDatabase(found, options, environment));
  default_table = Access::Share<Table>(catalog.Find(rocksdb::kDefaultColumnFamilyName));
  return {};
}

Status StoreState::OpenCaches(FlashOptions flash, FlashEnvironment environment,
                              const CacheOwner& owner) {
  flash.index_memory_bytes = rocks.memory.flash_index_bytes;
  environment.log = log->AsFunction();
  WARMSTONE_ASSIGN_OR_RETURN(caches, CacheStack::Open(flash, environment, owner));
  caches->ResumeSample(directory.path());
  // With the paths resolved.
  if (caches->flash() != nullptr) placement.SetFlash(caches->flash()->devices());
  if (rocks.victim_cache != nullptr) rocks.victim_cache->Connect(*caches);
  return {};
}

// Opening the database already reads its table files.
void StoreState::ApplyPoliciesEarly(const TableSettings& settings) {
  for (const auto& [name, table] : settings.tables) {
    caches->SetPolicy(name, placement.FlashPolicy(table));
  }
}

Snapshot StoreState::TakeSnapshot() { return Access::Share<Snapshot>(SnapshotState::Take(*this)); }

Status StoreState::ChangeFlash(const std::function<Status(FlashCache&)>& change) {
  WARMSTONE_RETURN_IF_ERROR(caches->CheckHasFlash("the store"));
  const MutexLock lock(flash_change_mutex_);
  WARMSTONE_RETURN_IF_ERROR(change(*caches->flash()));
  {
    // Whether a placed table is cached depends on where the flash is.
    const MutexLock settings_stand_still(catalog.change_mutex);
    placement.SetFlash(caches->flash()->devices());
    for (const TablePointer& table : catalog.Tables()) catalog.Apply(*table, table->options());
  }
  OnFlashChanged();
  return {};
}

Status StoreState::End() {
  if (guard->inherited()) return {};
  const ForkDelay no_fork;
  Status status = RunClosing([](StoreState& store) { return store.Close(); });
  return guard->tripped() ? Abandon() : status;
}

// On this thread. Inside dlclose(), a new one would wait for the loader's lock, which this holds.
Status StoreState::RunClosing(Status (*close)(StoreState&)) {
  return guard->Run([&] { return close(*this); });
}

Status StoreState::Close() {
  const MutexLock lock(close_mutex_);
  if (final_statistics_) return {};
  gate.Close();
  if (refiller != nullptr) refiller->Stop();
  catalog.CloseTables();
  leases->ReleaseAll();

  // No call is running now, and none can start.
  const Status finished = FinishWriting();
  Statistics measured = MeasureDatabase(*this);
  catalog.Release();
  const Status closed = CloseDatabase();

  const MutexLock releasing(release_mutex);
  if (guard->tripped()) return guard->Refusal();
  AfterDatabaseCloses();
  if (refiller != nullptr) refiller->Finish();
  refiller.reset();
  if (caches && caches->flash() != nullptr) {
    if (rocks.victim_cache != nullptr) SpillToFlash(*rocks.block_cache, *caches->flash());
    caches->flash()->Close();
  }
  final_statistics_ = caches ? AddCounters(*this, std::move(measured)) : Statistics();
  if (caches && caches->saver() != nullptr) {
    caches->saver()->End(directory.path(),
                         files->CheckInPlace().ok() ? final_statistics_ : std::nullopt);
  }
  log_file_.reset();
  rocks = {};
  rows.reset();
  caches.reset();
  placement.Close();
  Unlock();
  return finished.ok() ? closed : finished;
}

// RocksDB can be neither closed nor destroyed, and any thread that was inside it may be stuck. So
// the files are left as a crash would leave them, and the objects stay.
Status StoreState::Abandon() {
  const MutexLock lock(release_mutex);
  if (std::exchange(abandoned_, true)) return {};
  log->DropUserLog();
  files->fence().AwaitLastChange();
  if (caches && caches->flash() != nullptr) RunWithPatience([this] { caches->flash()->Close(); });
  static_cast<void>(RunWithin(std::chrono::seconds(1), [this] {
    if (caches && caches->saver() != nullptr) caches->saver()->End(directory.path(), std::nullopt);
    if (rows != nullptr) rows->Stop();
    if (rocks.block_cache) IgnoringExceptions([this] { rocks.block_cache->SetCapacity(0); });
    StopThreads();
    if (refiller != nullptr) refiller->Stop();
  }));
  IgnoringExceptions([this] {
    placement.Close();
    Unlock();
  });
  return guard->Refusal();
}

Statistics StoreState::GetStatistics() {
  if (const Gate::Pass pass = gate.Enter()) return ReadStatistics(*this);
  const MutexLock lock(close_mutex_);
  return final_statistics_.value_or(Statistics());
}

}  // namespace warmstone::internal
