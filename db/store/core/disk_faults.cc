#include "db/store/core/disk_faults.h"

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/listener.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>
#include <utility>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/flush_sync.h"
#include "db/store/metadata/table_settings.h"
#include "db/store/placement/links.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/threads.h"

namespace warmstone {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Far cheaper than a failed repair, which also leaves files and log lines behind.
Status ProbeDisk(const Directory& directory) {
  const std::string path = directory / kTableSettingsFile + ".probe";
  const rocksdb::Status status =
      rocksdb::WriteStringToFile(&directory.file_system(), "probe", path, /*should_sync=*/true);
  directory.file_system().DeleteFile(path, {}, nullptr).PermitUncheckedError();
  return FromRocksDb(status);
}

uint64_t Count(rocksdb::DB& db, const std::string& property) {
  uint64_t count = 0;
  db.GetAggregatedIntProperty(property, &count);
  return count;
}

bool IsFlushing(rocksdb::DB& db) {
  return Count(db, rocksdb::DB::Properties::kNumRunningFlushes) > 0;
}
bool IsCompacting(rocksdb::DB& db) {
  return Count(db, rocksdb::DB::Properties::kNumRunningCompactions) > 0;
}

bool HasBackgroundWork(rocksdb::DB& db) {
  return IsFlushing(db) || IsCompacting(db) ||
         db.GetEnv()->GetThreadPoolQueueLen(rocksdb::Env::HIGH) > 0 ||
         db.GetEnv()->GetThreadPoolQueueLen(rocksdb::Env::LOW) > 0;
}

// Gives a flush that is waiting for its thread a moment to start. See the listener.
void LetFlushStart(rocksdb::DB& db) {
  const TimePoint deadline = SystemClock().Now() + std::chrono::seconds(2);
  while (!IsFlushing(db) && Count(db, rocksdb::DB::Properties::kMemTableFlushPending) > 0 &&
         SystemClock().Now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Should a flush have been lost all the same, only shutting RocksDB's background work down ends the
// wait for it. The store then goes on reading, and takes writes again once it is reopened.
Status ResumeOrGiveUp(rocksdb::DB& db) {
  constexpr int kMostIdleSeconds = 20;
  int idle_seconds = 0;
  BackgroundTask watch;
  WARMSTONE_RETURN_IF_ERROR(watch.Start("warmstone:mend", std::chrono::seconds(1), [&] {
    idle_seconds = HasBackgroundWork(db) ? 0 : idle_seconds + 1;
    if (idle_seconds == kMostIdleSeconds) rocksdb::CancelAllBackgroundWork(&db, /*wait=*/false);
    return false;
  }));
  Status status = ResumeRocksDb(db);
  if (status.code() != StatusCode::kClosed) return status;
  return {StatusCode::kClosed, "RocksDB could not resume after a disk error: reopen the store"};
}

}  // namespace

class DiskFaults::Listener final : public rocksdb::EventListener {
 public:
  explicit Listener(DiskFaults& faults) : faults_(faults) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    if (!error->IsIOError() && !error->IsBusy()) return;
    // A flush that is about to start when the database stops is never started again, and Resume()
    // then waits for good. A failed compaction is retried in any case, so it stops the database
    // only for the sake of writers that wait for it.
    const bool go_on =
        reason == rocksdb::BackgroundErrorReason::kCompaction && stopped_tables_ <= 0;
    *error = go_on ? rocksdb::Status::OK() : rocksdb::Status(*error, rocksdb::Status::kHardError);
    rocksdb::DB* const db = faults_.db_;
    if (!go_on) faults_.ever_stopped_ = true;
    if (!go_on && !faults_.stopped_.exchange(true) && db != nullptr) LetFlushStart(*db);
    faults_.work_failed_ = true;
  }

  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) override {
    if (info.condition.cur == rocksdb::WriteStallCondition::kStopped) ++stopped_tables_;
    if (info.condition.prev == rocksdb::WriteStallCondition::kStopped) --stopped_tables_;
  }

  // RocksDB's own recovery looks only every few seconds, and shuts out Resume() meanwhile.
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* automatic) override {
    *automatic = false;
  }

 private:
  DiskFaults& faults_;
  std::atomic<int> stopped_tables_ = 0;
};

class DiskFaults::LogFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  LogFile(std::unique_ptr<rocksdb::FSWritableFile> file, DiskFaults& faults)
      : FSWritableFileOwnerWrapper(std::move(file)), faults_(faults) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    // Recovery stops at a torn record, so nothing may be acknowledged after one.
    if (faults_.log_failed_ && !faults_.repairing_) return Refusal();
    faults_.last_written_log_ = this;
    return Check(target()->Append(data, options, dbg));
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* dbg) override {
    return Append(data, options, dbg);
  }

  IOStatus Flush(const IOOptions& options, IODebugContext* dbg) override {
    return Excuse(Check(target()->Flush(options, dbg)));
  }
  IOStatus RangeSync(uint64_t offset, uint64_t bytes, const IOOptions& options,
                     IODebugContext* dbg) override {
    return Excuse(Check(target()->RangeSync(offset, bytes, options, dbg)));
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* dbg) override {
    return CheckSync(target()->Sync(options, dbg));
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* dbg) override {
    return CheckSync(target()->Fsync(options, dbg));
  }
  // A log is closed once it has been synced or retired.
  IOStatus Close(const IOOptions& options, IODebugContext* dbg) override {
    target()->Close(options, dbg).PermitUncheckedError();
    return IOStatus::OK();
  }

 private:
  // The one kind of error after which RocksDB neither stops nor gives up the file.
  static IOStatus Refusal() { return IOStatus::Busy("the write-ahead log has failed"); }

  IOStatus Check(const IOStatus& status) const {
    if (status.ok()) return status;
    faults_.NoteLogFailure(FromRocksDb(status));
    return Refusal();
  }

  // A sync that succeeds after a failure proves nothing.
  IOStatus CheckSync(const IOStatus& status) const {
    return Excuse(Check(status).ok() && !faults_.log_failed_ ? IOStatus::OK() : Refusal());
  }

  // RocksDB forgives only the newest log, which it syncs last, so that one speaks for all. A repair
  // needs no log: it puts everything into table files.
  IOStatus Excuse(const IOStatus& status) const {
    return faults_.repairing_ || faults_.last_written_log_ != this ? IOStatus::OK() : status;
  }

  DiskFaults& faults_;
};

