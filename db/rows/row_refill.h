#pragma once

#include <cstdint>
#include <span>

#include "db/refill/hot_rows.h"
#include "db/refill/refill_run.h"
#include "db/rows/cache/row_cache.h"
#include "db/rows/row_host.h"

namespace warmstone {

// Scans the tables past the caches, and puts the rows that are in `hot` back on flash: first
// the key ranges in which a sample finds the most. A range that cannot be read is passed over. One
// call at a time.
void RefillRows(RowHost& host, std::span<const uint32_t> table_ids, RowCache& rows,
                const HotRows& hot, RefillRun& run);

}  // namespace warmstone
