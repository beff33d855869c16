// A writer records its RocksDB options in the store, and shapes new table files by them. So the
// tool writes with the options of whoever wrote last, table by table, and not with its own
// defaults.
#pragma once

#include <string>

#include "db/store_environment.h"
#include "warmstone/status.h"

namespace warmstone {

// Opens the store in `directory` with the options that it has on record, if any, and then
// `overrides`, which must also be Options::rocksdb_options.
Result<StoreEnvironment> WithServiceOptions(const std::string& directory,
                                            const std::string& overrides);

}  // namespace warmstone
