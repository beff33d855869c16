#include "db/rocks/workarounds/log_order.h"

#include <rocksdb/file_system.h>

#include <string>
#include <utility>

#include "util/mutex.h"

namespace warmstone {
namespace {

using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

struct NewestLog {
  Mutex mutex;
  // Null once it is closed, which RocksDB does when it is synced or no longer needed.
  FSWritableFile* file = nullptr;
};

class OrderedLog final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  OrderedLog(std::unique_ptr<FSWritableFile> file, std::shared_ptr<NewestLog> newest)
      : FSWritableFileOwnerWrapper(std::move(file)), newest_(std::move(newest)) {}
  ~OrderedLog() override { Retire(); }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    if (!std::exchange(started_, true)) {
      const MutexLock lock(newest_->mutex);
      FSWritableFile* const previous = std::exchange(newest_->file, target());
      IOStatus synced = previous != nullptr ? previous->Sync(options, dbg) : IOStatus::OK();
      if (!synced.ok()) return synced;
    }
    return target()->Append(data, options, dbg);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* dbg) override {
    return Append(data, options, dbg);
  }

  IOStatus Close(const IOOptions& options, IODebugContext* dbg) override {
    Retire();
    return target()->Close(options, dbg);
  }

 private:
  void Retire() {
    const MutexLock lock(newest_->mutex);
    if (newest_->file == target()) newest_->file = nullptr;
  }

  const std::shared_ptr<NewestLog> newest_;
  bool started_ = false;
};

class OrderedLogFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneOrderedLogFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    return Order(target()->NewWritableFile(path, options, file, dbg), path, *file);
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const rocksdb::FileOptions& options,
                             std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    return Order(target()->ReuseWritableFile(path, old_path, options, file, dbg), path, *file);
  }

 private:
  IOStatus Order(IOStatus opened, const std::string& path,
                 std::unique_ptr<FSWritableFile>& file) const {
    if (opened.ok() && path.ends_with(".log")) {
      file = std::make_unique<OrderedLog>(std::move(file), newest_);
    }
    return opened;
  }

  const std::shared_ptr<NewestLog> newest_ = std::make_shared<NewestLog>();
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> WithLogsInOrder(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<OrderedLogFileSystem>(base);
}

}  // namespace warmstone
