#include "db/store/placement/placed_file_system.h"

#include <rocksdb/listener.h>
#include <rocksdb/options.h>

#include <utility>

#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/per_thread.h"

namespace warmstone {
namespace {

// RocksDB announces a file and then creates it, on one thread.
struct Announcement {
  std::string path;
  std::string table;
};

class Announcer final : public rocksdb::EventListener {
 public:
  void OnTableFileCreationStarted(const rocksdb::TableFileCreationBriefInfo& file) override {
    OfThisThread<Announcement>() = {file.file_path, file.cf_name};
  }
  void OnBlobFileCreationStarted(const rocksdb::BlobFileCreationBriefInfo& file) override {
    OfThisThread<Announcement>() = {file.file_path, file.cf_name};
  }
};

class WatchedWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WatchedWriter(std::unique_ptr<FSWritableFile> file, std::shared_ptr<void> token)
      : FSWritableFileOwnerWrapper(std::move(file)), token_(std::move(token)) {}

 private:
  const std::shared_ptr<void> token_;
};

}  // namespace

// Without it, RocksDB would go on reading a moved file's original, and keep its space. The base
// class runs asynchronous reads through Read().
class PlacedFileSystem::Reader final : public FSRandomAccessFile {
 public:
  Reader(std::shared_ptr<PlacedFileSystem> owner, const std::string& name,
         const FileOptions& options, std::unique_ptr<FSRandomAccessFile> file)
      : owner_(std::move(owner)), options_(options), file_(std::move(file)) {
    const MutexLock lock(owner_->mutex_);
    entry_ = owner_->readers_.emplace(name, this);
  }
  ~Reader() override {
    const MutexLock lock(owner_->mutex_);
    owner_->readers_.erase(entry_);
  }

  // Returns the former file, which may take long to close.
  Result<std::shared_ptr<FSRandomAccessFile>> Reopen(const std::string& path) {
    std::unique_ptr<FSRandomAccessFile> file;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(owner_->target()->NewRandomAccessFile(path, options_, &file, nullptr)));
    // Those who read have asked for the alignment once and for all.
    if (direct_ && alignment_ % file->GetRequiredBufferAlignment() != 0) {
      FileOptions buffered = options_;
      buffered.use_direct_reads = false;
      WARMSTONE_RETURN_IF_ERROR(
          FromRocksDb(owner_->target()->NewRandomAccessFile(path, buffered, &file, nullptr)));
    }
    const MutexLock lock(mutex_);
    return std::exchange(file_, std::move(file));
  }

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    return file()->Read(offset, bytes, options, result, scratch, debug);
  }
  IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    return file()->MultiRead(requests, count, options, debug);
  }
  IOStatus Prefetch(uint64_t offset, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    return file()->Prefetch(offset, bytes, options, debug);
  }
  IOStatus InvalidateCache(size_t offset, size_t bytes) override {
    return file()->InvalidateCache(offset, bytes);
  }
  size_t GetUniqueId(char* id, size_t room) const override { return file()->GetUniqueId(id, room); }
  void Hint(AccessPattern pattern) override { file()->Hint(pattern); }
  rocksdb::Temperature GetTemperature() const override { return file()->GetTemperature(); }
  bool use_direct_io() const override { return direct_; }
  size_t GetRequiredBufferAlignment() const override { return alignment_; }

 private:
  std::shared_ptr<FSRandomAccessFile> file() const {
    const MutexLock lock(mutex_);
    return file_;
  }

  const std::shared_ptr<PlacedFileSystem> owner_;
  const FileOptions options_;
  std::multimap<std::string, Reader*>::iterator entry_;
  mutable Mutex mutex_;  // Taken after the owner's.
  std::shared_ptr<FSRandomAccessFile> file_ GUARDED_BY(mutex_);
  const bool direct_ = file_->use_direct_io();
  const size_t alignment_ = file_->GetRequiredBufferAlignment();
};

PlacedFileSystem::PlacedFileSystem(const std::shared_ptr<FileSystem>& base,
                                   const Placement& placement, rocksdb::DBOptions& options)
    : FileSystemWrapper(base), placement_(placement) {
  options.listeners.push_back(std::make_shared<Announcer>());
}

