#include "db/store/placement/wal_dir.h"

#include <vector>

#include "db/store/metadata/stored_options.h"
#include "db/store/placement/ownership.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

// Empty if there is none, or if that depends on a working directory.
Result<std::string> WalDirOnRecord(const Directory& home) {
  WARMSTONE_ASSIGN_OR_RETURN(const StoredOptions stored, ReadStoredOptions(home));
  return stored.wal_dir.starts_with('/') ? CanonicalPath(stored.wal_dir) : "";
}

// Whether a store other than the one in `home` is still where it signed `logs`.
bool SignerRemains(const DirectoryOwner& signer, const Directory& home, const Directory& logs) {
  if (CanonicalPath(signer.path) == home.path()) return false;
  const Directory other = home.At(signer.path);
  return !other.Lacks("CURRENT") && WalDirOnRecord(other).value_or(logs.path()) == logs.path();
}

}  // namespace

Result<std::unique_ptr<DirectoryLock>> LockWalDir(HomeFileSystem& files, const Directory& home,
                                                  const std::string& wal_dir) {
  const Directory logs(files, wal_dir);
  WARMSTONE_RETURN_IF_ERROR(logs.Create());
  Result<std::unique_ptr<DirectoryLock>> lock = files.Lock(wal_dir);
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, logs.ListLogs());
  const Result<DirectoryOwner> signer = ReadOwner(logs, kWalDirOwnerFile);
  if (names.empty() || !signer.ok() || !SignerRemains(*signer, home, logs)) return lock;
  return Status(StatusCode::kBusy, "the logs in wal_dir " + wal_dir + " are those of " +
                                       signer->path + ", and not of " + home.path());
}

Status SignWalDir(const Directory& home, const std::string& wal_dir) {
  return WriteOwner(home, home.At(wal_dir), kWalDirOwnerFile);
}

Status DeleteLogsInWalDir(const Directory& home) {
  const Result<std::string> wal_dir = WalDirOnRecord(home);
  if (!wal_dir.ok() || wal_dir->empty() || *wal_dir == home.path()) return wal_dir.status();
  const Directory logs = home.At(*wal_dir);
  const bool inside = wal_dir->starts_with(home / "");
  if (logs.Lacks(inside ? "." : kWalDirOwnerFile)) return {};
  if (!inside) {
    const Result<DirectoryOwner> signer = ReadOwner(logs, kWalDirOwnerFile);
    const Result<DirectoryOwner> us = DescribeOwner(home);
    if (!signer.ok() || !us.ok() || signer->inode != us->inode) return {};
    if (SignerRemains(*signer, home, logs)) return {};
  }
  WARMSTONE_ASSIGN_OR_RETURN(const std::unique_ptr<DirectoryLock> lock, DirectoryLock::Take(logs));
  WARMSTONE_RETURN_IF_ERROR(logs.DeleteLogs());
  WARMSTONE_RETURN_IF_ERROR(logs.Delete(kWalDirOwnerFile));
  logs.RemoveLockFile(/*and_directory=*/inside);
  return {};
}

}  // namespace warmstone
