#include "db/store/backup/new_store.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/placed_directory.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Files with a database's names are the user's, unless its LOCK is there too.
Result<DirectoryKind> InspectUnused(const Directory& directory) {
  Result<DirectoryKind> kind = directory.Inspect();
  if (!kind.ok() || *kind == DirectoryKind::kMissing) return kind;
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, directory.List());
  const auto is_file = [&](const std::string& name) {
    std::error_code unknown;
    return !std::filesystem::is_directory(directory / name, unknown);
  };
  const bool only_ours =
      std::ranges::count(names, "LOCK") > 0 || std::ranges::none_of(names, is_file);
  if (*kind == DirectoryKind::kVacant && only_ours) return kind;
  return Status(StatusCode::kAlreadyExists, directory.path() + " is not an empty directory");
}

}  // namespace

Status WriteNewStore(const Directory& directory, const Permissions& permissions,
                     std::shared_ptr<Guard> guard,
                     const std::function<Status(const Directory&)>& fill) {
  HomeFileSystem files(directory.BorrowFileSystem(), directory.path(), std::move(guard));
  files.SetPermissions({permissions, permissions});
  const Directory target(files, directory.path());
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryKind found, InspectUnused(target));
  WARMSTONE_RETURN_IF_ERROR(target.Create());
  WARMSTONE_ASSIGN_OR_RETURN(const std::unique_ptr<DirectoryLock> lock, files.LockHome());
  // Somebody may have made a database before we had the lock.
  Status status = InspectUnused(target).status();
  if (status.code() == StatusCode::kAlreadyExists) return status;

  if (status.ok()) {
    status = DeleteDatabaseAndPlacedFiles(target);  // What an unfinished creation has left.
    if (status.ok()) status = fill(target);
    if (!status.ok()) static_cast<void>(DeleteDatabaseAndPlacedFiles(target));
  }
  if (!status.ok()) target.RemoveLockFile(found == DirectoryKind::kMissing);
  return status;
}

}  // namespace warmstone
