#include "device/file_device.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <utility>

#include "util/errors.h"

namespace warmstone {
namespace {

constexpr size_t kMostCopiedWriteBytes = size_t{1} << 20;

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

// 0 if there is no direct I/O.
uint64_t DirectIoAlignment([[maybe_unused]] int descriptor, const struct stat& file) {
#ifdef STATX_DIOALIGN
  struct statx details {};
  if (::statx(descriptor, "", AT_EMPTY_PATH, STATX_DIOALIGN, &details) == 0 &&
      (details.stx_mask & STATX_DIOALIGN) != 0) {
    return std::max(details.stx_dio_offset_align, details.stx_dio_mem_align);
  }
#endif
  // A trial read would not do: reading a hole succeeds at any alignment.
  return LogicalSectorBytes(S_ISBLK(file.st_mode) ? file.st_rdev : file.st_dev);
}

// Returns the alignment that I/O needs from now on.
uint64_t TryDirectIo(int descriptor, const struct stat& file) {
  const uint64_t alignment = DirectIoAlignment(descriptor, file);
  const bool direct = std::has_single_bit(alignment) && alignment <= kPageBytes &&
                      ::fcntl(descriptor, F_SETFL, O_DIRECT) == 0;
  return direct ? alignment : 1;
}

Status CheckRange(const Device& device, uint64_t offset, uint64_t bytes) {
  const uint64_t size_bytes = device.size_bytes();
  if (offset <= size_bytes && bytes <= size_bytes - offset) return {};
  return {StatusCode::kIoError, device.name() + ": " + std::to_string(bytes) + " bytes at offset " +
                                    std::to_string(offset) + " lie past its end"};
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
    for (size_t i = 0; i < pending_count_; ++i) bytes += RoomFor(SectorsFor(pending_[i]));
    return bytes;
  }

