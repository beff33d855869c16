#pragma once

#include <memory>
#include <utility>

#include "cache/flash_cache.h"
#include "cache/scan_filter.h"
#include "db/blocks/hot_keys.h"
#include "db/blocks/read_pool.h"
#include "db/blocks/table_file.h"
#include "db/blocks/table_registry.h"
#include "db/metrics/meter.h"

namespace warmstone {

// What the files and databases of one BlockTier share.
struct BlockContext {
  BlockContext(std::shared_ptr<FlashCache> cache, std::shared_ptr<Meter> counters)
      : flash(std::move(cache)),
        meter(std::move(counters)),
        registry(*flash),
        scan_filter(usable_bytes() / kExtentBytes),
        hot_keys(flash->capacity_bytes()) {}

  // The engine always has some of its space on the way to being reused.
  uint64_t usable_bytes() const { return flash->capacity_bytes() / 5 * 4; }

  const std::shared_ptr<FlashCache> flash;
  const std::shared_ptr<Meter> meter;
  TableRegistry registry;
  ScanFilter scan_filter;
  HotKeys hot_keys;
  ReadPool pool;  // Last, because its reads use the rest.
};

}  // namespace warmstone
