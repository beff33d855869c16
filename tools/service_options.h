// A writer records its RocksDB options in the store, and shapes new table files by them. So the
// tool writes with the options of whoever wrote last, table by table, and not with its own
// defaults.
#pragma once

#include <string>
#include <string_view>

#include "db/store_environment.h"
#include "warmstone/status.h"

namespace warmstone {

// Opens the store in `directory` with the options that it has on record, if any, and then
// `overrides`, which must also be Options::rocksdb_options.
Result<StoreEnvironment> WithServiceOptions(const std::string& directory,
                                            const std::string& overrides);

// The text of the store's newest OPTIONS file; empty if there is none.
Result<std::string> ReadOptionsRecord(const std::string& directory);
// Puts back each section of `record` that the newest OPTIONS file still has. What the tool could
// not adopt is then not lost to a program that loads its options from there. The store is open
// here.
Status RestoreOptionsRecord(const std::string& directory, std::string_view record);

}  // namespace warmstone
