#pragma once

#include <rocksdb/listener.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <string>

#include "cache/flash_cache.h"
#include "db/rows/cache/row_cache.h"
#include "db/rows/row_host.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {

// Takes checkpoints of the rows on flash, between two markers in the write-ahead log, often enough
// that a crash finds one whose markers are still there. Readers and writers never wait for it. Safe
// from many threads.
class RowJournal final : public rocksdb::EventListener {
 public:
  // All three are borrowed, until the thread has stopped.
  RowJournal(FlashCache& flash, RowCache& rows, RowHost& host)
      : flash_(flash), rows_(rows), host_(host) {}

  // Takes a checkpoint at once, since opening has retired the old log, and then from a thread of
  // its own.
  Status Start();
  // Ends with a last checkpoint. Does nothing unless started.
  void Stop();
  // Ends without one.
  void StopThread() { background_.Stop(); }

  // The last checkpoint's markers are about to be retired, or its opening mark is out of date.
  void RequestCheckpoint();

  // Writing from a listener can deadlock, so these only tell the journal's thread.
  void OnMemTableSealed(const rocksdb::MemTableInfo&) override { RequestCheckpoint(); }
  void OnFlushCompleted(rocksdb::DB*, const rocksdb::FlushJobInfo&) override { RequestCheck(); }
  void OnCompactionCompleted(rocksdb::DB*, const rocksdb::CompactionJobInfo&) override {
    RequestCheck();
  }
  // A flush calls these as it starts, and before it retires the log. It waits a moment for the
  // checkpoint that moves the markers to the new one.
  void OnFlushBegin(rocksdb::DB*, const rocksdb::FlushJobInfo&) override;
  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& info) override;

  // An unlogged write can vanish in a crash after a row was read from it, and the log would not
  // tell. So there is no checkpoint until all of them have been flushed.
  void BeginUnloggedWrite() { ++unlogged_begun_; }
  void EndUnloggedWrite() { ++unlogged_ended_; }
  // Before a flush of every table, and after it has succeeded.
  uint64_t UnloggedWritesEnded() const;
  void NoteFlushed(uint64_t unlogged_writes);

 private:
  // RocksDB may have begun a new MANIFEST.
  void RequestCheck();
  bool Work();
  void TakeCheckpoint(CheckpointKind kind = CheckpointKind::kRoutine);
  bool HasUnloggedWrites() const { return unlogged_begun_ != unlogged_flushed_; }

  FlashCache& flash_;
  RowCache& rows_;
  RowHost& host_;
  std::atomic<uint64_t> unlogged_begun_ = 0;
  std::atomic<uint64_t> unlogged_ended_ = 0;
  std::atomic<uint64_t> unlogged_flushed_ = 0;
  std::atomic<bool> check_requested_ = false;
  std::string checkpoint_mark_;  // Of whichever thread takes a checkpoint.

  Mutex mutex_;
  std::condition_variable served_more_;
  bool running_ GUARDED_BY(mutex_) = false;
  uint64_t requests_ GUARDED_BY(mutex_) = 0;
  uint64_t served_requests_ GUARDED_BY(mutex_) = 0;
  uint64_t requests_at_flush_start_ GUARDED_BY(mutex_) = 0;

  BackgroundTask background_;
};

}  // namespace warmstone
