#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "db/store/placement/file_copy.h"
#include "db/store/placement/placed_file_system.h"

namespace warmstone {

// Takes complete files of an open database to one placement directory. Until Switch(), the copies
// are orphans and nothing has changed. One thread, and one move in a store at a time.
class FileMove {
 public:
  FileMove(PlacedFileSystem& files, const Placement& placement, PlacedDirectoryPtr placed,
           Interruption interruption)
      : files_(files),
        placement_(placement),
        placed_(std::move(placed)),
        interruption_(std::move(interruption)) {}
  FileMove(const FileMove&) = delete;
  FileMove& operator=(const FileMove&) = delete;
  // Deletes the copies that were not switched to.
  ~FileMove();

  // Passes over a file that is there already, has been copied, or has been deleted.
  Status Copy(const std::vector<std::string>& names);
  // Has `write` make the file that is to take the place of `name`, and sync it.
  Status Rewrite(const std::string& name, const std::function<Status(const FileIn& copy)>& write);
  // Makes each copy the real file, and deletes the originals.
  Status Switch();
  const PlacedDirectoryPtr& placed() const { return placed_; }

 private:
  const std::string& NameCopy(const std::string& name);
  bool IsThere(const std::string& name) const;

  PlacedFileSystem& files_;
  const Placement& placement_;
  const PlacedDirectoryPtr placed_;
  const Directory& destination_ = placed_ ? placed_->files() : placement_.home();
  const Interruption interruption_;
  // From the database's name of a file to that of its copy.
  std::map<std::string, std::string> copies_;
};

}  // namespace warmstone
