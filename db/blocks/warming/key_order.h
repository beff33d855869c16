// What warming needs its host for: only that can compare keys, or read a table file's index.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "db/blocks/table_file.h"

namespace warmstone {

struct BlockRange {
  bool operator==(const BlockRange&) const = default;

  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// Says which data block of a table file a key belongs in, without reading any; none past the last
// key. It keeps its index alive. One thread at a time.
using BlockLocator = std::function<std::optional<BlockRange>(std::string_view user_key)>;

// A table file's index, in memory, which makes locators. Safe from many threads.
using BlockIndex = std::function<BlockLocator()>;

// That of one column family. Safe from many threads.
class KeyOrder {
 public:
  virtual ~KeyOrder() = default;

  virtual int Compare(std::string_view a, std::string_view b) const = 0;
  // Empty if the index cannot be read.
  virtual BlockIndex ReadIndex(std::shared_ptr<TableFile> file) const = 0;
};

}  // namespace warmstone
