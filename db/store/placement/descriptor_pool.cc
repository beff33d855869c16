#include "db/store/placement/descriptor_pool.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/metadata/file_names.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

using OpenFile = std::shared_ptr<FSRandomAccessFile>;

constexpr size_t kLeastDescriptorsOfPool = 8;

constinit std::atomic<uint64_t> pooled_descriptors = 0;

bool HasTooManyDescriptors() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && pooled_descriptors > limit.rlim_cur / 2;
}

IOStatus OpenCounted(rocksdb::FileSystem& disk, const std::string& path, const FileOptions& options,
                     OpenFile& file) {
  std::unique_ptr<FSRandomAccessFile> opened;
  IOStatus status = disk.NewRandomAccessFile(path, options, &opened, nullptr);
  if (!status.ok()) return status;
  ++pooled_descriptors;
  file.reset(opened.release(), [](const FSRandomAccessFile* unused) {
    delete unused;
    --pooled_descriptors;
  });
  return status;
}

}  // namespace

FileStamp StampOf(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return {};
  return {file.st_dev, file.st_ino, static_cast<uint64_t>(file.st_mtim.tv_sec),
          static_cast<uint64_t>(file.st_mtim.tv_nsec)};
}

// The base class runs asynchronous reads through Read().
class DescriptorPool::File final : public FSRandomAccessFile {
 public:
  File(std::shared_ptr<DescriptorPool> pool, std::string path, const FileOptions& options,
       const FileStamp& stamp, OpenFile file)
      : pool_(std::move(pool)),
        path_(std::move(path)),
        options_(options),
        stamp_(stamp),
        direct_(file->use_direct_io()),
        alignment_(file->GetRequiredBufferAlignment()),
        file_(std::move(file)) {
    const MutexLock lock(pool_->mutex_);
    entry_ = pool_->files_.emplace(LeafOf(path_), this);
  }
  ~File() override {
    const MutexLock lock(pool_->mutex_);
    pool_->files_.erase(entry_);
    if (turn) pool_->queue_.erase(*turn);
  }

  // These two return the former descriptor. A read that has begun keeps it until it ends.
  Result<OpenFile> Reopen() {
    const MutexLock lock(mutex_);
    OpenFile file;
    if (file_ != nullptr) WARMSTONE_RETURN_IF_ERROR(FromRocksDb(OpenAgain(file)));
    return std::exchange(file_, std::move(file));
  }
  // Null if it has been read since the last call, or is busy.
  OpenFile CloseIfIdle() const {
    if (!mutex_.try_lock()) return nullptr;
    const MutexLock lock(mutex_, std::adopt_lock);
    return std::exchange(was_read_, false) ? nullptr : std::exchange(file_, nullptr);
  }

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    return Use([&](FSRandomAccessFile& file) {
      return file.Read(offset, bytes, options, result, scratch, debug);
    });
  }
  IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    return Use(
        [&](FSRandomAccessFile& file) { return file.MultiRead(requests, count, options, debug); });
  }
  IOStatus Prefetch(uint64_t offset, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    return Use(
        [&](FSRandomAccessFile& file) { return file.Prefetch(offset, bytes, options, debug); });
  }
  IOStatus InvalidateCache(size_t offset, size_t bytes) override {
    return Use([&](FSRandomAccessFile& file) { return file.InvalidateCache(offset, bytes); });
  }
  void Hint(AccessPattern pattern) override {
    const MutexLock lock(mutex_);
    pattern_ = pattern;
    if (file_ != nullptr) file_->Hint(pattern);
  }
  bool use_direct_io() const override { return direct_; }
  size_t GetRequiredBufferAlignment() const override { return alignment_; }

  // Its place in the pool's queue, under the pool's mutex.
  mutable std::optional<std::list<const File*>::iterator> turn;

 private:
  template <typename Call>
  IOStatus Use(const Call& call) const {
    MutexLock lock(mutex_);
    const bool was_closed = file_ == nullptr;
    if (was_closed) {
      if (IOStatus opened = OpenAgain(file_); !opened.ok()) return opened;
    }
    was_read_ = true;
    const OpenFile file = file_;
    lock.unlock();
    if (was_closed) pool_->NoteOpened(*this);
    return call(*file);
  }

  IOStatus OpenAgain(OpenFile& result) const REQUIRES(mutex_) {
    OpenFile file;
    IOStatus status = OpenCounted(*pool_->target(), path_, options_, file);
    // It may be on another device by now, and its readers know only the first alignment.
    if (status.ok() && direct_ && alignment_ % file->GetRequiredBufferAlignment() != 0) {
      FileOptions buffered = options_;
      buffered.use_direct_reads = false;
      status = OpenCounted(*pool_->target(), path_, buffered, file);
    }
    if (pool_->writer_ == Writer::kAnother &&
        (status.ok() ? StampOf(path_) != stamp_ : status.IsPathNotFound())) {
      return IOStatus::Busy(path_, "its writer has deleted or moved it; catch up, or try again");
    }
    if (!status.ok()) return status;
    if (pattern_) file->Hint(*pattern_);
    result = std::move(file);
    return status;
  }

  const std::shared_ptr<DescriptorPool> pool_;
  const std::string path_;
  const FileOptions options_;
  const FileStamp stamp_;
  const bool direct_;
  const size_t alignment_;
  std::multimap<std::string, File*>::iterator entry_;

  mutable Mutex mutex_;  // Taken after the pool's.
  mutable OpenFile file_ GUARDED_BY(mutex_);
  mutable bool was_read_ GUARDED_BY(mutex_) = true;
  std::optional<AccessPattern> pattern_ GUARDED_BY(mutex_);
};

