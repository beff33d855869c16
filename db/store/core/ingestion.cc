// Committing a bulk load. It is the one change to a table's rows that is not in the write-ahead
// log, so all that goes by the log has to be told: cached rows, followers and backups.

#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>

#include <algorithm>
#include <optional>

#include "db/rocks/status.h"
#include "db/rows/cache/checkpoint_tag.h"
#include "db/store/core/load_files.h"
#include "db/store/core/store_state.h"
#include "db/store/placement/file_move.h"
#include "db/store/placement/placed_file_system.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

bool HasUnflushedRows(TableState& table) {
  const Gate::Pass pass = table.gate.Enter();
  if (!pass) return false;
  const auto count = [&](const std::string& property) {
    uint64_t value = 0;
    table.db->GetIntProperty(table.family.get(), property, &value);
    return value;
  };
  return count(rocksdb::DB::Properties::kNumEntriesActiveMemTable) > 0 ||
         count(rocksdb::DB::Properties::kNumImmutableMemTable) > 0;
}

bool OverlapsTableFiles(TableState& table, const LoadFiles& files) {
  rocksdb::ColumnFamilyMetaData metadata;
  table.db->GetColumnFamilyMetaData(table.family.get(), &metadata);
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) {
      if (file.smallestkey <= files.last_key && files.first_key <= file.largestkey) return true;
    }
  }
  return false;
}

rocksdb::Status IngestInRocksDb(TableState& table, const LoadFiles& files) {
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;  // Flash relies on table files never changing.
  options.allow_blocking_flush = false;
  // Without a snapshot, RocksDB gives only the files that overlap a new sequence number, and a
  // multi-get might see the others first.
  std::optional<rocksdb::ManagedSnapshot> snapshot;
  const bool would_stay_at_zero = !kSequenceZeroIsSafe && table.db->GetLatestSequenceNumber() == 0;
  if (OverlapsTableFiles(table, files) || would_stay_at_zero) snapshot.emplace(table.db);
  return table.db->IngestExternalFile(table.family.get(), files.paths, options);
}

}  // namespace

Status StoreState::Ingest(TableState& table, const LoadFiles& files) {
  const MutexLock no_move(move_mutex_);
  // Older rows must lie beneath the load's. Most are flushed here, while writes still go on.
  WARMSTONE_RETURN_IF_ERROR(HasUnflushedRows(table) ? Flush() : PrepareToWrite());
  WARMSTONE_RETURN_IF_ERROR(disk_faults_.Explain(IngestBetweenWrites(table, files)));

  // The table may have been moved since a file was begun.
  const PlacedDirectoryPtr placed = placement_.DirectoryForTable(table.name);
  if (std::ranges::count(files.begun_in, DirectoryOf(placed)) == std::ssize(files.begun_in))
    return {};
  FileMove move(*placed_files_, placement_, placed, {});
  if (const Status gathered = GatherFiles(table, move); !gathered.ok()) {
    log_.Write(LogLevel::kWarning, "some files of table " + Quote(table.name) +
                                       " are not in its directory: " + gathered.ToString());
  }
  catalog_.RemoveIdleDirectories();
  return {};
}

Status StoreState::IngestBetweenWrites(TableState& table, const LoadFiles& files) {
  const Gate::Pause no_writes(write_gate_);
  const Catalog::Held held = catalog_.HoldAll();
  if (table.dropped) return table.Refusal();
  // The sync also keeps the load from outliving an earlier write in a power loss.
  WARMSTONE_RETURN_IF_ERROR(AppendMarker(kUnloggedChangeMarker, /*sync=*/true));
  WARMSTONE_RETURN_IF_ERROR(disk_faults_.CheckCanIngest());
  if (HasUnflushedRows(table)) WARMSTONE_RETURN_IF_ERROR(disk_faults_.FlushToTheEnd(held.database));

  std::optional<RowTier::Load> row_changes;
  if (rows_ != nullptr) row_changes.emplace(*rows_, table.id, files.first_key, files.last_key);
  const Gate::Pause no_new_moments(load_gate_);
  placed_files_->BeginIngestion(files.ends);
  Status status = FromRocksDb(IngestInRocksDb(table, files));
  // A MANIFEST whose write has failed may name the files all the same. The repair replaces it, and
  // deletes them then.
  placed_files_->EndIngestion(/*keep_files=*/!status.ok() && disk_faults_.need_repair());
  // A follower that is opening must not take the writes that follow without the load.
  if (status.ok()) placement_.RenewEvenIfUnplaced();
  return status;
}

}  // namespace warmstone::internal
