#include <rocksdb/db.h>
#include <rocksdb/statistics.h>

#include <algorithm>
#include <utility>

#include "db/metrics/saver.h"
#include "db/rocks/compat.h"
#include "db/store/core/store_state.h"

namespace warmstone::internal {
namespace {

TableStatistics MeasureTable(const TableState& table) {
  using Properties = rocksdb::DB::Properties;
  TableStatistics sizes;
  sizes.name = table.name;
  rocksdb::ColumnFamilyHandle* const family = table.family.get();
  table.db->GetIntProperty(family, Properties::kLiveSstFilesSize, &sizes.file_bytes);
  table.db->GetIntProperty(family, Properties::kEstimateTableReadersMem, &sizes.table_reader_bytes);
  table.db->GetIntProperty(family, Properties::kSizeAllMemTables, &sizes.write_buffer_bytes);
  return sizes;
}

// The tables that exist, each with its counts. Both lists are in the order of their names.
std::vector<TableStatistics> WithCounts(std::vector<TableStatistics> tables,
                                        const std::vector<TableStatistics>& counted) {
  for (TableStatistics& table : tables) {
    const auto found = std::ranges::lower_bound(counted, table.name, {}, &TableStatistics::name);
    if (found == counted.end() || found->name != table.name) continue;
    const TableStatistics sizes = std::exchange(table, *found);
    table.file_bytes = sizes.file_bytes;
    table.table_reader_bytes = sizes.table_reader_bytes;
    table.write_buffer_bytes = sizes.write_buffer_bytes;
  }
  return tables;
}

}  // namespace

Statistics StoreState::GetStatistics() {
  if (const Gate::Pass pass = gate_.Enter()) return ReadCounters(MeasureDatabase(false));
  const MutexLock lock(close_mutex_);
  return final_statistics_.value_or(Statistics());
}

void StoreState::StartSaving() {
  saver_ = std::make_unique<Saver>(
      meter_,
      [this]() -> std::optional<Statistics> {
        const Gate::Pass pass = gate_.Enter();
        if (!pass || !file_system_->CheckInPlace().ok()) return std::nullopt;
        Result<Statistics> read = guard_->Run(
            [this]() -> Result<Statistics> { return ReadCounters(MeasureDatabase(false)); });
        return read.ok() ? std::optional(*std::move(read)) : std::nullopt;
      },
      [this](LogLevel level, std::string_view line) { log_.Write(level, line); });
  saver_->Begin(directory_.path());
}

Statistics StoreState::MeasureDatabase(bool closing) const {
  Statistics measured;
  if (catalog_.db() == nullptr) return measured;
  DramStatistics& dram = measured.dram;
  // RocksDB counts what its secondary cache served among the block cache's hits.
  const rocksdb::Statistics& tickers = *rocksdb_options_.statistics;
  const uint64_t victim_hits = tickers.getTickerCount(rocksdb::SECONDARY_CACHE_HITS);
  dram.block_hits =
      std::max(tickers.getTickerCount(rocksdb::BLOCK_CACHE_HIT), victim_hits) - victim_hits;
  measured.waits.write_stall_nanoseconds = tickers.getTickerCount(rocksdb::STALL_MICROS) * 1000;
  if (rows_ != nullptr) {
    dram.row_hits = rows_->dram_hits();
    dram.row_bytes = rows_->dram_bytes();
  }
  dram.block_bytes = block_cache_->GetUsage();
  for (const Catalog::TablePointer& table : catalog_.Tables()) {
    const Gate::Pass pass = table->gate.Enter();
    if (!pass && !closing) continue;  // It has just been dropped.
    const TableStatistics& sizes = measured.tables.emplace_back(MeasureTable(*table));
    dram.table_reader_bytes += sizes.table_reader_bytes;
    dram.write_buffer_bytes += sizes.write_buffer_bytes;
  }
  return measured;
}

Statistics StoreState::ReadCounters(Statistics measured) const {
  Statistics all = meter_->Read(flash_.get());
  all.attached = false;
  all.writes = writes_.Sum();
  all.dram = measured.dram;
  all.tables = WithCounts(std::move(measured.tables), all.tables);
  if (all.timed) {
    all.waits.log_sync_nanoseconds = meter_->durable_write_nanoseconds.Sum();
    all.waits.write_stall_nanoseconds = measured.waits.write_stall_nanoseconds;
  }
  return all;
}

}  // namespace warmstone::internal
