#include "db/rocks/workarounds/flush_sync.h"

#include <rocksdb/file_system.h>
#include <rocksdb/listener.h>
#include <rocksdb/options.h>

#include <set>
#include <string>
#include <utility>

#include "util/mutex.h"

namespace warmstone {
namespace {

using rocksdb::FSDirectory;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Such a thread acknowledges no write, and its files count only once the MANIFEST has them.
thread_local bool is_flush_thread = false;

class FlushThreadMarker final : public rocksdb::EventListener {
 public:
  void OnFlushBegin(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*info*/) override {
    is_flush_thread = true;
  }
};

class OwedSyncs {
 public:
  void Add(std::shared_ptr<FSDirectory> directory) {
    const MutexLock lock(mutex_);
    directories_.insert(std::move(directory));
  }

  IOStatus Settle(const IOOptions& options, IODebugContext* dbg) {
    const MutexLock lock(mutex_);
    for (; !directories_.empty(); directories_.erase(directories_.begin())) {
      IOStatus status = (*directories_.begin())->Fsync(options, dbg);
      if (!status.ok()) return status;
    }
    return IOStatus::OK();
  }

 private:
  Mutex mutex_;
  std::set<std::shared_ptr<FSDirectory>> directories_;
};

class OwingDirectory final : public rocksdb::FSDirectoryWrapper {
 public:
  OwingDirectory(std::shared_ptr<FSDirectory> directory, OwedSyncs& owed)
      : FSDirectoryWrapper(directory.get()), directory_(std::move(directory)), owed_(owed) {}

  IOStatus FsyncWithDirOptions(const IOOptions& options, IODebugContext* dbg,
                               const rocksdb::DirFsyncOptions& why) override {
    IOStatus status = directory_->FsyncWithDirOptions(options, dbg, why);
    if (status.ok() || !is_flush_thread || why.reason != rocksdb::DirFsyncOptions::kNewFileSynced)
      return status;
    owed_.Add(directory_);
    return IOStatus::OK();
  }

 private:
  const std::shared_ptr<FSDirectory> directory_;
  OwedSyncs& owed_;
};

class SettlingManifest final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  SettlingManifest(std::unique_ptr<FSWritableFile> file, OwedSyncs& owed)
      : FSWritableFileOwnerWrapper(std::move(file)), owed_(owed) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* dbg) override {
    const IOStatus settled = owed_.Settle(options, dbg);
    return settled.ok() ? target()->Append(data, options, dbg) : settled;
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* dbg) override {
    return Append(data, options, dbg);
  }

 private:
  OwedSyncs& owed_;
};

class OwingFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneOwingFileSystem"; }

  IOStatus NewDirectory(const std::string& path, const IOOptions& options,
                        std::unique_ptr<FSDirectory>* directory, IODebugContext* dbg) override {
    IOStatus status = target()->NewDirectory(path, options, directory, dbg);
    if (status.ok()) *directory = std::make_unique<OwingDirectory>(std::move(*directory), owed_);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* dbg) override {
    IOStatus status = target()->NewWritableFile(path, options, file, dbg);
    if (status.ok() && path.substr(path.rfind('/') + 1).starts_with("MANIFEST-")) {
      *file = std::make_unique<SettlingManifest>(std::move(*file), owed_);
    }
    return status;
  }

 private:
  OwedSyncs owed_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> WithFlushSyncsOwed(
    rocksdb::DBOptions& options, const std::shared_ptr<rocksdb::FileSystem>& base) {
  if (!options.atomic_flush) return base;
  options.listeners.push_back(std::make_shared<FlushThreadMarker>());
  return std::make_shared<OwingFileSystem>(base);
}

}  // namespace warmstone
