#include "db/rocks/workarounds/disk_faults.h"

#include <rocksdb/convenience.h>
#include <rocksdb/listener.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/threads.h"

namespace warmstone {
namespace {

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

std::shared_ptr<rocksdb::FileSystem> DiskFaults::Install(
    rocksdb::DBOptions& options, const std::shared_ptr<rocksdb::FileSystem>& base) {
  options.listeners.push_back(std::make_shared<Listener>(*this));
  options.max_bgerror_resume_count = 0;
  return NewFaultFileSystem(base, log_, options);
}

Status DiskFaults::Explain(Status outcome) {
  const StatusCode code = outcome.code();
  if (code != StatusCode::kBusy && code != StatusCode::kIoError && code != StatusCode::kNoSpace) {
    return outcome;
  }
  // The listener hears of an error before RocksDB records it, so Resume() may have come between.
  work_failed_ = true;
  const MutexLock lock(log_.mutex);
  return code == StatusCode::kBusy && !log_.cause.ok() ? log_.cause : outcome;
}

Status DiskFaults::Resume(const Database& database, rocksdb::FileSystem& disk,
                          const std::string& probe_path) {
  // Far cheaper than a failed attempt, which also leaves files and log lines behind.
  const rocksdb::Status probed =
      rocksdb::WriteStringToFile(&disk, "probe", probe_path, /*should_sync=*/true);
  disk.DeleteFile(probe_path, {}, nullptr).PermitUncheckedError();
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(probed));
  log_.resuming = true;
  Status status = ResumeOnNewLog(database);
  // The first attempt may only have brought an old MANIFEST failure to light.
  if (!status.ok()) status = ResumeOnNewLog(database);
  log_.resuming = false;
  if (!status.ok()) work_failed_ = true;
  return Explain(std::move(status));
}

bool DiskFaults::flush_may_be_unfinished(const Database& database) const {
  return ever_resumed_ && std::ranges::any_of(database.families, [&](const Family& family) {
           return PropertyOf(*database.db, family, rocksdb::DB::Properties::kNumImmutableMemTable) >
                  0;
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

Status DiskFaults::ResumeOnNewLog(const Database& database) {
  // A job that reported its failure after Resume() began would end it, and lose the next flush.
  while (IsFlushing(*database.db) || (stopped_ && IsCompacting(*database.db))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  work_failed_ = false;
  ever_resumed_ = true;
  WARMSTONE_RETURN_IF_ERROR(ResumeOrGiveUp(*database.db));
  stopped_ = false;
  if (!log_.failed) return {};
  // A flush starts a new log only if it has something to write. Deleting a key that nobody has
  // gives it that.
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(database.db->Delete(unlogged, NewAbsentKey())));
  WARMSTONE_RETURN_IF_ERROR(FlushToTheEnd(database));
  log_.failed = false;
  return {};
}

}  // namespace warmstone
