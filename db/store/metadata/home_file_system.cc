#include "db/store/metadata/home_file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "cache/volume/flash_path.h"
#include "db/rocks/host/info_log.h"
#include "db/rocks/log.h"
#include "db/rocks/status.h"
#include "util/errors.h"

namespace warmstone {

HomeFileSystem::HomeFileSystem(const std::shared_ptr<FileSystem>& disk, std::string home,
                               std::shared_ptr<Guard> guard)
    : FileSystemWrapper(disk != nullptr ? disk : FileSystem::Default()),
      home_(std::move(home)),
      fence_(std::make_shared<Fence>(std::move(guard))) {}

Result<std::unique_ptr<DirectoryLock>> HomeFileSystem::LockHome() {
  if (!permissions_) {
    WARMSTONE_ASSIGN_OR_RETURN(permissions_, ReadPermissions(home_));
  }
  return Lock(home_);
}

Result<std::unique_ptr<DirectoryLock>> HomeFileSystem::Lock(const std::string& directory) {
  Result<std::unique_ptr<DirectoryLock>> lock = DirectoryLock::Take(Directory(*this, directory));
  if (lock.ok()) places_.push_back((*lock)->place());
  return lock;
}

Result<std::shared_ptr<const Descriptor>> HomeFileSystem::WatchHome() {
  Descriptor opened(::open(home_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (opened.get() < 0) return ErrnoStatus(home_, errno);
  auto directory = std::make_shared<const Descriptor>(std::move(opened));
  watched_ = directory;
  return directory;
}

Status HomeFileSystem::CheckInPlace() const {
  struct stat home {};
  if (const auto watched = watched_.lock();
      watched && ::fstat(watched->get(), &home) == 0 && home.st_nlink > 0) {
    return CheckLeadsTo(home_, {home.st_dev, home.st_ino});
  }
  for (const LockedPlace& place : places_) WARMSTONE_RETURN_IF_ERROR(place.CheckUnchanged());
  return {};
}

Status HomeFileSystem::CreateFlash(const std::vector<FlashDevice>& devices,
                                   const std::function<Status()>& open) const {
  if (!permissions_ || permissions_->outside.owner == ::geteuid()) return open();
  const Permissions& permissions = permissions_->outside;
  std::vector<std::string> missing;
  for (const FlashDevice& device : devices) {
    for (const std::string& path : {device.path + "/" + std::string(kFlashFileName), device.path}) {
      if (::access(path.c_str(), F_OK) != 0 && errno == ENOENT) missing.push_back(path);
    }
  }
  Status opened = open();
  // Flash that the owner cannot use costs speed, and is reported when the owner tries.
  for (const std::string& path : missing) static_cast<void>(GiveToOwner(path, permissions));
  return opened;
}

// A writer's never fails: RocksDB asserts that it can always start the next LOG.
IOStatus HomeFileSystem::NewLogger(const std::string& path, const IOOptions& /*options*/,
                                   std::shared_ptr<rocksdb::Logger>* log,
                                   IODebugContext* /*debug*/) {
  IOStatus status = Intercept(path, Use::kCreateFile, [&] {
    *log = NewInfoLog(path);
    return IOStatus::OK();
  });
  if (status.ok() || read_only_) return status;
  *log = NewSilentLogger();
  return IOStatus::OK();
}

IOStatus HomeFileSystem::LockFile(const std::string& path, const IOOptions& /*options*/,
                                  rocksdb::FileLock** lock, IODebugContext* /*debug*/) {
  *lock = &granted_lock_;
  return Intercept(path, Use::kChange, [] { return IOStatus::OK(); });
}

IOStatus HomeFileSystem::Intercept(const std::string& path, Use use,
                                   const std::function<IOStatus()>& call) {
  if (use == Use::kRead) return CallInPlace(path, use, call);
  if (!read_only_) return fence_->Pass([&] { return CallInPlace(path, use, call); });
  if (use == Use::kCreateDirectory && FileExists(path, {}, nullptr).ok()) return IOStatus::OK();
  return IOStatus::NotSupported(path, "a reader changes no file");
}

IOStatus HomeFileSystem::CallInPlace(const std::string& path, Use use,
                                     const std::function<IOStatus()>& call) {
  if (const Status moved = CheckInPlace(); !moved.ok()) return ToRocksDb(moved);
  if (use == Use::kChange) return call();
  const Result<bool> created = use == Use::kRead ? false : CreateAhead(path, use);
  if (!created.ok()) return ToRocksDb(created.status());
  IOStatus status = call();
  // What was opened, or found missing, while the directory moved may be another store's.
  if (const Status moved = CheckInPlace(); !moved.ok()) return ToRocksDb(moved);
  if (!status.ok() && *created) static_cast<void>(std::remove(path.c_str()));
  return status;
}

// RocksDB creates everything for the process's user, and for all to read. It keeps the owner and
// the mode of what it finds.
Result<bool> HomeFileSystem::CreateAhead(const std::string& path, Use use) const {
  if (!permissions_) return false;
  const Permissions& wanted =
      path.starts_with(home_ + "/") ? permissions_->inside : permissions_->outside;
  if (wanted.owner == ::geteuid() && wanted.mode == Permissions::kWidestMode) return false;
  const Status status = use == Use::kCreateFile ? CreateFileWith(path, wanted).status()
                                                : CreateDirectoryWith(path, wanted);
  if (status.ok() || status.code() == StatusCode::kAlreadyExists) return status.ok();
  return status;
}

}  // namespace warmstone
