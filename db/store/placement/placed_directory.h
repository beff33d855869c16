// A placement directory is one store's share of a directory in which tables or the log are placed:
//
//   /data/store/WARMSTONE.site-TOKEN -> /flash/warmstone-TOKEN/OWNER      the anchor
//   /data/store/000012.sst           -> /flash/warmstone-TOKEN/000012-OTHERTOKEN.sst
//
// No two stores get the same one. A copy of the store that has followed the links has no anchor,
// and so no placement directory; for one that has kept them, see ownership.h.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/store/metadata/directory_lock.h"
#include "db/store/placement/links.h"
#include "db/store/placement/ownership.h"
#include "warmstone/operations.h"

namespace warmstone {

// Null stands for the store's own directory.
using PlacedDirectoryPtr = std::shared_ptr<class PlacedDirectory>;

// Once created or acquired, it is safe from many threads until it is removed.
class PlacedDirectory {
 public:
  // Makes a new one, durably. `directory` is canonical; its last component is created if missing.
  static Result<PlacedDirectoryPtr> Create(const Directory& home, const std::string& directory);
  // Those to which the store in `home`, which holds `links`, has anchors.
  static std::vector<PlacedDirectoryPtr> Anchored(const Directory& home,
                                                  const std::vector<Link>& links);
  // Whether a path is that of a placed file, of this store or another.
  static bool IsPlacedFile(std::string_view path);

  PlacedDirectory(const Directory& home, std::string path)
      : home_(home), files_(home.At(std::move(path))) {}

  // The one that the user named.
  std::string directory() const { return ParentOf(files_.path()); }
  const Directory& files() const { return files_; }
  bool Holds(std::string_view path) const { return ParentOf(path) == files_.path(); }
  // A name in files(), never used before, for what the database calls `name`.
  static std::string NewFileName(std::string_view name);
  // The reverse. A bulk load's file gets its name in the database only later.
  static std::string OriginalName(const std::string& placed_name);
  Result<std::vector<std::string>> ListPlacedFiles() const;
  // Whether any of `links` leads to one of its placed files.
  bool IsLinkedTo(const std::vector<Link>& links) const;

  // Fails with kIoError, naming the directory, if it is not there.
  Status CheckPresent() const;
  // What Acquire() would fail with, short of the lock, and the file that it would go by.
  DamagedFile CheckOwnership() const;
  // Locks it, and closes it to those who cannot read the store. Fails if it belongs to a store of
  // which ours is a copy.
  Status Acquire();
  // Once acquired. Fails with kIoError if its path has come to lead elsewhere, as to a copy.
  Status CheckInPlace() const { return lock_->place().CheckUnchanged(); }
  void Unlock() { lock_.reset(); }
  // Makes OWNER describe our store as it is now.
  Status Sign() const { return WriteOwner(home_, files_, kOwnerFile); }
  // Fails, naming the directory, if its file system has no direct I/O.
  Status CheckDirectIo() const;
  // Stricter than Acquire(), which also takes a current copy for a store that has been moved. Not
  // even the owner's path tells: a copy may have taken it.
  Result<bool> IsCertainlyOurs() const;
  // Deletes it with all its files, if it is there, and then its anchor.
  Status Remove();

 private:
  std::string AnchorName() const;
  Status CheckNotACopy(const DirectoryOwner& owner, const DirectoryOwner& us) const;
  Status Build();

  const Directory home_;
  const Directory files_;
  std::unique_ptr<DirectoryLock> lock_;
};

// Directory::DeleteDatabase(), and the placement directories that are certainly this store's.
Status DeleteDatabaseAndPlacedFiles(const Directory& home);

}  // namespace warmstone
