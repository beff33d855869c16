#include "device/locked_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "util/errors.h"

namespace warmstone {
namespace {

Descriptor OpenDescriptor(const std::string& path, int flags) {
  return Descriptor(RetryIfInterrupted(
      [&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR); }));
}

Status InUse(const std::string& path) { return {StatusCode::kBusy, path + " is already in use"}; }

Status OpenFailure(const std::string& path, int error_number) {
  if (error_number == EBUSY || error_number == EWOULDBLOCK) return InUse(path);
  Status failure = ErrnoStatus(path, error_number);
  if (error_number == ENOENT) return {StatusCode::kNotFound, failure.message()};
  return failure;
}

// For kernels and file systems that do not tell statx(). A trial read would not do: reading a hole
// succeeds at any alignment.
uint64_t LogicalSectorBytes(dev_t device) {
  const std::string directory =
      "/sys/dev/block/" + std::to_string(major(device)) + ":" + std::to_string(minor(device));
  // A partition has its disk's queue.
  for (const char* queue : {"/queue", "/../queue"}) {
    uint64_t bytes = 0;
    if (std::ifstream(directory + queue + "/logical_block_size") >> bytes) return bytes;
  }
  return kPageBytes;
}

// 0 if there is no direct I/O.
uint64_t DirectIoAlignment([[maybe_unused]] int descriptor, const struct stat& file) {
#ifdef STATX_DIOALIGN
  struct statx details {};
  if (::statx(descriptor, "", AT_EMPTY_PATH, STATX_DIOALIGN, &details) == 0 &&
      (details.stx_mask & STATX_DIOALIGN) != 0) {
    return std::max(details.stx_dio_offset_align, details.stx_dio_mem_align);
  }
#endif
  return LogicalSectorBytes(S_ISBLK(file.st_mode) ? file.st_rdev : file.st_dev);
}

// Returns the alignment that I/O needs from now on.
uint64_t TryDirectIo(int descriptor, const struct stat& file) {
  const uint64_t alignment = DirectIoAlignment(descriptor, file);
  const bool direct = std::has_single_bit(alignment) && alignment <= kPageBytes &&
                      ::fcntl(descriptor, F_SETFL, O_DIRECT) == 0;
  return direct ? alignment : 1;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Result<LockedFile> LockedFile::Open(const std::string& path, const FileDeviceOptions& options) {
  // Merely opening a pipe or a terminal can block, or disturb it.
  struct stat found {};
  if (::stat(path.c_str(), &found) == 0 && !S_ISREG(found.st_mode) && !S_ISBLK(found.st_mode)) {
    return InvalidArgument(path + " is neither a file nor a block device");
  }

  LockedFile file;
  const int write_flags = options.create ? O_RDWR | O_CREAT : O_RDWR;
  file.io_ = OpenDescriptor(path, options.read_only ? O_RDONLY : write_flags);
  if (file.descriptor() < 0 || ::fstat(file.descriptor(), &found) != 0) {
    return OpenFailure(path, errno);
  }
  file.is_block_device_ = S_ISBLK(found.st_mode);
  if (!options.read_only) WARMSTONE_RETURN_IF_ERROR(file.Lock(path));

  const off_t size_bytes = ::lseek(file.descriptor(), 0, SEEK_END);
  if (size_bytes < 0) return ErrnoStatus(path, errno);
  file.opened_size_bytes_ = static_cast<uint64_t>(size_bytes);
  if (options.direct_io) file.sector_bytes_ = TryDirectIo(file.descriptor(), found);
  return file;
}

Status LockedFile::Lock(const std::string& path) {
  // O_EXCL claims a block device under all its names, and against mounting. flock() would add
  // only false alarms, since udev takes one whenever it looks at a device.
  lock_ = OpenDescriptor(path, is_block_device_ ? O_RDONLY | O_EXCL : O_RDWR);
  if (lock_.get() < 0) return OpenFailure(path, errno);
  lock_is_ours_ = KeptFromChildren(lock_.get());
  if (!is_block_device_) {
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) return OpenFailure(path, errno);
    locking_process_ = ::getpid();
  }

  struct stat locked {};
  struct stat opened {};
  if (::fstat(lock_.get(), &locked) != 0 || ::fstat(io_.get(), &opened) != 0) {
    return ErrnoStatus(path, errno);
  }
  const bool replaced = locked.st_dev != opened.st_dev || locked.st_ino != opened.st_ino;
  return replaced ? InUse(path) : Status();
}

LockedFile::~LockedFile() {
  // Closing would not release the lock while a new child still shares the descriptor.
  if (lock_.get() >= 0 && locking_process_ == ::getpid()) ::flock(lock_.get(), LOCK_UN);
}

}  // namespace warmstone
