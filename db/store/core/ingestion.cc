#include "db/store/core/ingestion.h"

#include <rocksdb/snapshot.h>

#include <algorithm>
#include <optional>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/rows/cache/checkpoint_tag.h"
#include "db/store/core/table_moves.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

rocksdb::Status IngestInRocksDb(TableState& table, const LoadFiles& files) {
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;  // Flash relies on table files never changing.
  options.allow_blocking_flush = false;
  // Without a snapshot, RocksDB gives only the files that overlap a new sequence number, and a
  // multi-get might see the others first.
  const bool overlaps =
      std::ranges::any_of(TableFilesOf(*table.db, table.family), [&](const auto& file) {
        return file.smallestkey <= files.last_key && files.first_key <= file.largestkey;
      });
  const bool would_stay_at_zero = !kSequenceZeroIsSafe && table.db->GetLatestSequenceNumber() == 0;
  std::optional<rocksdb::ManagedSnapshot> snapshot;
  if (overlaps || would_stay_at_zero) snapshot.emplace(table.db);
  return table.db->IngestExternalFile(table.family.get(), files.paths, options);
}

Status IngestBetweenWrites(Writer& store, TableState& table, const LoadFiles& files) {
  DiskFaults& faults = store.disk_faults;
  // Before the pause, in which no transaction that it has to wait for could commit.
  ArbitratedWrite arbitrated(
      *store.arbiter,
      {.spans = {KeySpan::Of(table.id, files.first_key, KeyAfter(files.last_key))}});
  for (Gate::Pass none; !arbitrated.Begin(none);) WARMSTONE_RETURN_IF_ERROR(table.CheckOpen());
  const Gate::Pause no_writes(store.write_gate);
  const Catalog::Held held = store.catalog.HoldAll();
  if (table.dropped) return table.Refusal();
  // The sync also keeps the load from outliving an earlier write in a power loss.
  WARMSTONE_RETURN_IF_ERROR(store.AppendMarker(kUnloggedChangeMarker, /*sync=*/true));
  WARMSTONE_RETURN_IF_ERROR(faults.CheckCanIngest());
  if (table.HasUnflushedRows()) WARMSTONE_RETURN_IF_ERROR(faults.FlushToTheEnd(held.database));

  std::optional<RowTier::Load> row_changes;
  if (store.rows) row_changes.emplace(*store.rows, table.id, files.first_key, files.last_key);
  const Gate::Pause no_new_moments(store.load_gate);
  store.placed_files->BeginIngestion(files.ends);
  Status status = FromRocksDb(IngestInRocksDb(table, files));
  // A MANIFEST whose write has failed may name the files all the same. Resuming replaces it, and
  // deletes them then.
  store.placed_files->EndIngestion(/*keep_files=*/!status.ok() && faults.must_resume());
  // A follower that is opening must not take the writes that follow without the load.
  if (status.ok()) store.placement.RenewEvenIfUnplaced();
  return status;
}

}  // namespace

Status Ingest(Writer& store, TableState& table, const LoadFiles& files) {
  const MutexLock no_move(store.move_mutex);
  // Older rows must lie beneath the load's. Most are flushed here, while writes still go on.
  WARMSTONE_RETURN_IF_ERROR(table.HasUnflushedRows() ? store.Flush() : store.PrepareToWrite());
  WARMSTONE_RETURN_IF_ERROR(store.disk_faults.Explain(IngestBetweenWrites(store, table, files)));

  // The table may have been moved since a file was begun.
  const std::string directory = DirectoryOf(store.placement.DirectoryForTable(table.name));
  if (std::ranges::count(files.begun_in, directory) == std::ssize(files.begun_in)) return {};
  GatherStrayFiles(store, table);
  store.tables.RemoveIdleDirectories();
  return {};
}

}  // namespace warmstone::internal
