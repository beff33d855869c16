#include "db/backup/new_store.h"

#include <memory>

#include "db/placement/site.h"
#include "util/errors.h"

namespace warmstone {
namespace {

Result<DirectoryKind> InspectUnused(const Directory& directory) {
  Result<DirectoryKind> kind = directory.Inspect();
  if (!kind.ok() || *kind == DirectoryKind::kMissing || *kind == DirectoryKind::kVacant)
    return kind;
  return Status(StatusCode::kAlreadyExists, directory.path() + " is not an empty directory");
}

}  // namespace

Status WriteNewStore(rocksdb::FileSystem& file_system, const std::string& directory,
                     const std::function<Status(const Directory&)>& fill) {
  const Result<std::string> path = AbsolutePath(directory);
  WARMSTONE_RETURN_IF_ERROR(path.status());
  const Directory target(file_system, *path);
  const Result<DirectoryKind> found = InspectUnused(target);
  WARMSTONE_RETURN_IF_ERROR(found.status());
  WARMSTONE_RETURN_IF_ERROR(target.Create());
  const Result<std::unique_ptr<DirectoryLock>> lock = DirectoryLock::Take(target);
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  // Somebody may have made a database before we had the lock.
  Status status = InspectUnused(target).status();
  if (status.code() == StatusCode::kAlreadyExists) return status;

  if (status.ok()) {
    status = DeleteDatabaseAndSites(target);  // What an unfinished creation has left.
    if (status.ok()) status = fill(target);
    if (!status.ok()) static_cast<void>(DeleteDatabaseAndSites(target));
  }
  if (!status.ok()) target.RemoveLockFile(*found == DirectoryKind::kMissing);
  return status;
}

}  // namespace warmstone
