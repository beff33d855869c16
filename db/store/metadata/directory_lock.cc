#include "db/store/metadata/directory_lock.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <utility>

#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

struct flock WholeFile(decltype(flock::l_type) type) {
  struct flock range {};
  range.l_type = type;
  return range;
}

bool IsLockedByOurRocksDb(const Descriptor& file) {
  struct flock holder = WholeFile(F_WRLCK);
  return ::fcntl(file.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK &&
         holder.l_pid == ::getpid();
}

// Descriptors of LOCK files that cannot be closed yet.
class LockDescriptors {
 public:
  static LockDescriptors& Get() { return OfThisProcess<LockDescriptors>(); }

  // Closing `file` would release the lock of a stock RocksDB in this process.
  void KeepOpen(Inode inode, Descriptor file) {
    const MutexLock lock(mutex_);
    kept_.emplace(inode, std::move(file));
  }
  // Closes those whose RocksDB has let go.
  bool IsKeptOpen(Inode inode) {
    const MutexLock lock(mutex_);
    std::erase_if(kept_, [](const auto& entry) { return !IsLockedByOurRocksDb(entry.second); });
    return kept_.contains(inode);
  }

 private:
  Mutex mutex_;
  std::multimap<Inode, Descriptor> kept_ GUARDED_BY(mutex_);
};

// Through the file system, which knows whose it is to be.
Status CreateLockFile(const Directory& directory) {
  std::unique_ptr<rocksdb::FSWritableFile> file;
  return FromRocksDb(
      directory.file_system().ReopenWritableFile(directory / "LOCK", {}, &file, nullptr));
}

}  // namespace

std::optional<Inode> InodeOf(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return std::nullopt;
  return Inode{file.st_dev, file.st_ino};
}

Status CheckLeadsTo(const std::string& path, Inode directory) {
  if (InodeOf(path) == directory) return {};
  return {StatusCode::kIoError,
          path + " was moved or replaced while open; move it back, or open it where it is"};
}

Status LockedPlace::CheckUnchanged() const {
  WARMSTONE_RETURN_IF_ERROR(CheckLeadsTo(path, directory));
  if (InodeOf(path + "/LOCK").value_or(lock_file) == lock_file) return {};
  return {StatusCode::kIoError, path + "/LOCK was replaced while open, as by another writer"};
}

Result<std::unique_ptr<DirectoryLock>> DirectoryLock::Take(const Directory& directory) {
  const std::string path = directory / "LOCK";
  const Status busy(StatusCode::kBusy, directory.path() + " is open for writing elsewhere");
  const std::optional<Inode> home = InodeOf(directory.path());
  if (!home) return ErrnoStatus(directory.path(), errno);
  const std::optional<Inode> found = InodeOf(path);
  if (!found) WARMSTONE_RETURN_IF_ERROR(CreateLockFile(directory));
  if (found && LockDescriptors::Get().IsKeptOpen(*found)) return busy;

  Descriptor file(RetryIfInterrupted([&] { return ::open(path.c_str(), O_RDWR | O_CLOEXEC); }));
  struct stat opened {};
  if (file.get() < 0 || ::fstat(file.get(), &opened) != 0) return ErrnoStatus(path, errno);
  const Inode inode{opened.st_dev, opened.st_ino};
  if (IsLockedByOurRocksDb(file)) {
    LockDescriptors::Get().KeepOpen(inode, std::move(file));
    return busy;
  }
  auto lock =
      std::make_unique<DirectoryLock>(std::move(file), LockedPlace{directory.path(), *home, inode});
  struct flock range = WholeFile(F_WRLCK);
  if (::fcntl(lock->file_.get(), F_OFD_SETLK, &range) != 0) {
    return errno == EAGAIN || errno == EACCES ? busy : ErrnoStatus("locking " + path, errno);
  }
  // Its last holder may have destroyed the store, and this file with it.
  if (InodeOf(path) != inode) return busy;
  return lock;
}

DirectoryLock::DirectoryLock(Descriptor file, LockedPlace place)
    : file_(std::move(file)), place_(std::move(place)), kept_(file_.get()) {}

// Closing is not enough while a spawned child has yet to exec.
DirectoryLock::~DirectoryLock() {
  struct flock range = WholeFile(F_UNLCK);
  if (!stamp_.inherited()) ::fcntl(file_.get(), F_OFD_SETLK, &range);
}

}  // namespace warmstone
