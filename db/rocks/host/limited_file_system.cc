#include "db/rocks/host/limited_file_system.h"

#include <rocksdb/file_system.h>

#include <string>
#include <utility>

#include "device/file_io.h"

namespace warmstone {
namespace {

using rocksdb::DataVerificationInfo;
using rocksdb::FileOptions;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class LimitedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  LimitedFile(std::unique_ptr<FSWritableFile> file, std::string path, uint64_t end_bytes)
      : FSWritableFileOwnerWrapper(std::move(file)),
        path_(std::move(path)),
        end_bytes_(end_bytes) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    const IOStatus status = Reach(end_bytes_ + data.size());
    return status.ok() ? target()->Append(data, options, dbg) : status;
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const DataVerificationInfo& checksum, IODebugContext* dbg) override {
    const IOStatus status = Reach(end_bytes_ + data.size());
    return status.ok() ? target()->Append(data, options, checksum, dbg) : status;
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* dbg) override {
    const IOStatus status = Reach(offset + data.size());
    return status.ok() ? target()->PositionedAppend(data, offset, options, dbg) : status;
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            const DataVerificationInfo& checksum, IODebugContext* dbg) override {
    const IOStatus status = Reach(offset + data.size());
    return status.ok() ? target()->PositionedAppend(data, offset, options, checksum, dbg) : status;
  }

  // Some file systems, such as tmpfs, raise the signal for space that is merely reserved.
  void PrepareWrite(size_t offset, size_t bytes, const IOOptions& options,
                    IODebugContext* dbg) override {
    size_t step_bytes = 0;
    size_t steps_reserved = 0;
    target()->GetPreallocationStatus(&step_bytes, &steps_reserved);
    const bool reserves = step_bytes > 0 && offset + bytes > step_bytes * steps_reserved;
    if (reserves && !CheckFileSizeLimit(path_, offset + bytes + step_bytes).ok()) return;
    target()->PrepareWrite(offset, bytes, options, dbg);
  }
  IOStatus Allocate(uint64_t offset, uint64_t bytes, const IOOptions& options,
                    IODebugContext* dbg) override {
    if (!CheckFileSizeLimit(path_, offset + bytes).ok()) return IOStatus::OK();
    return target()->Allocate(offset, bytes, options, dbg);
  }

 private:
  IOStatus Reach(uint64_t end_bytes) {
    const Status allowed = CheckFileSizeLimit(path_, end_bytes);
    if (!allowed.ok()) return IOStatus::IOError(allowed.message());
    end_bytes_ = end_bytes;
    return IOStatus::OK();
  }

  const std::string path_;
  uint64_t end_bytes_;  // Never less than where the next append goes.
};

class LimitedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneLimitedFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    return Limit(target()->NewWritableFile(path, options, file, dbg), path, 0, *file);
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* dbg) override {
    return Limit(target()->ReuseWritableFile(path, old_path, options, file, dbg), path, 0, *file);
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    uint64_t end_bytes = 0;
    if (!target()->GetFileSize(path, {}, &end_bytes, dbg).ok()) end_bytes = 0;
    return Limit(target()->ReopenWritableFile(path, options, file, dbg), path, end_bytes, *file);
  }

 private:
  static IOStatus Limit(IOStatus opened, const std::string& path, uint64_t end_bytes,
                        std::unique_ptr<FSWritableFile>& file) {
    if (opened.ok()) file = std::make_unique<LimitedFile>(std::move(file), path, end_bytes);
    return opened;
  }
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> WithinFileSizeLimit(
    std::shared_ptr<rocksdb::FileSystem> base) {
  return std::make_shared<LimitedFileSystem>(base != nullptr ? std::move(base)
                                                             : rocksdb::FileSystem::Default());
}

}  // namespace warmstone
