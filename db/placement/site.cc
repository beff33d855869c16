#include "db/placement/site.h"

#include <rocksdb/file_system.h>

#include <filesystem>
#include <system_error>

#include "db/rocksdb_status.h"
#include "db/store/table_settings.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

constexpr std::string_view kSitePrefix = "warmstone-";
constexpr std::string_view kAnchorPrefix = "WARMSTONE.site-";
constexpr std::string_view kOwnerFile = "OWNER";
// The store's path follows, and then a newline.
constexpr std::string_view kOwnerTitle = "warmstone site 1\n";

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
  WARMSTONE_RETURN_IF_ERROR(WriteOwner());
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

Status Site::Acquire() {
  const Result<std::string> owner = ReadOwner();
  WARMSTONE_RETURN_IF_ERROR(owner.status());
  const bool ours = IsSameDirectory(*owner, home_.path());
  if (!ours && ReadLink(Directory(home_.file_system(), *owner), AnchorName())) {
    return {StatusCode::kBusy, home_.path() + " is a copy of " + *owner +
                                   " that shares its files in " + directory() +
                                   "; make a backup instead, or a copy that follows links"};
  }
  Result<std::unique_ptr<DirectoryLock>> lock = DirectoryLock::Take(files_);
  WARMSTONE_RETURN_IF_ERROR(lock.status());
  lock_ = *std::move(lock);
  ownerless_ = !ours;
  return {};
}

Status Site::TakeOver() { return std::exchange(ownerless_, false) ? WriteOwner() : Status(); }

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

Result<bool> Site::IsOurs() const {
  if (files_.Lacks(kOwnerFile)) return true;
  const Result<std::string> owner = ReadOwner();
  WARMSTONE_RETURN_IF_ERROR(owner.status());
  return IsSameDirectory(*owner, home_.path());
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

Result<std::string> Site::ReadOwner() const {
  const Result<std::string> text = files_.Read(kOwnerFile);
  if (text.status().not_found()) return Status(StatusCode::kIoError, text.status().message());
  WARMSTONE_RETURN_IF_ERROR(text.status());
  if (!text->starts_with(std::string(kOwnerTitle) + "/") || !text->ends_with('\n')) {
    return Status(StatusCode::kCorruption,
                  files_ / kOwnerFile + " is damaged, or needs a newer Warmstone");
  }
  return text->substr(kOwnerTitle.size(), text->size() - kOwnerTitle.size() - 1);
}

Status Site::WriteOwner() const {
  return files_.Replace(kOwnerFile, std::string(kOwnerTitle) + CanonicalPath(home_.path()) + "\n");
}

Status DeleteDatabaseAndSites(const Directory& home) {
  const Result<std::vector<Link>> links = ListLinks(home);
  WARMSTONE_RETURN_IF_ERROR(links.status());
  const std::vector<SitePointer> sites = Site::Anchored(home, *links);
  if (!sites.empty()) {
    // Nothing that opens may be left without its files.
    WARMSTONE_RETURN_IF_ERROR(home.Delete("CURRENT"));
    WARMSTONE_RETURN_IF_ERROR(home.Delete(kTableSettingsFile));
  }
  for (const SitePointer& site : sites) {
    if (site->IsOurs().value_or(false)) WARMSTONE_RETURN_IF_ERROR(site->Remove());
  }
  return home.DeleteDatabase();
}

}  // namespace warmstone
