#include "device/file_device.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "device/aligned_buffer.h"
#include "device/file_size_limit.h"
#include "device/locked_file.h"
#include "device/read_ring.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kMostCopiedWriteBytes = size_t{1} << 20;

Status CheckRange(const Device& device, uint64_t offset, uint64_t bytes) {
  const uint64_t size_bytes = device.size_bytes();
  if (offset <= size_bytes && bytes <= size_bytes - offset) return {};
  return {StatusCode::kIoError, device.name() + ": " + std::to_string(bytes) + " bytes at offset " +
                                    std::to_string(offset) + " lie past its end"};
}

Status ReadTimedOut(const Device& device) {
  return {StatusCode::kTimedOut, device.name() + ": a read did not end in time"};
}

// Serves up to ReadRing::kMostReads requests from whole sectors, in rounds that each fill one
// buffer. Whatever a round leaves unread, for lack of room or by a short read, goes in the next.
class SectorReader {
 public:
  SectorReader(const FileDevice& device, std::span<ReadRequest> requests)
      : device_(device), sector_mask_(device.sector_bytes() - 1) {
    for (ReadRequest& request : requests) {
      request.status = CheckRange(device, request.offset, request.into.size());
      if (request.status.ok() && !request.into.empty()) pending_[pending_count_++] = {&request, 0};
    }
  }

  bool done() const { return pending_count_ == 0; }

  size_t bytes_wanted() const {
    size_t bytes = 0;
    for (size_t i = 0; i < pending_count_; ++i) bytes += SectorsFor(pending_[i]).bytes;
    return bytes;
  }

  // The caller performs these reads, and then calls FinishRound().
  std::span<RawRead> StartRound(std::span<char> buffer) {
    for (read_count_ = 0; read_count_ < pending_count_ && !buffer.empty(); ++read_count_) {
      RawRead& read = reads_[read_count_] = SectorsFor(pending_[read_count_]);
      read.into = buffer.data();
      read.bytes = std::min(read.bytes, buffer.size());
      buffer = buffer.subspan(read.bytes);
    }
    return {reads_.data(), read_count_};
  }

  void FinishRound() {
    size_t kept = 0;
    for (size_t i = 0; i < pending_count_; ++i) {
      if (i >= read_count_ || !Deliver(reads_[i], pending_[i])) pending_[kept++] = pending_[i];
    }
    pending_count_ = kept;
  }

  void FailPending(const Status& failure) {
    for (size_t i = 0; i < pending_count_; ++i) pending_[i].request->status = failure;
    pending_count_ = 0;
  }

 private:
  struct Pending {
    ReadRequest* request;
    size_t bytes_done;
  };

  RawRead SectorsFor(const Pending& pending) const {
    const ReadRequest& request = *pending.request;
    const uint64_t start = (request.offset + pending.bytes_done) & ~sector_mask_;
    const uint64_t end = (request.offset + request.into.size() + sector_mask_) & ~sector_mask_;
    return {start, nullptr, end - start, 0};
  }

  // Returns whether the request has ended.
  bool Deliver(const RawRead& read, Pending& pending) const {
    ReadRequest& request = *pending.request;
    if (read.result == -EINTR) return false;
    if (read.result < 0) {
      request.status = ErrnoStatus(device_.name(), static_cast<int>(-read.result));
      return true;
    }
    const auto arrived = static_cast<size_t>(read.result);
    const size_t skipped = request.offset + pending.bytes_done - read.offset;
    if (arrived <= skipped) {
      request.status = {StatusCode::kIoError, device_.name() + ": the file has been cut short"};
      return true;
    }
    const size_t bytes = std::min(arrived - skipped, request.into.size() - pending.bytes_done);
    std::memcpy(request.into.data() + pending.bytes_done, read.into + skipped, bytes);
    pending.bytes_done += bytes;
    return pending.bytes_done == request.into.size();
  }

  const FileDevice& device_;
  const uint64_t sector_mask_;
  std::array<Pending, ReadRing::kMostReads> pending_;
  size_t pending_count_ = 0;
  std::array<RawRead, ReadRing::kMostReads> reads_;
  size_t read_count_ = 0;
};

void ReadWithPlainCalls(int descriptor, SectorReader& reader) {
  const AlignedBuffer buffer(std::min(reader.bytes_wanted(), ReadRing::kBufferBytes));
  while (!reader.done()) {
    for (RawRead& read : reader.StartRound(buffer.span())) {
      read.result = ::pread(descriptor, read.into, read.bytes, static_cast<off_t>(read.offset));
      if (read.result < 0) read.result = -errno;
    }
    reader.FinishRound();
  }
}

// Leaves requests pending if the deadline passes.
void ReadWithRing(int descriptor, ReadRingPool& rings, TimePoint deadline, SectorReader& reader) {
  std::unique_ptr<ReadRing> ring = rings.Take(deadline);
  if (!ring) return;
  while (!reader.done() && ring->Read(descriptor, reader.StartRound(ring->buffer()), deadline)) {
    reader.FinishRound();
  }
  rings.Return(std::move(ring));
}

// The functions below return 0, or an errno.

// Refuses a hopeless size before trying it. fallocate() would fill the file system, for everybody,
// before it failed.
int CheckRoomFor(int descriptor, uint64_t size_bytes) {
  struct stat file {};
  struct statvfs space {};
  if (::fstat(descriptor, &file) != 0 || ::fstatvfs(descriptor, &space) != 0) return 0;
  const uint64_t held_bytes = static_cast<uint64_t>(file.st_blocks) * S_BLKSIZE;
  const bool space_is_known = space.f_blocks > 0;
  return space_is_known && size_bytes > held_bytes + space.f_bavail * space.f_frsize ? ENOSPC : 0;
}

