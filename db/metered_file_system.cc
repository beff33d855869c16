#include "db/metered_file_system.h"

#include <rocksdb/file_system.h>

#include <span>
#include <string>
#include <utility>

#include "db/rocksdb_compat.h"
#include "db/thread_reads.h"

namespace warmstone {
namespace {

using rocksdb::DataVerificationInfo;
using rocksdb::FileOptions;
using rocksdb::FSReadRequest;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

class MeteredReader final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  MeteredReader(std::unique_ptr<FSRandomAccessFile> file, std::shared_ptr<DiskCounters> counters)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), counters_(std::move(counters)) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    IOStatus status = target()->Read(offset, size, options, result, scratch, debug);
    Count(status.ok() ? result->size() : 0);
    return status;
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    IOStatus status = target()->MultiRead(requests, count, options, debug);
    for (const FSReadRequest& request : std::span(requests, count)) Count(request.result.size());
    return status;
  }

  IOStatus ReadAsync(FSReadRequest& request, const IOOptions& options, ReadAsyncCallback callback,
                     void* argument, void** handle, rocksdb::IOHandleDeleter* deleter,
                     IODebugContext* debug) override {
    const size_t size = request.len;
    IOStatus status = target()->ReadAsync(request, options, std::move(callback), argument, handle,
                                          deleter, debug);
    if (status.ok()) Count(size);
    return status;
  }

#if WARMSTONE_HAS_SUBMIT_READ_ASYNC
  bool SubmitReadAsync(FSReadRequest& request, const IOOptions& options,
                       std::function<void(FSReadRequest&)> callback,
                       IODebugContext* debug) override {
    Count(request.len);
    return target()->SubmitReadAsync(request, options, std::move(callback), debug);
  }
#endif

 private:
  void Count(size_t bytes) const {
    counters_->reads.Add();
    counters_->bytes_read.Add(bytes);
    ++ThisThreadReads().disk_reads;
  }

  std::shared_ptr<DiskCounters> counters_;
};

class MeteredWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MeteredWriter(std::unique_ptr<FSWritableFile> file, std::shared_ptr<DiskCounters> counters)
      : FSWritableFileOwnerWrapper(std::move(file)), counters_(std::move(counters)) {}

  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    return Count(data, target()->Append(data, options, debug));
  }

  IOStatus Append(const Slice& data, const IOOptions& options, const DataVerificationInfo& check,
                  IODebugContext* debug) override {
    return Count(data, target()->Append(data, options, check, debug));
  }

  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    return Count(data, target()->PositionedAppend(data, offset, options, debug));
  }

  IOStatus PositionedAppend(const Slice& data, uint64_t offset, const IOOptions& options,
                            const DataVerificationInfo& check, IODebugContext* debug) override {
    return Count(data, target()->PositionedAppend(data, offset, options, check, debug));
  }

 private:
  IOStatus Count(const Slice& data, IOStatus status) const {
    counters_->writes.Add();
    if (status.ok()) counters_->bytes_written.Add(data.size());
    return status;
  }

  std::shared_ptr<DiskCounters> counters_;
};

class MeteredFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  MeteredFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<DiskCounters> counters)
      : FileSystemWrapper(base), counters_(std::move(counters)) {}

  const char* Name() const override { return "WarmstoneMeteredFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    return Wrap<MeteredReader>(target()->NewRandomAccessFile(path, options, file, debug), *file);
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    return Wrap<MeteredWriter>(target()->NewWritableFile(path, options, file, debug), *file);
  }

  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    return Wrap<MeteredWriter>(target()->ReopenWritableFile(path, options, file, debug), *file);
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) override {
    return Wrap<MeteredWriter>(target()->ReuseWritableFile(path, old_path, options, file, debug),
                               *file);
  }

 private:
  template <typename Metered, typename File>
  IOStatus Wrap(IOStatus opened, std::unique_ptr<File>& file) const {
    if (opened.ok()) file = std::make_unique<Metered>(std::move(file), counters_);
    return opened;
  }

  std::shared_ptr<DiskCounters> counters_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<DiskCounters> counters) {
  return std::make_shared<MeteredFileSystem>(base, std::move(counters));
}

}  // namespace warmstone
