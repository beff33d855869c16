#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "db/blocks/table_file.h"
#include "db/blocks/warming/heat_tracker.h"

namespace warmstone {

// The parts of a new table file that belong on flash.
class WarmingPlan {
 public:
  // The hottest blocks take the room that their inputs have on flash, and as much of `spare_bytes`
  // as they can use, which is deducted. Other blocks with hot keys must pass admission. See
  // FileRecord for `rounding_bytes`.
  WarmingPlan(std::span<const BlockHeat> blocks, const TableLayout& layout, uint64_t& spare_bytes,
              uint32_t rounding_bytes = 1);

  uint64_t bytes() const { return bytes_; }
  size_t size() const { return parts_.size(); }
  // Reads the parts back, neighbours together, and offers them. Stops at a read error.
  void CarryOut(const TableFile& file) const;

 private:
  struct Part {
    uint64_t offset = 0;
    uint32_t bytes = 0;
    Piece piece = Piece::kBlock;
    uint8_t heat = 0;
    bool skip_admission = false;
  };

  void ChooseBlocks(std::span<const BlockHeat> blocks, const TableLayout& layout,
                    uint64_t& spare_bytes);
  void ChooseExtents(std::span<const BlockHeat> blocks, const TableLayout& layout);
  void Place(const TableFile& file, std::span<const Part> parts, const FileWindow& window) const;

  std::vector<Part> parts_;  // By offset.
  uint64_t bytes_ = 0;
  bool rounds_blocks_;
};

}  // namespace warmstone
