#include "db/rows/cache/dram_split.h"

#include <algorithm>

namespace warmstone {
namespace {

constexpr double kLeastRowShare = 1.0 / 16;
constexpr double kMostRowShare = 15.0 / 16;
// A larger cache takes more reads to show what a change did, so it remembers more.
constexpr uint64_t kBytesPerRememberedHit = 1024;
constexpr double kLeastRememberedHits = 4096;

}  // namespace

uint64_t DramSplit::Update(const Reading& reading) {
  // The block counts go back if the user resets RocksDB's statistics.
  const auto since = [](uint64_t now, uint64_t then) {
    return static_cast<double>(now - std::min(now, then));
  };
  recent_row_hits_ += since(reading.row_hits, last_.row_hits);
  recent_block_hits_ += since(reading.block_hits, last_.block_hits);
  last_ = reading;

  const double total = recent_row_hits_ + recent_block_hits_;
  const double row_share = std::clamp(recent_row_hits_ / total, kLeastRowShare, kMostRowShare);
  const auto budget = static_cast<double>(budget_bytes_);
  const double remembered = std::max(budget / kBytesPerRememberedHit, kLeastRememberedHits);
  if (total > remembered) {
    recent_row_hits_ *= remembered / total;
    recent_block_hits_ *= remembered / total;
  }

  // Each side keeps this much room to grow into.
  const uint64_t headroom_bytes = budget_bytes_ / 16;
  const uint64_t unfilled_by_blocks =
      budget_bytes_ - std::min(reading.block_bytes + headroom_bytes, budget_bytes_);
  const uint64_t wanted_bytes =
      std::min(std::max(static_cast<uint64_t>(row_share * budget), unfilled_by_blocks),
               reading.row_bytes + headroom_bytes);
  // Every move evicts something, so small ones are not made.
  const uint64_t move_bytes =
      std::max(wanted_bytes, row_capacity_bytes_) - std::min(wanted_bytes, row_capacity_bytes_);
  if (move_bytes >= budget_bytes_ / 64) row_capacity_bytes_ = wanted_bytes;
  return row_capacity_bytes_;
}

}  // namespace warmstone
