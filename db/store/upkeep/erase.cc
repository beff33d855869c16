// Erasing a range: each step takes its copies out of one kind of file. None depends on an earlier
// erase having finished, so one that fails or crashes can simply be run again.

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include <chrono>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "db/store/core/writer.h"
#include "db/store/placement/blob_file.h"
#include "db/store/placement/file_move.h"
#include "db/store/upkeep/upkeep.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

// For the snapshots and cursors of a moment, and for a released pin to be noticed.
constexpr Duration kErasePatience = std::chrono::seconds(3);

class Eraser {
 public:
  Eraser(Writer& store, const TablePointer& table, const KeyRange& range)
      : store_(store), table_(table), range_(range) {}

  Result<EraseResult> Run() {
    WARMSTONE_RETURN_IF_ERROR(CheckCanReachAll());
    WARMSTONE_ASSIGN_OR_RETURN(const Survey compacted, DeleteRows());
    WARMSTONE_RETURN_IF_ERROR(AwaitDeletions(compacted));
    WARMSTONE_RETURN_IF_ERROR(RewriteBlobFiles(compacted));
    WARMSTONE_RETURN_IF_ERROR(ScrubManifest());
    // Earlier releases, and stock RocksDB, have logged keys.
    WARMSTONE_RETURN_IF_ERROR(
        home_.DeleteWhere([](auto name) { return name.starts_with("LOG.old."); }));
    WARMSTONE_RETURN_IF_ERROR(store_.ForgetCachedRows(table_->id));
    if (logs_.path() != home_.path()) WARMSTONE_RETURN_IF_ERROR(logs_.Sync());
    return result_;
  }

