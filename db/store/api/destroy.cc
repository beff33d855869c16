// Destroying a store.

#include <filesystem>
#include <system_error>

#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/placed_directory.h"
#include "db/store/placement/wal_dir.h"
#include "util/errors.h"
#include "util/guard.h"
#include "warmstone/store.h"

namespace warmstone {

Status Store::Destroy(const std::string& directory) try {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(directory));
  // A link that was left dangling would keep the next store from being made through it.
  std::error_code unknown;
  const bool through_link = std::filesystem::is_symlink(
      directory.substr(0, directory.find_last_not_of('/') + 1), unknown);

  HomeFileSystem files(nullptr, path);
  const Directory doomed(files, path);
  const Result<DirectoryKind> kind = doomed.Inspect();
  if (!kind.ok() || *kind == DirectoryKind::kMissing) return kind.status();
  if (*kind == DirectoryKind::kForeign) return NotADatabase(doomed);
  const Result<std::unique_ptr<DirectoryLock>> lock = files.LockHome();
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  WARMSTONE_RETURN_IF_ERROR(DeleteLogsInWalDir(doomed));
  WARMSTONE_RETURN_IF_ERROR(DeleteDatabaseAndPlacedFiles(doomed));
  doomed.RemoveLockFile(/*and_directory=*/!through_link);
  return {};
} catch (...) {
  return StatusOfException();
}

}  // namespace warmstone
