#include "db/rocks/adapter/cache_file_system.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "db/blocks/cached_reader.h"
#include "db/blocks/warming/compaction_watcher.h"
#include "db/rocks/adapter/rocksdb_disk.h"
#include "db/rocks/compat.h"
#include "db/rocks/file_types.h"

namespace warmstone {
namespace {

using rocksdb::DataVerificationInfo;
using rocksdb::FSReadRequest;
using rocksdb::Slice;

struct ReadParts {
  std::shared_ptr<Meter> meter;
  std::shared_ptr<BlockCache> cache = nullptr;
  std::shared_ptr<Sampler> sampler = nullptr;
  // Whether a table file's reads count for its table even without a cache, at the cost of one read
  // when it is first opened. The sampler and the readahead need that.
  bool identifies_files = false;
  bool is_read_only = false;
  bool watches_compactions = false;
};

ReadParts PartsOf(const CacheStack& caches) {
  return {caches.shared_meter(), caches.blocks(), caches.sampler(), true, caches.is_read_only()};
}

// RocksDB reads it as it would the file beneath.
class UncachedFile final : public rocksdb::FSRandomAccessFileWrapper {
 public:
  UncachedFile(std::shared_ptr<RocksDbFile> file, std::shared_ptr<Sampler> sampler)
      : FSRandomAccessFileWrapper(&file->target()),
        file_(std::move(file)),
        sampler_(std::move(sampler), *file_) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    // A mapped file needs no buffer, and its reads cost no I/O that could be counted here.
    if (scratch == nullptr) return target()->Read(offset, size, options, result, scratch, debug);
    HostCall call{options, debug};
    const ReadIntent intent = call.intent();
    sampler_.NoteUncached(offset, size, intent.purpose);
    Result<std::string_view> bytes = file_->Read({offset, {scratch, size}, intent});
    // RocksDB 7.8 takes any short read for the file's end, and its readahead then fails an
    // assertion.
    if (bytes.ok() && bytes->size() < size && IsInsideTable(offset + bytes->size())) {
      bytes =
          Status(StatusCode::kCorruption, "a read of a table file ended early: " + file_->path());
    }
    *result = bytes.ok() ? Slice(*bytes) : Slice();
    return call.Outcome(bytes.status());
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    IOStatus status;
    {
      const DiskFile::ReadTimer timer(*file_, PurposeOf(options));
      status = target()->MultiRead(requests, count, options, debug);
    }
    for (const FSReadRequest& request : std::span(requests, count)) {
      Note(request.offset, request.len, options, status.ok() && request.status.ok(),
           request.result.size());
    }
    return status;
  }

  // Nobody waits in an asynchronous read, so it is not timed.
  IOStatus ReadAsync(FSReadRequest& request, const IOOptions& options, ReadAsyncCallback callback,
                     void* argument, void** handle, rocksdb::IOHandleDeleter* deleter,
                     IODebugContext* debug) override {
    const uint64_t offset = request.offset;
    const size_t size = request.len;
    IOStatus status = target()->ReadAsync(request, options, std::move(callback), argument, handle,
                                          deleter, debug);
    if (status.ok()) Note(offset, size, options, /*ok=*/true, size);
    return status;
  }

#if WARMSTONE_HAS_SUBMIT_READ_ASYNC
  bool SubmitReadAsync(FSReadRequest& request, const IOOptions& options,
                       std::function<void(FSReadRequest&)> callback,
                       IODebugContext* debug) override {
    Note(request.offset, request.len, options, /*ok=*/true, request.len);
    return target()->SubmitReadAsync(request, options, std::move(callback), debug);
  }
#endif

  IOStatus Prefetch(uint64_t offset, size_t size, const IOOptions& options,
                    IODebugContext* debug) override {
    sampler_.NoteUncachedHint(offset, size);
    return target()->Prefetch(offset, size, options, debug);
  }

 private:
  bool IsInsideTable(uint64_t offset) const {
    return IsTableOrBlobFile(file_->path()) && offset < file_->disk().FileBytes(file_->path());
  }

  // For a read that does not go through DiskFile::Read().
  void Note(uint64_t offset, size_t size, const IOOptions& options, bool ok, size_t bytes_read) {
    const ReadPurpose purpose = HostCall{options}.intent().purpose;
    sampler_.NoteUncached(offset, size, purpose);
    file_->CountRead(purpose, ok, bytes_read);
  }

