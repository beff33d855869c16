#pragma once

#include <rocksdb/options.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/metrics/meter.h"
#include "db/rocks/adapter/block_tier.h"
#include "db/rocks/host/process.h"
#include "db/rows/row_tier.h"
#include "db/store/api/leases.h"
#include "db/store/core/catalog.h"
#include "db/store/core/disk_faults.h"
#include "db/store/core/follower.h"
#include "db/store/core/multi_getter.h"
#include "db/store/core/row_hosting.h"
#include "db/store/core/store_environment.h"
#include "db/store/core/store_log.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/placement.h"
#include "util/counter.h"
#include "util/gate.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace rocksdb {
class WriteBatch;
}  // namespace rocksdb

namespace warmstone {
class BackgroundEnv;
class FencedFileSystem;
class FileMove;
class PlacedFileSystem;
class Saver;
class VictimCache;
}  // namespace warmstone

namespace warmstone::internal {

struct LoadFiles;

// All that an open Store owns. Every call but Open(), Close() and GetStatistics() is made with a
// pass, of gate() or of a table, which is what Close() waits for.
class StoreState {
 public:
  // `path` is absolute.
  StoreState(const std::string& path, const Options& options, const StoreEnvironment& environment);
  StoreState(const StoreState&) = delete;
  StoreState& operator=(const StoreState&) = delete;
  ~StoreState();

  // open.cc
  Status Open(const Options& options, const StoreEnvironment& environment);
  Status Close();

  // lifetime.cc. These two need no pass.
  // Guard::Run() for a call that waits for RocksDB's background work, which an exception stops for
  // good. The call runs on another thread, and is left behind if the guard trips.
  Status RunAside(Status (*call)(StoreState&));
  // As Store::Close(): Close(), or Abandon() if the guard has tripped.
  Status End();

  // reads.cc: every point read. The caller holds a pass of `table`.
  Result<std::string> Get(const TableState& table, std::string_view key,
                          const ReadOptions& options);
  std::vector<Result<std::string>> MultiGet(const TableState& table,
                                            std::span<const std::string_view> keys,
                                            const ReadOptions& options);

  // writes.cc: every write.
  Status Write(rocksdb::WriteBatch& batch, const WriteOptions& options);
  Status Flush();
  Status Compact();
  // Fails on a follower, and while the disk does. Repairs what an earlier fault left.
  Status PrepareToWrite();
  // See RowHost. It needs no pass.
  Status LogMarker(std::string_view marker, bool sync);

  // ingestion.cc. The caller holds no pass of any table.
  Status Ingest(TableState& table, const LoadFiles& files);

  // moves.cc. The caller holds no pass of any table.
  Status MoveTable(TableState& table, const std::string& directory);
  Result<PlacedDirectoryPtr> ClaimForTable(const std::string& directory);

  // operations.cc. The caller holds no pass of any table.
  Result<WarmResult> Warm(TableState& table, const WarmOptions& options);
  Result<CheckResult> Check(const ProgressFunction& progress);
  Status ChangeFlash(const std::function<Status(FlashCache&)>& change);

  // advice.cc
  Result<Advice> Advise(const AdviceOptions& options);

  // statistics.cc
  Statistics GetStatistics();

  const std::shared_ptr<Guard>& guard() const { return guard_; }
  Gate& gate() { return gate_; }
  // Around each write to RocksDB. Paused to resume after a disk error, and for a bulk load.
  Gate& write_gate() { return write_gate_; }
  // Paused while a bulk load enters the database. Whoever fixes a moment of it holds a pass.
  Gate& load_gate() { return load_gate_; }
  uint64_t id() const { return id_; }
  const Directory& directory() const { return directory_; }
  const HomeFileSystem& files() const { return *file_system_; }
  const rocksdb::Options& rocksdb_options() const { return rocksdb_options_; }
  SyncMarks& sync_marks() const { return *sync_marks_; }
  DiskFaults& disk_faults() { return disk_faults_; }
  Meter& meter() const { return *meter_; }
  StoreLog& log() { return log_; }
  Placement& placement() { return placement_; }
  // The writer's files, beneath the flash tier.
  PlacedFileSystem& placed_files() const { return *placed_files_; }
  const BlockTier& blocks() const { return *blocks_; }
  // Null unless the store caches rows.
  RowTier* rows() const { return rows_.get(); }
  // Null unless it evicts to flash, which cannot tell one table's blocks from another's.
  rocksdb::Cache* spilling_cache() const { return victim_cache_ ? block_cache_.get() : nullptr; }
  Catalog& catalog() { return catalog_; }
  const Table& default_table() const { return default_table_; }
  const std::shared_ptr<Leases>& leases() const { return leases_; }
  // One of these two is null.
  rocksdb::DB* writer() const { return writer_.get(); }
  Follower* follower() const { return follower_.get(); }

