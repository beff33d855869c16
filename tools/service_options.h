// A writer records its RocksDB options in the store, and shapes new table files by them. So the
// tool writes with the options of whoever wrote last, table by table, and not with its own
// defaults.
#pragma once

#include <string>
#include <string_view>

#include "db/store/core/store_environment.h"
#include "db/store/metadata/directory.h"
#include "warmstone/status.h"

namespace warmstone {

// Opens the store in `home` with the options that it has on record, if any, and then
// Options::rocksdb_options. Fails with kNotSupported, naming the cause, unless it is certain that
// the store can be written without its service's own code.
Result<StoreEnvironment> WithServiceOptions(const Directory& home, const Options& given);

// The text of the store's newest OPTIONS file; empty if there is none.
Result<std::string> ReadOptionsRecord(const Directory& home);
// `record` without what it says because `table` had `format`, which is not the service's choice.
std::string WithoutFormat(std::string_view record, const std::string& table,
                          const TableFormat& format);
// Puts back each section of `record` that the newest OPTIONS file still has. What the tool could
// not adopt is then not lost to a program that loads its options from there.
Status RestoreOptionsRecord(Store& store, std::string_view record);

}  // namespace warmstone