 private:
  Status CheckCanReachAll() const {
    const rocksdb::Options& options = store_.rocks.options;
    if (store_.rocks.victim_cache != nullptr) {
      return {StatusCode::kNotSupported,
              "flash in mode=victim does not know which blocks to erase"};
    }
    if (options.WAL_ttl_seconds > 0 || options.WAL_size_limit_MB > 0 ||
        options.recycle_log_file_num > 0 ||
        options.compaction_style == rocksdb::kCompactionStyleFIFO) {
      return {
          StatusCode::kNotSupported,
          "nothing can be erased with FIFO compaction, or from logs that are archived or recycled"};
    }
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> kept, home_.ListWhere([](auto name) {
      return name.starts_with(kDamagedPrefix);
    }));
    if (kept.empty()) return {};
    return {StatusCode::kBusy,
            home_ / kept.front() + " has what a repair set aside; delete it first"};
  }

  // Afterwards no live table file has the range, and every value of it in a blob file is garbage.
  Result<Survey> DeleteRows() {
    const HeldRange::Hold no_new_rows(store_.held_range, store_.write_gate, table_->id, range_);
    WARMSTONE_ASSIGN_OR_RETURN(logs_with_range_, logs_.ListLogs());
    WARMSTONE_RETURN_IF_ERROR(store_.Flush());
    // A second attempt must not replace the files that a follower has just caught up with.
    WARMSTONE_ASSIGN_OR_RETURN(const bool has_range, TableFilesHaveRange());
    if (has_range) WARMSTONE_RETURN_IF_ERROR(CompactRangeAway());
    WARMSTONE_ASSIGN_OR_RETURN(Survey survey, Survey::TakeOfSound(home_, logs_));
    return survey.manifest().tables.contains(table_->id) ? Result<Survey>(std::move(survey))
                                                         : table_->Refusal();
  }

  // In any version, even a deleted one.
  Result<bool> TableFilesHaveRange() const {
    const Catalog::Held held = store_.catalog.Hold({table_});
    if (held.tables.empty()) return table_->Refusal();
    WARMSTONE_ASSIGN_OR_RETURN(const bool has_deletes, MayHaveRangeDeletes(held.database, range_));
    if (has_deletes) return true;
    rocksdb::ReadOptions options;
    options.total_order_seek = true;
    options.max_skippable_internal_keys = 1;
    const rocksdb::Slice end = range_.upper_bound ? *range_.upper_bound : rocksdb::Slice();
    if (range_.upper_bound) options.iterate_upper_bound = &end;
    const std::unique_ptr<rocksdb::Iterator> row(NewCheckedIterator(
        store_.db(), options, held.database.families[0].get(), *table_->indexes));
    return MeetsAnyVersion(*row, range_.lower_bound.value_or(""));
  }

  Status CompactRangeAway() {
    WARMSTONE_RETURN_IF_ERROR(WeighTableFiles());
    WARMSTONE_RETURN_IF_ERROR(WriteRangeDelete());
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> logs, logs_.ListLogs());
    logs_with_range_.insert(logs_with_range_.end(), logs.begin(), logs.end());
    WARMSTONE_RETURN_IF_ERROR(AwaitSnapshots(store_.db().GetLatestSequenceNumber()));
    WARMSTONE_RETURN_IF_ERROR(store_.Compact(table_, range_));
    return store_.disk_faults.Explain(
        DropRangeDeletes(store_.catalog.Hold({table_}).database, range_));
  }

  Status WriteRangeDelete() {
    const Gate::Pass pass = table_->gate.Enter();
    if (!pass) return table_->Refusal();
    rocksdb::WriteBatch batch;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        batch.DeleteRange(table_->family.get(), range_.lower_bound.value_or(""), EndOf(range_))));
    return store_.Write(batch, {Durability::kDurable});
  }

  Status WeighTableFiles() {
    rocksdb::ColumnFamilyMetaData files;
    WARMSTONE_RETURN_IF_ERROR(table_->ListFiles(files));
    for (const rocksdb::LevelMetaData& level : files.levels) {
      for (const rocksdb::SstFileMetaData& file : level.files) {
        if (Overlaps(range_, file)) result_.table_file_bytes += file.size;
      }
    }
    return {};
  }

  // A compaction keeps what a snapshot of any table may see.
  Status AwaitSnapshots(uint64_t deleted_at) const {
    using Properties = rocksdb::DB::Properties;
    return Await([&]() -> Status {
      if (store_.rows != nullptr) store_.rows->sweeper().CatchUp();
      uint64_t oldest = 0;
      uint64_t count = 0;
      store_.db().GetIntProperty(Properties::kOldestSnapshotSequence, &oldest);
      store_.db().GetIntProperty(Properties::kNumSnapshots, &count);
      if (count == 0 || oldest >= deleted_at) return {};
      return InTheWay("a snapshot, a cursor or a transaction from before is still open");
    });
  }

  Status AwaitDeletions(const Survey& survey) const {
    const ManifestTable& table = survey.manifest().tables.at(table_->id);
    const auto is_replaced = [&](std::string_view name) {
      return IsTableOrBlobFile(name) && survey.IsObsolete(name);
    };
    bool has_flushed = false;
    return Await([&]() -> Status {
      store_.leases->ParkAll();
      DeleteObsoleteFiles();
      WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                                 home_.ListWhere(is_replaced));
      if (!files.empty())
        return InTheWay("a follower, a backup or a cursor still holds " + home_ / files.front());
      for (const std::string& name : logs_with_range_) {
        if (FileNumberOf(name) >= table.first_unflushed_log || logs_.Lacks(name)) continue;
        if (!std::exchange(has_flushed, true)) WARMSTONE_RETURN_IF_ERROR(FlushSomething());
        return InTheWay(logs_ / name + " is still in use");
      }
      return {};
    });
  }

  // Older RocksDB lets go of a recovered log only at a flush that writes a file.
  Status FlushSomething() const {
    WARMSTONE_RETURN_IF_ERROR(store_.WriteNothing(table_->id));
    return store_.Flush();
  }

  // Also those that RocksDB has lost sight of, as after a disk error.
  void DeleteObsoleteFiles() const {
    store_.db().DisableFileDeletions().PermitUncheckedError();
    AllowFileDeletions(store_.db());
  }

  // RocksDB may just have begun another.
  Status ScrubManifest() const {
    return Await([this]() -> Status {
      WARMSTONE_RETURN_IF_ERROR(store_.scrubber->Scrub());
      WARMSTONE_ASSIGN_OR_RETURN(
          const std::vector<std::string> names,
          home_.ListWhere([](auto name) { return name.starts_with("MANIFEST-"); }));
      if (names.size() == 1) return {};
      DeleteObsoleteFiles();
      return InTheWay("a former MANIFEST remains");
    });
  }

  Status RewriteBlobFiles(const Survey& survey) {
    const bool has_strays = !home_.Lacks(kStrayBlobsFile);
    FileMove move(*store_.placed_files, store_.placement,
                  store_.placement.DirectoryForTable(table_->name), {});
    Status status;
    for (const auto& [number, file] : survey.manifest().tables.at(table_->id).blob_files) {
      const std::string name = NumberedFileName("", number, ".blob");
      if (!file.has_garbage && !has_strays) continue;
      status = RewriteBlobFile(name, move);
      if (!status.ok() && home_.Lacks(name)) status = {};  // All its values have died meanwhile.
      if (!status.ok()) break;
    }
    // So that followers open the new ones.
    if (result_.blob_files > 0) store_.placement.RenewEvenIfUnplaced();
    return status;
  }

  Status RewriteBlobFile(const std::string& name, FileMove& move) {
    WARMSTONE_RETURN_IF_ERROR(table_->CheckOpen());
    WARMSTONE_ASSIGN_OR_RETURN(BlobFile file, BlobFile::Open(home_.file_system(), home_ / name));
    WARMSTONE_ASSIGN_OR_RETURN(const BlobHeader header, file.ReadHeader());
    std::vector<BlobSpan> kept;
    bool has_range = false;
    WARMSTONE_RETURN_IF_ERROR(file.VisitKeys([&](std::string_view key, const BlobSpan& record) {
      if (Contains(range_, key)) {
        has_range = true;
      } else {
        kept.push_back(record);
      }
    }));
    if (!has_range) return {};
    WARMSTONE_RETURN_IF_ERROR(move.Rewrite(name, [&](const FileIn& copy) {
      return BlobFile::WriteWithOnly(&file, kept, header, file.bytes(), copy.file_system,
                                     copy.path);
    }));
    ++result_.blob_files;
    result_.blob_file_bytes += file.bytes();
    return move.Switch();
  }

  static Status InTheWay(const std::string& what) {
    return {StatusCode::kBusy, "the range is deleted, but not yet erased: " + what};
  }

  Status Await(const std::function<Status()>& check) const {
    const TimePoint deadline = SystemClock().Now() + kErasePatience;
    while (true) {
      WARMSTONE_RETURN_IF_ERROR(table_->CheckOpen());
      Status status = check();
      if (status.code() != StatusCode::kBusy || SystemClock().Now() > deadline) return status;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  Writer& store_;
  const TablePointer& table_;
  const KeyRange& range_;
  const Directory home_{*store_.placed_files, store_.directory.path()};
  const Directory logs_ = LogDirectoryOf(home_, store_.rocks.options);
  std::vector<std::string> logs_with_range_;
  EraseResult result_;
};

}  // namespace

Result<EraseResult> Erase(Writer& store, const TablePointer& table, const KeyRange& range) {
  if (range.upper_bound == range.lower_bound.value_or("")) return EraseResult();
  const MutexLock no_move(store.move_mutex);
  const std::unique_lock no_backup(store.erase_mutex, std::try_to_lock);
  if (!no_backup) return Status(StatusCode::kBusy, "nothing can be erased while a backup runs");
  return Eraser(store, table, range).Run();
}

}  // namespace warmstone::internal