  const std::shared_ptr<RocksDbFile> file_;
  mutable ReadSampler sampler_;
};

// It claims buffered I/O whatever the disk does, so that RocksDB asks for exact blocks. The base
// class runs asynchronous reads through Read().
class CachedFile final : public FSRandomAccessFile {
 public:
  // `file` owns `target`. `watcher` may be null.
  CachedFile(FSRandomAccessFile& target, const ReadParts& parts,
             const std::shared_ptr<TableFile>& file, FileWindow tail,
             std::shared_ptr<CompactionWatcher> watcher)
      : target_(target),
        watcher_(std::move(watcher)),
        file_(*file),
        reader_(parts.cache, file, std::move(tail), parts.sampler) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    HostCall call{options, debug};
    FileRead read{offset, {scratch, size}, call.intent()};
    NoteIfInput(read);
    const Status status = reader_.Read(read);
    *result = {scratch, status.ok() ? read.out.size() : 0};
    return call.Outcome(status);
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* /*debug*/) override {
    std::vector<HostCall> calls(count, {options});  // Several threads may serve them.
    std::vector<BatchedRead> reads(count);
    for (size_t i = 0; i < count; ++i) {
      reads[i].read = {
          requests[i].offset, {requests[i].scratch, requests[i].len}, calls[i].intent()};
      NoteIfInput(reads[i].read);
    }
    reader_.ReadBatch(reads);
    for (size_t i = 0; i < count; ++i) {
      const auto& [read, status] = reads[i];
      requests[i].status = calls[i].Outcome(status);
      requests[i].result = {read.out.data(), status.ok() ? read.out.size() : 0};
    }
    return IOStatus::OK();
  }

  IOStatus Prefetch(uint64_t offset, size_t size, const IOOptions& options,
                    IODebugContext* debug) override {
    HostCall call{options, debug};
    return call.Outcome(reader_.Prefetch(offset, size, call.intent()));
  }

  // Or RocksDB would round its large reads to pages, even with buffered I/O.
  size_t GetRequiredBufferAlignment() const override { return 1; }

  size_t GetUniqueId(char* id, size_t size) const override { return target_.GetUniqueId(id, size); }
  void Hint(AccessPattern pattern) override { target_.Hint(pattern); }
  IOStatus InvalidateCache(size_t offset, size_t size) override {
    return target_.InvalidateCache(offset, size);
  }
  rocksdb::Temperature GetTemperature() const override { return target_.GetTemperature(); }

 private:
  void NoteIfInput(const FileRead& read) const {
    if (watcher_ != nullptr && read.intent.purpose == ReadPurpose::kMaintenance &&
        read.offset < file_.layout().data_bytes) {
      watcher_->NoteInput(file_);
    }
  }

  FSRandomAccessFile& target_;
  const std::shared_ptr<CompactionWatcher> watcher_;
  const TableFile& file_;  // The reader owns it.
  mutable CachedReader reader_;
};

class MeteredWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MeteredWriter(std::unique_ptr<FSWritableFile> file, std::shared_ptr<Meter> meter, bool is_log)
      : FSWritableFileOwnerWrapper(std::move(file)), meter_(std::move(meter)), is_log_(is_log) {}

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

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return CountSync([&] { return target()->Sync(options, debug); });
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return CountSync([&] { return target()->Fsync(options, debug); });
  }

 private:
  IOStatus Count(const Slice& data, IOStatus status) const {
    meter_->disk_writes.Add();
    if (status.ok()) {
      meter_->disk_bytes_written.Add(data.size());
    } else {
      meter_->disk_write_errors.Add();
    }
    return status;
  }

  template <typename Call>
  IOStatus CountSync(const Call& sync) const {
    const bool timed = is_log_ && meter_->records_workload();
    const TimePoint start = timed ? SystemClock().Now() : TimePoint();
    IOStatus status = sync();
    if (timed) meter_->log_sync_latencies.Note(SystemClock().Now() - start);
    if (!status.ok()) meter_->disk_write_errors.Add();
    return status;
  }

  const std::shared_ptr<Meter> meter_;
  const bool is_log_;
};

class WatchedWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WatchedWriter(std::unique_ptr<FSWritableFile> file, std::string path,
                std::shared_ptr<CompactionWatcher> watcher)
      : FSWritableFileOwnerWrapper(std::move(file)),
        path_(std::move(path)),
        watcher_(std::move(watcher)) {}

  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    IOStatus status = target()->Close(options, debug);
    const std::shared_ptr<CompactionWatcher> watcher = std::exchange(watcher_, nullptr);
    if (status.ok() && watcher != nullptr) watcher->NoteOutput(path_);
    return status;
  }

 private:
  const std::string path_;
  std::shared_ptr<CompactionWatcher> watcher_;  // Null once it is closed.
};

class CacheFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  CacheFileSystem(const std::shared_ptr<FileSystem>& base, ReadParts parts)
      : FileSystemWrapper(base),
        parts_(std::move(parts)),
        disk_(NewRocksDbDisk(base, parts_.meter, parts_.is_read_only)),
        watcher_(parts_.watches_compactions && parts_.cache != nullptr
                     ? std::make_shared<CompactionWatcher>(layer())
                     : nullptr) {}

  // CheckedCast() goes by this name, and so finds only one that has a cache.
  static const char* kClassName() { return "WarmstoneBlockFileSystem"; }
  const char* Name() const override {
    return parts_.cache != nullptr ? kClassName() : "WarmstoneMeteredFileSystem";
  }
  BlockLayer layer() const { return {parts_.cache, disk_}; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (!status.ok()) return status;
    const auto opened = std::make_shared<RocksDbFile>(*disk_, path, std::move(*file));
    FileWindow tail;
    if (IsTableOrBlobFile(path) && !options.use_mmap_reads) {
      if (parts_.cache == nullptr) {
        if (parts_.identifies_files && opened->layout() == nullptr) {
          opened->Identify(tail, TableSecret::kOmit);
        }
      } else if (const auto cached = parts_.cache->Identify(opened, tail)) {
        *file = std::make_unique<CachedFile>(opened->target(), parts_, cached, std::move(tail),
                                             watcher_);
        return status;
      }
    }
    *file = std::make_unique<UncachedFile>(opened, parts_.sampler);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    if (MayCache(path)) parts_.cache->registry().NoteCreated(path);
    IOStatus status = Wrap(path, target()->NewWritableFile(path, options, file, debug), *file);
    if (status.ok() && watcher_ != nullptr && MayCache(path)) {
      *file = std::make_unique<WatchedWriter>(std::move(*file), path, watcher_);
    }
    return status;
  }

  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    return Wrap(path, target()->ReopenWritableFile(path, options, file, debug), *file);
  }

  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) override {
    return Wrap(path, target()->ReuseWritableFile(path, old_path, options, file, debug), *file);
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return Unlink(path, {}, [&] { return target()->DeleteFile(path, options, debug); });
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    parts_.meter->ForgetFile(to);
    return Unlink(from, to, [&] { return target()->RenameFile(from, to, options, debug); });
  }

#if WARMSTONE_HAS_SUPPORTED_OPS
  void SupportedOps(int64_t& ops) override {
    if (parts_.cache == nullptr) return target()->SupportedOps(ops);
    ops = CachingFileSystemOps();
  }
#endif

 private:
  bool MayCache(const std::string& path) const {
    return parts_.cache != nullptr && IsTableOrBlobFile(path);
  }

  IOStatus Wrap(const std::string& path, IOStatus opened,
                std::unique_ptr<FSWritableFile>& file) const {
    if (!opened.ok()) return opened;
    parts_.meter->ForgetFile(path);
    file = std::make_unique<MeteredWriter>(std::move(file), parts_.meter, path.ends_with(".log"));
    return opened;
  }

  // `call` takes the file away from `path`, and leaves it at `new_path` unless that is empty.
  template <typename Call>
  IOStatus Unlink(const std::string& path, const std::string& new_path, const Call& call) const {
    IOStatus status;
    const auto unlink = [&] {
      parts_.meter->ForgetFile(path);
      status = call();
      return status.ok();
    };
    if (MayCache(new_path)) {
      parts_.cache->Rename(path, new_path, unlink);
    } else if (MayCache(path)) {
      parts_.cache->Delete(*disk_, path, unlink);  // Or it is moved into the trash.
      if (watcher_ != nullptr) watcher_->NoteDeleted();
    } else {
      unlink();
    }
    return status;
  }

  const ReadParts parts_;
  const std::shared_ptr<Disk> disk_;
  const std::shared_ptr<CompactionWatcher> watcher_;  // May be null.
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewCacheFileSystem(
    const CacheStack& caches, const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<CacheFileSystem>(base, PartsOf(caches));
}

std::shared_ptr<rocksdb::FileSystem> NewWarmingFileSystem(
    const CacheStack& caches, const std::shared_ptr<rocksdb::FileSystem>& base) {
  ReadParts parts = PartsOf(caches);
  parts.watches_compactions = true;
  return std::make_shared<CacheFileSystem>(base, std::move(parts));
}

std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter) {
  return std::make_shared<CacheFileSystem>(base, ReadParts{std::move(meter)});
}

std::shared_ptr<rocksdb::FileSystem> NewIdentifyingFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter) {
  return std::make_shared<CacheFileSystem>(
      base, ReadParts{.meter = std::move(meter), .identifies_files = true});
}

std::optional<BlockLayer> FindBlockLayer(const rocksdb::FileSystem& file_system) {
  const auto* const found = file_system.CheckedCast<CacheFileSystem>();
  return found != nullptr ? std::optional(found->layer()) : std::nullopt;
}

}  // namespace warmstone
