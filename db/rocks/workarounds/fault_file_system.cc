#include "db/rocks/workarounds/fault_file_system.h"

#include <rocksdb/listener.h>

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "db/rocks/appending_file.h"
#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

using WritablePointer = std::unique_ptr<FSWritableFile>;

// A log that could not be created, and is at its first record. That write fails if the disk still
// does. Before 9.4, RocksDB has by then half sealed the write buffer, and would crash or fail an
// assertion at its next attempt.
class DeferredLog final : public FSWritableFile {
 public:
  explicit DeferredLog(std::function<IOStatus(WritablePointer*)> create)
      : create_(std::move(create)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    if (!created_) {
      if (IOStatus status = create_(&file_); !status.ok()) return status;
      created_ = true;
    }
    return file_->Append(data, options, debug);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    return created_ ? file_->Flush(options, debug) : IOStatus::OK();
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return created_ ? file_->Sync(options, debug) : IOStatus::OK();
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return created_ ? file_->Close(options, debug) : IOStatus::OK();
  }
  uint64_t GetFileSize(const IOOptions& options, IODebugContext* debug) override {
    return created_ ? file_->GetFileSize(options, debug) : 0;
  }
  bool IsSyncThreadSafe() const override { return true; }

 private:
  const std::function<IOStatus(WritablePointer*)> create_;
  WritablePointer file_;
  std::atomic<bool> created_ = false;  // Sync() runs beside Append().
};

// The log that took the latest record.
struct NewestLog {
  std::atomic<const FSWritableFile*> address = nullptr;  // Only compared.
  Mutex mutex;
  // Null once it is closed, which RocksDB does when it is synced or no longer needed.
  FSWritableFile* open_file GUARDED_BY(mutex) = nullptr;
};

// Shows RocksDB each failure as a passing refusal, and goes on refusing until the log is retired.
// Before 9.6, RocksDB may resume on a torn log, and repeat a record or crash.
class LogFile final : public AppendingFile {
 public:
  LogFile(WritablePointer file, LogHealth& health, std::shared_ptr<NewestLog> newest)
      : AppendingFile(std::move(file)), health_(health), newest_(std::move(newest)) {}
  ~LogFile() override { Retire(); }

  using AppendingFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    // Recovery stops at a torn record, so nothing may be acknowledged after one.
    if (health_.failed && !health_.resuming) return Refusal();
    newest_->address = this;
    const IOStatus synced = std::exchange(started_, true) ? IOStatus() : SyncFormer(options, debug);
    return Check(synced.ok() ? target()->Append(data, options, debug) : synced);
  }
  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    return Excuse(Check(target()->Flush(options, debug)));
  }
  IOStatus RangeSync(uint64_t offset, uint64_t bytes, const IOOptions& options,
                     IODebugContext* debug) override {
    return Excuse(Check(target()->RangeSync(offset, bytes, options, debug)));
  }
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return CheckSync(target()->Sync(options, debug));
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return CheckSync(target()->Fsync(options, debug));
  }
  // A log is closed once it has been synced or retired.
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    Retire();
    target()->Close(options, debug).PermitUncheckedError();
    return IOStatus::OK();
  }

 private:
  // The one kind of error after which RocksDB neither stops nor gives up the file.
  static IOStatus Refusal() { return IOStatus::Busy("the write-ahead log has failed"); }

  // RocksDB, 11.8 included, leaves the former log unsynced. A power loss can then keep this one and
  // cut that one between two records, which recovery takes for its end: older writes are lost, and
  // newer ones kept.
  IOStatus SyncFormer(const IOOptions& options, IODebugContext* debug) {
    const MutexLock lock(newest_->mutex);
    FSWritableFile* const former = std::exchange(newest_->open_file, target());
    return former != nullptr ? former->Sync(options, debug) : IOStatus::OK();
  }

  void Retire() {
    const MutexLock lock(newest_->mutex);
    if (newest_->open_file == target()) newest_->open_file = nullptr;
  }

  IOStatus Check(const IOStatus& status) const {
    if (status.ok()) return status;
    health_.NoteFailure(FromRocksDb(status));
    return Refusal();
  }

  // A sync that succeeds after a failure proves nothing.
  IOStatus CheckSync(const IOStatus& status) const {
    return Excuse(Check(status).ok() && !health_.failed ? IOStatus::OK() : Refusal());
  }

  // RocksDB forgives only the newest log, which it syncs last, so that one speaks for all. Resuming
  // needs no log: it puts everything into table files.
  IOStatus Excuse(const IOStatus& status) const {
    return health_.resuming || newest_->address != this ? IOStatus::OK() : status;
  }

  LogHealth& health_;
  const std::shared_ptr<NewestLog> newest_;
  bool started_ = false;
};

// When the sync of a directory fails in an atomic flush, RocksDB, 11.8 included, does not put the
// write buffers back, and every later flush waits for them for good. It does recover from a failed
// MANIFEST write. So the failure is held back, and the sync is owed until the next such write.
class OwedSyncs final : public rocksdb::EventListener {
 public:
  void OnFlushBegin(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*info*/) override {
    is_flush_thread_ = true;
  }

