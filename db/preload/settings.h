// What `warmstone run` and the preloaded library agree on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "cache/flash_settings.h"
#include "util/errors.h"

namespace warmstone {

// Holds what FlashOptions::Parse() reads. Without it reads are only sampled.
inline constexpr const char* kFlashVariable = "WARMSTONE_FLASH";
// How many processes can have flash at once. 1 if it is not set.
inline constexpr const char* kProcessesVariable = "WARMSTONE_PROCESSES";
inline constexpr uint64_t kMostFlashProcesses = 256;

// One of `count` equal shares. Each is a cache of its own, in a directory inside each path. Fails
// with kInvalidArgument if it is too small, or for a mode that needs RocksDB's help.
inline Result<FlashOptions> ShareOfFlash(FlashOptions whole, uint64_t index, uint64_t count) {
  if (whole.mode == FlashMode::kVictim) {
    return InvalidArgument("flash setting mode: an unmodified program can only cache blocks");
  }
  whole.mode = FlashMode::kBlocks;
  if (count == 1) return whole;
  // 0 means the default, so a limit must not become that.
  const auto divide = [count](uint64_t& limit) {
    limit = limit == 0 ? 0 : std::max<uint64_t>(limit / count, 1);
  };
  divide(whole.index_memory_bytes);
  divide(whole.write_budget_bytes_per_second);
  for (FlashDevice& device : whole.devices) {
    device = {device.path + "/share-" + std::to_string(index), device.size_bytes / count};
  }
  const Status valid = ValidateFlashOptions(whole);
  if (valid.ok()) return whole;
  return InvalidArgument("in each of " + std::to_string(count) + " processes: " + valid.message());
}

}  // namespace warmstone
