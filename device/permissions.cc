#include "device/permissions.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "util/errors.h"

namespace warmstone {
namespace {

constexpr auto kSameOwner = static_cast<uid_t>(-1);

mode_t ForAnyGroup(mode_t mode) { return mode & (~mode_t{S_IRWXG} | ((mode & S_IRWXO) << 3)); }
mode_t DirectoryMode(mode_t file_mode) { return file_mode | ((file_mode & 0444) >> 2); }

// Something that a reader of the store has to get past.
struct Barrier {
  gid_t group = 0;
  bool admits_group = false;
  bool admits_others = false;
};

// `rights` are given as those of others.
Barrier BarrierOf(const std::string& path, const struct stat& file, mode_t rights) {
  const bool others = (file.st_mode & rights) == rights;
  // With an access control list, the group's bits are only a limit on the list's entries.
  const bool listed = ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
  return {file.st_gid, ((file.st_mode >> 3) & rights) == rights && (others || !listed), others};
}

Permissions ForThoseWhoPass(const std::vector<Barrier>& barriers, Permissions permissions) {
  const auto closed = std::ranges::find(barriers, false, &Barrier::admits_others);
  if (closed != barriers.end()) permissions.group = closed->group;
  const bool group_passes = std::ranges::all_of(barriers, [&](const Barrier& barrier) {
    return barrier.group == permissions.group ? barrier.admits_group : barrier.admits_others;
  });
  permissions.mode =
      S_IRUSR | S_IWUSR | (group_passes ? S_IRGRP : 0) | (closed == barriers.end() ? S_IROTH : 0);
  return permissions;
}

// False if this process, or this file system, cannot do that.
Result<bool> ChangeOwner(const Descriptor& file, const std::string& path, uid_t owner,
                         gid_t group) {
  if (::fchownat(file.get(), "", owner, group, AT_EMPTY_PATH) == 0) return true;
  if (errno == EPERM || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS) return false;
  return ErrnoStatus("changing the owner of " + path, errno);
}

// `file` has just been made with ForAnyGroup(mode).
Status HandOver(const Descriptor& file, const std::string& path, const Permissions& permissions,
                mode_t mode) {
  struct stat made {};
  if (file.get() < 0 || ::fstat(file.get(), &made) != 0) return ErrnoStatus(path, errno);
  if (made.st_uid != permissions.owner) {
    const Result<bool> given = ChangeOwner(file, path, permissions.owner, permissions.group);
    // Root's umask says nothing about somebody else's files.
    if (given.value_or(false)) ::fchmod(file.get(), mode | (made.st_mode & S_ISGID));
    if (given.value_or(true)) return given.status();
  }
  if (mode == ForAnyGroup(mode)) return {};
  const Result<bool> shared = ChangeOwner(file, path, kSameOwner, permissions.group);
  if (shared.value_or(false)) ::fchmod(file.get(), (made.st_mode & ALLPERMS) | (mode & S_IRWXG));
  return shared.status();
}

Status CreationFailure(const std::string& path, int error_number) {
  Status failure = ErrnoStatus(path, error_number);
  return error_number == EEXIST ? Status(StatusCode::kAlreadyExists, failure.message()) : failure;
}

Descriptor OpenDirectoryItself(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

Permissions Permissions::WithGroup(gid_t other_group) const {
  return {owner, other_group, other_group == group ? mode : ForAnyGroup(mode)};
}

Result<StorePermissions> ReadPermissions(const std::string& directory) {
  struct stat home {};
  if (::stat(directory.c_str(), &home) != 0) return ErrnoStatus(directory, errno);
  Permissions inside{home.st_uid, home.st_gid};
  std::vector<Barrier> barriers = {BarrierOf(directory, home, S_IROTH | S_IXOTH)};

  // Root may own the directory of a service's store, or have left some files in it.
  struct stat file {};
  if (::lstat((directory + "/LOCK").c_str(), &file) == 0 && file.st_uid != 0) {
    inside = {file.st_uid, file.st_gid};
  }
  const std::string current = directory + "/CURRENT";
  if (::lstat(current.c_str(), &file) == 0) {
    const Permissions found{file.st_uid != 0 ? file.st_uid : inside.owner, file.st_gid,
                            (file.st_mode & Permissions::kWidestMode) | S_IRUSR | S_IWUSR};
    inside = found.owner == file.st_uid ? found : found.WithGroup(inside.group);
    barriers.push_back(BarrierOf(current, file, S_IROTH));
  }

  for (std::filesystem::path above = directory; above.has_relative_path();) {
    above = above.parent_path();
    if (::stat(above.c_str(), &file) != 0) return ErrnoStatus(above, errno);
    barriers.push_back(BarrierOf(above, file, S_IXOTH));
  }
  return StorePermissions{inside, ForThoseWhoPass(barriers, inside)};
}

Result<Descriptor> CreateFileWith(const std::string& path, const Permissions& permissions) {
  Descriptor file(RetryIfInterrupted([&] {
    return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  ForAnyGroup(permissions.mode));
  }));
  if (file.get() < 0) return CreationFailure(path, errno);
  const Status status = HandOver(file, path, permissions, permissions.mode);
  if (status.ok()) return file;
  ::unlink(path.c_str());
  return status;
}

Status CreateDirectoryWith(const std::string& path, const Permissions& permissions) {
  const mode_t mode = DirectoryMode(permissions.mode);
  if (::mkdir(path.c_str(), ForAnyGroup(mode)) != 0) return CreationFailure(path, errno);
  Status status = HandOver(OpenDirectoryItself(path), path, permissions, mode);
  if (!status.ok()) ::rmdir(path.c_str());
  return status;
}

Status GiveToOwner(const std::string& path, const Permissions& permissions) {
  if (permissions.owner == ::geteuid()) return {};
  const Descriptor file(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat found {};
  if (file.get() < 0 || ::fstat(file.get(), &found) != 0 || found.st_uid != ::geteuid()) return {};
  const bool shared = S_ISDIR(found.st_mode) ? (found.st_mode & S_ISVTX) != 0 : found.st_nlink > 1;
  return shared ? Status() : ChangeOwner(file, path, permissions.owner, permissions.group).status();
}

void NarrowDirectory(const std::string& path, const Permissions& permissions) {
  const Descriptor directory = OpenDirectoryItself(path);
  struct stat found {};
  if (directory.get() < 0 || ::fstat(directory.get(), &found) != 0) return;
  const mode_t allowed = DirectoryMode(permissions.WithGroup(found.st_gid).mode) | S_ISGID;
  if ((found.st_mode & ALLPERMS & ~allowed) != 0)
    ::fchmod(directory.get(), found.st_mode & allowed);
}

}  // namespace warmstone
