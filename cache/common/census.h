// What the flash cache tells of its contents, for a record of them that is kept elsewhere.
#pragma once

#include <cstdint>
#include <vector>

namespace warmstone {

struct DeviceCensus {
  // Random, and the same for as long as the device keeps its index. A wiped one gets another.
  uint64_t generation = 0;
  // All that it has admitted in this generation. A crash sets it back a little.
  uint64_t admitted_bytes = 0;
  uint64_t capacity_bytes = 0;
  uint64_t used_bytes = 0;
  uint64_t rows = 0;
  uint64_t free_index_bytes = 0;
  // Shards of rows are numbered first. A row's is HashToRange() of its name's hash.
  uint32_t row_shards = 0;
  uint32_t block_shards = 0;
  bool loading = false;
  bool working = false;
  bool has_room = false;  // New entries would displace nothing.
};

struct ListedRow {
  uint32_t short_hash = 0;
  bool has_credit = false;
};

struct ListedBlock {
  uint32_t group = 0;
  uint64_t hash = 0;
  uint32_t most_value_bytes = 0;  // Too many by up to 1/512.
  bool has_credit = false;
  bool is_kept = false;  // It has Priority::kKeep.
};

// The live entries of one shard, in no order.
struct ShardListing {
  std::vector<ListedRow> rows;
  std::vector<ListedBlock> blocks;
};

}  // namespace warmstone
