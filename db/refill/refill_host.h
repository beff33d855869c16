#pragma once

#include <functional>
#include <string>

#include "db/blocks/block_cache.h"

namespace warmstone {

class HotRows;
class RefillRun;

// One database that is open for writing, as its record and its refill see it.
struct RefillHost {
  FlashCache& flash() const { return blocks.cache->flash(); }

  std::string directory;  // Canonical.
  // What the paths of its table files begin with, as RocksDB spells them.
  std::string table_prefix;
  BlockLayer blocks;
  bool direct_reads = false;
  // Whether the directory still holds this database, so that the record may change.
  std::function<bool()> is_in_place;
  LogFunction log{};

  // These are empty unless it caches rows. The first is Secret::ExportBlinding() of their secret.
  std::string row_blinding{};
  std::function<void(const HotRows&, RefillRun&)> refill_rows{};
};

}  // namespace warmstone