  // The caller performs these reads, and then calls FinishRound().
  std::span<RawRead> StartRound(std::span<char> buffer) {
    for (read_count_ = 0; read_count_ < pending_count_ && !buffer.empty(); ++read_count_) {
      RawRead& read = reads_[read_count_] = SectorsFor(pending_[read_count_]);
      read.into = buffer.data();
      read.bytes = std::min(read.bytes, buffer.size());
      buffer = buffer.subspan(std::min(RoomFor(read), buffer.size()));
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

  // Each read starts a page of memory, since it is slower for every further page that it touches.
  static size_t RoomFor(const RawRead& read) {
    return (read.bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  }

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

// A hopeless size is refused before it is tried. fallocate() would fill the file system, for
// everybody, before it failed.
bool LacksRoomFor(int descriptor, uint64_t size_bytes) {
  struct stat file {};
  struct statvfs space {};
  if (::fstat(descriptor, &file) != 0 || ::fstatvfs(descriptor, &space) != 0) return false;
  const uint64_t held_bytes = static_cast<uint64_t>(file.st_blocks) * S_BLKSIZE;
  const bool space_is_known = space.f_blocks > 0;
  return space_is_known && size_bytes > held_bytes + space.f_bavail * space.f_frsize;
}

}  // namespace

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

Result<std::unique_ptr<FileDevice>> FileDevice::Open(const std::string& path,
                                                     const FileDeviceOptions& options) {
  // Merely opening a pipe or a terminal can block, or disturb it.
  struct stat found {};
  if (::stat(path.c_str(), &found) == 0 && !S_ISREG(found.st_mode) && !S_ISBLK(found.st_mode)) {
    return InvalidArgument(path + " is neither a file nor a block device");
  }

  const int write_flags = options.create ? O_RDWR | O_CREAT : O_RDWR;
  Descriptor io = OpenDescriptor(path, options.read_only ? O_RDONLY : write_flags);
  if (io.get() < 0 || ::fstat(io.get(), &found) != 0) return OpenFailure(path, errno);
  std::unique_ptr<FileDevice> device(new FileDevice(path, std::move(io), options.io_timeout));
  const int descriptor = device->io_.get();
  device->is_block_device_ = S_ISBLK(found.st_mode);
  if (!options.read_only) WARMSTONE_RETURN_IF_ERROR(device->Lock());

  const off_t size_bytes = ::lseek(descriptor, 0, SEEK_END);
  if (size_bytes < 0) return ErrnoStatus(path, errno);
  device->size_bytes_ = static_cast<uint64_t>(size_bytes);
  if (options.direct_io) device->sector_bytes_ = TryDirectIo(descriptor, found);
  if (options.io_uring) device->rings_ = ReadRingPool::Create();
  return device;
}

FileDevice::~FileDevice() {
  // Closing would not release the lock while a new child still shares the descriptor.
  if (locking_process_ == ::getpid() && lock_ && lock_->IsIntact()) ::flock(lock_->get(), LOCK_UN);
}

Status FileDevice::Lock() {
  // O_EXCL claims a block device under all its names, and against mounting. flock() would add
  // only false alarms, since udev takes one whenever it looks at a device.
  Descriptor opened = OpenDescriptor(path_, is_block_device_ ? O_RDONLY | O_EXCL : O_RDWR);
  if (opened.get() < 0) return OpenFailure(path_, errno);
  const int lock = lock_.emplace(std::move(opened)).get();
  lock_is_ours_.emplace(lock);
  if (!is_block_device_) {
    if (::flock(lock, LOCK_EX | LOCK_NB) != 0) return OpenFailure(path_, errno);
    locking_process_ = ::getpid();
  }

  const bool replaced = FileId::Of(lock) != FileId::Of(io_.get());
  return replaced ? InUse(path_) : Status();
}

Status FileDevice::CheckHeld() const {
  if (io_.IsIntact()) return {};
  return {StatusCode::kIoError, path_ + ": the program has closed its descriptor"};
}

Status FileDevice::Resize(uint64_t size_bytes) {
  if (is_block_device()) {
    return {StatusCode::kNotSupported, path_ + " is a block device, which cannot be resized"};
  }
  const auto truncate = [&](uint64_t bytes) {
    return RetryIfInterrupted([&] { return ::ftruncate(io_.get(), static_cast<off_t>(bytes)); });
  };
  const auto reserve = [&] { return ::fallocate(io_.get(), 0, 0, static_cast<off_t>(size_bytes)); };

  WARMSTONE_RETURN_IF_ERROR(CheckHeld());
  WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path_, size_bytes));
  if (LacksRoomFor(io_.get(), size_bytes)) return ErrnoStatus(path_, ENOSPC);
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
  WARMSTONE_RETURN_IF_ERROR(CheckHeld());
  const std::array<uint64_t, 2> range = {offset, bytes};
  const auto zero = [&] { return ::ioctl(io_.get(), BLKZEROOUT, range.data()); };
  return RetryIfInterrupted(zero) == 0 ? Status() : ErrnoStatus(path_, errno);
}

Status FileDevice::Read(uint64_t offset, std::span<char> into) {
  ReadRequest request{offset, into, {}};
  ReadBatch({&request, 1});
  return std::move(request.status);
}

void FileDevice::ReadBatch(std::span<ReadRequest> requests) {
  const TimePoint deadline = SystemClock().Now() + io_timeout_;
  while (!requests.empty()) {
    const size_t count = std::min(requests.size(), ReadRing::kMostReads);
    SectorReader reader(*this, requests.first(count));
    requests = requests.subspan(count);
    if (reader.done()) continue;
    if (rings_) {
      ReadWithRing(io_.get(), *rings_, deadline, reader);
    } else {
      ReadWithPlainCalls(io_.get(), reader);
    }
    if (!reader.done()) {
      reader.FailPending({StatusCode::kTimedOut, path_ + ": a read did not end in time"});
    }
  }
}

Status FileDevice::Write(uint64_t offset, std::string_view bytes) {
  if (offset % kPageBytes != 0 || bytes.size() % kPageBytes != 0) {
    return InvalidArgument(path_ + ": a write must cover whole pages");
  }
  WARMSTONE_RETURN_IF_ERROR(CheckRange(*this, offset, bytes.size()));
  WARMSTONE_RETURN_IF_ERROR(CheckHeld());
  if (!is_block_device()) {
    WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path_, offset + bytes.size()));
  }
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % sector_bytes_ == 0;
  if (aligned) return WriteFully(io_.descriptor(), path_, offset, bytes);
  const AlignedBuffer buffer(std::min(bytes.size(), kMostCopiedWriteBytes));
  for (size_t done = 0; done < bytes.size(); done += kMostCopiedWriteBytes) {
    const size_t copied = bytes.copy(buffer.data(), kMostCopiedWriteBytes, done);
    WARMSTONE_RETURN_IF_ERROR(
        WriteFully(io_.descriptor(), path_, offset + done, {buffer.data(), copied}));
  }
  return {};
}

Status FileDevice::Sync() {
  if (RetryIfInterrupted([&] { return ::fdatasync(io_.get()); }) == 0) return {};
  return ErrnoStatus(path_, errno);
}

}  // namespace warmstone
