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

PlacedFileSystem::PlacedFileSystem(const std::shared_ptr<DescriptorPool>& base,
                                   const Placement& placement, rocksdb::DBOptions& options)
    : FileSystemWrapper(base), pool_(*base), placement_(placement) {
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
  // Or RocksDB would go on reading the original, and keep its space.
  WARMSTONE_ASSIGN_OR_RETURN(former_files, pool_.Reopen(name));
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

bool PlacedFileSystem::IsBeingIngested(const std::string& name) const {
  const MutexLock lock(mutex_);
  return being_ingested_.contains(name);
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
  return target()->NewRandomAccessFile(path, options, file, debug);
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
