// Every write to a store passes through here.

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include "db/metrics/probes.h"
#include "db/rocks/status.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"

namespace warmstone::internal {

Status StoreState::Write(rocksdb::WriteBatch& batch, const WriteOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(PrepareToWrite());
  const WriteProbe probe(*meter_, options.durability == Durability::kDurable);
  rocksdb::WriteOptions how;
  how.sync = options.durability == Durability::kDurable;
  how.disableWAL = options.durability == Durability::kUnlogged;
  // A batch that races with the dropping of a table counts as the earlier. Without this, it would
  // stop the database.
  how.ignore_missing_column_families = true;

  const Gate::Pass pass = write_gate_.Enter();
  std::optional<RowTier::Write> row_changes;
  if (rows_ != nullptr) row_changes.emplace(*rows_, batch, how.disableWAL);
  const rocksdb::Status status = writer_->Write(how, &batch);
  if (!status.ok()) return disk_faults_.Explain(FromRocksDb(status));
  if (how.disableWAL && !has_unlogged_writes_) has_unlogged_writes_ = true;
  writes_.Add(batch.Count());
  return {};
}

Status StoreState::Flush() {
  WARMSTONE_RETURN_IF_ERROR(PrepareToWrite());
  const bool had_unlogged_writes = has_unlogged_writes_.exchange(false);
  const auto flush = [this] { return disk_faults_.Explain(FlushTables()); };
  Status status = rows_ != nullptr ? rows_->Flush(flush) : flush();
  if (!status.ok() && had_unlogged_writes) has_unlogged_writes_ = true;
  return status;
}

Status StoreState::FlushTables() {
  {
    const auto held = catalog_.HoldAll();
    WARMSTONE_RETURN_IF_ERROR(FlushDatabase(held.database));
    if (!disk_faults_.flush_may_be_unfinished(held.database)) return {};
  }
  const Gate::Pause pause(write_gate_);
  return disk_faults_.FlushToTheEnd(catalog_.HoldAll().database);
}

Status StoreState::Compact() {
  WARMSTONE_RETURN_IF_ERROR(Flush());
  for (const Catalog::TablePointer& table : catalog_.Tables()) {
    WARMSTONE_RETURN_IF_ERROR(
        disk_faults_.Explain(CompactDatabase(catalog_.Hold({table}).database)));
  }
  return {};
}

Status StoreState::PrepareToWrite() {
  if (writer_ == nullptr) return {StatusCode::kNotSupported, "a follower cannot write"};
  if (!disk_faults_.need_repair()) return {};
  const Gate::Pause pause(write_gate_);
  if (!disk_faults_.need_repair()) return {};
  WARMSTONE_RETURN_IF_ERROR(disk_faults_.Repair(catalog_.HoldAll().database, directory_));
  log_.Write(LogLevel::kWarning, directory_.path() + " takes writes again after a disk error");
  return {};
}

Status StoreState::LogMarker(std::string_view marker, bool sync) {
  const Gate::Pass pass = write_gate_.Enter();
  return AppendMarker(marker, sync);
}

Status StoreState::AppendMarker(std::string_view marker, bool sync) {
  rocksdb::WriteBatch batch;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(batch.PutLogData(ToSlice(marker))));
  if (disk_faults_.need_repair()) return {StatusCode::kIoError, "the disk has failed"};
  rocksdb::Status status = writer_->Write({}, &batch);
  // Apart from the write, so that other writers do not queue behind it.
  if (status.ok() && sync) status = writer_->SyncWAL();
  return disk_faults_.Explain(FromRocksDb(status));
}

// Should the flush fail, the log still has all but the unlogged writes.
Status StoreState::FinishWriting() {
  Status synced = PrepareToWrite();
  if (synced.ok()) synced = disk_faults_.Explain(FromRocksDb(writer_->SyncWAL()));
  Status flushed = Flush();
  needs_log_ = !flushed.ok();
  if (flushed.ok() || has_unlogged_writes_) return flushed;
  log_.Write(LogLevel::kWarning, directory_.path() + " still needs its log: " + flushed.ToString());
  return synced;
}

}  // namespace warmstone::internal
