#include "db/rocks/host/fenced_file_system.h"

#include <utility>

#include "db/rocks/host/info_log.h"
#include "db/rocks/status.h"
#include "db/store/core/store_log.h"
#include "util/gate.h"

namespace warmstone {

using rocksdb::IOStatus;

class FencedFileSystem::Fence {
 public:
  explicit Fence(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {}

  template <typename Change>
  IOStatus Pass(const Change& change) {
    try {
      const Gate::Pass pass = gate_.Enter();
      if (pass && !is_up()) return change();
    } catch (...) {
      throw;  // Catching has returned the pass, which HaltOnThrow() would keep for good.
    }
    return ToRocksDb(guard_->Refusal());
  }

  bool is_up() const { return guard_->tripped(); }
  void AwaitLastChange() { gate_.Close(); }

 private:
  const std::shared_ptr<Guard> guard_;
  Gate gate_;
};

class FencedFileSystem::File final : public rocksdb::FSWritableFileWrapper {
 public:
  File(WritablePointer file, std::shared_ptr<Fence> fence)
      : FSWritableFileWrapper(file.get()), file_(std::move(file)), fence_(std::move(fence)) {}
  // Closing a file may truncate it.
  ~File() override {
    if (fence_->is_up()) static_cast<void>(file_.release());
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Append(data, options, debug); });
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& checksum, IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Append(data, options, checksum, debug); });
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->PositionedAppend(data, offset, options, debug); });
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            const rocksdb::DataVerificationInfo& checksum,
                            IODebugContext* debug) override {
    return fence_->Pass(
        [&] { return file_->PositionedAppend(data, offset, options, checksum, debug); });
  }
  IOStatus Truncate(uint64_t bytes, const IOOptions& options, IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Truncate(bytes, options, debug); });
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Close(options, debug); });
  }

 private:
  WritablePointer file_;
  const std::shared_ptr<Fence> fence_;
};

FencedFileSystem::FencedFileSystem(const std::shared_ptr<FileSystem>& base,
                                   std::shared_ptr<Guard> guard)
    : FileSystemWrapper(base), fence_(std::make_shared<Fence>(std::move(guard))) {}

void FencedFileSystem::AwaitLastChange() { fence_->AwaitLastChange(); }

IOStatus FencedFileSystem::Wrap(IOStatus opened, WritablePointer& file) const {
  if (opened.ok()) file = std::make_unique<File>(std::move(file), fence_);
  return opened;
}

IOStatus FencedFileSystem::NewWritableFile(const std::string& path,
                                           const rocksdb::FileOptions& options,
                                           WritablePointer* file, IODebugContext* debug) {
  return fence_->Pass(
      [&] { return Wrap(target()->NewWritableFile(path, options, file, debug), *file); });
}

IOStatus FencedFileSystem::ReopenWritableFile(const std::string& path,
                                              const rocksdb::FileOptions& options,
                                              WritablePointer* file, IODebugContext* debug) {
  return fence_->Pass(
      [&] { return Wrap(target()->ReopenWritableFile(path, options, file, debug), *file); });
}

IOStatus FencedFileSystem::ReuseWritableFile(const std::string& path, const std::string& old_path,
                                             const rocksdb::FileOptions& options,
                                             WritablePointer* file, IODebugContext* debug) {
  return fence_->Pass([&] {
    return Wrap(target()->ReuseWritableFile(path, old_path, options, file, debug), *file);
  });
}

// Never fails: RocksDB asserts that it can always start the next LOG.
IOStatus FencedFileSystem::NewLogger(const std::string& path, const IOOptions& /*options*/,
                                     std::shared_ptr<rocksdb::Logger>* log,
                                     IODebugContext* /*debug*/) {
  const IOStatus passed = fence_->Pass([&] {
    *log = NewInfoLog(path);
    return IOStatus::OK();
  });
  if (!passed.ok()) *log = NewSilentLogger();
  return IOStatus::OK();
}

IOStatus FencedFileSystem::DeleteFile(const std::string& path, const IOOptions& options,
                                      IODebugContext* debug) {
  return fence_->Pass([&] { return target()->DeleteFile(path, options, debug); });
}

IOStatus FencedFileSystem::DeleteDir(const std::string& path, const IOOptions& options,
                                     IODebugContext* debug) {
  return fence_->Pass([&] { return target()->DeleteDir(path, options, debug); });
}

IOStatus FencedFileSystem::Truncate(const std::string& path, size_t bytes, const IOOptions& options,
                                    IODebugContext* debug) {
  return fence_->Pass([&] { return target()->Truncate(path, bytes, options, debug); });
}

IOStatus FencedFileSystem::RenameFile(const std::string& from, const std::string& to,
                                      const IOOptions& options, IODebugContext* debug) {
  return fence_->Pass([&] { return target()->RenameFile(from, to, options, debug); });
}

IOStatus FencedFileSystem::LinkFile(const std::string& from, const std::string& to,
                                    const IOOptions& options, IODebugContext* debug) {
  return fence_->Pass([&] { return target()->LinkFile(from, to, options, debug); });
}

}  // namespace warmstone
