#pragma once

#include <rocksdb/options.h>

#include <memory>

#include "db/rocks/expiry.h"
#include "db/rocks/index_memory.h"
#include "db/store/core/memory_plan.h"
#include "db/store/core/store_environment.h"
#include "db/victim/victim_cache.h"

namespace warmstone {

struct RocksDbSetup {
  rocksdb::Options options;  // For the database, and for each of its tables.
  std::shared_ptr<rocksdb::Cache> block_cache;
  // Behind the block cache in FlashMode::kVictim, and still to be connected to the flash.
  std::shared_ptr<VictimCache> victim_cache;
  MemoryPlan memory;
  std::shared_ptr<IndexMemory> indexes;  // It has yet to govern each table.
  std::shared_ptr<ExpiryClock> expiry_clock;
};

// As Options::rocksdb_options. Blob files go on sharing the compression, unless `text` says theirs.
// A failure changes nothing.
Status ApplyRocksDbOptions(const std::string& text, rocksdb::Options& options);

// Our defaults, then the user's string, then the environment's hook. Fails with kInvalidArgument,
// naming the option, for one that is out of range or would break a promise. Does no I/O.
Result<RocksDbSetup> MakeRocksDbSetup(const Options& options, const StoreEnvironment& environment);

// As CheckTableFormat(). Also fails with kNotSupported if RocksDB lacks the compression.
Status CheckCanWrite(const TableFormat& format);
// Its format and its kind. `options` are those of a setup, and `clock` is that setup's.
void ApplyTableOptions(const TableOptions& table, const std::shared_ptr<ExpiryClock>& clock,
                       rocksdb::ColumnFamilyOptions& options);

}  // namespace warmstone
