#include "db/rocks/workarounds/deferred_log.h"

#include <rocksdb/file_system.h>

#include <atomic>
#include <string>
#include <utility>

namespace warmstone {
namespace {

using rocksdb::FileOptions;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class DeferredLog final : public FSWritableFile {
 public:
  DeferredLog(rocksdb::FileSystem& file_system, std::string path, const FileOptions& options)
      : file_system_(file_system), path_(std::move(path)), file_options_(options) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    const IOStatus status = created_ ? IOStatus::OK() : Create(dbg);
    return status.ok() ? file_->Append(data, options, dbg) : status;
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* dbg) override {
    return Append(data, options, dbg);
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* dbg) override {
    return created_ ? file_->Flush(options, dbg) : IOStatus::OK();
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* dbg) override {
    return created_ ? file_->Sync(options, dbg) : IOStatus::OK();
  }
  IOStatus Close(const IOOptions& options, IODebugContext* dbg) override {
    return created_ ? file_->Close(options, dbg) : IOStatus::OK();
  }
  uint64_t GetFileSize(const IOOptions& options, IODebugContext* dbg) override {
    return created_ ? file_->GetFileSize(options, dbg) : 0;
  }
  bool IsSyncThreadSafe() const override { return true; }

 private:
  IOStatus Create(IODebugContext* dbg) {
    IOStatus status = file_system_.NewWritableFile(path_, file_options_, &file_, dbg);
    created_ = status.ok();
    return status;
  }

  rocksdb::FileSystem& file_system_;
  const std::string path_;
  const FileOptions file_options_;
  std::unique_ptr<FSWritableFile> file_;
  std::atomic<bool> created_ = false;  // Sync() runs beside Append().
};

class DeferredLogFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneDeferredLogFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    IOStatus status = target()->NewWritableFile(path, options, file, dbg);
    if (status.ok() || !path.ends_with(".log")) return status;
    *file = std::make_unique<DeferredLog>(*target(), path, options);
    return IOStatus::OK();
  }
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> WithDeferredLogs(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<DeferredLogFileSystem>(base);
}

}  // namespace warmstone
