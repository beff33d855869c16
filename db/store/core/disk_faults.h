// Keeps a fault of the data disk from outlasting its cause.
//
// Left alone, RocksDB treats most I/O errors as fatal until it is reopened, and after a failed log
// write older versions may resume on the same torn log. So a listener makes every I/O error one
// that DB::Resume() clears, and a file system shows RocksDB each failure of the log as a passing
// refusal, and goes on refusing until Repair() has retired that log.
#pragma once

#include <atomic>
#include <memory>

#include "db/store/core/database.h"
#include "db/store/metadata/directory.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// Outlives the database that it watches. Safe from many threads.
class DiskFaults {
 public:
  // Adds the listener to `options`, and returns the file system to use in place of `base`.
  std::shared_ptr<rocksdb::FileSystem> Install(rocksdb::DBOptions& options,
                                               const std::shared_ptr<rocksdb::FileSystem>& base);

  // Names the database while it is open, and null before it closes.
  void Watch(rocksdb::DB* db) { db_ = db; }

  bool need_repair() const { return log_failed_ || work_failed_; }
  // Takes note of what a write, flush or compaction returned, and gives its true cause.
  Status Explain(Status outcome);
  // For a failed change of tables. RocksDB goes on after one, and fails a later flush for it.
  void NoteManifestFailure(const Status& cause) { NoteLogFailure(cause); }
  // Makes the database writable again, or fails because the disk still does. No write may run.
  Status Repair(const Database& database, const Directory& directory);
  // After a repair, older RocksDB may return from a flush that has only begun.
  bool flush_may_be_unfinished(const Database& database) const;
  // Once a fault has stopped it, older RocksDB gives an ingested file the number 0.
  Status CheckCanIngest() const;
  // Flushes, and returns only when that is done. No write may run.
  Status FlushToTheEnd(const Database& database) const;

 private:
  class Listener;
  class LogFile;
  class LogFileSystem;

  void NoteLogFailure(const Status& cause);
  Status ResumeOnNewLog(const Database& database);

  std::atomic<rocksdb::DB*> db_ = nullptr;
  std::atomic<bool> stopped_ = false;  // RocksDB starts no flush until it is resumed.
  std::atomic<bool> ever_stopped_ = false;
  std::atomic<bool> work_failed_ = false;
  std::atomic<bool> log_failed_ = false;
  std::atomic<bool> repairing_ = false;
  std::atomic<bool> ever_resumed_ = false;
  std::atomic<const LogFile*> last_written_log_ = nullptr;  // Only compared.
  Mutex mutex_;
  Status log_failure_;
};

}  // namespace warmstone
