// Divides a store's DRAM among its uses. docs/memory.md explains the shares.
#pragma once

#include <cstdint>

#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

struct MemoryPlan {
  uint64_t cache_bytes = 0;             // Rows and blocks, and the indexes that are paged.
  uint64_t write_buffer_bytes = 0;      // One of one table.
  uint64_t all_write_buffer_bytes = 0;  // 0 leaves it to the size and the number of one table's.
  uint64_t index_bytes = 0;             // The indexes and filters that open table files hold.
  int open_files = 0;
  uint64_t flash_index_bytes = 0;  // As FlashOptions::index_memory_bytes.
  bool derives_flash_index = false;
  uint64_t dictionary_bytes = 0;
  uint64_t compaction_readahead_bytes = 0;  // For each file that a compaction is in.
  uint64_t table_file_bytes = 0;
  uint64_t first_level_bytes = 0;
};

// Fails with kInvalidArgument, saying what would do, if Options::memory_bytes is too little.
Result<MemoryPlan> PlanMemory(const Options& options);

}  // namespace warmstone