 private:
  Status OpenAsWriter(const Options& options, const StoreEnvironment& environment);
  Status OpenAsFollower(const Options& options, const StoreEnvironment& environment);
  Result<std::shared_ptr<rocksdb::FileSystem>> WriterFileSystem(const Survey& survey);
  void TidyLogs(const Survey& survey);
  Status LeaveSequenceZero();
  Status OpenFlash(const FlashOptions& options, FlashEnvironment environment);
  void InstallBlockTier(const std::shared_ptr<rocksdb::FileSystem>& file_system,
                        const TableSettings& settings);
  Status SettlePlacement(const std::string& wal_directory, const TableSettings& stored,
                         TableSettings& settings);
  void RecordFlash(bool replace);
  void TidyPlacement(const TableSettings& settings);
  Status GatherFiles(TableState& table, FileMove& move);
  Status IngestBetweenWrites(TableState& table, const LoadFiles& files);
  Status AppendMarker(std::string_view marker, bool sync);
  Status FlushTables();
  Status FinishWriting();
  Status ReleaseDatabase();
  Status Abandon();
  Status StartThreads();
  void CancelBackgroundWork();
  void StartSaving();
  void StartSampling(const Options& options, bool caches_rows);
  // What only an open database can tell.
  Statistics MeasureDatabase(bool closing) const;
  Statistics ReadCounters(Statistics measured) const;

  const uint64_t id_;
  const std::shared_ptr<Guard> guard_ = std::make_shared<Guard>(MendThreadAfterRocksDb);
  std::optional<RocksDbInUse> rocksdb_in_use_;  // A follower starts no thread of RocksDB's.
  const std::shared_ptr<FencedFileSystem> fence_;
  const std::shared_ptr<HomeFileSystem> file_system_;
  const Directory directory_;
  StoreLog log_;
  const std::shared_ptr<Meter> meter_;
  std::shared_ptr<Sampler> sampler_;  // Null unless it is a writer that records its workload.
  Placement placement_;
  std::shared_ptr<PlacedFileSystem> placed_files_;
  std::unique_ptr<SyncMarks> sync_marks_;  // Null on a follower.
  DiskFaults disk_faults_;
  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<DirectoryLock> wal_dir_lock_;  // Null unless RocksDB's wal_dir is set.
  std::shared_ptr<const Descriptor> watch_;      // A follower's, in place of the lock.
  std::shared_ptr<FlashCache> flash_;            // Null without flash.
  std::optional<BlockTier> blocks_;
  RowHosting row_host_{*this};
  std::unique_ptr<RowTier> rows_;
  rocksdb::Options rocksdb_options_;
  std::shared_ptr<BackgroundEnv> background_env_;  // Null on a follower.
  std::shared_ptr<rocksdb::Cache> block_cache_;
  std::shared_ptr<VictimCache> victim_cache_;  // Null outside FlashMode::kVictim.
  std::shared_ptr<rocksdb::DB> writer_;
  std::unique_ptr<Follower> follower_;
  Catalog catalog_{*this};
  Table default_table_;
  const std::shared_ptr<Leases> leases_ = std::make_shared<Leases>(guard_);

  Gate gate_;
  Gate write_gate_;
  Gate load_gate_;
  MultiGetter multi_getter_{load_gate_, *guard_};
  std::atomic<bool> has_unlogged_writes_ = false;
  bool needs_log_ = true;  // Until Close() has flushed.
  Counter writes_;

  bool has_background_work_ = false;  // Fixed once Open() has returned.
  WorkerPool aside_{"warmstone:aside", 16};
  Mutex move_mutex_;
  Mutex flash_change_mutex_;
  Mutex close_mutex_;
  Mutex release_mutex_;  // For Abandon(), and the part of Close() that is past RocksDB.
  bool abandoned_ = false;
  std::optional<Statistics> final_statistics_;
  std::unique_ptr<Saver> saver_;  // Null unless this is a writer that records its workload.
};

}  // namespace warmstone::internal
