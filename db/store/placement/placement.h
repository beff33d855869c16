// Where a store's tables and its log are placed.
//
// Two orders keep this sound through a power loss. A placed file has a durable name before a link
// to it is made, and a link is durably gone before its file is deleted. So no link ever dangles,
// and a file without a link is an orphan, which the next open deletes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/metadata/table_settings.h"
#include "db/store/placement/placed_directory.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Safe from many threads, between Open() and Close().
class Placement {
 public:
  Placement(const Directory& home, const FlashOptions& flash)
      : home_(home), flash_(flash.devices) {}

  // For the writer, before the database opens. Acquires the placement directories, and fails,
  // naming it, if one of them or a placed file is missing. Returns `settings` without the
  // directories of which this store has no share, as may be so for a copy.
  Result<TableSettings> Open(TableSettings settings);
  // For a follower, which needs no more than this.
  Status CheckPresent(const TableSettings& settings) const;
  // Once the database has opened, and so does not miss them, deletes the orphans that Open() found.
  Status DeleteOrphans();
  // Outdates every copy of the store's directory, and has followers open its files anew.
  void Renew() { Renew(/*even_if_unplaced=*/false); }
  void RenewEvenIfUnplaced() { Renew(/*even_if_unplaced=*/true); }
  void Close();

  // The store's share of `directory`, new if need be. Null for "" and for the store's own
  // directory.
  Result<PlacedDirectoryPtr> Claim(const std::string& directory);
  // For a directory that is to hold the only copy of anything.
  Status CheckOutsideFlash(const std::string& directory) const;
  // Removes the placement directories that hold no file and that nobody has a pointer to. The
  // WARMSTONE file must not name them.
  Status RemoveIdleDirectories();

  // Where new files go.
  PlacedDirectoryPtr DirectoryForTable(std::string_view table) const;
  void PlaceTable(const std::string& table, PlacedDirectoryPtr placed);
  PlacedDirectoryPtr DirectoryForLog() const;
  void PlaceLog(PlacedDirectoryPtr placed);

  // Runs `unlink`, which deletes or replaces the file `name` in the store's directory. Returns the
  // path of the placed file that this has orphaned, if any, for DeleteUnlinked().
  Result<std::string> Unlink(std::string_view name, const std::function<Status()>& unlink) const;
  Status DeleteUnlinked(const std::vector<std::string>& paths) const;

  // What flash is to do for a table: a copy on the device that holds the original is of no use.
  CachePolicy FlashPolicy(const TableOptions& table) const;
  void SetFlash(std::vector<FlashDevice> devices);

  const Directory& home() const { return home_; }
  // Whether Open() found any placement directory, or a link to a placed file.
  bool found_any() const { return found_any_; }

 private:
  Status OpenDirectory(const PlacedDirectoryPtr& placed, const std::vector<Link>& links);
  void Renew(bool even_if_unplaced);
  void Add(PlacedDirectoryPtr placed);
  PlacedDirectoryPtr Find(const std::string& directory) const;
  bool Owns(std::string_view path) const;
  std::vector<FlashDevice> FlashDevices() const;

  const Directory home_;
  bool found_any_ = false;
  std::vector<std::string> orphans_;
  std::vector<PlacedDirectoryPtr> broken_;  // A crash has left them half made, or half removed.

  Mutex change_mutex_;  // Held, before mutex_, while a directory is made, signed or removed.
  mutable Mutex mutex_;
  std::vector<FlashDevice> flash_ GUARDED_BY(mutex_);
  std::vector<PlacedDirectoryPtr> directories_ GUARDED_BY(mutex_);
  std::map<std::string, PlacedDirectoryPtr, std::less<>> tables_ GUARDED_BY(mutex_);
  PlacedDirectoryPtr log_ GUARDED_BY(mutex_);
};

// Empty for the store's own.
inline std::string DirectoryOf(const PlacedDirectoryPtr& placed) {
  return placed ? placed->directory() : "";
}

}  // namespace warmstone
