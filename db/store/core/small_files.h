// Where keys ascend, RocksDB moves each flushed file down as it is, however small. Many tables that
// share little memory would leave it with millions of those.
#pragma once

#include <atomic>
#include <cstdint>

#include "db/rocks/database.h"

namespace warmstone::internal {

// Rewrites the longest run of small neighbours that fits one file of `file_bytes`, in the only
// column family. None is more than a third of its run, so a row is rewritten only a few times.
Status MergeSmallFiles(const Database& database, uint64_t file_bytes, std::atomic<bool>& cancelled);

}  // namespace warmstone::internal
