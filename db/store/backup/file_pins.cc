#include "db/store/backup/file_pins.h"

#include <fcntl.h>

#include <chrono>
#include <vector>

#include "db/store/integrity/log_format.h"
#include "db/store/metadata/file_names.h"
#include "util/path.h"

namespace warmstone {
namespace {

Descriptor OpenForLocks(const std::string& directory) {
  return Descriptor(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// A `count` of 0 means all from `first` on.
struct flock FileNumbers(decltype(flock::l_type) type, uint64_t first, off_t count) {
  struct flock range {};
  range.l_type = type;
  range.l_start = static_cast<off_t>(first);
  range.l_len = count;
  return range;
}

void SetLockFrom(const Descriptor& directory, decltype(flock::l_type) type, uint64_t first) {
  struct flock range = FileNumbers(type, first, 0);
  ::fcntl(directory.get(), F_OFD_SETLK, &range);
}

bool IsPinned(const Descriptor& directory, const std::string& path) {
  struct flock holder = FileNumbers(F_WRLCK, FileNumberOf(LeafOf(path)), 1);
  return ::fcntl(directory.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

}  // namespace

FilePin::FilePin(const std::string& directory)
    : directory_(OpenForLocks(directory)), kept_(directory_.get()) {
  SetLockFrom(directory_, F_RDLCK, 0);
}

// Closing is not enough while a spawned child has yet to exec.
FilePin::~FilePin() {
  if (!stamp_.inherited()) SetLockFrom(directory_, F_UNLCK, 0);
}

void FilePin::ReleaseAbove(uint64_t file_number) const {
  SetLockFrom(directory_, F_UNLCK, file_number + 1);
}

IOStatus PinnedFileSystem::DeleteFile(const std::string& path, const IOOptions& options,
                                      IODebugContext* debug) {
  if (!IsTableOrBlobFile(path) || !IsPinned(OpenForLocks(directory_), path)) {
    return target()->DeleteFile(path, options, debug);
  }
  const auto work = [this] {
    DeleteReleased();
    return false;
  };
  const MutexLock lock(mutex_);
  put_off_.insert(path);
  if (!has_thread_) {
    has_thread_ = background_.Start("warmstone:pins", std::chrono::seconds(1), work).ok();
  }
  return IOStatus::OK();
}

void PinnedFileSystem::Stop() {
  background_.Stop();
  DeleteReleased();
}

void PinnedFileSystem::DeleteReleased() {
  MutexLock lock(mutex_);
  const std::vector<std::string> paths(put_off_.begin(), put_off_.end());
  lock.unlock();
  if (paths.empty()) return;
  const Descriptor directory = OpenForLocks(directory_);
  if (directory.get() < 0) return;
  for (const std::string& path : paths) {
    if (IsPinned(directory, path)) continue;
    const IOStatus status = target()->DeleteFile(path, {}, nullptr);
    if (!status.ok() && !status.IsPathNotFound()) continue;
    const MutexLock erasing(mutex_);
    put_off_.erase(path);
  }
}

}  // namespace warmstone
