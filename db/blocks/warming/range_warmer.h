// Copies a key range to flash because a user asks for it. It goes there as extents, which serve
// point reads as well as scans.
#pragma once

#include <functional>

#include "db/rocks/adapter/block_file_system.h"
#include "warmstone/operations.h"

namespace rocksdb {
struct ColumnFamilyMetaData;
struct Options;
}  // namespace rocksdb

namespace warmstone {

class FlashCache;

// A column family that may change, or go, while it is warmed. A failure of either function ends the
// warming with that status.
struct WarmedFamily {
  const rocksdb::Options& options;
  std::function<Status(rocksdb::ColumnFamilyMetaData&)> list_files;
  std::function<Status()> check_open;
};

// See Table::Warm().
Result<WarmResult> WarmRange(const BlockLayer& layer, const WarmedFamily& family,
                             const WarmOptions& options);

// kNotSupported, for flash of that mode, or for none at all, that has no BlockLayer.
Status CannotWarm(const FlashCache* flash);

}  // namespace warmstone
