#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/store/integrity/manifest.h"
#include "db/store/metadata/directory.h"
#include "warmstone/operations.h"

namespace warmstone {

struct RebuiltManifest {
  Manifest manifest;
  std::vector<Loss> losses;  // Their `path` and `problem` are for the caller to fill.
};

// Describes the table files `names` anew, with the help of `remains`, the sound part of the old
// MANIFEST. Their order is not known, so all go to level 0, and reads are right only after a full
// compaction, which goes by the sequence number of each row. It reads every file that `remains`
// does not know, and works in `scratch`.
Result<RebuiltManifest> RebuildManifest(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                        const Directory& directory, const Manifest& remains,
                                        const std::vector<std::string>& names,
                                        const std::string& scratch);

}  // namespace warmstone
