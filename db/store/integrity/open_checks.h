// Whether a database would be read correctly, as far as its recorded options and settings tell. A
// Survey judges its other files. Nothing here changes a file.
#pragma once

#include "db/store/metadata/stored_options.h"
#include "db/store/metadata/table_settings.h"

namespace warmstone {

// From the WARMSTONE file. KindsOnRecord() if there is none, unless the sync marks say that there
// was.
Result<TableSettings> ReadTableSettings(const Directory& directory);
// Which tables have counters or expiry, as far as the OPTIONS file tells.
Result<TableSettings> KindsOnRecord(const Directory& directory);
std::optional<TableOptions> KindOnRecord(const StoredOptions::Family& family);

// Fails with kNotSupported if the logs hold what only the database's own program can replay. It
// reads them all.
Status CheckLogsCanBeReplayed(const Directory& directory, const StoredOptions& stored,
                              const rocksdb::Options& options);

// Fails, naming the cause, if opening the database with `options` would misread it. Returns the
// merge operators that its tables need besides.
Result<MergeOperators> CheckStoredOptions(const Directory& directory,
                                          const rocksdb::Options& options);

}  // namespace warmstone
