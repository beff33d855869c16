#include "db/preload/local_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "db/preload/libc.h"
#include "device/file_device.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constinit thread_local const LocalFile* borrower = nullptr;
constinit thread_local int lent_descriptor = -1;

std::optional<FileStamp> StampOf(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return std::nullopt;
  return FileStamp{FileId::Of(file), static_cast<uint64_t>(file.st_size), file.st_mtim.tv_sec,
                   file.st_mtim.tv_nsec};
}

class LocalDisk final : public Disk {
 public:
  explicit LocalDisk(std::shared_ptr<Meter> meter)
      : Disk(std::move(meter), {.is_interposed = true}) {}

  std::shared_ptr<DiskFile> Open(const std::string& path, bool direct) override {
    const std::optional<FileStamp> stamp = FileStamp::Of(path);
    return stamp ? std::make_shared<LocalFile>(*this, path, *stamp, direct) : nullptr;
  }

  uint64_t FileBytes(const std::string& path) const override {
    return FileStamp::Of(path).value_or(FileStamp()).bytes;
  }

  bool IsMissing(const std::string& path) const override {
    return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
  }

  bool HasOtherLinks(const std::string& path) const override {
    struct stat file {};
    return ::stat(path.c_str(), &file) == 0 && file.st_nlink > 1;
  }

  // What RocksDB encrypts arrives here encrypted, and is not taken for a table file.
  bool Transforms(const std::string& /*path*/, const FileWindow& /*tail*/) const override {
    return false;
  }
};

}  // namespace

std::optional<FileStamp> FileStamp::Of(int descriptor) {
  struct stat file {};
  return ::fstat(descriptor, &file) == 0 ? StampOf(file) : std::nullopt;
}

std::optional<FileStamp> FileStamp::Of(const std::string& path) {
  struct stat file {};
  return ::stat(path.c_str(), &file) == 0 ? StampOf(file) : std::nullopt;
}

LocalFile::Loan::Loan(const LocalFile& file, int descriptor) {
  borrower = &file;
  lent_descriptor = descriptor;
}

LocalFile::Loan::~Loan() { borrower = nullptr; }

LocalFile::LocalFile(Disk& disk, std::string path, const FileStamp& stamp, bool direct)
    : DiskFile(disk, std::move(path), direct ? LogicalSectorBytes(stamp.id.device) : 1),
      stamp_(stamp),
      direct_(direct) {}

Status LocalFile::Prefetch(uint64_t offset, size_t size, const ReadIntent& /*intent*/) const {
  if (borrower != this) return {StatusCode::kNotSupported, {}};
  const ssize_t result = libc::readahead(lent_descriptor, static_cast<off_t>(offset), size);
  return result == 0 ? Status() : ErrnoStatus(path(), errno);
}

Result<std::string_view> LocalFile::ReadFromHost(const FileRead& read) const {
  Descriptor own;
  std::optional<FileId> opened;
  if (borrower != this) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | (direct_ ? O_DIRECT : 0);
    own = Descriptor(libc::open(path().c_str(), flags));
    if (own.get() < 0) return ErrnoStatus(path(), errno);
    opened = FileId::Of(own.get());
  }
  const int descriptor = borrower == this ? lent_descriptor : own.get();
  const ssize_t bytes = RetryIfInterrupted([&] {
    return libc::pread(descriptor, read.out.data(), read.out.size(),
                       static_cast<off_t>(read.offset));
  });
  const int error = errno;
  // Afterwards, for the program may also have closed the descriptor meanwhile.
  if (borrower != this && FileStamp::Of(descriptor) != stamp_) {
    if (FileId::Of(descriptor) != opened) own.Release();
    return ErrnoStatus(path(), ESTALE);
  }
  if (bytes < 0) return ErrnoStatus(path(), error);
  return read.bytes().substr(0, bytes);
}

std::shared_ptr<Disk> NewLocalDisk(std::shared_ptr<Meter> meter) {
  return std::make_shared<LocalDisk>(std::move(meter));
}

}  // namespace warmstone
