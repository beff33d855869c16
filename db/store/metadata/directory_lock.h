// The one writer's claim on a directory.
#pragma once

#include <sys/types.h>

#include <compare>
#include <memory>
#include <optional>
#include <string>

#include "db/store/metadata/directory.h"
#include "device/file_io.h"
#include "util/fork.h"
#include "warmstone/status.h"

namespace warmstone {

// Which file a name stands for.
struct Inode {
  dev_t device = 0;
  ino_t number = 0;
  auto operator<=>(const Inode&) const = default;
};

// Follows links. None if that fails, with the cause in errno.
std::optional<Inode> InodeOf(const std::string& path);

// Fails with kIoError, naming `path`, unless that leads to `directory`.
Status CheckLeadsTo(const std::string& path, Inode directory);

// What a path meant when it was locked.
struct LockedPlace {
  std::string path;
  Inode directory;
  Inode lock_file;

  // Fails with kIoError, naming the path, if that leads elsewhere or to somebody else's lock.
  Status CheckUnchanged() const;
};

// Owns the LOCK file of a directory. RocksDB would take it only after rotating the LOG, which may
// be that of a running store, and its kind of lock ends when the process closes any descriptor of
// the file. This kind does not, and each shuts out the other. A forked child has no part in it.
class DirectoryLock {
 public:
  // Fails with kBusy if this process or another holds it.
  static Result<std::unique_ptr<DirectoryLock>> Take(const Directory& directory);
  DirectoryLock(Descriptor file, LockedPlace place);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

  const LockedPlace& place() const { return place_; }

 private:
  Descriptor file_;
  const LockedPlace place_;
  const KeptFromChildren kept_;
  const ForkStamp stamp_;
};

}  // namespace warmstone
