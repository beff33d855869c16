#include "db/metrics/fields.h"

namespace warmstone {
namespace {

// clang-format off
#define WARMSTONE_FIELD(member, traits, help) \
  {#member, traits, help, [](auto& record) -> auto& { return record.member; }}
// clang-format on

constexpr Field<Statistics> kStoreNumbers[] = {
    WARMSTONE_FIELD(uptime_nanoseconds, kGauge, "Time since opening"),
    WARMSTONE_FIELD(gets, kStoreOnly, "Keys asked for by Get and MultiGet"),
    WARMSTONE_FIELD(writes, kStoreOnly, "Puts, additions, deletes and range deletes"),
    WARMSTONE_FIELD(transactions.commits, kStoreOnly, "Transactions that have committed"),
    WARMSTONE_FIELD(transactions.conflicts, kStoreOnly, "Commits that failed for a conflict"),

    WARMSTONE_FIELD(served.by_dram, kStoreOnly, "Gets that read neither flash nor disk"),
    WARMSTONE_FIELD(served.by_flash, kStoreOnly, "Gets that read flash and no disk"),
    WARMSTONE_FIELD(served.by_disk, kStoreOnly, "Gets that read the disk"),
    WARMSTONE_FIELD(served.failed, kStoreOnly, "Gets that ended in an error"),

    WARMSTONE_FIELD(waits.cpu_nanoseconds, kTimed, "Processor time of the whole process"),
    WARMSTONE_FIELD(waits.disk_read_nanoseconds, kTimed, "Time in disk reads for Gets and cursors"),
    WARMSTONE_FIELD(waits.flash_read_nanoseconds, kTimed, "Time in flash reads"),
    WARMSTONE_FIELD(waits.log_sync_nanoseconds, kTimed, "Time waiting for the log to be synced"),
    WARMSTONE_FIELD(waits.write_stall_nanoseconds, kTimed | kStoreOnly,
                    "Time that writes waited for compaction"),
    WARMSTONE_FIELD(waits.background_read_nanoseconds, kTimed, "Time in background disk reads"),

    WARMSTONE_FIELD(dram.row_hits, kStoreOnly, "Rows found in DRAM"),
    WARMSTONE_FIELD(dram.block_hits, kStoreOnly, "Blocks found in DRAM"),
    WARMSTONE_FIELD(dram.row_bytes, kGauge | kStoreOnly, "Memory for cached rows"),
    WARMSTONE_FIELD(dram.block_bytes, kGauge | kStoreOnly, "Memory for cached blocks"),
    WARMSTONE_FIELD(dram.table_reader_bytes, kGauge | kStoreOnly, "Memory for indexes and filters"),
    WARMSTONE_FIELD(dram.write_buffer_bytes, kGauge | kStoreOnly, "Memory for write buffers"),
    WARMSTONE_FIELD(dram.pinned_bytes, kGauge | kStoreOnly, "Memory that cursors keep in use"),

    WARMSTONE_FIELD(database.table_files, kGauge | kStoreOnly, "Table files"),
    WARMSTONE_FIELD(database.file_bytes, kGauge | kStoreOnly, "Size of the table and blob files"),
    WARMSTONE_FIELD(database.cursors, kGauge | kStoreOnly, "Open cursors"),
    WARMSTONE_FIELD(database.snapshots, kGauge | kStoreOnly, "Open snapshots"),
    WARMSTONE_FIELD(database.compaction_backlog_bytes, kGauge | kStoreOnly,
                    "What compaction has yet to rewrite"),
    WARMSTONE_FIELD(database.compactions_running, kGauge | kStoreOnly, "Compactions under way"),
    WARMSTONE_FIELD(database.writes_stalled, kGauge | kStoreOnly,
                    "1 while writes wait for compaction"),

    WARMSTONE_FIELD(disk.reads, kCount, "Reads of table and blob files"),
    WARMSTONE_FIELD(disk.background_reads, kCount, "Reads for compaction, checks and backup"),
    WARMSTONE_FIELD(disk.bytes_read, kCount, "Read from table and blob files"),
    WARMSTONE_FIELD(disk.writes, kCount, "Writes to the database's files"),
    WARMSTONE_FIELD(disk.bytes_written, kCount, "Written to the database's files"),
    WARMSTONE_FIELD(disk.errors, kCount, "Failed disk reads, writes and syncs"),

    WARMSTONE_FIELD(flash.hits, kCount, "Rows and blocks found on flash"),
    WARMSTONE_FIELD(flash.row_hits, kCount, "Rows found on flash"),
    WARMSTONE_FIELD(flash.misses, kCount, "Rows and blocks not found on flash"),
    WARMSTONE_FIELD(flash.bypassed, kCount, "Lookups that skipped a slow or failed device"),
    WARMSTONE_FIELD(flash.admitted, kCount, "Entries taken onto flash"),
    WARMSTONE_FIELD(flash.refused_by_admission, kCount, "Entries unlikely to be read again"),
    WARMSTONE_FIELD(flash.refused_by_budget, kCount, "Entries past the write budget"),
    WARMSTONE_FIELD(flash.refused_too_large, kCount, "Entries too large to cache"),
    WARMSTONE_FIELD(flash.dropped, kCount, "Entries that found no buffer, index or device"),
    WARMSTONE_FIELD(flash.evicted, kCount, "Entries evicted"),
    WARMSTONE_FIELD(flash.reinserted, kCount, "Entries kept at eviction and written again"),
    WARMSTONE_FIELD(flash.bytes_read, kCount, "Read from flash"),
    WARMSTONE_FIELD(flash.bytes_written, kCount, "Written to flash, metadata included"),
    WARMSTONE_FIELD(flash.entries, kGauge, "Rows and blocks on flash"),
    WARMSTONE_FIELD(flash.rows, kGauge, "Rows on flash"),
    WARMSTONE_FIELD(flash.used_bytes, kGauge, "Flash that holds live entries"),
    WARMSTONE_FIELD(flash.capacity_bytes, kGauge, "Flash that can hold entries"),
    WARMSTONE_FIELD(flash.index_bytes, kGauge, "Memory for the flash index"),
    WARMSTONE_FIELD(flash.admission_bytes, kGauge, "Memory for admission"),
    WARMSTONE_FIELD(flash.buffer_bytes, kGauge, "Memory for flash buffers and dictionaries"),
    WARMSTONE_FIELD(flash.devices, kGauge, "Flash devices configured"),
    WARMSTONE_FIELD(flash.devices_working, kGauge, "Flash devices in service"),
    WARMSTONE_FIELD(flash.devices_loading, kGauge, "Flash devices whose index is still loading"),
    WARMSTONE_FIELD(flash.io_errors, kCount, "Failed flash reads, writes and syncs"),
    WARMSTONE_FIELD(flash.damaged_entries, kCount, "Entries that failed their checksum"),
    WARMSTONE_FIELD(flash.refills_running, kGauge, "Databases that are refilling empty flash"),
    WARMSTONE_FIELD(flash.refill_listed, kCount, "Entries that refills have set out to put back"),
    WARMSTONE_FIELD(flash.refilled, kCount, "Entries that refills have put back"),
};

constexpr Field<Statistics, Latencies> kStoreHistograms[] = {
    WARMSTONE_FIELD(latencies.get, kTimed | kStoreOnly, "A sample of the Gets"),
    WARMSTONE_FIELD(latencies.write, kTimed | kStoreOnly, "A sample of the writes"),
    WARMSTONE_FIELD(latencies.disk_read, kTimed, "Disk reads for Gets and cursors"),
    WARMSTONE_FIELD(latencies.flash_read, kTimed, "Flash reads"),
    WARMSTONE_FIELD(latencies.log_sync, kTimed, "Syncs of the log"),
};

constexpr Field<TableStatistics> kTableNumbers[] = {
    WARMSTONE_FIELD(file_bytes, kGauge, "Size of the table's files"),
    WARMSTONE_FIELD(gets, kStoreOnly, "Keys asked for by Get and MultiGet"),
    WARMSTONE_FIELD(served.by_dram, kStoreOnly, "Gets that read neither flash nor disk"),
    WARMSTONE_FIELD(served.by_flash, kStoreOnly, "Gets that read flash and no disk"),
    WARMSTONE_FIELD(served.by_disk, kStoreOnly, "Gets that read the disk"),
    WARMSTONE_FIELD(served.failed, kStoreOnly, "Gets that ended in an error"),
    WARMSTONE_FIELD(flash_hits, kFlashByTable, "Rows and blocks found on flash"),
    WARMSTONE_FIELD(disk_reads, kCount, "Disk reads for Gets and cursors"),
    WARMSTONE_FIELD(disk_bytes_read, kCount, "Read from disk for Gets and cursors"),
    WARMSTONE_FIELD(disk_read_nanoseconds, kTimed, "Time in disk reads for Gets and cursors"),
    WARMSTONE_FIELD(background_reads, kCount, "Reads for compaction, checks and backup"),
    WARMSTONE_FIELD(disk_errors, kCount, "Failed disk reads"),
    WARMSTONE_FIELD(admitted, kFlashByTable, "Entries taken onto flash"),
    WARMSTONE_FIELD(admitted_bytes, kFlashByTable, "Flash taken by those entries"),
    WARMSTONE_FIELD(refused_by_admission, kFlashByTable, "Entries unlikely to be read again"),
    WARMSTONE_FIELD(refused_by_budget, kFlashByTable, "Entries past the write budget"),
    WARMSTONE_FIELD(refused_too_large, kFlashByTable, "Entries too large to cache"),
    WARMSTONE_FIELD(dropped, kFlashByTable, "Entries that found no buffer, index or device"),
    WARMSTONE_FIELD(table_reader_bytes, kGauge | kStoreOnly, "Memory for indexes and filters"),
    WARMSTONE_FIELD(write_buffer_bytes, kGauge | kStoreOnly, "Memory for write buffers"),
    WARMSTONE_FIELD(table_files, kGauge | kStoreOnly, "Table files"),
    WARMSTONE_FIELD(compaction_backlog_bytes, kGauge | kStoreOnly,
                    "What compaction has yet to rewrite"),
};

constexpr Field<TableStatistics, Latencies> kTableHistograms[] = {
    WARMSTONE_FIELD(get_latencies, kTimed | kStoreOnly, "A sample of the Gets"),
};

constexpr Field<FlashDeviceStatistics> kDeviceNumbers[] = {
    WARMSTONE_FIELD(working, kGauge, "1 while the device is in service"),
    WARMSTONE_FIELD(capacity_bytes, kGauge, "Flash that can hold entries"),
    WARMSTONE_FIELD(bytes_written, kCount, "Written to the device, metadata included"),
    WARMSTONE_FIELD(io_errors, kCount, "Failed reads, writes and syncs"),
    WARMSTONE_FIELD(uptime_nanoseconds, kGauge, "Time since the device was opened"),
};

#undef WARMSTONE_FIELD

}  // namespace

Fields<Statistics> StoreFields() { return {kStoreNumbers, kStoreHistograms}; }
Fields<TableStatistics> TableFields() { return {kTableNumbers, kTableHistograms}; }
Fields<FlashDeviceStatistics> DeviceFields() { return {kDeviceNumbers, {}}; }

}  // namespace warmstone
