#include "db/store/backup/earlier_backup.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "db/rocks/status.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// A name proves nothing: a restored store uses the original's numbers again, for other contents.
void AddCommonFiles(const ManifestTable& earlier, const ManifestTable& later,
                    std::set<std::string>& names) {
  for (const auto& [number, file] : later.files) {
    const auto old = earlier.files.find(number);
    if (old == earlier.files.end() || file.unique_id.empty() ||
        old->second.unique_id != file.unique_id || old->second.bytes != file.bytes) {
      continue;
    }
    names.insert(NumberedFileName("", number, ".sst"));
  }
}

Result<struct stat> StatOf(const std::string& path) {
  struct stat file {};
  if (::lstat(path.c_str(), &file) != 0) return ErrnoStatus(path, errno);
  return file;
}

bool IsNewer(const struct stat& file, const struct stat& other) {
  return std::tie(file.st_mtim.tv_sec, file.st_mtim.tv_nsec) >
         std::tie(other.st_mtim.tv_sec, other.st_mtim.tv_nsec);
}

// A blob file has no id, but its copies keep its time of modification, to the nanosecond.
bool IsSameBlobFile(const std::string& path, const struct stat& copy) {
  struct stat file {};
  return path.ends_with(".blob") && ::stat(path.c_str(), &file) == 0 && !IsNewer(file, copy) &&
         !IsNewer(copy, file);
}

bool IsMoreOpen(const struct stat& file, const struct stat& other) {
  return (file.st_mode & ~other.st_mode & ACCESSPERMS) != 0 || file.st_uid != other.st_uid ||
         file.st_gid != other.st_gid;
}

}  // namespace

Result<EarlierBackup> EarlierBackup::Read(const Directory& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(Inventory inventory, ReadInventory(directory));
  WARMSTONE_ASSIGN_OR_RETURN(const Survey survey, Survey::TakeOfSound(directory, directory));
  return EarlierBackup(directory, std::move(inventory), survey.manifest());
}

Result<Inventory> EarlierBackup::ShareWith(const Directory& target, const Survey& survey) const {
  const Manifest& manifest = survey.manifest();
  WARMSTONE_ASSIGN_OR_RETURN(const auto finished, StatOf(directory_ / kInventoryFile));
  WARMSTONE_ASSIGN_OR_RETURN(const auto new_file, StatOf(target / "LOCK"));
  if (finished.st_dev != new_file.st_dev) {
    return InvalidArgument(target.path() + " cannot share files with " + directory_.path() +
                           ", which is on another file system");
  }
  std::set<std::string> common;
  for (const auto& [id, table] : manifest.tables) {
    const auto earlier = manifest_.tables.find(id);
    if (earlier != manifest_.tables.end()) AddCommonFiles(earlier->second, table, common);
  }
  const LiveFiles wanted = LiveFilesOf(manifest);
  Inventory shared;
  for (const BackedUpFile& file : inventory_) {
    if (!wanted.contains(file.name)) continue;
    const Result<struct stat> found = StatOf(directory_ / file.name);
    if (!found.ok() || !S_ISREG(found->st_mode) ||
        std::cmp_not_equal(found->st_size, wanted.at(file.name).bytes) ||
        IsNewer(*found, finished) || IsMoreOpen(*found, new_file)) {
      continue;
    }
    if (!common.contains(file.name) && !IsSameBlobFile(survey.directory() / file.name, *found))
      continue;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        target.file_system().LinkFile(directory_ / file.name, target / file.name, {}, nullptr)));
    shared.push_back(file);
  }
  return shared;
}

}  // namespace warmstone
