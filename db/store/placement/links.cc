#include "db/store/placement/links.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "device/permissions.h"
#include "util/errors.h"
#include "util/random.h"

namespace warmstone {

std::optional<Link> ReadLink(const Directory& directory, std::string_view name) {
  const std::string path = directory / name;
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) return std::nullopt;
  std::error_code error;
  std::string target = std::filesystem::read_symlink(path, error);
  if (error) return std::nullopt;
  return Link{std::string(name), std::move(target), status.st_nlink > 1};
}

// A link that is overlooked would have its file taken for an orphan, so every error counts.
Result<std::vector<Link>> ListLinks(const Directory& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, directory.List());
  std::vector<Link> links;
  for (const std::string& name : names) {
    errno = 0;
    if (std::optional<Link> link = ReadLink(directory, name)) {
      links.push_back(*std::move(link));
    } else if (errno != 0 && errno != ENOENT) {
      return ErrnoStatus(directory / name, errno);
    }
  }
  return links;
}

Status PutLink(const Directory& directory, std::string_view name, const std::string& target) {
  WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions permissions, ReadPermissions(directory.path()));
  const std::string draft = NewDraftName();
  if (::symlink(target.c_str(), (directory / draft).c_str()) != 0) {
    return ErrnoStatus("linking " + directory / name, errno);
  }
  Status status = GiveToOwner(directory / draft, permissions.inside);
  if (status.ok()) status = directory.Rename(draft, name);
  if (!status.ok()) ::unlink((directory / draft).c_str());
  return status;
}

std::string NewToken() {
  std::string token;
  for (uint64_t bits = UniqueId64(); token.size() < 16; bits /= 16) {
    token += "0123456789abcdef"[bits % 16];
  }
  return token;
}

}  // namespace warmstone
