#include "db/store/backup/restore.h"

#include <functional>
#include <map>

#include "db/refill/record_files.h"
#include "db/store/backup/inventory.h"
#include "db/store/backup/new_store.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/placement/file_copy.h"
#include "db/store/placement/placement.h"
#include "util/errors.h"

namespace warmstone {
namespace {

class Restorer {
 public:
  Restorer(const Directory& backup, const Directory& target) : backup_(backup), target_(target) {}

  Status Run(const Inventory& inventory, const RestoreOptions& options) {
    WARMSTONE_ASSIGN_OR_RETURN(TableSettings settings, ReadTableSettings(backup_));
    WARMSTONE_RETURN_IF_ERROR(Relocate(settings.wal_directory, options));
    for (auto& [name, table] : settings.tables)
      WARMSTONE_RETURN_IF_ERROR(Relocate(table.directory, options));

    uint64_t total_bytes = 0;
    for (const BackedUpFile& file : inventory) total_bytes += file.bytes;
    uint64_t done_bytes = 0;
    const Interruption report = [&](uint64_t next_bytes) -> Status {
      const bool goes_on = !options.progress || options.progress(done_bytes, total_bytes);
      done_bytes += next_bytes;
      return goes_on ? Status() : Status(StatusCode::kCancelled, "the restore was cancelled");
    };
    for (const BackedUpFile& file : inventory) {
      if (file.name == "CURRENT") {
        WARMSTONE_RETURN_IF_ERROR(
            CopyHotParts(backup_.path(), std::bind_front(&Directory::Replace, &target_)));
        WARMSTONE_RETURN_IF_ERROR(
            target_.Replace(kTableSettingsFile, FormatTableSettings(settings)));
      }
      WARMSTONE_RETURN_IF_ERROR(Bring(file, report));
    }
    WARMSTONE_RETURN_IF_ERROR(report(0));
    return target_.Sync();
  }

 private:
  Status Relocate(std::string& directory, const RestoreOptions& options) {
    const Result<PlacedDirectoryPtr> placed =
        placement_.Claim(options.keep_placement ? directory : "");
    if (!placed.ok()) {
      return {placed.status().code(), placed.status().message() +
                                          "; without keep_placement, a restore does not need " +
                                          directory};
    }
    directories_[directory] = *placed;
    directory = DirectoryOf(*placed);
    return {};
  }

  // A file that was on its way to another directory goes into the store's own, and the first open
  // takes it further.
  Status Bring(const BackedUpFile& file, const Interruption& interruption) {
    const PlacedDirectoryPtr& placed = directories_[file.directory];
    const std::string copy = placed ? PlacedDirectory::NewFileName(file.name) : NewDraftName();
    const std::string path = (placed ? placed->files() : target_) / copy;
    const Status changed(StatusCode::kCorruption,
                         backup_ / file.name + " is missing, or has changed since the backup");
    if (backup_.Lacks(file.name)) return changed;
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t checksum,
                               CopyFile({backup_.file_system(), backup_ / file.name},
                                        {target_.file_system(), path}, file.bytes, interruption));
    if (checksum != file.checksum) return changed;
    if (placed == nullptr) return target_.Rename(copy, file.name);
    WARMSTONE_RETURN_IF_ERROR(placed->files().Sync());
    return PutLink(target_, file.name, path);
  }

  const Directory& backup_;
  const Directory& target_;
  Placement placement_{target_, {}};
  std::map<std::string, PlacedDirectoryPtr>
      directories_;  // By the directory that the backup names.
};

// A restored store is as open as its backup, and has the same owner unless a directory has been
// made ready for another.
Result<Permissions> PermissionsOfRestored(const std::string& backup, const std::string& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions original, ReadPermissions(backup));
  Permissions permissions = original.outside;
  const Result<StorePermissions> ready = ReadPermissions(directory);
  if (ready.ok() && ready->inside.owner != 0 && ready->inside.owner != permissions.owner) {
    permissions = permissions.WithGroup(ready->inside.group);
    permissions.owner = ready->inside.owner;
  }
  return permissions;
}

}  // namespace

Status RestoreStore(const std::string& backup, const std::string& directory,
                    const RestoreOptions& options, std::shared_ptr<rocksdb::FileSystem> disk) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(backup));
  if (disk == nullptr) disk = rocksdb::FileSystem::Default();
  const Directory source(*disk, path);
  WARMSTONE_ASSIGN_OR_RETURN(const Inventory inventory, ReadInventory(source));
  WARMSTONE_ASSIGN_OR_RETURN(const std::string new_path, AbsolutePath(directory));
  WARMSTONE_ASSIGN_OR_RETURN(const Permissions permissions, PermissionsOfRestored(path, new_path));
  return WriteNewStore(source.At(new_path), permissions, nullptr, [&](const Directory& target) {
    WARMSTONE_RETURN_IF_ERROR(Restorer(source, target).Run(inventory, options));
    return GiveToOwner(target.path(), permissions);  // Root may have made it ready.
  });
}

}  // namespace warmstone