std::vector<PlacedFileSystem::NewFile> PlacedFileSystem::NewFilesOf(std::string_view table) const {
  const MutexLock lock(mutex_);
  std::vector<NewFile> files;
  for (const auto& [name, file] : new_files_) {
    if (file.table == table) files.push_back(file);
  }
  return files;
}

Status PlacedFileSystem::Replace(const std::string& name, const std::function<Status()>& replace,
                                 std::vector<std::string>& unlinked) {
  std::vector<std::shared_ptr<FSRandomAccessFile>> former_files;
  const WriteLock names_lock(names_mutex_);
  if (placement_.home().Lacks(name)) return {StatusCode::kNotFound, name + " has been deleted"};
  WARMSTONE_ASSIGN_OR_RETURN(const std::string orphan, placement_.Unlink(name, replace));
  if (!orphan.empty()) unlinked.push_back(orphan);

  const MutexLock lock(mutex_);
  for (auto [entry, end] = readers_.equal_range(name); entry != end; ++entry) {
    auto former = entry->second->Reopen(placement_.home() / name);
    WARMSTONE_RETURN_IF_ERROR(former.status());
    former_files.push_back(*std::move(former));
  }
  return {};
}

std::string PlacedFileSystem::AnnounceDraft(PlacedDirectoryPtr placed) {
  const std::string name = NewDraftName();
  const MutexLock lock(mutex_);
  announced_drafts_[name] = std::move(placed);
  return placement_.home() / name;
}

void PlacedFileSystem::BeginIngestion(std::map<std::string, FileEnds> ends) {
  const MutexLock lock(mutex_);
  draft_ends_ = std::move(ends);
}

void PlacedFileSystem::EndIngestion(bool keep_files) {
  MutexLock lock(mutex_);
  const std::map<std::string, bool> ingested = std::exchange(being_ingested_, {});
  draft_ends_.clear();
  lock.unlock();
  for (const auto& [name, doomed] : ingested) {
    if (!doomed || keep_files) continue;
    DeleteFile(placement_.home() / name, {}, nullptr).PermitUncheckedError();
  }
}

bool PlacedFileSystem::PutOffDeleting(const std::string& name) {
  const MutexLock lock(mutex_);
  const auto found = being_ingested_.find(name);
  if (found == being_ingested_.end()) return false;
  found->second = true;
  return true;
}

IOStatus PlacedFileSystem::LinkFile(const std::string& from, const std::string& to,
                                    const IOOptions& options, IODebugContext* debug) {
  if (!IsDraftName(NameOf(from))) return target()->LinkFile(from, to, options, debug);
  IOStatus status = target()->RenameFile(from, to, options, debug);
  const MutexLock lock(mutex_);
  if (status.ok()) being_ingested_[NameOf(to)] = false;
  return status;
}

IOStatus PlacedFileSystem::NewWritableFile(const std::string& path, const FileOptions& options,
                                           std::unique_ptr<FSWritableFile>* file,
                                           IODebugContext* debug) {
  const std::string name = NameOf(path);
  if (name.ends_with(".log")) return Create(name, placement_.DirectoryForLog(), options, file);
  if (IsDraftName(name)) {
    MutexLock lock(mutex_);
    const auto draft = announced_drafts_.extract(name);
    lock.unlock();
    if (!draft.empty()) return Create(name, draft.mapped(), options, file);
  }
  const Announcement& announced = OfThisThread<Announcement>();
  if (name.empty() || announced.path != path)
    return target()->NewWritableFile(path, options, file, debug);

  // Its placement directory is looked up under the lock, so that a move either redirects it or
  // learns of it.
  auto token = std::make_shared<bool>();
  MutexLock lock(mutex_);
  const PlacedDirectoryPtr placed = placement_.DirectoryForTable(announced.table);
  new_files_[name] = {name, announced.table, DirectoryOf(placed), token};
  lock.unlock();
  IOStatus status = Create(name, placed, options, file);
  if (status.ok()) {
    *file = std::make_unique<WatchedWriter>(std::move(*file), std::move(token));
  } else {
    lock.lock();
    new_files_.erase(name);
  }
  return status;
}

