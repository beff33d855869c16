// A directory that RocksDB's own option wal_dir names. Its logs do not say whose they are, and
// every copy of a store has the same directory on record. So a writer locks it, and signs it with
// the file WARMSTONE.owner, which reads like a placement directory's OWNER.
#pragma once

#include <memory>
#include <string>

#include "db/store/metadata/home_file_system.h"

namespace warmstone {

// Before the database opens. `wal_dir` is canonical, and is created if missing. Fails with kBusy if
// the logs in it are another store's.
Result<std::unique_ptr<DirectoryLock>> LockWalDir(HomeFileSystem& files, const Directory& home,
                                                  const std::string& wal_dir);
// Once the database has opened with the logs there.
Status SignWalDir(const Directory& home, const std::string& wal_dir);

// Deletes the logs, archived ones too, in the wal_dir that the store has on record, if they are
// certainly its own. The caller holds the store's lock.
Status DeleteLogsInWalDir(const Directory& home);

}  // namespace warmstone
