#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/index/index.h"
#include "cache/volume/open_volumes.h"

namespace warmstone {

struct Recovered {
  // The index's regions below this number are in use, the newest first.
  uint32_t region_count = 0;
  std::vector<SlotAddress> free_slots;
  uint64_t next_region_sequence = 0;

  // Of the checkpoint that the rows come from, if any were wanted and there is one.
  std::optional<std::string> tag;
  uint64_t next_checkpoint_sequence = 0;
  uint64_t checkpoint_bytes = 0;              // About what the next will take.
  std::vector<size_t> next_checkpoint_areas;  // For each volume.
};

// Fills an empty index from the footers, summaries and checkpoints, and reads no entry. It keeps
// every sound block that no checkpoint calls dead, and with `keep_rows` the rows that one
// checkpoint calls live. If the index cannot hold it all, the newest regions win. Logs one line for
// each device.
Recovered Recover(const OpenedVolumes& opened, bool keep_rows, Index& index, Monitor& monitor);

}  // namespace warmstone