// A name may be used again after a crash, and what its link leads to is not ours to overwrite.
IOStatus PlacedFileSystem::Create(const std::string& name, const PlacedDirectoryPtr& placed,
                                  const FileOptions& options,
                                  std::unique_ptr<FSWritableFile>* file) {
  const Directory& home = placement_.home();
  if (ReadLink(home, name)) {
    const Result<std::string> orphan = placement_.Unlink(name, [&] { return home.Delete(name); });
    if (!orphan.ok()) return ToRocksDb(orphan.status());
    if (!orphan->empty()) static_cast<void>(placement_.DeleteUnlinked({*orphan}));
  }
  if (placed == nullptr) return target()->NewWritableFile(home / name, options, file, nullptr);

  if (const Status moved = placed->CheckInPlace(); !moved.ok()) return ToRocksDb(moved);
  const std::string leaf = PlacedDirectory::NewFileName(IsDraftName(name) ? "load.sst" : name);
  IOStatus created = target()->NewWritableFile(placed->files() / leaf, options, file, nullptr);
  if (!created.ok()) return created;
  Status status = placed->files().Sync();
  if (status.ok()) status = PutLink(home, name, placed->files() / leaf);
  if (status.ok()) return created;
  file->reset();
  static_cast<void>(placed->files().Delete(leaf));
  return ToRocksDb(status);
}

IOStatus PlacedFileSystem::NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                               std::unique_ptr<FSRandomAccessFile>* file,
                                               IODebugContext* debug) {
  if (IsDraftName(NameOf(path))) {
    MutexLock lock(mutex_);
    const auto ends = draft_ends_.extract(path);
    lock.unlock();
    if (!ends.empty()) return OpenWithHeldEnds(*target(), path, ends.mapped(), file);
  }
  const ReadLock names_lock(names_mutex_);
  IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
  if (const std::string name = NameOf(path); status.ok() && IsTableOrBlobFile(name)) {
    *file = std::make_unique<Reader>(shared_from_this(), name, options, std::move(*file));
  }
  return status;
}

IOStatus PlacedFileSystem::NewSequentialFile(const std::string& path, const FileOptions& options,
                                             std::unique_ptr<FSSequentialFile>* file,
                                             IODebugContext* debug) {
  const ReadLock names_lock(names_mutex_);
  return target()->NewSequentialFile(path, options, file, debug);
}

IOStatus PlacedFileSystem::GetFileSize(const std::string& path, const IOOptions& options,
                                       uint64_t* bytes, IODebugContext* debug) {
  const ReadLock names_lock(names_mutex_);
  return target()->GetFileSize(path, options, bytes, debug);
}

IOStatus PlacedFileSystem::DeleteFile(const std::string& path, const IOOptions& options,
                                      IODebugContext* debug) {
  const std::string name = NameOf(path);
  if (name.empty()) return target()->DeleteFile(path, options, debug);
  if (PutOffDeleting(name)) return IOStatus::OK();
  if (IsDraftName(name) && placement_.home().Lacks(name) && !ReadLink(placement_.home(), name)) {
    return IOStatus::OK();  // It has been ingested.
  }
  ReadLock names_lock(names_mutex_);
  IOStatus deleted;
  const Result<std::string> orphan = placement_.Unlink(name, [&] {
    deleted = target()->DeleteFile(path, options, debug);
    return FromRocksDb(deleted);
  });
  names_lock.unlock();
  if (!orphan.ok()) return deleted.ok() ? ToRocksDb(orphan.status()) : deleted;
  {
    const MutexLock lock(mutex_);
    new_files_.erase(name);
  }
  return orphan->empty() ? deleted : ToRocksDb(placement_.DeleteUnlinked({*orphan}));
}

// RocksDB sometimes doubles the slash.
std::string PlacedFileSystem::NameOf(const std::string& path) const {
  const std::string& home = placement_.home().path();
  const size_t slash = path.rfind('/');
  const bool inside = path.starts_with(home) && slash != path.npos &&
                      path.find_first_not_of('/', home.size()) == slash + 1;
  return inside ? path.substr(slash + 1) : "";
}

}  // namespace warmstone
