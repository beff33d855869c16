#include "db/store/placement/placed_directory.h"

#include <algorithm>
#include <filesystem>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "device/permissions.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr std::string_view kPlacementPrefix = "warmstone-";

bool IsPlacementPath(std::string_view path) {
  const std::string name = LeafOf(path);
  return path.starts_with('/') && name.starts_with(kPlacementPrefix) &&
         name.size() == kPlacementPrefix.size() + 16 &&
         name.find_first_not_of("0123456789abcdef", kPlacementPrefix.size()) == name.npos;
}

bool IsPlacedName(std::string_view name) {
  return IsTableOrBlobFile(name) || name.ends_with(".log");
}

bool IsSameDirectory(const std::string& one, const std::string& other) {
  const std::optional<Inode> inode = InodeOf(one);
  return inode && inode == InodeOf(other);
}

}  // namespace

Result<PlacedDirectoryPtr> PlacedDirectory::Create(const Directory& home,
                                                   const std::string& directory) {
  WARMSTONE_RETURN_IF_ERROR(home.At(directory).Create());
  auto placed = std::make_shared<PlacedDirectory>(
      home, (std::filesystem::path(directory) / kPlacementPrefix).string() + NewToken());
  const Status status = placed->Build();
  if (status.ok()) return placed;
  static_cast<void>(placed->Remove());
  return status;
}

// The anchor comes first, so that the next open finds whatever a crash leaves.
Status PlacedDirectory::Build() {
  WARMSTONE_RETURN_IF_ERROR(PutLink(home_, AnchorName(), files_ / kOwnerFile));
  WARMSTONE_RETURN_IF_ERROR(home_.Sync());
  WARMSTONE_RETURN_IF_ERROR(files_.Create());
  WARMSTONE_RETURN_IF_ERROR(home_.At(directory()).Sync());
  WARMSTONE_RETURN_IF_ERROR(Sign());
  return Acquire();
}

std::vector<PlacedDirectoryPtr> PlacedDirectory::Anchored(const Directory& home,
                                                          const std::vector<Link>& links) {
  std::vector<PlacedDirectoryPtr> directories;
  for (const Link& link : links) {
    if (!IsPlacementPath(ParentOf(link.target))) continue;
    auto placed = std::make_shared<PlacedDirectory>(home, ParentOf(link.target));
    if (placed->AnchorName() == link.name) directories.push_back(std::move(placed));
  }
  return directories;
}

bool PlacedDirectory::IsPlacedFile(std::string_view path) {
  return IsPlacedName(path) && IsPlacementPath(ParentOf(path));
}

std::string PlacedDirectory::NewFileName(std::string_view name) {
  const size_t dot = name.rfind('.');
  return std::string(name.substr(0, dot)) + "-" + NewToken() + std::string(name.substr(dot));
}

std::string PlacedDirectory::OriginalName(const std::string& placed_name) {
  return placed_name.substr(0, placed_name.find('-')) + placed_name.substr(placed_name.rfind('.'));
}

bool PlacedDirectory::IsLinkedTo(const std::vector<Link>& links) const {
  return std::ranges::any_of(
      links, [this](const Link& link) { return Holds(link.target) && IsPlacedName(link.target); });
}

Result<std::vector<std::string>> PlacedDirectory::ListPlacedFiles() const {
  return files_.ListWhere(IsPlacedName);
}

Status PlacedDirectory::CheckPresent() const {
  if (!files_.Lacks(kOwnerFile)) return {};
  return {StatusCode::kIoError, home_.path() + " has placed files in " + directory() + ", and " +
                                    files_ / kOwnerFile + " is missing; is the device mounted?"};
}

DamagedFile PlacedDirectory::CheckOwnership() const {
  const Result<DirectoryOwner> owner = ReadOwner(files_);
  if (!owner.ok()) return {"", files_ / kOwnerFile, owner.status()};
  const Result<DirectoryOwner> us = DescribeOwner(home_);
  return {"", home_ / kGenerationFile, us.ok() ? CheckNotACopy(*owner, *us) : us.status()};
}

