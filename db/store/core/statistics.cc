#include "db/store/core/statistics.h"

#include <rocksdb/statistics.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "db/store/core/writer.h"

namespace warmstone::internal {
namespace {

using Properties = rocksdb::DB::Properties;

// The figures of a table that are sizes, and not counts.
constexpr std::array kTableSizes = {
    &TableStatistics::file_bytes, &TableStatistics::table_reader_bytes,
    &TableStatistics::write_buffer_bytes, &TableStatistics::table_files,
    &TableStatistics::compaction_backlog_bytes};

// The two are read at different moments.
uint64_t Excess(uint64_t whole, uint64_t part) { return whole - std::min(whole, part); }

void MeasureTable(const TableState& table, Statistics& all) {
  TableStatistics& sizes = all.tables.emplace_back();
  sizes.name = table.name;
  sizes.file_bytes = table.FileBytes();
  sizes.table_reader_bytes = table.Property(Properties::kEstimateTableReadersMem);
  sizes.write_buffer_bytes = table.Property(Properties::kSizeAllMemTables);
  sizes.table_files = CountTableFiles(*table.db, table.family);
  sizes.compaction_backlog_bytes = table.Property(Properties::kEstimatePendingCompactionBytes);

  all.dram.table_reader_bytes += sizes.table_reader_bytes;
  all.dram.write_buffer_bytes += sizes.write_buffer_bytes;
  all.dram.pinned_bytes +=
      Excess(sizes.write_buffer_bytes, table.Property(Properties::kCurSizeAllMemTables));
  DatabaseStatistics& database = all.database;
  database.table_files += sizes.table_files;
  database.file_bytes += sizes.file_bytes;
  database.compaction_backlog_bytes += sizes.compaction_backlog_bytes;
  // These two are of the whole database, whichever table is asked.
  database.compactions_running = table.Property(Properties::kNumRunningCompactions);
  database.writes_stalled = table.Property(Properties::kIsWriteStopped) > 0 ||
                            table.Property(Properties::kActualDelayedWriteRate) > 0;
}

}  // namespace

Statistics MeasureDatabase(StoreState& store) {
  Statistics measured;
  if (store.catalog.db() == nullptr) return measured;
  DramStatistics& dram = measured.dram;
  // RocksDB counts what its secondary cache served among the block cache's hits.
  const rocksdb::Statistics& tickers = *store.rocks.options.statistics;
  const uint64_t victim_hits = tickers.getTickerCount(rocksdb::SECONDARY_CACHE_HITS);
  dram.block_hits = Excess(tickers.getTickerCount(rocksdb::BLOCK_CACHE_HIT), victim_hits);
  measured.waits.write_stall_nanoseconds = tickers.getTickerCount(rocksdb::STALL_MICROS) * 1000;
  if (store.rows != nullptr) {
    dram.row_hits = store.rows->dram_hits();
    dram.row_bytes = store.rows->dram_bytes();
    measured.flash.misses = store.rows->flash_misses();
    measured.flash.buffer_bytes = store.rows->dictionary_bytes();
  }
  dram.block_bytes = store.rocks.block_cache->GetUsage();
  dram.pinned_bytes = store.rocks.block_cache->GetPinnedUsage();
  measured.database.cursors = store.leases->Count(Lease::Kind::kCursor);
  measured.database.snapshots = store.leases->Count(Lease::Kind::kSnapshot);
  for (const TablePointer& table : store.catalog.Tables()) {
    const Gate::Pass pass = table->gate.Enter();
    if (pass || !table->dropped) MeasureTable(*table, measured);  // Close() has no pass.
  }
  return measured;
}

Statistics AddCounters(StoreState& store, Statistics measured) {
  Statistics all = store.caches->ReadCounters();
  all.attached = false;
  if (const Writer* writer = store.writer()) all.writes = writer->write_count();
  all.transactions = {store.commits.Sum(), store.conflicts.Sum()};
  all.dram = measured.dram;
  all.database = measured.database;
  all.flash.misses += measured.flash.misses;
  all.flash.buffer_bytes += measured.flash.buffer_bytes;
  // The tables that exist, each with its counts. Both lists are in the order of their names.
  for (TableStatistics& table : measured.tables) {
    const auto found = std::ranges::lower_bound(all.tables, table.name, {}, &TableStatistics::name);
    if (found == all.tables.end() || found->name != table.name) continue;
    const TableStatistics sizes = std::exchange(table, *found);
    for (const auto size : kTableSizes) table.*size = sizes.*size;
  }
  all.tables = std::move(measured.tables);
  if (all.timed) {
    all.waits.log_sync_nanoseconds = store.caches->meter().durable_write_nanoseconds.Sum();
    all.waits.write_stall_nanoseconds = measured.waits.write_stall_nanoseconds;
  }
  return all;
}

}  // namespace warmstone::internal
