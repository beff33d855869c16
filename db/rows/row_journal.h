#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <string>

#include "db/rows/cache/deleted_ranges.h"
#include "db/rows/row_host.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {

class FlashCache;

// Commits the rows on flash, between two markers in the write-ahead log, often enough that a crash
// finds a commit whose markers are still there. Readers and writers never wait for it. Safe from
// many threads.
class RowJournal {
 public:
  RowJournal(std::shared_ptr<FlashCache> flash, const DeletedRanges& ranges, RowHost& host)
      : flash_(std::move(flash)), ranges_(ranges), host_(host) {}

  // Commits at once, since opening has retired the old log, and then from a thread of its own.
  Status Start();
  // Ends with a last commit. Does nothing unless started.
  void Stop();

  // The last commit's markers are about to be retired, or its opening mark is out of date.
  void RequestCommit();
  // RocksDB may have begun a new MANIFEST.
  void RequestCheck();
  // A flush calls these as it starts, and before it retires the log. It waits a moment for the
  // commit that moves the markers to the new one.
  void NoteFlushStart();
  void AwaitCommit();

  // An unlogged write can vanish in a crash after a row was read from it, and the log would not
  // tell. So there is no commit until all of them have been flushed.
  void BeginUnloggedWrite() { ++unlogged_begun_; }
  void EndUnloggedWrite() { ++unlogged_ended_; }
  // Before a flush of every table, and after it has succeeded.
  uint64_t UnloggedWritesEnded() const;
  void NoteFlushed(uint64_t unlogged_writes);

 private:
  bool Work();
  void Commit();
  bool HasUnloggedWrites() const { return unlogged_begun_ != unlogged_flushed_; }

  const std::shared_ptr<FlashCache> flash_;
  const DeletedRanges& ranges_;
  RowHost& host_;
  std::atomic<uint64_t> unlogged_begun_ = 0;
  std::atomic<uint64_t> unlogged_ended_ = 0;
  std::atomic<uint64_t> unlogged_flushed_ = 0;
  std::atomic<bool> check_requested_ = false;
  std::string committed_mark_;  // Of whichever thread is committing.

  Mutex mutex_;
  std::condition_variable served_more_;
  bool running_ = false;
  uint64_t requests_ = 0;
  uint64_t served_requests_ = 0;
  uint64_t requests_at_flush_start_ = 0;

  BackgroundTask background_;
};

}  // namespace warmstone
