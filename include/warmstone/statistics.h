// Plain copies of Warmstone's counters. Counts run from the moment of opening; sizes are current.
#pragma once

#include <cstdint>
#include <string>

namespace warmstone {

struct DramStatistics {
  uint64_t row_hits = 0;
  uint64_t block_hits = 0;
  uint64_t row_bytes = 0;
  uint64_t block_bytes = 0;
  // Indexes and filters that RocksDB holds outside the cache's budget.
  uint64_t table_reader_bytes = 0;
  uint64_t write_buffer_bytes = 0;
};

// Requests that went to the files of the database, whether or not the page cache served them.
struct DiskStatistics {
  uint64_t reads = 0;  // Of table and blob files.
  uint64_t writes = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
};

struct FlashStatistics {
  uint64_t hits = 0;      // Lookups of a row or a block that flash served.
  uint64_t row_hits = 0;  // The rows among them.
  uint64_t misses = 0;    // One Get can miss twice: its row, then its block.
  uint64_t bypassed = 0;  // The misses that skipped a slow, saturated or failed device.

  uint64_t admitted = 0;
  uint64_t refused_by_admission = 0;
  uint64_t refused_by_budget = 0;
  uint64_t refused_too_large = 0;
  uint64_t dropped = 0;  // The write buffer or the index was full, or no device was working.
  uint64_t evicted = 0;
  uint64_t reinserted = 0;  // Kept at eviction, and written again.

  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;  // Reinsertion and metadata included.

  uint64_t entries = 0;
  uint64_t rows = 0;  // The rows among the entries.
  uint64_t used_bytes = 0;
  uint64_t capacity_bytes = 0;
  // DRAM. The first two share FlashOptions::index_memory_bytes.
  uint64_t index_bytes = 0;
  uint64_t admission_bytes = 0;
  uint64_t buffer_bytes = 0;

  uint64_t devices = 0;          // As configured.
  uint64_t devices_working = 0;  // Fewer while one is failing, or was unusable at open.
  uint64_t io_errors = 0;
  uint64_t damaged_entries = 0;
  std::string last_error;  // Empty if there has been none.
};

struct Statistics {
  uint64_t gets = 0;    // Keys asked for by Get and MultiGet.
  uint64_t writes = 0;  // Puts, deletes and range deletes, alone or in batches.
  DramStatistics dram;
  FlashStatistics flash;
  DiskStatistics disk;
};

}  // namespace warmstone
