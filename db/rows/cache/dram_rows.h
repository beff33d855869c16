#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/row_key.h"
#include "util/grace_periods.h"

namespace warmstone {

// The rows in DRAM, evicted by SIEVE (Zhang et al., NSDI 2024): a hit only sets a flag, and a row
// that is never hit leaves quickly. A hit takes no lock and seldom writes to memory that threads
// share. It knows nothing of freshness.
//
// Flash does not see these hits, and would take the hottest rows for cold. So a hit now and then
// says that it is time to remind flash. Safe from many threads.
class DramRows {
 public:
  struct Hit {
    uint64_t epoch = 0;
    bool remind_flash = false;
  };
  struct Reminders {
    uint32_t flash_turnover = 0;  // Now. The next reminder is due two steps later.
    // For a row that flash does not have: remind at this hit instead, and ever more rarely after.
    uint8_t first_at_hit = 0;
    bool block_is_on_flash = false;
  };

  // It starts with no capacity, and is never given more than `max_capacity_bytes`.
  explicit DramRows(uint64_t max_capacity_bytes);
  ~DramRows();

  // It may, rarely, miss a row while another is being inserted.
  std::optional<Hit> Find(const RowKey& row, uint32_t flash_turnover, std::string& value);
  // Replaces any row with that key. One that is too large is left out.
  void Insert(const RowKey& row, std::string_view value, uint64_t epoch, Reminders reminders);
  // Starts to fetch from memory what a call for that row will need first.
  void Prefetch(const RowKey& row) const;
  // Returns whether the row was there, and had been hit or had its block on flash.
  bool Erase(const RowKey& row);
  // For a row found fresh at `old_epoch`, so that it need not be checked again.
  void RaiseEpoch(const RowKey& row, uint64_t old_epoch, uint64_t new_epoch);
  // For a row that has reached flash, or is not meant to.
  void StopCountingHits(const RowKey& row);

  // Evicts at once to fit. Bookkeeping counts against it. Removed rows that a stalled reader may
  // still hold come on top, and past a sixteenth of it they keep new rows out.
  void SetCapacity(uint64_t capacity_bytes);
  uint64_t used_bytes() const;

 private:
  class Shard;

  Shard& ShardOf(const RowKey& row) const;

  GracePeriods readers_;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace warmstone