int WriteFully(int descriptor, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = RetryIfInterrupted([&] {
      return ::pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    if (written <= 0) return written < 0 ? errno : EIO;
    offset += static_cast<uint64_t>(written);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return 0;
}

int WriteThroughAlignedCopy(int descriptor, uint64_t offset, std::string_view bytes) {
  const AlignedBuffer buffer(std::min(bytes.size(), kMostCopiedWriteBytes));
  for (size_t done = 0; done < bytes.size(); done += kMostCopiedWriteBytes) {
    const size_t copied = bytes.copy(buffer.data(), kMostCopiedWriteBytes, done);
    if (const int error = WriteFully(descriptor, offset + done, {buffer.data(), copied})) {
      return error;
    }
  }
  return 0;
}

}  // namespace

struct FileDevice::Handles {
  LockedFile file;
  // Null without io_uring.
  std::unique_ptr<ReadRingPool> rings;
  Duration io_timeout;
};

Result<std::unique_ptr<FileDevice>> FileDevice::Open(const std::string& path,
                                                     const FileDeviceOptions& options) {
  Result<LockedFile> file = LockedFile::Open(path, options);
  if (!file.ok()) return file.status();
  const uint64_t size_bytes = file->opened_size_bytes();
  auto handles = std::make_unique<Handles>(Handles{
      *std::move(file), options.io_uring ? ReadRingPool::Create() : nullptr, options.io_timeout});
  return std::unique_ptr<FileDevice>(new FileDevice(path, size_bytes, std::move(handles)));
}

FileDevice::FileDevice(std::string path, uint64_t size_bytes, std::unique_ptr<Handles> handles)
    : path_(std::move(path)), size_bytes_(size_bytes), handles_(std::move(handles)) {}

FileDevice::~FileDevice() = default;

bool FileDevice::is_block_device() const { return handles_->file.is_block_device(); }
uint64_t FileDevice::sector_bytes() const { return handles_->file.sector_bytes(); }
bool FileDevice::reads_time_out() const { return handles_->rings != nullptr; }

Status FileDevice::Resize(uint64_t size_bytes) {
  if (is_block_device()) {
    return {StatusCode::kNotSupported, path_ + " is a block device, which cannot be resized"};
  }
  const int descriptor = handles_->file.descriptor();
  const auto truncate = [&](uint64_t bytes) {
    return RetryIfInterrupted([&] { return ::ftruncate(descriptor, static_cast<off_t>(bytes)); });
  };
  const auto reserve = [&] {
    return ::fallocate(descriptor, 0, 0, static_cast<off_t>(size_bytes));
  };

  WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path_, size_bytes));
  if (const int error = CheckRoomFor(descriptor, size_bytes)) return ErrnoStatus(path_, error);
  if (size_bytes > 0 && RetryIfInterrupted(reserve) != 0 && errno != EOPNOTSUPP) {
    const int error = errno;
    truncate(size_bytes_);  // Gives back what was reserved before the space ran out.
    return ErrnoStatus(path_, error);
  }
  if (truncate(size_bytes) != 0) return ErrnoStatus(path_, errno);
  size_bytes_ = size_bytes;
  return {};
}

Status FileDevice::Zero(uint64_t offset, uint64_t bytes) {
  const std::array<uint64_t, 2> range = {offset, bytes};
  const auto zero = [&] { return ::ioctl(handles_->file.descriptor(), BLKZEROOUT, range.data()); };
  return RetryIfInterrupted(zero) == 0 ? Status() : ErrnoStatus(path_, errno);
}

Status FileDevice::Read(uint64_t offset, std::span<char> into) {
  ReadRequest request{offset, into, {}};
  ReadBatch({&request, 1});
  return std::move(request.status);
}

void FileDevice::ReadBatch(std::span<ReadRequest> requests) {
  const int descriptor = handles_->file.descriptor();
  const TimePoint deadline = SystemClock().Now() + handles_->io_timeout;
  while (!requests.empty()) {
    const size_t count = std::min(requests.size(), ReadRing::kMostReads);
    SectorReader reader(*this, requests.first(count));
    requests = requests.subspan(count);
    if (reader.done()) continue;
    if (handles_->rings) {
      ReadWithRing(descriptor, *handles_->rings, deadline, reader);
    } else {
      ReadWithPlainCalls(descriptor, reader);
    }
    if (!reader.done()) reader.FailPending(ReadTimedOut(*this));
  }
}

Status FileDevice::Write(uint64_t offset, std::string_view bytes) {
  if (offset % kPageBytes != 0 || bytes.size() % kPageBytes != 0) {
    return InvalidArgument(path_ + ": a write must cover whole pages");
  }
  WARMSTONE_RETURN_IF_ERROR(CheckRange(*this, offset, bytes.size()));
  if (!is_block_device())
    WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path_, offset + bytes.size()));
  const int descriptor = handles_->file.descriptor();
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % sector_bytes() == 0;
  const int error = aligned ? WriteFully(descriptor, offset, bytes)
                            : WriteThroughAlignedCopy(descriptor, offset, bytes);
  return error == 0 ? Status() : ErrnoStatus(path_, error);
}

Status FileDevice::Sync() {
  const int descriptor = handles_->file.descriptor();
  if (RetryIfInterrupted([&] { return ::fdatasync(descriptor); }) == 0) return {};
  return ErrnoStatus(path_, errno);
}

}  // namespace warmstone
