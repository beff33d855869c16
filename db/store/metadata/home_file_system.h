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

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/rocks/file_types.h"
#include "db/rocks/host/fence.h"
#include "db/store/metadata/directory_lock.h"
#include "device/permissions.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Safe from many threads once it has been told all.
class HomeFileSystem final : public rocksdb::FileSystemWrapper {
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

  // Every call that opens, lists or changes a path goes through Intercept().
  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file,
                             IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::NewSequentialFile, path, options, file, debug);
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::NewRandomAccessFile, path, options, file, debug);
  }
  IOStatus NewDirectory(const std::string& path, const IOOptions& options,
                        std::unique_ptr<FSDirectory>* directory, IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::NewDirectory, path, options, directory, debug);
  }
  IOStatus FileExists(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::FileExists, path, options, debug);
  }
  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::GetFileSize, path, options, bytes, debug);
  }
  IOStatus GetChildren(const std::string& path, const IOOptions& options,
                       std::vector<std::string>* names, IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::GetChildren, path, options, names, debug);
  }
  IOStatus GetChildrenFileAttributes(const std::string& path, const IOOptions& options,
                                     std::vector<rocksdb::FileAttributes>* files,
                                     IODebugContext* debug) override {
    return Pass(Use::kRead, &FileSystem::GetChildrenFileAttributes, path, options, files, debug);
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    return Opened(Pass(Use::kCreateFile, &FileSystem::NewWritableFile, path, options, file, debug),
                  *file, path, 0);
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    uint64_t bytes = 0;
    if (!target()->GetFileSize(path, {}, &bytes, debug).ok()) bytes = 0;
    return Opened(
        Pass(Use::kCreateFile, &FileSystem::ReopenWritableFile, path, options, file, debug), *file,
        path, bytes);
  }
  IOStatus CreateDirIfMissing(const std::string& path, const IOOptions& options,
                              IODebugContext* debug) override {
    return Pass(Use::kCreateDirectory, &FileSystem::CreateDirIfMissing, path, options, debug);
  }
  IOStatus CreateDir(const std::string& path, const IOOptions& options,
                     IODebugContext* debug) override {
    return FileExists(path, options, debug).ok() ? IOStatus::IOError(path, "it exists already")
                                                 : CreateDirIfMissing(path, options, debug);
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) override {
    return Opened(
        Pass(Use::kChange, &FileSystem::ReuseWritableFile, path, old_path, options, file, debug),
        *file, path, 0);
  }
  IOStatus NewRandomRWFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                           IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::NewRandomRWFile, path, options, file, debug);
  }
  IOStatus NewMemoryMappedFileBuffer(
      const std::string& path, std::unique_ptr<rocksdb::MemoryMappedFileBuffer>* buffer) override {
    return Pass(Use::kChange, &FileSystem::NewMemoryMappedFileBuffer, path, buffer);
  }
  IOStatus Truncate(const std::string& path, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::Truncate, path, bytes, options, debug);
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::RenameFile, from, to, options, debug);
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::LinkFile, from, to, options, debug);
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::DeleteFile, path, options, debug);
  }
  IOStatus DeleteDir(const std::string& path, const IOOptions& options,
                     IODebugContext* debug) override {
    return Pass(Use::kChange, &FileSystem::DeleteDir, path, options, debug);
  }

 private:
  // The two creations also succeed if the file or directory is there.
  enum class Use { kRead, kCreateFile, kCreateDirectory, kChange };

  template <typename Method, typename... Arguments>
  IOStatus Pass(Use use, Method method, const std::string& path, const Arguments&... arguments) {
    return Intercept(path, use, [&] { return (target()->*method)(path, arguments...); });
  }
  IOStatus Opened(IOStatus status, std::unique_ptr<FSWritableFile>& file, const std::string& path,
                  uint64_t bytes) {
    if (status.ok()) fence_->Enclose(file, path, bytes);
    return status;
  }
  // `call` does the work in the file system beneath.
  IOStatus Intercept(const std::string& path, Use use, const std::function<IOStatus()>& call);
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
