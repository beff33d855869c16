#include "db/blocks/warming/warming_plan.h"

#include <algorithm>
#include <cmath>

#include "db/blocks/warming/neighbours.h"

namespace warmstone {
namespace {

// A block that owes less of itself than this to cached ones is taken for cold.
constexpr float kMinInheritedFraction = 0.15F;

uint64_t EndOf(std::span<const BlockHeat> blocks, size_t index, const TableLayout& layout) {
  if (blocks[index].bytes > 0) return blocks[index].offset + blocks[index].bytes;
  return std::min(index + 1 < blocks.size() ? blocks[index + 1].offset : layout.data_bytes,
                  layout.data_bytes);
}

// The blocks that begin in one unit share a key on flash, so they become one, which holds them all.
std::vector<BlockHeat> RoundOut(std::span<const BlockHeat> blocks, const TableLayout& layout,
                                uint64_t unit) {
  std::vector<BlockHeat> windows;
  for (size_t next = 0; next < blocks.size();) {
    const size_t first = next;
    BlockHeat window{.offset = AlignDown(blocks[first].offset, unit)};
    for (; next < blocks.size() && blocks[next].offset < window.offset + unit; ++next) {
      window.heat += blocks[next].heat;
      window.block_bytes += blocks[next].block_bytes;
    }
    const uint64_t end = EndOf(blocks, next - 1, layout);
    window.bytes = std::min(AlignUp(end, unit), layout.file_bytes) - window.offset;
    // Each block of an input's window has passed on all of its heat, but only its own bytes.
    window.heat /= static_cast<float>(next - first);
    window.block_bytes *=
        static_cast<float>(window.bytes) / static_cast<float>(end - blocks[first].offset);
    windows.push_back(window);
  }
  return windows;
}

}  // namespace

WarmingPlan::WarmingPlan(std::span<const BlockHeat> blocks, const TableLayout& layout,
                         uint64_t& spare_bytes, uint32_t rounding_bytes)
    : rounds_blocks_(rounding_bytes > 1) {
  if (rounds_blocks_) {
    ChooseBlocks(RoundOut(blocks, layout, rounding_bytes), layout, spare_bytes);
  } else {
    ChooseBlocks(blocks, layout, spare_bytes);
  }
  ChooseExtents(blocks, layout);
  std::ranges::sort(parts_, {}, &Part::offset);
  for (const Part& part : parts_) bytes_ += part.bytes;
}

void WarmingPlan::ChooseBlocks(std::span<const BlockHeat> blocks, const TableLayout& layout,
                               uint64_t& spare_bytes) {
  struct Candidate {
    size_t index;
    uint32_t bytes;
    bool inherits;
    float rank;
  };
  std::vector<Candidate> candidates;
  double inherited_bytes = 0;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const BlockHeat& block = blocks[index];
    inherited_bytes += block.block_bytes;
    const uint64_t end = EndOf(blocks, index, layout);
    if (end <= block.offset || end - block.offset > Neighbours<Part>::kMaxReadBytes) continue;
    const auto bytes = static_cast<uint32_t>(end - block.offset);
    const bool inherits = block.block_bytes >= kMinInheritedFraction * static_cast<float>(bytes);
    if (inherits || block.key_heat > 0) {
      candidates.push_back(
          {index, bytes, inherits, block.heat + static_cast<float>(block.key_heat)});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);

  uint64_t room_bytes = static_cast<uint64_t>(inherited_bytes) + spare_bytes;
  for (const Candidate& candidate : candidates) {
    const BlockHeat& block = blocks[candidate.index];
    const bool has_room = candidate.inherits && candidate.bytes <= room_bytes;
    if (has_room) room_bytes -= candidate.bytes;
    if (!has_room && block.key_heat == 0) continue;
    const int heat = std::max(static_cast<int>(std::lround(block.heat)), block.key_heat);
    parts_.push_back({.offset = block.offset,
                      .bytes = candidate.bytes,
                      .heat = static_cast<uint8_t>(std::min(heat, kMaxHeat)),
                      .skip_admission = has_room});
  }
  spare_bytes = std::min(spare_bytes, room_bytes);
}

void WarmingPlan::ChooseExtents(std::span<const BlockHeat> blocks, const TableLayout& layout) {
  std::vector<float> scanned_bytes(layout.data_bytes / kExtentBytes + 1);
  for (size_t index = 0; index < blocks.size(); ++index) {
    const uint64_t begin = blocks[index].offset;
    const uint64_t end = EndOf(blocks, index, layout);
    for (uint64_t at = begin; at < end; at = AlignUp(at + 1, kExtentBytes)) {
      const uint64_t overlap = std::min(AlignUp(at + 1, kExtentBytes), end) - at;
      scanned_bytes[at / kExtentBytes] += blocks[index].scanned_bytes *
                                          static_cast<float>(overlap) /
                                          static_cast<float>(end - begin);
    }
  }
  for (uint64_t offset = 0; offset < layout.data_bytes; offset += kExtentBytes) {
    const uint64_t data_bytes = std::min(kExtentBytes, layout.data_bytes - offset);
    if (2 * scanned_bytes[offset / kExtentBytes] < static_cast<float>(data_bytes)) continue;
    parts_.push_back(
        {.offset = offset,
         .bytes = static_cast<uint32_t>(std::min(kExtentBytes, layout.file_bytes - offset)),
         .piece = Piece::kExtent,
         .skip_admission = true});
  }
}

void WarmingPlan::CarryOut(const TableFile& file) const {
  FileWindow window;
  for (std::span<const Part> rest = parts_; !rest.empty();) {
    const Neighbours near(rest);
    if (!file.ReadDisk(near.begin, near.end, kBackgroundRead, window).ok()) return;
    Place(file, near.parts, window);
  }
}

void WarmingPlan::Place(const TableFile& file, std::span<const Part> parts,
                        const FileWindow& window) const {
  const auto is_unchecked = [&](const Part& part) {
    return rounds_blocks_ || part.piece == Piece::kExtent;
  };
  const bool trusted = std::ranges::any_of(parts, is_unchecked) &&
                       file.CanTrustUnchecked(window.offset, window.bytes);
  for (const Part& part : parts) {
    const std::string_view bytes = window.View(part.offset, part.bytes);
    // The check also rejects boundaries that RocksDB reported early, as with a dictionary.
    if (is_unchecked(part) ? trusted : file.layout().checker.IsBlock(part.offset, bytes)) {
      file.Offer(
          part.piece, part.offset, bytes,
          {.inherited_heat = part.heat, .skip_admission = part.skip_admission, .may_wait = true});
    }
  }
}

}  // namespace warmstone
