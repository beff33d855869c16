// Looking after a flash path from outside a running cache. A path is a directory or a block device.
// Each call fails with kAlreadyExists for a path that holds something else, and those that write
// fail with kBusy while it is in use.
#pragma once

#include <cstdint>
#include <string>

#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

struct FlashInfo {
  bool block_device = false;
  uint32_t format_version = 0;  // 0 if the header is gone.
  bool sound = false;           // The header is intact and current; else the rest is zero.
  uint64_t size_bytes = 0;
  uint64_t region_bytes = 0;
  uint64_t regions = 0;
  uint64_t regions_used = 0;
  uint64_t entries_written = 0;  // Those that were live at the last checkpoint.
};

// Works beside a running cache. kNotFound if the path holds none.
Result<FlashInfo> InspectFlash(const std::string& path);

// Makes the path an empty cache and returns true, or leaves a sound one alone and returns false. A
// size of 0 takes all of a block device. A block device that is neither still ours nor blank at
// both ends needs `force`.
Result<bool> FormatFlash(const FlashDevice& device, bool force);

// Leaves nothing but the header to be read: from all of a block device, which stays claimed, or
// from the flash file under any of its names.
Status ClearFlash(const std::string& path);

}  // namespace warmstone