IOStatus DescriptorPool::NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                             std::unique_ptr<FSRandomAccessFile>* file,
                                             IODebugContext* debug) {
  if (!IsTableOrBlobFile(path)) return target()->NewRandomAccessFile(path, options, file, debug);
  // Before the opening, so that a file that is replaced meanwhile never passes for the same.
  const FileStamp stamp = writer_ == Writer::kAnother ? StampOf(path) : FileStamp();
  OpenFile opened;
  IOStatus status = OpenCounted(*target(), path, options, opened);
  if (!status.ok()) return status;
  auto pooled = std::make_unique<File>(shared_from_this(), path, options, stamp, std::move(opened));
  NoteOpened(*pooled);
  *file = std::move(pooled);
  return status;
}

Result<std::vector<OpenFile>> DescriptorPool::Reopen(const std::string& name) {
  std::vector<OpenFile> former_files;
  const MutexLock lock(mutex_);
  for (auto [entry, end] = files_.equal_range(name); entry != end; ++entry) {
    WARMSTONE_ASSIGN_OR_RETURN(OpenFile former, entry->second->Reopen());
    former_files.push_back(std::move(former));
  }
  return former_files;
}

void DescriptorPool::NoteOpened(const File& file) {
  // Two for one, so that a pool that has more than its share shrinks. They close after the lock.
  std::array<OpenFile, 2> closed;
  const bool too_many = HasTooManyDescriptors();
  const MutexLock lock(mutex_);
  if (!file.turn) file.turn = queue_.insert(queue_.end(), &file);
  size_t count = 0;
  for (size_t turns = too_many ? 2 * queue_.size() : 0;
       turns > 0 && count < closed.size() && queue_.size() > kLeastDescriptorsOfPool; --turns) {
    const File& first = *queue_.front();
    if (&first != &file) closed[count] = first.CloseIfIdle();
    if (closed[count] == nullptr) {
      queue_.splice(queue_.end(), queue_, queue_.begin());
    } else {
      first.turn.reset();
      queue_.pop_front();
      ++count;
    }
  }
}

}  // namespace warmstone
