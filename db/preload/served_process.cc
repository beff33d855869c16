#include "db/preload/served_process.h"

#include <utility>

#include "db/preload/flash_shares.h"
#include "db/preload/notices.h"
#include "util/path.h"

namespace warmstone {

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
    const MutexLock lock(mutex_);
    databases_.try_emplace(ParentOf(file->path));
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
  const MutexLock lock(mutex_);
  if (services_ == nullptr) services_ = new FileServices(OpenCachesFromEnvironment(directory));
  const FileServices& services = *services_;
  const auto locked = databases_.find(directory);
  if (locked != databases_.end() && !locked->second && !finished_) {
    locked->second.emplace(services.caches, directory, services.blocks());
  }
  return services;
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
    const MutexLock lock(mutex_);
    auto locked = databases_.extract(ParentOf(file->path));
    if (locked && locked.mapped()) locked.mapped()->Finish();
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
  for (auto& [directory, locked] : std::exchange(databases_, {})) {
    if (locked) locked->Finish();
  }
  const FileServices* const services = services_;
  if (services != nullptr && services->caches.flash() != nullptr) services->caches.flash()->Close();
}

}  // namespace warmstone
