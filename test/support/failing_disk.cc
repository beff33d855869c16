#include "test/support/failing_disk.h"

#include <span>
#include <utility>

#include "util/hash.h"

namespace warmstone {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

class FailingDisk::WritableFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WritableFile(std::unique_ptr<FSWritableFile> file, FailingDisk& disk)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk) {}

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    const IOStatus status = disk_.WriteCall();
    const size_t bytes = status.ok() ? data.size() : data.size() / 2;
    const IOStatus appended = target()->Append({data.data(), bytes}, options, debug);
    return status.ok() ? appended : status;
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const IOStatus status = disk_.WriteCall();
    return status.ok() && disk_.syncs_ ? target()->Sync(options, debug) : status;
  }

 private:
  FailingDisk& disk_;
};

class FailingDisk::OverwrittenFile final : public rocksdb::FSRandomRWFileOwnerWrapper {
 public:
  OverwrittenFile(std::unique_ptr<FSRandomRWFile> file, FailingDisk& disk)
      : FSRandomRWFileOwnerWrapper(std::move(file)), disk_(disk) {}

  IOStatus Write(uint64_t offset, const Slice& data, const IOOptions& options,
                 IODebugContext* debug) override {
    const IOStatus status = disk_.WriteCall();
    return status.ok() ? target()->Write(offset, data, options, debug) : status;
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const IOStatus status = disk_.WriteCall();
    return status.ok() && disk_.syncs_ ? target()->Sync(options, debug) : status;
  }

 private:
  FailingDisk& disk_;
};

class FailingDisk::RandomAccessFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  RandomAccessFile(std::unique_ptr<FSRandomAccessFile> file, FailingDisk& disk)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), disk_(disk) {}

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    IOStatus status = disk_.OtherCall();
    if (status.ok()) status = target()->Read(offset, bytes, options, result, scratch, debug);
    if (!status.ok() || result->empty() || !disk_.spoils_reads() || !disk_.Strikes()) return status;
    const size_t place = Mix64(disk_.calls_) % result->size();
    if (disk_.fault_ == DiskFault::kShortRead) {
      *result = {scratch, place};
    } else {
      scratch[place] ^= 1;
    }
    return status;
  }
  IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    for (rocksdb::FSReadRequest& each : std::span(requests, count)) {
      each.status = Read(each.offset, each.len, options, &each.result, each.scratch, debug);
    }
    return IOStatus::OK();
  }

 private:
  FailingDisk& disk_;
};

class FailingDisk::SequentialFile final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  SequentialFile(std::unique_ptr<FSSequentialFile> file, FailingDisk& disk)
      : FSSequentialFileOwnerWrapper(std::move(file)), disk_(disk) {}

  IOStatus Read(size_t bytes, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) override {
    const IOStatus status = disk_.OtherCall();
    return status.ok() ? target()->Read(bytes, options, result, scratch, debug) : status;
  }

 private:
  FailingDisk& disk_;
};

class FailingDisk::Directory final : public rocksdb::FSDirectory {
 public:
  Directory(std::unique_ptr<FSDirectory> directory, FailingDisk& disk)
      : directory_(std::move(directory)), disk_(disk) {}

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    const IOStatus status = disk_.OtherCall();
    return status.ok() && disk_.syncs_ ? directory_->Fsync(options, debug) : status;
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return directory_->Close(options, debug);
  }

 private:
  const std::unique_ptr<FSDirectory> directory_;
  FailingDisk& disk_;
};

StatusCode FailingDisk::code() const {
  if (spoils_reads()) return StatusCode::kCorruption;
  return fault_ == DiskFault::kFull ? StatusCode::kNoSpace : StatusCode::kIoError;
}

IOStatus FailingDisk::NewWritableFile(const std::string& path, const FileOptions& options,
                                      std::unique_ptr<rocksdb::FSWritableFile>* file,
                                      IODebugContext* debug) {
  IOStatus status = WriteCall();
  if (status.ok()) status = target()->NewWritableFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<WritableFile>(std::move(*file), *this);
  return status;
}

IOStatus FailingDisk::NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                          std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                          IODebugContext* debug) {
  IOStatus status = OtherCall();
  if (status.ok()) status = target()->NewRandomAccessFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<RandomAccessFile>(std::move(*file), *this);
  return status;
}

IOStatus FailingDisk::NewRandomRWFile(const std::string& path, const FileOptions& options,
                                      std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                      IODebugContext* debug) {
  IOStatus status = OtherCall();
  if (status.ok()) status = target()->NewRandomRWFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<OverwrittenFile>(std::move(*file), *this);
  return status;
}

IOStatus FailingDisk::NewSequentialFile(const std::string& path, const FileOptions& options,
                                        std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                        IODebugContext* debug) {
  IOStatus status = OtherCall();
  if (status.ok()) status = target()->NewSequentialFile(path, options, file, debug);
  if (status.ok()) *file = std::make_unique<SequentialFile>(std::move(*file), *this);
  return status;
}

IOStatus FailingDisk::NewDirectory(const std::string& path, const IOOptions& options,
                                   std::unique_ptr<rocksdb::FSDirectory>* directory,
                                   IODebugContext* debug) {
  IOStatus status = OtherCall();
  if (status.ok()) status = target()->NewDirectory(path, options, directory, debug);
  if (status.ok()) *directory = std::make_unique<Directory>(std::move(*directory), *this);
  return status;
}

IOStatus FailingDisk::GetChildren(const std::string& path, const IOOptions& options,
                                  std::vector<std::string>* names, IODebugContext* debug) {
  const IOStatus status = OtherCall();
  return status.ok() ? target()->GetChildren(path, options, names, debug) : status;
}

IOStatus FailingDisk::RenameFile(const std::string& from, const std::string& to,
                                 const IOOptions& options, IODebugContext* debug) {
  // RocksDB's LOG is written past this file system's files, and so is not its concern.
  const IOStatus status = from.ends_with("/LOG") ? IOStatus::OK() : WriteCall();
  return status.ok() ? target()->RenameFile(from, to, options, debug) : status;
}

IOStatus FailingDisk::DeleteFile(const std::string& path, const IOOptions& options,
                                 IODebugContext* debug) {
  const IOStatus status = OtherCall();
  return status.ok() ? target()->DeleteFile(path, options, debug) : status;
}

bool FailingDisk::Strikes() {
  const int64_t call = calls_++;
  if (call < first_ || call >= end_) return false;
  has_failed_ = true;
  return true;
}

IOStatus FailingDisk::WriteCall() {
  if (spoils_reads() || !Strikes()) return IOStatus::OK();
  return fault_ == DiskFault::kFull ? IOStatus::NoSpace("injected") : IOStatus::IOError("injected");
}

IOStatus FailingDisk::OtherCall() {
  return fault_ == DiskFault::kAnyError ? WriteCall() : IOStatus::OK();
}

}  // namespace warmstone
