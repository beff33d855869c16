// How a Writer writes.

#include <rocksdb/write_batch.h>

#include <optional>
#include <utility>

#include "db/metrics/probes.h"
#include "db/rocks/status.h"
#include "db/store/core/writer.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

class FootprintLister final : private ChangeListener {
 public:
  Footprint List(const rocksdb::WriteBatch& batch) && {
    footprint_.keys.reserve(batch.Count());
    ListChanges(batch);
    return std::move(footprint_);
  }

 private:
  void OnKey(uint32_t table_id, std::string_view key) override {
    footprint_.keys.push_back(FlatKey(table_id, key));
  }
  void OnRange(uint32_t table_id, std::string_view begin, std::string_view end) override {
    footprint_.spans.push_back({FlatKey(table_id, begin), FlatKey(table_id, end)});
  }

  Footprint footprint_;
};

}  // namespace

Status Writer::PrepareToWrite() {
  if (!disk_faults.must_resume()) return {};
  const Gate::Pause pause(write_gate);
  if (!disk_faults.must_resume()) return {};
  WARMSTONE_RETURN_IF_ERROR(disk_faults.Resume(catalog.HoldAll().database, *files,
                                               directory / kTableSettingsFile + ".probe"));
  log->Write(LogLevel::kWarning, directory.path() + " takes writes again after a disk error");
  return {};
}

Status Writer::Write(rocksdb::WriteBatch& batch, const WriteOptions& options) {
  const WriteProbe probe(caches->meter(), options.durability == Durability::kDurable);
  return Apply(batch, options.durability, nullptr);
}

Status Writer::WriteNothing(uint32_t table_id) {
  const Family family = catalog.FamilyOf(table_id);
  rocksdb::WriteBatch batch;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(batch.Delete(family.get(), NewAbsentKey())));
  return Write(batch, {});
}

void Writer::ExpectTransactions() {
  if (has_transactions_) return;
  const Gate::Pause no_unseen_writes(write_gate);
  has_transactions_ = true;
}

// The sync comes after others may go on, so that many commits to one row can share it. Whatever
// depends on this one is later in the log, and so cannot outlast it.
Status Writer::Commit(rocksdb::WriteBatch& batch, const WriteOptions& options, ReadSet& reads) {
  const bool is_durable = options.durability == Durability::kDurable;
  const WriteProbe probe(caches->meter(), is_durable);
  if (!is_durable) return Apply(batch, options.durability, &reads);
  ++unsynced_commits_;
  Status status = Apply(batch, Durability::kBuffered, &reads);
  if (status.ok()) {
    reads.End();
    status = SyncLog();
  }
  --unsynced_commits_;
  return status;
}

// A commit whose sync has failed is still visible, until resuming flushes it.
Status Writer::AwaitDurableCommits() {
  return unsynced_commits_ > 0 || disk_faults.must_resume() ? SyncLog() : Status();
}

// A crash must not keep what unlogged writes have put without the rest of their batches.
Status Writer::Restate(rocksdb::WriteBatch& batch, ReadSet& reads) {
  const bool is_unlogged = has_unlogged_writes_;
  if (running_flushes_ > 0) return {};  // There may be some that it has yet to save.
  return Apply(batch, is_unlogged ? Durability::kUnlogged : Durability::kBuffered, &reads,
               /*changes_rows=*/false);
}

Status Writer::Apply(rocksdb::WriteBatch& batch, Durability durability, ReadSet* reads,
                     bool changes_rows) {
  WARMSTONE_RETURN_IF_ERROR(PrepareToWrite());
  rocksdb::WriteOptions how;
  how.sync = durability == Durability::kDurable;
  how.disableWAL = durability == Durability::kUnlogged;
  // A batch that races with the dropping of a table counts as the earlier. Without this, it would
  // stop the database.
  how.ignore_missing_column_families = true;

  write_buffers_.MakeRoom();
  Gate::Pass pass;
  std::optional<ArbitratedWrite> arbitrated;
  while (true) {
    pass = held_range.TryToEnter(write_gate, batch);
    if (pass && !has_transactions_) break;
    if (pass && !arbitrated)
      arbitrated.emplace(*arbiter, changes_rows ? FootprintLister().List(batch) : Footprint(),
                         reads);
    if (pass && arbitrated->Begin(pass)) break;
    // Also while an erase holds its keys, for that waits for its snapshot to go.
    if (reads != nullptr && reads->overtaken())
      return {StatusCode::kConflict, "a write has changed what the transaction read"};
    WARMSTONE_RETURN_IF_ERROR(CheckOpen());
  }
  // Only now, when whoever sees the row gone will also see this write.
  if (reads != nullptr && reads->first_expiry() != kNeverExpires &&
      reads->first_expiry() <= rocks.expiry_clock->Now()) {
    return {StatusCode::kConflict, "a row that the transaction read has expired"};
  }
  std::optional<RowTier::Write> row_changes;
  if (rows != nullptr) row_changes.emplace(*rows, batch, how.disableWAL);
  const rocksdb::Status status = db_->Write(how, &batch);
  if (!status.ok()) return disk_faults.Explain(FromRocksDb(status));
  if (how.disableWAL && !has_unlogged_writes_) has_unlogged_writes_ = true;
  writes_.Add(batch.Count());
  if (batch.HasDeleteRange()) reclaimer.NoteRangeDeletes(batch);
  return {};
}

// Resuming after a failed sync flushes what that log held.
Status Writer::SyncLog() {
  return commit_syncs_.Await([this] {
    return guard->Run([this] {
      WARMSTONE_RETURN_IF_ERROR(PrepareToWrite());
      const Gate::Pass no_resuming = write_gate.Enter();
      return disk_faults.Explain(FromRocksDb(db_->SyncWAL()));
    });
  });
}

Status Writer::AppendMarker(std::string_view marker, bool sync) {
  rocksdb::WriteBatch batch;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(batch.PutLogData(ToSlice(marker))));
  if (disk_faults.must_resume()) return {StatusCode::kIoError, "the disk has failed"};
  rocksdb::Status status = db_->Write({}, &batch);
  // Apart from the write, so that other writers do not queue behind it.
  if (status.ok() && sync) status = db_->SyncWAL();
  return disk_faults.Explain(FromRocksDb(status));
}

}  // namespace warmstone::internal
