// Copies a key range to flash because a user asks for it. It goes there as extents, which serve
// point reads as well as scans.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/warming/key_order.h"
#include "warmstone/operations.h"

namespace warmstone {

// Where one end of a key range lies among the keys of a file.
enum class BoundPlace { kBeforeAll, kWithin, kAfterAll };

struct RangeFile {
  std::string path;
  uint64_t file_bytes = 0;
  BoundPlace lower = BoundPlace::kBeforeAll;
  BoundPlace upper = BoundPlace::kAfterAll;
  std::vector<BlobSpan> blobs{};  // In order. If there are any, only these are wanted.
};

// A table that may change, or go, while it is warmed. A failure of either function ends the warming
// with that status.
struct WarmedTable {
  const KeyOrder& order;
  bool direct_reads = false;
  // Whether reads go back to a file for its index and filter, instead of holding them in DRAM.
  bool pages_metadata = false;
  // Gives its name, and the files that reads of the range touch, in the order of warming.
  std::function<Status(std::string& name, std::vector<RangeFile>& files)> list_files;
  std::function<Status()> check_open;
};

// See Table::Warm().
Result<WarmResult> WarmFiles(const BlockLayer& layer, const WarmedTable& table,
                             const WarmOptions& options);

}  // namespace warmstone
