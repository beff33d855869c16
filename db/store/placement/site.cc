#include "db/store/placement/site.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "db/rocks/status.h"
#include "db/store/metadata/table_settings.h"
#include "device/permissions.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr std::string_view kSitePrefix = "warmstone-";
constexpr std::string_view kAnchorPrefix = "WARMSTONE.site-";

bool IsSitePath(std::string_view path) {
  const std::string name = LeafOf(path);
  return path.starts_with('/') && name.starts_with(kSitePrefix) &&
         name.size() == kSitePrefix.size() + 16 &&
         name.find_first_not_of("0123456789abcdef", kSitePrefix.size()) == name.npos;
}

bool IsPlacedName(std::string_view name) {
  return name.ends_with(".sst") || name.ends_with(".blob") || name.ends_with(".log");
}

bool IsSameDirectory(const std::string& one, const std::string& other) {
  std::error_code absent;
  return std::filesystem::equivalent(one, other, absent);
}

}  // namespace

Result<SitePointer> Site::Create(const Directory& home, const std::string& directory) {
  WARMSTONE_RETURN_IF_ERROR(Directory(home.file_system(), directory).Create());
  auto site = std::make_shared<Site>(
      home, (std::filesystem::path(directory) / kSitePrefix).string() + NewToken());
  const Status status = site->Build();
  if (status.ok()) return site;
  static_cast<void>(site->Remove());
  return status;
}

// The anchor comes first, so that the next open finds whatever a crash leaves.
Status Site::Build() {
  WARMSTONE_RETURN_IF_ERROR(PutLink(home_, AnchorName(), files_ / kOwnerFile));
  WARMSTONE_RETURN_IF_ERROR(home_.Sync());
  WARMSTONE_RETURN_IF_ERROR(files_.Create());
  WARMSTONE_RETURN_IF_ERROR(Directory(home_.file_system(), directory()).Sync());
  WARMSTONE_RETURN_IF_ERROR(Sign());
  return Acquire();
}

std::vector<SitePointer> Site::Anchored(const Directory& home, const std::vector<Link>& links) {
  std::vector<SitePointer> sites;
  for (const Link& link : links) {
    if (!IsSitePath(ParentOf(link.target))) continue;
    auto site = std::make_shared<Site>(home, ParentOf(link.target));
    if (site->AnchorName() == link.name) sites.push_back(std::move(site));
  }
  return sites;
}

bool Site::IsPlacedFile(std::string_view path) {
  return IsPlacedName(path) && IsSitePath(ParentOf(path));
}

bool Site::IsAnchorName(std::string_view name) { return name.starts_with(kAnchorPrefix); }

std::string Site::NewFileName(std::string_view name) {
  const size_t dot = name.rfind('.');
  return std::string(name.substr(0, dot)) + "-" + NewToken() + std::string(name.substr(dot));
}

std::string Site::OriginalName(const std::string& placed_name) {
  return placed_name.substr(0, placed_name.find('-')) + placed_name.substr(placed_name.rfind('.'));
}

bool Site::IsLinkedTo(const std::vector<Link>& links) const {
  return std::ranges::any_of(
      links, [this](const Link& link) { return Holds(link.target) && IsPlacedName(link.target); });
}

Result<std::vector<std::string>> Site::ListPlacedFiles() const {
  Result<std::vector<std::string>> names = files_.List();
  if (names.status().not_found()) return std::vector<std::string>();
  if (names.ok()) std::erase_if(*names, [](const auto& name) { return !IsPlacedName(name); });
  return names;
}

Status Site::CheckPresent() const {
  if (!files_.Lacks(kOwnerFile)) return {};
  return {StatusCode::kIoError, home_.path() + " has placed files in " + directory() + ", and " +
                                    files_ / kOwnerFile + " is missing; is the device mounted?"};
}

DamagedFile Site::CheckOwnership() const {
  const Result<SiteOwner> owner = ReadOwner(files_);
  if (!owner.ok()) return {"", files_ / kOwnerFile, owner.status()};
  const Result<SiteOwner> us = DescribeOwner(home_);
  return {"", home_ / kGenerationFile, us.ok() ? CheckNotACopy(*owner, *us) : us.status()};
}

