#pragma once

#include <rocksdb/options.h>

#include <memory>
#include <set>
#include <string>

#include "db/store/core/open_database.h"

namespace warmstone {

struct RewriteSetup {
  rocksdb::Options options;
  FamilyAdjuster adjust;
};

// Opens a database whose lock the caller holds, which puts its logs into table files. Writes the
// table files `names` anew, or with `everything` all of them. The options on record stay.
Status RewriteDatabase(const std::shared_ptr<rocksdb::FileSystem>& disk, const Directory& directory,
                       const Directory& log_directory, RewriteSetup setup,
                       const std::set<std::string>& names, bool everything);

}  // namespace warmstone