Status PlacedDirectory::Acquire() {
  WARMSTONE_RETURN_IF_ERROR(CheckOwnership().problem);
  WARMSTONE_ASSIGN_OR_RETURN(std::unique_ptr<DirectoryLock> lock, DirectoryLock::Take(files_));
  lock_ = std::move(lock);
  const Result<StorePermissions> permissions = ReadPermissions(home_.path());
  if (permissions.ok()) NarrowDirectory(files_.path(), permissions->outside);
  return permissions.status();
}

Status PlacedDirectory::CheckNotACopy(const DirectoryOwner& owner, const DirectoryOwner& us) const {
  const std::string advice = "; make a backup instead, or a copy that follows links";
  if (!IsSameDirectory(owner.path, us.path) && ReadLink(home_.At(owner.path), AnchorName())) {
    return {StatusCode::kBusy, home_.path() + " is a copy of " + owner.path +
                                   " that shares its files in " + directory() + advice};
  }
  if (us.generation >= owner.generation) return {};
  return {StatusCode::kCorruption,
          home_ / kGenerationFile + " is missing or behind " + files_ / kOwnerFile +
              ": unless one of them is damaged, this is an outdated copy" + advice};
}

Status PlacedDirectory::CheckDirectIo() const {
  FileOptions direct;
  direct.use_direct_reads = true;
  std::unique_ptr<FSRandomAccessFile> file;
  const Status status = FromRocksDb(
      files_.file_system().NewRandomAccessFile(files_ / kOwnerFile, direct, &file, nullptr));
  if (status.ok()) return {};
  return {status.code(), "the store uses direct I/O, which fails in " + directory() + " (" +
                             status.message() + ")"};
}

Result<bool> PlacedDirectory::IsCertainlyOurs() const {
  if (files_.Lacks(kOwnerFile)) return true;
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryOwner owner, ReadOwner(files_));
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryOwner us, DescribeOwner(home_));
  // An unfinished store has no generation, and is no use to any original.
  const bool unfinished = owner.generation == 0 && home_.Lacks("CURRENT");
  return CheckNotACopy(owner, us).ok() &&
         (owner.inode == us.inode || (unfinished && IsSameDirectory(owner.path, us.path)));
}

Status PlacedDirectory::Remove() {
  if (!files_.List().not_found()) {
    WARMSTONE_RETURN_IF_ERROR(files_.DeleteWhere([](std::string_view name) {
      return IsPlacedName(name) || name.starts_with(kOwnerFile) || name == "LOCK";
    }));
    WARMSTONE_RETURN_IF_ERROR(files_.Sync());
    files_.RemoveLockFile(/*and_directory=*/true);
    static_cast<void>(home_.At(directory()).Sync());
  }
  lock_.reset();
  return home_.Delete(AnchorName());
}

std::string PlacedDirectory::AnchorName() const {
  return std::string(kAnchorPrefix) + LeafOf(files_.path()).substr(kPlacementPrefix.size());
}

Status DeleteDatabaseAndPlacedFiles(const Directory& home) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Link> links, ListLinks(home));
  std::vector<PlacedDirectoryPtr> directories;
  for (const PlacedDirectoryPtr& placed : PlacedDirectory::Anchored(home, links)) {
    const Result<bool> ours = placed->IsCertainlyOurs();
    // The anchor stays while another try may tell.
    if (ours.status().code() == StatusCode::kIoError) return ours.status();
    if (ours.value_or(false)) directories.push_back(placed);
  }
  if (!directories.empty()) {
    // Nothing that opens may be left without its files.
    WARMSTONE_RETURN_IF_ERROR(home.Delete("CURRENT"));
    WARMSTONE_RETURN_IF_ERROR(home.Delete(kTableSettingsFile));
  }
  for (const PlacedDirectoryPtr& placed : directories) WARMSTONE_RETURN_IF_ERROR(placed->Remove());
  return home.DeleteDatabase();
}

}  // namespace warmstone