Status Site::Acquire() {
  WARMSTONE_RETURN_IF_ERROR(CheckOwnership().problem);
  Result<std::unique_ptr<DirectoryLock>> lock = DirectoryLock::Take(files_);
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  lock_ = std::move(*lock);
  const Result<StorePermissions> permissions = ReadPermissions(home_.path());
  if (permissions.ok()) NarrowDirectory(files_.path(), permissions->outside);
  return permissions.status();
}

Status Site::CheckNotACopy(const SiteOwner& owner, const SiteOwner& us) const {
  const std::string advice = "; make a backup instead, or a copy that follows links";
  if (!IsSameDirectory(owner.path, us.path) &&
      ReadLink(Directory(home_.file_system(), owner.path), AnchorName())) {
    return {StatusCode::kBusy, home_.path() + " is a copy of " + owner.path +
                                   " that shares its files in " + directory() + advice};
  }
  if (us.generation >= owner.generation) return {};
  return {StatusCode::kCorruption,
          home_ / kGenerationFile + " is missing or behind " + files_ / kOwnerFile +
              ": unless one of them is damaged, this is an outdated copy" + advice};
}

Status Site::Sign() const {
  const Result<SiteOwner> us = DescribeOwner(home_);
  return us.ok() ? WriteOwner(files_, *us) : us.status();
}

Status Site::CheckDirectIo() const {
  rocksdb::FileOptions direct;
  direct.use_direct_reads = true;
  std::unique_ptr<rocksdb::FSRandomAccessFile> file;
  const Status status = FromRocksDb(
      files_.file_system().NewRandomAccessFile(files_ / kOwnerFile, direct, &file, nullptr));
  if (status.ok()) return {};
  return {status.code(), "the store uses direct I/O, which fails in " + directory() + " (" +
                             status.message() + ")"};
}

Result<bool> Site::IsCertainlyOurs() const {
  if (files_.Lacks(kOwnerFile)) return true;
  const Result<SiteOwner> owner = ReadOwner(files_);
  WARMSTONE_RETURN_IF_ERROR(owner.status());
  const Result<SiteOwner> us = DescribeOwner(home_);
  WARMSTONE_RETURN_IF_ERROR(us.status());
  // An unfinished store has no generation, and is no use to any original.
  const bool unfinished = owner->generation == 0 && home_.Lacks("CURRENT");
  return CheckNotACopy(*owner, *us).ok() &&
         (owner->inode == us->inode || (unfinished && IsSameDirectory(owner->path, us->path)));
}

Status Site::Remove() {
  const Result<std::vector<std::string>> names = files_.List();
  if (!names.status().not_found()) {
    WARMSTONE_RETURN_IF_ERROR(names.status());
    for (const std::string& name : *names) {
      if (IsPlacedName(name) || name.starts_with(kOwnerFile) || name == "LOCK") {
        WARMSTONE_RETURN_IF_ERROR(files_.Delete(name));
      }
    }
    WARMSTONE_RETURN_IF_ERROR(files_.Sync());
    files_.RemoveLockFile(/*and_directory=*/true);
    static_cast<void>(Directory(home_.file_system(), directory()).Sync());
  }
  lock_.reset();
  return home_.Delete(AnchorName());
}

std::string Site::AnchorName() const {
  return std::string(kAnchorPrefix) + LeafOf(files_.path()).substr(kSitePrefix.size());
}

Status DeleteDatabaseAndSites(const Directory& home) {
  const Result<std::vector<Link>> links = ListLinks(home);
  WARMSTONE_RETURN_IF_ERROR(links.status());
  std::vector<SitePointer> sites;
  for (const SitePointer& site : Site::Anchored(home, *links)) {
    const Result<bool> ours = site->IsCertainlyOurs();
    // The anchor stays while another try may tell.
    if (ours.status().code() == StatusCode::kIoError) return ours.status();
    if (ours.value_or(false)) sites.push_back(site);
  }
  if (!sites.empty()) {
    // Nothing that opens may be left without its files.
    WARMSTONE_RETURN_IF_ERROR(home.Delete("CURRENT"));
    WARMSTONE_RETURN_IF_ERROR(home.Delete(kTableSettingsFile));
  }
  for (const SitePointer& site : sites) WARMSTONE_RETURN_IF_ERROR(site->Remove());
  return home.DeleteDatabase();
}

}  // namespace warmstone
