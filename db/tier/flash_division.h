// Flash that is divided equally among processes. Each share is a cache of its own, in a directory
// inside each path. The one share of undivided flash is the flash itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

// Fails with kInvalidArgument if it is too small, or for a mode that needs RocksDB's help.
Result<FlashOptions> ShareOfFlash(FlashOptions whole, uint64_t index, uint64_t count);

// The directories of the shares in a flash path, of any division, in order.
std::vector<std::string> ListSharesIn(const std::string& path);

// Deletes the caches that a division by another count has left, unless they are in use. They would
// take the room of this one's.
void DeleteOtherDivisions(const FlashOptions& whole, uint64_t count);

}  // namespace warmstone
