#include "db/store/core/statistics.h"

#include <rocksdb/statistics.h>

#include <algorithm>
#include <utility>

#include "db/store/core/writer.h"

namespace warmstone::internal {

Statistics MeasureDatabase(StoreState& store) {
  using Properties = rocksdb::DB::Properties;
  Statistics measured;
  if (store.catalog.db() == nullptr) return measured;
  DramStatistics& dram = measured.dram;
  // RocksDB counts what its secondary cache served among the block cache's hits.
  const rocksdb::Statistics& tickers = *store.rocks.options.statistics;
  const uint64_t victim_hits = tickers.getTickerCount(rocksdb::SECONDARY_CACHE_HITS);
  dram.block_hits =
      std::max(tickers.getTickerCount(rocksdb::BLOCK_CACHE_HIT), victim_hits) - victim_hits;
  measured.waits.write_stall_nanoseconds = tickers.getTickerCount(rocksdb::STALL_MICROS) * 1000;
  if (store.rows != nullptr) {
    dram.row_hits = store.rows->dram_hits();
    dram.row_bytes = store.rows->dram_bytes();
    measured.flash.buffer_bytes = store.rows->dictionary_bytes();
  }
  dram.block_bytes = store.rocks.block_cache->GetUsage();
  for (const TablePointer& table : store.catalog.Tables()) {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass && table->dropped) continue;  // Otherwise Close() is the caller.
    TableStatistics& sizes = measured.tables.emplace_back();
    sizes.name = table->name;
    sizes.file_bytes = table->Property(Properties::kLiveSstFilesSize);
    sizes.table_reader_bytes = table->Property(Properties::kEstimateTableReadersMem);
    sizes.write_buffer_bytes = table->Property(Properties::kSizeAllMemTables);
    dram.table_reader_bytes += sizes.table_reader_bytes;
    dram.write_buffer_bytes += sizes.write_buffer_bytes;
  }
  return measured;
}

Statistics AddCounters(StoreState& store, Statistics measured) {
  Statistics all = store.caches->ReadCounters();
  all.attached = false;
  if (const Writer* writer = store.writer()) all.writes = writer->write_count();
  all.dram = measured.dram;
  all.flash.buffer_bytes += measured.flash.buffer_bytes;
  // The tables that exist, each with its counts. Both lists are in the order of their names.
  for (TableStatistics& table : measured.tables) {
    const auto found = std::ranges::lower_bound(all.tables, table.name, {}, &TableStatistics::name);
    if (found == all.tables.end() || found->name != table.name) continue;
    const TableStatistics sizes = std::exchange(table, *found);
    table.file_bytes = sizes.file_bytes;
    table.table_reader_bytes = sizes.table_reader_bytes;
    table.write_buffer_bytes = sizes.write_buffer_bytes;
  }
  all.tables = std::move(measured.tables);
  if (all.timed) {
    all.waits.log_sync_nanoseconds = store.caches->meter().durable_write_nanoseconds.Sum();
    all.waits.write_stall_nanoseconds = measured.waits.write_stall_nanoseconds;
  }
  return all;
}

}  // namespace warmstone::internal
