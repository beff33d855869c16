#include "bench/emulation/emulated_file_system.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "util/hash.h"
#include "util/mutex.h"
#include "util/path.h"

namespace warmstone {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

constexpr uint64_t kWriteBackBytes = uint64_t{1} << 20;

// One file's place on an emulated device.
class TimedFile {
 public:
  TimedFile(std::shared_ptr<TimingModel> model, std::shared_ptr<rocksdb::FileSystem> base,
            std::string path)
      : model_(std::move(model)), base_(std::move(base)), path_(std::move(path)) {}

  TimingModel& model() const { return *model_; }

  IoRequest Request(IoKind kind, uint64_t offset = 0, uint64_t bytes = 0) const {
    return {kind, id_, offset, bytes};
  }

  // Readahead asks for far more than a small file holds, and only what exists takes time.
  IoRequest ReadOf(uint64_t offset, uint64_t bytes) const {
    const uint64_t size_bytes = offset + bytes <= size_bytes_ ? size_bytes_.load() : LookUpSize();
    return Request(IoKind::kRead, offset,
                   std::min(bytes, size_bytes - std::min(offset, size_bytes)));
  }

  // Keeps the last size seen if the file has been deleted.
  uint64_t LookUpSize() const {
    uint64_t size_bytes = 0;
    if (base_->GetFileSize(path_, {}, &size_bytes, nullptr).ok()) size_bytes_ = size_bytes;
    return size_bytes_;
  }

 private:
  const std::shared_ptr<TimingModel> model_;
  const std::shared_ptr<rocksdb::FileSystem> base_;
  const std::string path_;
  const uint64_t id_ = Hash64(path_);
  mutable std::atomic<uint64_t> size_bytes_ = 0;
};

class SequentialFile final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  SequentialFile(std::unique_ptr<FSSequentialFile> file, std::unique_ptr<TimedFile> timed)
      : FSSequentialFileOwnerWrapper(std::move(file)), timed_(std::move(timed)) {}

  IOStatus Read(size_t bytes, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) override {
    IOStatus status = timed_->model().Run(timed_->ReadOf(offset_, bytes), [&] {
      return target()->Read(bytes, options, result, scratch, debug);
    });
    if (status.ok()) offset_ += result->size();
    return status;
  }

  IOStatus PositionedRead(uint64_t offset, size_t bytes, const IOOptions& options, Slice* result,
                          char* scratch, IODebugContext* debug) override {
    return timed_->model().Run(timed_->ReadOf(offset, bytes), [&] {
      return target()->PositionedRead(offset, bytes, options, result, scratch, debug);
    });
  }

  IOStatus Skip(uint64_t bytes) override {
    offset_ += bytes;
    return target()->Skip(bytes);
  }

 private:
  const std::unique_ptr<TimedFile> timed_;
  uint64_t offset_ = 0;
};

// Not built on RocksDB's wrapper, which forwards asynchronous reads and Prefetch() untimed. In
// every version the base class serves the former through Read(), and refuses the latter, so that
// RocksDB reads ahead with large reads of its own.
class RandomAccessFile final : public rocksdb::FSRandomAccessFile {
 public:
  RandomAccessFile(std::unique_ptr<FSRandomAccessFile> file, std::unique_ptr<TimedFile> timed)
      : file_(std::move(file)), timed_(std::move(timed)) {}

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    return timed_->model().Run(timed_->ReadOf(offset, bytes), [&] {
      return file_->Read(offset, bytes, options, result, scratch, debug);
    });
  }

  IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    std::vector<IoRequest> reads;
    reads.reserve(count);
    for (const rocksdb::FSReadRequest& request : std::span(requests, count)) {
      reads.push_back(timed_->ReadOf(request.offset, request.len));
    }
    return timed_->model().RunTogether(reads, [&] {
      // One by one, because the file's own MultiRead() may use io_uring instead of pread().
      for (rocksdb::FSReadRequest& request : std::span(requests, count)) {
        request.status = file_->Read(request.offset, request.len, options, &request.result,
                                     request.scratch, debug);
      }
      return IOStatus::OK();
    });
  }

  size_t GetUniqueId(char* id, size_t room) const override { return file_->GetUniqueId(id, room); }
  void Hint(AccessPattern pattern) override { file_->Hint(pattern); }
  bool use_direct_io() const override { return file_->use_direct_io(); }
  size_t GetRequiredBufferAlignment() const override { return file_->GetRequiredBufferAlignment(); }
  IOStatus InvalidateCache(size_t offset, size_t bytes) override {
    return file_->InvalidateCache(offset, bytes);
  }
  rocksdb::Temperature GetTemperature() const override { return file_->GetTemperature(); }

 private:
  const std::unique_ptr<FSRandomAccessFile> file_;
  const std::unique_ptr<TimedFile> timed_;
};

class WritableFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WritableFile(std::unique_ptr<FSWritableFile> file, std::unique_ptr<TimedFile> timed,
               uint64_t offset)
      : FSWritableFileOwnerWrapper(std::move(file)),
        timed_(std::move(timed)),
        paid_until_(offset),
        end_(offset) {}

  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    return TimedAppend(data, [&] { return target()->Append(data, options, debug); });
  }
  IOStatus Append(const Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& checksum, IODebugContext* debug) override {
    return TimedAppend(data, [&] { return target()->Append(data, options, checksum, debug); });
  }

  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    return timed_->model().Run(timed_->Request(IoKind::kWrite, offset, data.size()), [&] {
      return target()->PositionedAppend(data, offset, options, debug);
    });
  }
  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            const rocksdb::DataVerificationInfo& checksum,
                            IODebugContext* debug) override {
    return timed_->model().Run(timed_->Request(IoKind::kWrite, offset, data.size()), [&] {
      return target()->PositionedAppend(data, offset, options, checksum, debug);
    });
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return TimedSync([&] { return target()->Sync(options, debug); });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return TimedSync([&] { return target()->Fsync(options, debug); });
  }

  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return timed_->model().RunTogether(TakeWritesDue(0, 1),
                                       [&] { return target()->Close(options, debug); });
  }

 private:
  template <typename RealIo>
  IOStatus TimedAppend(const Slice& data, const RealIo& append) {
    const std::vector<IoRequest> due =
        TakeWritesDue(data.size(), use_direct_io() ? 1 : kWriteBackBytes);
    return due.empty() ? append() : timed_->model().RunTogether(due, append);
  }

  template <typename RealIo>
  IOStatus TimedSync(const RealIo& sync) {
    std::vector<IoRequest> due = TakeWritesDue(0, 1);
    due.push_back(timed_->Request(IoKind::kSync));
    return timed_->model().RunTogether(due, sync);
  }

  // Lengthens the file, and returns the write, if any, that takes it to the device as far as the
  // last multiple of `unit_bytes`.
  std::vector<IoRequest> TakeWritesDue(uint64_t appended_bytes, uint64_t unit_bytes) {
    const MutexLock lock(mutex_);
    end_ += appended_bytes;
    const uint64_t due_until = end_ - end_ % unit_bytes;
    if (due_until <= paid_until_) return {};
    const uint64_t start = std::exchange(paid_until_, due_until);
    return {timed_->Request(IoKind::kWrite, start, due_until - start)};
  }

  const std::unique_ptr<TimedFile> timed_;
  // RocksDB syncs the log while another thread appends to it.
  Mutex mutex_;
  uint64_t paid_until_ GUARDED_BY(mutex_);
  uint64_t end_ GUARDED_BY(mutex_);
};

class EmulatedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  EmulatedFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<TimingModel> data,
                     std::shared_ptr<TimingModel> log, std::vector<EmulatedDirectory> directories)
      : FileSystemWrapper(base),
        data_(std::move(data)),
        log_(std::move(log)),
        directories_(std::move(directories)) {}

  const char* Name() const override { return "WarmstoneEmulatedFileSystem"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* debug) override {
    return Wrap<SequentialFile>(target()->NewSequentialFile(path, options, file, debug), path,
                                *file);
  }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    return Wrap<RandomAccessFile>(target()->NewRandomAccessFile(path, options, file, debug), path,
                                  *file);
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    return Wrap<WritableFile>(target()->NewWritableFile(path, options, file, debug), path, *file,
                              uint64_t{0});
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options,
                             std::unique_ptr<rocksdb::FSWritableFile>* file,
                             IODebugContext* debug) override {
    return Wrap<WritableFile>(target()->ReuseWritableFile(path, old_path, options, file, debug),
                              path, *file, uint64_t{0});
  }

  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<rocksdb::FSWritableFile>* file,
                              IODebugContext* debug) override {
    const uint64_t size_bytes = TimedFile(nullptr, target_, path).LookUpSize();
    return Wrap<WritableFile>(target()->ReopenWritableFile(path, options, file, debug), path, *file,
                              size_bytes);
  }

 private:
  template <typename Wrapper, typename File, typename... Arguments>
  IOStatus Wrap(IOStatus opened, const std::string& path, std::unique_ptr<File>& file,
                Arguments... arguments) const {
    const std::shared_ptr<TimingModel>& model = ModelOf(path);
    if (opened.ok() && model) {
      auto timed = std::make_unique<TimedFile>(model, target_, path);
      timed->LookUpSize();  // While the file still has its name.
      file = std::make_unique<Wrapper>(std::move(file), std::move(timed), arguments...);
    }
    return opened;
  }

  const std::shared_ptr<TimingModel>& ModelOf(const std::string& path) const {
    const std::string real_path = directories_.empty() ? path : CanonicalPath(path);
    for (const EmulatedDirectory& directory : directories_) {
      if (real_path.starts_with(directory.path + "/")) return directory.model;
    }
    return path.ends_with(".log") ? log_ : data_;
  }

  const std::shared_ptr<TimingModel> data_;
  const std::shared_ptr<TimingModel> log_;
  const std::vector<EmulatedDirectory> directories_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewEmulatedFileSystem(
    std::shared_ptr<TimingModel> data, std::shared_ptr<TimingModel> log,
    std::shared_ptr<rocksdb::FileSystem> base, std::vector<EmulatedDirectory> directories) {
  for (EmulatedDirectory& directory : directories) directory.path = CanonicalPath(directory.path);
  if (!base) base = rocksdb::FileSystem::Default();
  return std::make_shared<EmulatedFileSystem>(base, std::move(data), std::move(log),
                                              std::move(directories));
}

}  // namespace warmstone