class DiskFaults::LogFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  LogFileSystem(const std::shared_ptr<rocksdb::FileSystem>& base, DiskFaults& faults)
      : FileSystemWrapper(base), faults_(faults) {}

  const char* Name() const override { return "WarmstoneLogFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* dbg) override {
    return Watch(target()->NewWritableFile(path, options, file, dbg), path, *file);
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSWritableFile>* file,
                             IODebugContext* dbg) override {
    return Watch(target()->ReuseWritableFile(path, old_path, options, file, dbg), path, *file);
  }
  // Before 9.6, RocksDB takes a new MANIFEST that it could not write for the current one.
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* dbg) override {
    if (const std::string name = LeafOf(path); name.starts_with("MANIFEST-")) {
      const Result<std::string> current = Directory(*target(), ParentOf(path)).Read("CURRENT");
      const bool in_use = current.ok() ? Trim(*current) == name : !current.not_found();
      if (in_use) return IOStatus::IOError(path, "it may be in use");
    }
    return target()->DeleteFile(path, options, dbg);
  }

 private:
  IOStatus Watch(IOStatus opened, const std::string& path,
                 std::unique_ptr<rocksdb::FSWritableFile>& file) const {
    if (opened.ok() && path.ends_with(".log")) {
      file = std::make_unique<LogFile>(std::move(file), faults_);
    }
    return opened;
  }

  DiskFaults& faults_;
};

std::shared_ptr<rocksdb::FileSystem> DiskFaults::Install(
    rocksdb::DBOptions& options, const std::shared_ptr<rocksdb::FileSystem>& base) {
  options.listeners.push_back(std::make_shared<Listener>(*this));
  options.max_bgerror_resume_count = 0;
  return std::make_shared<LogFileSystem>(WithFlushSyncsOwed(options, base), *this);
}

Status DiskFaults::Explain(Status outcome) {
  const StatusCode code = outcome.code();
  if (code != StatusCode::kBusy && code != StatusCode::kIoError && code != StatusCode::kNoSpace) {
    return outcome;
  }
  // The listener hears of an error before RocksDB records it, so a repair may have come between.
  work_failed_ = true;
  const MutexLock lock(mutex_);
  return code == StatusCode::kBusy && !log_failure_.ok() ? log_failure_ : outcome;
}

Status DiskFaults::Repair(const Database& database, const Directory& directory) {
  WARMSTONE_RETURN_IF_ERROR(ProbeDisk(directory));
  repairing_ = true;
  Status status = ResumeOnNewLog(database);
  // The first attempt may only have brought an old MANIFEST failure to light.
  if (!status.ok()) status = ResumeOnNewLog(database);
  repairing_ = false;
  if (!status.ok()) work_failed_ = true;
  return Explain(std::move(status));
}

bool DiskFaults::flush_may_be_unfinished(const Database& database) const {
  if (!ever_resumed_) return false;
  return std::any_of(database.families.begin(), database.families.end(), [&](const Family& family) {
    uint64_t unflushed = 0;
    database.db->GetIntProperty(family.get(), rocksdb::DB::Properties::kNumImmutableMemTable,
                                &unflushed);
    return unflushed > 0;
  });
}

Status DiskFaults::CheckCanIngest() const {
  if (kIngestsAfterResume || !ever_stopped_) return {};
  return {StatusCode::kNotSupported,
          "after a disk error, RocksDB before 9.0 takes no bulk load until the store is reopened"};
}

// Flushing again is how to learn of an error, after which the wait would never end.
Status DiskFaults::FlushToTheEnd(const Database& database) const {
  constexpr std::chrono::milliseconds kLongestPause(200);
  for (std::chrono::milliseconds pause(1);; pause = std::min(pause * 2, kLongestPause)) {
    WARMSTONE_RETURN_IF_ERROR(FlushDatabase(database));
    if (!flush_may_be_unfinished(database)) return {};
    std::this_thread::sleep_for(pause);
  }
}

void DiskFaults::NoteLogFailure(const Status& cause) {
  const MutexLock lock(mutex_);
  log_failure_ = cause;
  log_failed_ = true;
}

Status DiskFaults::ResumeOnNewLog(const Database& database) {
  // A job that reported its failure after Resume() began would end it, and lose the next flush.
  while (IsFlushing(*database.db) || (stopped_ && IsCompacting(*database.db))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  work_failed_ = false;
  ever_resumed_ = true;
  WARMSTONE_RETURN_IF_ERROR(ResumeOrGiveUp(*database.db));
  stopped_ = false;
  if (!log_failed_) return {};
  // A flush starts a new log only if it has something to write. Deleting a key that nobody has
  // gives it that.
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(database.db->Delete(unlogged, NewAbsentKey())));
  WARMSTONE_RETURN_IF_ERROR(FlushToTheEnd(database));
  log_failed_ = false;
  return {};
}

}  // namespace warmstone
