// Plain copies of Warmstone's counters. Counts run from the moment of opening; sizes are current.
// Figures marked "Store only" are 0 for attached databases, whose calls Warmstone never sees.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/export.h"

namespace warmstone {

// How long requests took.
struct WARMSTONE_EXPORT Latencies {
  static constexpr size_t kBuckets = 28;
  // A bucket counts the times up to this, and above the limit of the one before. The last has none.
  static constexpr uint64_t LimitNanoseconds(size_t bucket) { return uint64_t{128} << bucket; }

  uint64_t count() const;
  // The time that `percent` of the requests did not exceed, interpolated within its bucket. 0 if
  // there were none.
  double PercentileNanoseconds(double percent) const;

  std::array<uint64_t, kBuckets> buckets{};
  uint64_t sum_nanoseconds = 0;
};

struct LatencyStatistics {
  Latencies get;         // Store only, and a sample: a few calls in 1,000. MultiGet is left out.
  Latencies write;       // The same.
  Latencies disk_read;   // Those in the foreground.
  Latencies flash_read;  // Reads that were issued together count as one.
  Latencies log_sync;
};

// Where the time went, summed over threads, so it can be more than the time that has passed.
struct WaitStatistics {
  // Of the whole process, the caller's own work included.
  uint64_t cpu_nanoseconds = 0;
  uint64_t disk_read_nanoseconds = 0;  // In the foreground: for Gets and cursors.
  uint64_t flash_read_nanoseconds = 0;
  // In a Store, all the time of durable writes, of which many can wait for one sync. In attached
  // databases, that of the syncs themselves.
  uint64_t log_sync_nanoseconds = 0;
  // Store only: RocksDB held writes back until compaction had caught up.
  uint64_t write_stall_nanoseconds = 0;
  // No Get waits for these: compaction, verification and backup.
  uint64_t background_read_nanoseconds = 0;
};

// Store only: Gets by the slowest place that they had to read. A MultiGet counts one key for each
// of its disk reads and flash hits, and the rest for DRAM.
struct ServedStatistics {
  uint64_t by_dram = 0;
  uint64_t by_flash = 0;
  uint64_t by_disk = 0;
  uint64_t failed = 0;  // With an error other than kNotFound. The four add up to `gets`.
};

// Store only.
struct DramStatistics {
  uint64_t row_hits = 0;
  uint64_t block_hits = 0;
  uint64_t row_bytes = 0;
  uint64_t block_bytes = 0;
  // Open table files, with the indexes and filters that they hold. The others are among the blocks.
  uint64_t table_reader_bytes = 0;
  uint64_t write_buffer_bytes = 0;
  // The part of the blocks and write buffers that cannot be freed while cursors are on it.
  uint64_t pinned_bytes = 0;
};

// Store only: the state of the database now.
struct DatabaseStatistics {
  uint64_t table_files = 0;
  uint64_t file_bytes = 0;  // Of those, and of blob files.
  uint64_t cursors = 0;
  uint64_t snapshots = 0;  // Copies of one count once.

  // What RocksDB expects to rewrite to bring every level down to its size.
  uint64_t compaction_backlog_bytes = 0;
  uint64_t compactions_running = 0;
  // 1 or 0: writes are slowed, or stopped, until flushes and compactions have caught up.
  uint64_t writes_stalled = 0;
};

// Store only. Each run of the function of Store::Transact() is a transaction.
struct TransactionStatistics {
  uint64_t commits = 0;  // Those without writes too.
  uint64_t conflicts = 0;
};

// Requests that went to the files of the database, whether or not the page cache served them.
struct DiskStatistics {
  uint64_t reads = 0;  // Of table and blob files.
  uint64_t writes = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
  uint64_t background_reads = 0;  // Those among `reads` for compaction, verification and backup.
  uint64_t errors = 0;            // Failed reads, writes and syncs.
};

struct WARMSTONE_EXPORT FlashDeviceStatistics {
  // How long a new device would last at the rate of writing so far, if it is rated for
  // `endurance_bytes` (its TBW). Infinite if nothing has been written.
  double LifeYears(uint64_t endurance_bytes) const;

  std::string path;
  uint64_t working = 0;  // 1 or 0.
  uint64_t capacity_bytes = 0;
  uint64_t bytes_written = 0;
  uint64_t io_errors = 0;
  uint64_t uptime_nanoseconds = 0;  // Since it was opened.
};

struct FlashStatistics {
  uint64_t hits = 0;      // Lookups of a row or a block that flash served.
  uint64_t row_hits = 0;  // The rows among them.
  // One Get can miss twice: its row, then its block. A key that is absent has no row to miss.
  uint64_t misses = 0;
  uint64_t bypassed = 0;  // Lookups that skipped a slow, saturated or failed device.

