#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "db/rocks/host/background_env.h"
#include "db/rocks/host/process.h"
#include "db/rocks/workarounds/disk_faults.h"
#include "db/store/backup/file_pins.h"
#include "db/store/core/counter_folder.h"
#include "db/store/core/held_range.h"
#include "db/store/core/reclaimer.h"
#include "db/store/core/shared_sync.h"
#include "db/store/core/store_state.h"
#include "db/store/core/table_changes.h"
#include "db/store/core/write_buffer_limit.h"
#include "db/store/integrity/manifest_history.h"
#include "db/store/integrity/survey.h"
#include "db/store/placement/placed_file_system.h"
#include "util/threads.h"

namespace warmstone::internal {

// The one store that holds a directory's lock and changes its files. writer_writes.cc has its
// writes, writer_open.cc its opening and closing, and writer.cc the rest.
class Writer final : public StoreState, private RowHost {
 public:
  using StoreState::StoreState;

  Writer* writer() override { return this; }
  Moment Freeze() override;

  // Resumes the database after a disk error, or fails while the disk does.
  Status PrepareToWrite();
  Status Write(rocksdb::WriteBatch& batch, const WriteOptions& options);
  // Before a transaction reads. Until the first call, writes spare themselves the arbiter.
  void ExpectTransactions();
  // As Transaction::Commit(), for one with writes. It may end `reads`.
  Status Commit(rocksdb::WriteBatch& batch, const WriteOptions& options, ReadSet& reads);
  // Until those that are visible have been synced.
  Status AwaitDurableCommits();
  // May commit a batch that puts what `reads` has read, and so is no conflict for others.
  Status Restate(rocksdb::WriteBatch& batch, ReadSet& reads);
  // Changes no row, but takes a sequence number and gives the table something to flush.
  Status WriteNothing(uint32_t table_id);
  Status Flush();
  Status Compact();
  Status Compact(const TablePointer& table, const KeyRange& range);
  // Makes all that flash and the directory have of the table's rows unreadable, but for its table
  // and blob files. The caller holds `move_mutex`.
  Status ForgetCachedRows(uint32_t table_id);
  // Logs a record that changes no row. The caller has a pass or a pause of `write_gate`.
  Status AppendMarker(std::string_view marker, bool sync);

  // Guard::Run() for a call that waits for RocksDB's background work, which an exception stops for
  // good. The call runs on another thread, and is left behind if the guard trips, so it
  // owns what it uses. It needs no pass.
  Status RunAside(const std::function<Status(StoreState&)>& call);

  rocksdb::DB& db() const { return *db_; }
  uint64_t write_count() const { return writes_.Sum(); }

  // Around each write to RocksDB. Paused to resume after a disk error, and for a bulk load.
  Gate write_gate;
  Mutex move_mutex;  // Held throughout a move of a table, the commit of a bulk load, and an erase.
  SharedMutex erase_mutex;  // Shared by backups, whose files an erase must not replace.
  HeldRange held_range;
  DiskFaults disk_faults;
  std::shared_ptr<SyncMarks> sync_marks;
  std::shared_ptr<PlacedFileSystem> placed_files;
  std::shared_ptr<PinnedFileSystem> pinned_files;
  std::shared_ptr<ManifestScrubber> scrubber;
  TableChanges tables{*this};

 private:
  Status OpenDatabase(DirectoryKind found, const Options& options,
                      const StoreEnvironment& environment) override;
  Status OpenLocked(const Options& options, const StoreEnvironment& environment);
  CacheOwner AsCacheOwner(const Options& options);
  Status BeginSyncMarks(const Survey& survey);
  Status StartThreads();
  void TidyLogs(const Survey& survey);
  void RecordFlash(bool replace);
  Status LeaveSequenceZero();

  void OnFlashChanged() override;
  Status RunClosing(Status (*close)(StoreState&)) override;
  Status FinishWriting() override;
  Status CloseDatabase() override;
  void AfterDatabaseCloses() override;
  void Unlock() override;
  void StopThreads() override;
  void CancelBackgroundWork() const;

  // Every write passes through here. `reads` is null but for a commit.
  Status Apply(rocksdb::WriteBatch& batch, Durability durability, ReadSet* reads,
               bool changes_rows = true);
  Status SyncLog();
  Status FlushTables();
  Status CompactTables(const std::vector<TablePointer>& chosen, const KeyRange& range);

  void WithTable(uint32_t table_id, const std::function<void(const RowTable&)>& action) override;
  Status HoldTable(uint32_t table_id, const std::function<void(const RowTable*)>& action) override;
  Status LogMarker(std::string_view marker, bool sync) override;
  ExpiryClock& expiry_clock() const override { return *rocks.expiry_clock; }
  Secret RowSecret() override;
  std::string ReadDictionaries() override;
  bool SaveDictionaries(std::string_view sealed) override;
  std::string OpeningMark() const override;
  void Log(LogLevel level, const std::string& message) override { log->Write(level, message); }

  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<DirectoryLock> wal_dir_lock_;  // Null unless RocksDB's wal_dir is set.
  std::optional<RocksDbInUse> rocksdb_in_use_;
  std::shared_ptr<BackgroundEnv> background_env_;
  std::shared_ptr<rocksdb::DB> db_;

  Counter writes_;
  std::atomic<bool> has_unlogged_writes_ = false;
  std::atomic<uint32_t> running_flushes_ = 0;
  std::atomic<bool> has_transactions_ = false;  // Set during a pause of `write_gate`.
  std::atomic<uint32_t> unsynced_commits_ = 0;  // Durable ones that others may already see.
  SharedSync commit_syncs_;
  bool needs_log_ = true;     // Until closing has flushed.
  bool was_open_ = false;     // Whether closing found a database.
  bool has_threads_ = false;  // Fixed once Open() has returned.
  WorkerPool aside_{"warmstone:aside", 16};
  WriteBufferLimit write_buffers_{*this};

 public:
  // Last, because their threads use the rest.
  Reclaimer reclaimer{*this};
  CounterFolder counter_folder{*this};
};

}  // namespace warmstone::internal
