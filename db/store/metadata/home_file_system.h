// The lowest of a store's file systems, which keeps a writer to what is its own.
//
// RocksDB names each file by its whole path, and once the store's directory has been renamed, those
// paths may be another store's. So no path is used unless the directories that were locked are
// still where they were. Files that are open stay usable, and with them the log.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/store/metadata/directory_lock.h"
#include "db/store/metadata/guarded_file_system.h"
#include "device/permissions.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Until it is told more, it passes everything on. Safe from many threads once it has been told all.
class HomeFileSystem final : public GuardedFileSystem {
 public:
  // `home` is canonical.
  HomeFileSystem(const std::shared_ptr<FileSystem>& base, std::string home)
      : GuardedFileSystem(base), home_(std::move(home)) {}
  const char* Name() const override { return "WarmstoneHomeFileSystem"; }

  // For the files and directories that it creates.
  void SetPermissions(const StorePermissions& permissions) { permissions_ = permissions; }
  // Locks the store's directory, which exists, and takes its permissions unless some are set.
  Result<std::unique_ptr<DirectoryLock>> LockHome();
  // As DirectoryLock::Take(). From then on, every call fails while CheckInPlace() does.
  Result<std::unique_ptr<DirectoryLock>> Lock(const std::string& directory);
  // For a follower, which has no lock: the same, for as long as the result exists. Once the
  // directory has been deleted, a store that takes its path is followed.
  Result<std::shared_ptr<const Descriptor>> WatchHome();
  Status CheckInPlace() const;

  // Runs `open`, and gives the store's owner what that has created of `devices`.
  Status CreateFlash(const std::vector<FlashDevice>& devices,
                     const std::function<Status()>& open) const;

 private:
  IOStatus Guard(const std::string& path, Use use, const std::function<IOStatus()>& call) override;
  Result<bool> CreateAhead(const std::string& path, Use use) const;

  const std::string home_;
  std::optional<StorePermissions> permissions_;
  std::vector<LockedPlace> places_;
  std::weak_ptr<const Descriptor> watched_;
};

}  // namespace warmstone
