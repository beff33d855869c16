// Keeps a fault of the data disk from outlasting its cause.
//
// Left alone, RocksDB treats most I/O errors as fatal until it is reopened. So a listener makes
// every I/O error one that DB::Resume() clears, and a failed log takes no writes until it has been
// retired.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "db/rocks/database.h"
#include "db/rocks/workarounds/fault_file_system.h"

namespace warmstone {

// Outlives the database that it watches. Safe from many threads.
class DiskFaults {
 public:
  // Adds the listener to `options`, and returns the file system to use in place of `base`.
  std::shared_ptr<rocksdb::FileSystem> Install(rocksdb::DBOptions& options,
                                               const std::shared_ptr<rocksdb::FileSystem>& base);

  // Names the database while it is open, and null before it closes.
  void Watch(rocksdb::DB* db) { db_ = db; }

  bool must_resume() const { return log_.failed || work_failed_; }
  // Takes note of what a write, flush or compaction returned, and gives its true cause.
  Status Explain(Status outcome);
  // For a failed change of tables. RocksDB goes on after one, and fails a later flush for it.
  void NoteManifestFailure(const Status& cause) { log_.NoteFailure(cause); }
  // Makes the database writable again, or fails because the disk still does: it first writes a file
  // at `probe_path` on `disk`. No write may run.
  Status Resume(const Database& database, rocksdb::FileSystem& disk, const std::string& probe_path);
  // After that, older RocksDB may return from a flush that has only begun.
  bool flush_may_be_unfinished(const Database& database) const;
  // Once a fault has stopped it, older RocksDB gives an ingested file the number 0.
  Status CheckCanIngest() const;
  // Flushes, and returns only when that is done. No write may run.
  Status FlushToTheEnd(const Database& database) const;

 private:
  class Listener;

  Status ResumeOnNewLog(const Database& database);

  std::atomic<rocksdb::DB*> db_ = nullptr;
  std::atomic<bool> stopped_ = false;  // RocksDB starts no flush until it is resumed.
  std::atomic<bool> ever_stopped_ = false;
  std::atomic<bool> work_failed_ = false;
  std::atomic<bool> ever_resumed_ = false;
  LogHealth log_;
};

}  // namespace warmstone
