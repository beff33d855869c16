// What the write-ahead logs hold that only a database's own program can replay. Any other RocksDB
// takes a merge for the log's torn end, and may pass over a transaction.
#pragma once

#include <string>

#include "db/store/metadata/directory.h"

namespace warmstone {

struct LoggedKinds {
  bool merges = false;
  bool two_phase_commits = false;
};

// Reads the logs that a recovery might, as far as they can be read; opening the database tells why
// not. `wal_dir` is RocksDB's option. Changes nothing.
LoggedKinds ReadLoggedKinds(const Directory& directory, const std::string& wal_dir);

}  // namespace warmstone
