#pragma once

#include <unistd.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "db/preload/served_file.h"
#include "db/preload/watched_descriptors.h"

namespace warmstone {

enum class FileUse { kRead, kWrite, kLock };

// Follows what one process does with its databases. The flash is opened at the first read of a
// table file, so that a shell or a tool that only copies files takes none. Paths are absolute. It
// is never destroyed. Safe from many threads.
class ServedProcess {
 public:
  pid_t pid() const { return pid_; }

  void NoteOpened(int descriptor, std::string path, FileUse use);
  // Null unless the descriptor is open on a table file now.
  std::shared_ptr<ServedFile> FindServed(int descriptor);
  void NoteMapped(int descriptor);
  void NoteClosing(int descriptor);
  // May call `move`, which renames the table file, or deletes it if `to` is empty.
  void Move(const std::string& from, const std::string& to, const std::function<bool()>& move);
  // Saves all that is to be saved. Reads then go to the disk.
  void Finish();

 private:
  class Database;

  const FileServices& StartServing(const std::string& table_path);

  const pid_t pid_ = ::getpid();
  WatchedDescriptors descriptors_;
  std::atomic<const FileServices*> services_ = nullptr;  // Set once, under the mutex.
  std::atomic<bool> told_of_mapping_ = false;
  std::atomic<bool> told_of_foreign_file_ = false;

  Mutex mutex_;
  bool finished_ GUARDED_BY(mutex_) = false;
  std::map<std::string, std::shared_ptr<Database>> databases_ GUARDED_BY(mutex_);  // By directory.
};

}  // namespace warmstone