  uint64_t admitted = 0;
  uint64_t refused_by_admission = 0;
  uint64_t refused_by_budget = 0;
  uint64_t refused_too_large = 0;
  uint64_t dropped = 0;  // The write buffer or index was full, or devices were failing or loading.
  uint64_t evicted = 0;
  uint64_t reinserted = 0;  // Kept at eviction, and written again.

  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;  // Reinsertion and metadata included.

  uint64_t entries = 0;
  uint64_t rows = 0;  // The rows among the entries.
  uint64_t used_bytes = 0;
  uint64_t capacity_bytes = 0;
  // DRAM. The first two share FlashOptions::index_memory_bytes. The third is what waits to be
  // written: regions, open pages of rows, and changes of the index.
  uint64_t index_bytes = 0;
  uint64_t admission_bytes = 0;
  uint64_t buffer_bytes = 0;  // Write buffers, and the dictionaries that compress rows.

  uint64_t devices = 0;          // As configured.
  uint64_t devices_working = 0;  // Fewer while one is failing, or was unusable at open.
  // Those whose index is still being read after opening. They admit nothing yet, and what they are
  // about to serve counts among the entries.
  uint64_t devices_loading = 0;
  uint64_t io_errors = 0;
  uint64_t damaged_entries = 0;
  std::string last_error;  // Empty if there has been none.

  // Flash that came back empty is refilled in the background, from each database's record of what
  // was hot. Entries that are outdated, or find no room, keep the third below the second.
  uint64_t refills_running = 0;  // Databases. One that has work to do counts once it is open.
  uint64_t refill_listed = 0;    // Entries in the records that have been read so far.
  uint64_t refilled = 0;         // Entries put back.

  std::vector<FlashDeviceStatistics> by_device{};  // Those that could be opened.
};

// One table, or the attached column families of one name. The caches do not record whose an entry
// is, so evictions and cached bytes are not known by table; in FlashMode::kVictim, neither are
// flash hits and admissions.
struct TableStatistics {
  std::string name;
  // Its table and blob files. In attached databases, those that RocksDB has opened.
  uint64_t file_bytes = 0;

  uint64_t gets = 0;  // Store only.
  ServedStatistics served;
  Latencies get_latencies;

  // For Gets and cursors.
  uint64_t flash_hits = 0;
  uint64_t disk_reads = 0;
  uint64_t disk_bytes_read = 0;
  uint64_t disk_read_nanoseconds = 0;

  uint64_t background_reads = 0;  // Not among `disk_reads`.
  uint64_t disk_errors = 0;       // Failed reads.

  // As in FlashStatistics.
  uint64_t admitted = 0;
  uint64_t admitted_bytes = 0;
  uint64_t refused_by_admission = 0;
  uint64_t refused_by_budget = 0;
  uint64_t refused_too_large = 0;
  uint64_t dropped = 0;

  // Store only, as in DramStatistics and DatabaseStatistics.
  uint64_t table_reader_bytes = 0;
  uint64_t write_buffer_bytes = 0;
  uint64_t table_files = 0;
  uint64_t compaction_backlog_bytes = 0;
};

struct Statistics {
  uint64_t gets = 0;    // Store only: keys asked for by Get and MultiGet.
  uint64_t writes = 0;  // Store only: puts, additions and deletes, alone or in batches.
  DramStatistics dram;
  FlashStatistics flash;
  DiskStatistics disk;
  ServedStatistics served{};
  WaitStatistics waits{};
  LatencyStatistics latencies{};
  std::vector<TableStatistics> tables{};  // By name, in bytewise order.
  uint64_t uptime_nanoseconds = 0;

  // These tell a figure that is not known from one that is 0.
  bool attached = false;       // From a FlashTier, not from a Store.
  bool timed = true;           // There are waits and latencies: see Options::record_workload.
  bool flash_by_table = true;  // False in FlashMode::kVictim.

  DatabaseStatistics database{};
  TransactionStatistics transactions{};
};

// In Prometheus's text format, version 0.0.4, without the figures that are not known. Every series
// gets the label `database`, unless that is empty. Safe from many threads.
WARMSTONE_EXPORT std::string FormatPrometheus(const Statistics& statistics,
                                              std::string_view database = {});

}  // namespace warmstone
