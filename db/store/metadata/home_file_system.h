// The lowest of a store's file systems. It keeps a store to what is its own, and from harming the
// process that hosts it:
//
// - RocksDB names each file by its whole path, and once the store's directory has been renamed,
//   those paths may be another store's. So no path is used unless the directories that were locked
//   are still where they were. Files that are open stay usable, and with them the log.
// - New files get the store's owner and permissions.
// - Every change goes through the store's Fence.
// - RocksDB gets each lock without taking it, since the store holds a DirectoryLock.
// - The LOG is one that cannot fail.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/rocks/file_types.h"
#include "db/rocks/host/fence.h"
#include "db/store/metadata/directory_lock.h"
#include "db/store/metadata/guarded_file_system.h"
#include "device/permissions.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Safe from many threads once it has been told all.
class HomeFileSystem final : public GuardedFileSystem {
 public:
  // A null `disk` is the machine's own file system. `home` is canonical.
  HomeFileSystem(const std::shared_ptr<FileSystem>& disk, std::string home,
                 std::shared_ptr<Guard> guard = nullptr);

  // For the files and directories that it creates.
  void SetPermissions(const StorePermissions& permissions) { permissions_ = permissions; }

  // Locks the store's directory, which exists, and takes its permissions unless some are set.
  Result<std::unique_ptr<DirectoryLock>> LockHome();
  // As DirectoryLock::Take(). From then on, every call fails while CheckInPlace() does.
  Result<std::unique_ptr<DirectoryLock>> Lock(const std::string& directory);
  // For a follower, which has no lock: the same, for as long as the result exists. Once the
  // directory has been deleted, a store that takes its path is followed.
  Result<std::shared_ptr<const Descriptor>> WatchHome();
  // From now on every change fails with NotSupported. As a reader opens or closes, RocksDB 11.1 to
  // 11.5 deletes the files that it takes for obsolete, such as a running writer's newest.
  void RefuseChanges() { read_only_ = true; }

  Status CheckInPlace() const;
  Fence& fence() const { return *fence_; }

  // Runs `open`, and gives the store's owner what that has created of `devices`.
  Status CreateFlash(const std::vector<FlashDevice>& devices,
                     const std::function<Status()>& open) const;

  const char* Name() const override { return "WarmstoneHomeFileSystem"; }
  IOStatus NewLogger(const std::string& path, const IOOptions& options,
                     std::shared_ptr<rocksdb::Logger>* log, IODebugContext* debug) override;
  IOStatus LockFile(const std::string& path, const IOOptions& options, rocksdb::FileLock** lock,
                    IODebugContext* debug) override;
  IOStatus UnlockFile(rocksdb::FileLock*, const IOOptions&, IODebugContext*) override { return {}; }

 private:
  IOStatus Intercept(const std::string& path, Use use,
                     const std::function<IOStatus()>& call) override;
  void WrapWritable(std::unique_ptr<FSWritableFile>& file, const std::string& path,
                    uint64_t bytes) override {
    fence_->Enclose(file, path, bytes);
  }
  IOStatus CallInPlace(const std::string& path, Use use, const std::function<IOStatus()>& call);
  Result<bool> CreateAhead(const std::string& path, Use use) const;

  const std::string home_;
  const std::shared_ptr<Fence> fence_;
  bool read_only_ = false;
  std::optional<StorePermissions> permissions_;
  std::vector<LockedPlace> places_;
  std::weak_ptr<const Descriptor> watched_;
  rocksdb::FileLock granted_lock_;
};

}  // namespace warmstone
