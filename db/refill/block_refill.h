#pragma once

#include <vector>

#include "cache/common/census.h"
#include "db/refill/refill_run.h"

namespace warmstone {

// Puts the listed blocks and extents back on flash, if their table files still exist: the files
// that have the most for their size first, and each in its own order. What cannot be read, or fails
// its checksum, is passed over.
void RefillBlocks(const RefillHost& host, std::vector<ListedBlock> blocks, RefillRun& run);

}  // namespace warmstone
