// What the end of a table file says of its index. It is parsed in table_format.cc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace warmstone {

// After each block: its compression, then a checksum that covers that too.
inline constexpr size_t kBlockTrailerBytes = 5;

struct BlockHandle {
  uint64_t offset = 0;
  uint64_t bytes = 0;  // Without the trailer.
};

struct IndexFormat {
  // RocksDB's BlockBasedTableOptions::IndexType.
  enum Kind : uint32_t { kBinary, kHash, kPartitioned, kWithFirstKeys };

  BlockHandle block;  // Unchecked. Of a partitioned index, its top level.
  uint32_t kind = kBinary;
  bool has_user_keys = false;  // Or else each ends in a sequence number and a type.
  bool has_delta_values = false;
};

// Absent unless ParseTableTail() finds a layout in the same bytes.
std::optional<IndexFormat> ParseIndexFormat(std::string_view tail, uint64_t file_bytes);

}  // namespace warmstone