  // Only a flush may owe one: it acknowledges no write, and its files count only once the MANIFEST
  // has them.
  bool Defer(std::shared_ptr<FSDirectory> directory) {
    if (!is_flush_thread_) return false;
    const MutexLock lock(mutex_);
    directories_.insert(std::move(directory));
    return true;
  }

  IOStatus Settle() {
    const MutexLock lock(mutex_);
    for (; !directories_.empty(); directories_.erase(directories_.begin())) {
      IOStatus status = (*directories_.begin())->Fsync({}, nullptr);
      if (!status.ok()) return status;
    }
    return IOStatus::OK();
  }

 private:
  static inline thread_local bool is_flush_thread_ = false;
  Mutex mutex_;
  std::set<std::shared_ptr<FSDirectory>> directories_ GUARDED_BY(mutex_);
};

class OwingDirectory final : public rocksdb::FSDirectoryWrapper {
 public:
  OwingDirectory(std::shared_ptr<FSDirectory> directory, OwedSyncs& owed)
      : FSDirectoryWrapper(directory.get()), directory_(std::move(directory)), owed_(owed) {}

  IOStatus FsyncWithDirOptions(const IOOptions& options, IODebugContext* debug,
                               const rocksdb::DirFsyncOptions& why) override {
    IOStatus status = directory_->FsyncWithDirOptions(options, debug, why);
    if (status.ok() || why.reason != rocksdb::DirFsyncOptions::kNewFileSynced) return status;
    return owed_.Defer(directory_) ? IOStatus::OK() : status;
  }

 private:
  const std::shared_ptr<FSDirectory> directory_;
  OwedSyncs& owed_;
};

// A MANIFEST that takes an edit only if `check` allows it.
class CheckedManifest final : public AppendingFile {
 public:
  CheckedManifest(WritablePointer file, std::function<IOStatus()> check)
      : AppendingFile(std::move(file)), check_(std::move(check)) {}

  using AppendingFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const IOStatus allowed = check_();
    return allowed.ok() ? target()->Append(data, options, debug) : allowed;
  }

 private:
  const std::function<IOStatus()> check_;
};

class FaultFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  FaultFileSystem(const std::shared_ptr<FileSystem>& base, LogHealth& health,
                  rocksdb::DBOptions& options)
      : FileSystemWrapper(base),
        health_(health),
        flushes_atomically_(options.atomic_flush),
        check_compactions_(WatchCompactions(options)) {
    if (flushes_atomically_) options.listeners.push_back(owed_);
  }

  const char* Name() const override { return "WarmstoneFaultFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           WritablePointer* file, IODebugContext* debug) override {
    const auto create = [&base = *target(), path, options](WritablePointer* made) {
      return base.NewWritableFile(path, options, made, nullptr);
    };
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() || !path.ends_with(".log")) return Watch(std::move(status), path, *file);
    *file = std::make_unique<DeferredLog>(create);
    return Watch(IOStatus::OK(), path, *file);
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, WritablePointer* file,
                             IODebugContext* debug) override {
    return Watch(target()->ReuseWritableFile(path, old_path, options, file, debug), path, *file);
  }

  IOStatus NewDirectory(const std::string& path, const IOOptions& options,
                        std::unique_ptr<FSDirectory>* directory, IODebugContext* debug) override {
    IOStatus status = target()->NewDirectory(path, options, directory, debug);
    if (status.ok() && flushes_atomically_) {
      *directory = std::make_unique<OwingDirectory>(std::move(*directory), *owed_);
    }
    return status;
  }

  // Before 9.6, RocksDB takes a new MANIFEST that it could not write for the current one.
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    if (const std::string name = LeafOf(path); name.starts_with("MANIFEST-")) {
      std::string current;
      const IOStatus read =
          rocksdb::ReadFileToString(target(), ParentOf(path) + "/CURRENT", &current);
      const bool in_use = read.ok() ? Trim(current) == name : !read.IsPathNotFound();
      if (in_use) return IOStatus::IOError(path, "it may be in use");
    }
    return target()->DeleteFile(path, options, debug);
  }

 private:
  IOStatus Watch(IOStatus opened, const std::string& path, WritablePointer& file) const {
    if (opened.ok() && path.ends_with(".log")) {
      file = std::make_unique<LogFile>(std::move(file), health_, newest_log_);
    } else if (opened.ok() && LeafOf(path).starts_with("MANIFEST-")) {
      file = std::make_unique<CheckedManifest>(std::move(file), [this] {
        const IOStatus settled = owed_->Settle();
        return settled.ok() ? check_compactions_() : settled;
      });
    }
    return opened;
  }

  LogHealth& health_;
  const bool flushes_atomically_;
  const std::function<IOStatus()> check_compactions_;
  const std::shared_ptr<OwedSyncs> owed_ = std::make_shared<OwedSyncs>();
  const std::shared_ptr<NewestLog> newest_log_ = std::make_shared<NewestLog>();
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewFaultFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, LogHealth& health,
    rocksdb::DBOptions& options) {
  return std::make_shared<FaultFileSystem>(base, health, options);
}

}  // namespace warmstone
