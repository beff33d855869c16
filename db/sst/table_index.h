#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/sst/table_format.h"

namespace warmstone {

// The data blocks of a table file, as its index lists them: in order, and without overlap.
class TableIndex {
 public:
  struct Block {
    uint64_t offset = 0;
    uint32_t bytes = 0;  // With the trailer.
    uint32_t key_end = 0;
  };
  // Fills all of `out` from that offset of the file, and returns whether it could.
  using ReadFunction = std::function<bool(uint64_t offset, std::span<char> out)>;

  // The file may hold anything. Absent if it is not the one of `layout`, if its index is damaged,
  // empty or of an unknown kind or compression, or if that would take more than `most_bytes` of
  // memory. Reading takes a few times as much.
  static std::optional<TableIndex> Read(const TableLayout& layout, const ReadFunction& read,
                                        size_t most_bytes);

  size_t size() const { return blocks_.size(); }
  const Block& block(size_t index) const { return blocks_[index]; }
  // A user key: none in that block comes after it, and none in the next before it.
  std::string_view separator(size_t index) const {
    const size_t begin = index == 0 ? 0 : blocks_[index - 1].key_end;
    return std::string_view(keys_).substr(begin, blocks_[index].key_end - begin);
  }
  size_t memory_bytes() const { return keys_.size() + blocks_.size() * sizeof(Block); }

 private:
  class Parser;

  std::vector<Block> blocks_;
  std::string keys_;
};

}  // namespace warmstone
