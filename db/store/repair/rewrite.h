#pragma once

#include <rocksdb/options.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "db/store/core/open_database.h"

namespace warmstone {

struct RewriteSetup {
  RocksDbSetup rocks;
  FamilyAdjuster adjust;
};

struct RewriteTask {
  bool everything = false;
  std::set<std::string> table_files{};
  // By table. Each is deleted if its value cannot be read.
  std::map<uint32_t, std::set<std::string>> doubtful_keys{};
};

// Opens a database whose lock the caller holds, which puts its logs into table files, and writes
// those of the task anew. The options on record stay.
Status RewriteDatabase(const std::shared_ptr<rocksdb::FileSystem>& disk, const Directory& directory,
                       const Directory& log_directory, RewriteSetup setup, const RewriteTask& task);

}  // namespace warmstone
