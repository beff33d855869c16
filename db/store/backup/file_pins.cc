#include "db/store/backup/file_pins.h"

#include <fcntl.h>

#include <chrono>
#include <iterator>

#include "db/store/integrity/log_format.h"
#include "db/store/metadata/file_names.h"
#include "util/path.h"

namespace warmstone {
namespace {

Descriptor OpenForLocks(const std::string& directory) {
  return Descriptor(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// A `count` of 0 means all from `first` on.
struct flock FileNumbers(decltype(flock::l_type) type, uint64_t first, uint64_t count) {
  struct flock range {};
  range.l_type = type;
  range.l_start = static_cast<off_t>(first);
  range.l_len = static_cast<off_t>(count);
  return range;
}

void SetLock(const Descriptor& directory, struct flock range) {
  ::fcntl(directory.get(), F_OFD_SETLK, &range);
}

bool IsPinned(const Descriptor& directory, const std::string& path) {
  struct flock holder = FileNumbers(F_WRLCK, FileNumberOf(LeafOf(path)), 1);
  return ::fcntl(directory.get(), F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

}  // namespace

FilePin::FilePin(const std::string& directory)
    : directory_(OpenForLocks(directory)), kept_(directory_.get()) {
  SetLock(directory_, FileNumbers(F_RDLCK, 0, 0));
}

// Closing is not enough while a spawned child has yet to exec.
FilePin::~FilePin() {
  if (!stamp_.inherited()) SetLock(directory_, FileNumbers(F_UNLCK, 0, 0));
}

// Each gap in a lock lengthens a list that the kernel searches, so it gets only those that free a
// file, and the next pin frees what is left.
void FilePin::KeepOnly(const LiveFiles& needed, const std::vector<std::string>& present) const {
  constexpr size_t kMostGaps = 2048;
  std::set<uint64_t> numbers = {0};
  for (const auto& [name, file] : needed) numbers.insert(FileNumberOf(name));
  SetLock(directory_, FileNumbers(F_UNLCK, *numbers.rbegin() + 1, 0));
  std::set<uint64_t> gaps;
  for (const std::string& name : present) {
    const uint64_t number = FileNumberOf(name);
    const auto next = numbers.lower_bound(number);
    if (next == numbers.end() || *next == number) continue;
    const uint64_t first = *std::prev(next) + 1;
    if (gaps.insert(first).second) SetLock(directory_, FileNumbers(F_UNLCK, first, *next - first));
    if (gaps.size() == kMostGaps) return;
  }
}

IOStatus PinnedFileSystem::DeleteFile(const std::string& path, const IOOptions& options,
                                      IODebugContext* debug) {
  // Whether a file of a failed ingestion may go is for the layer beneath to say, now.
  if (!IsTableOrBlobFile(path) || placed_.IsBeingIngested(LeafOf(path)) ||
      !IsPinned(OpenForLocks(directory_), path)) {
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
