// Closes the gaps in RocksDB's handling of its write-ahead logs and its MANIFEST, so that a power
// loss or a disk error leaves a prefix of history, and the database can resume. The source names
// each fault, and the release that ends it.
#pragma once

#include <rocksdb/file_system.h>
#include <rocksdb/options.h>

#include <atomic>
#include <memory>

#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// Whether the log has failed, and why. DiskFaults ends that. Safe from many threads.
struct LogHealth {
  void NoteFailure(const Status& failure) {
    const MutexLock lock(mutex);
    cause = failure;
    failed = true;
  }

  std::atomic<bool> failed = false;
  std::atomic<bool> resuming = false;
  Mutex mutex;
  Status cause GUARDED_BY(mutex);  // Of the latest failure.
};

// Adds listeners to `options`. `health` outlives the database. Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewFaultFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, LogHealth& health,
    rocksdb::DBOptions& options);

}  // namespace warmstone
