#include "db/preload/served_process.h"

#include <dlfcn.h>

#include <optional>
#include <utility>

#include "db/preload/flash_shares.h"
#include "db/preload/notices.h"
#include "db/tier/locked_database.h"
#include "util/path.h"

namespace warmstone {
namespace {

// RocksDB asks the program by this function, and has no other use for liburing.
void TellIfRingsAreUsed() {
  const auto enabled = reinterpret_cast<bool (*)()>(::dlsym(RTLD_DEFAULT, "RocksDbIOUringEnable"));
  if (enabled != nullptr && ::dlsym(RTLD_DEFAULT, "io_uring_queue_init") != nullptr && enabled()) {
    Notify("not caching what MultiGet reads through io_uring; turn that off in the program");
  }
}

}  // namespace

// A directory whose LOCK is open. Many programs have such a file, so nothing is done until a table
// file there is read. It is then also known that the lock was granted.
class ServedProcess::Database {
 public:
  explicit Database(std::string directory) : directory_(std::move(directory)) {}

  void Begin(const FileServices& services) {
    if (is_past_begin_.exchange(true)) return;
    const MutexLock lock(mutex_);
    if (!is_closed_) locked_.emplace(services.caches, directory_, services.blocks());
  }

  void Close() {
    const MutexLock lock(mutex_);
    is_closed_ = true;
    locked_ ? locked_->Finish() : LockedDatabase::RemoveOrphans(directory_);
    locked_.reset();
  }

 private:
  const std::string directory_;
  std::atomic<bool> is_past_begin_ = false;
  Mutex mutex_;  // Held across I/O, so reads do not take it.
  bool is_closed_ GUARDED_BY(mutex_) = false;
  std::optional<LockedDatabase> locked_ GUARDED_BY(mutex_);
};

struct WatchedFile {
  const std::string path;
  const FileUse use;
  const std::optional<FileId> id;
  Mutex mutex{};
  std::shared_ptr<ServedFile> served GUARDED_BY(mutex){};  // From its first read on.
};

void ServedProcess::NoteOpened(int descriptor, std::string path, FileUse use) {
  const std::shared_ptr<WatchedFile> file(
      new WatchedFile{std::move(path), use, FileId::Of(descriptor)});
  descriptors_.Exchange(descriptor, file);
  if (use == FileUse::kLock) {
    const std::string directory = ParentOf(file->path);
    const MutexLock lock(mutex_);
    if (!finished_) databases_.try_emplace(directory, std::make_shared<Database>(directory));
  } else if (use == FileUse::kWrite) {
    NoteThreadWrites(file);
    if (const FileServices* const services = services_) {
      services->caches.meter().ForgetFile(file->path);
      if (const auto& blocks = services->caches.blocks())
        blocks->registry().NoteCreated(file->path);
    }
  }
}

// The program can close, replace or rewrite a descriptor's file in ways that we do not see. So no
// answer rests on having followed it: the kernel is asked at every read.
std::shared_ptr<ServedFile> ServedProcess::FindServed(int descriptor) {
  const std::shared_ptr<WatchedFile> file = descriptors_.Find(descriptor);
  if (file != nullptr && file->use != FileUse::kRead) return nullptr;
  const std::optional<FileStamp> stamp = FileStamp::Of(descriptor);
  if (file == nullptr || !stamp || stamp->id != file->id) {
    descriptors_.Exchange(descriptor, nullptr);
    return nullptr;
  }
  const MutexLock lock(file->mutex);
  if (file->served != nullptr && file->served->stamp() == *stamp) return file->served;
  file->served = nullptr;
  if (FileStamp::Of(file->path) != stamp) return nullptr;  // Its path is needed to identify it.
  file->served =
      std::make_shared<ServedFile>(StartServing(file->path), descriptor, file->path, *stamp);
  if (!file->served->is_understood() && !told_of_foreign_file_.exchange(true)) {
    Notify("not caching " + file->path + " and files like it: it is encrypted or damaged, or no " +
           "block-based table or blob file of RocksDB 6.24 to 11");
  }
  return file->served;
}

const FileServices& ServedProcess::StartServing(const std::string& table_path) {
  const std::string directory = ParentOf(table_path);
  MutexLock lock(mutex_);
  const auto found = databases_.find(directory);
  const std::shared_ptr<Database> database = found != databases_.end() ? found->second : nullptr;
  const bool is_first = services_ == nullptr;
  if (is_first) {
    services_ = new FileServices(OpenCachesFromEnvironment(directory, database != nullptr));
  }
  lock.unlock();
  if (is_first) TellIfRingsAreUsed();
  if (database != nullptr) database->Begin(*services_);
  return *services_;
}

void ServedProcess::NoteMapped(int descriptor) {
  const std::shared_ptr<WatchedFile> file = descriptors_.Find(descriptor);
  if (file != nullptr && file->use == FileUse::kRead && FileId::Of(descriptor) == file->id &&
      !told_of_mapping_.exchange(true)) {
    Notify("not caching " + file->path + " and files like it: the program maps it into memory; " +
           "turn allow_mmap_reads off");
  }
}

void ServedProcess::NoteClosing(int descriptor) {
  const std::shared_ptr<WatchedFile> file = descriptors_.Exchange(descriptor, nullptr);
  if (file == nullptr) return;
  if (file->use == FileUse::kLock) {
    // Closing any descriptor of a file releases the process's lock on it.
    MutexLock lock(mutex_);
    const auto database = databases_.extract(ParentOf(file->path));
    lock.unlock();
    if (database) database.mapped()->Close();
  } else if (file->use == FileUse::kWrite && file->path.ends_with(".sst")) {
    const FileServices* const services = services_;
    if (services != nullptr && services->compactions != nullptr) {
      services->compactions->NoteOutput(file->path);
    }
  }
}

void ServedProcess::Move(const std::string& from, const std::string& to,
                         const std::function<bool()>& move) {
  const FileServices* const services = services_;
  if (services == nullptr) return;
  Meter& meter = services->caches.meter();
  const auto forget_and_move = [&] {
    meter.ForgetFile(from);
    meter.ForgetFile(to);
    return move();
  };
  const std::shared_ptr<BlockCache>& blocks = services->caches.blocks();
  if (blocks == nullptr) {
    forget_and_move();
  } else if (IsTableOrBlobFile(to)) {
    blocks->Rename(from, to, forget_and_move);
  } else {
    blocks->Delete(*services->disk, from, forget_and_move);  // Or it is moved into the trash.
    services->compactions->NoteDeleted();
  }
}

void ServedProcess::Finish() {
  const MutexLock lock(mutex_);
  finished_ = true;
  for (const auto& [directory, database] : std::exchange(databases_, {})) database->Close();
  const FileServices* const services = services_;
  if (services != nullptr && services->caches.flash() != nullptr) services->caches.flash()->Close();
}

}  // namespace warmstone
