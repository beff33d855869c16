#pragma once

#include <cstdint>

namespace warmstone {

// What has been read for one thread since it started. The difference across a Get is its cost.
struct ThreadReads {
  uint64_t disk_reads = 0;  // Of table and blob files.
  uint64_t flash_block_hits = 0;
};

inline ThreadReads& ThisThreadReads() {
  thread_local ThreadReads reads;
  return reads;
}

}  // namespace warmstone
