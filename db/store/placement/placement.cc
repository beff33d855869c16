#include "db/store/placement/placement.h"

#include <rocksdb/file_system.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "cache/volume/flash_path.h"
#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

// A checkpoint of RocksDB's makes hard links to our links. When the store is done with such a file
// it keeps its own link under this name, whose count of names tells when the checkpoint has gone.
constexpr std::string_view kLentPrefix = "WARMSTONE.lent-";

bool IsLent(const Link& link) { return link.name.starts_with(kLentPrefix); }
bool IsLeftOver(const Link& link) {
  return IsDraftName(link.name) || (IsLent(link) && !link.shared);
}

bool IsNeeded(const Link& link) {
  return Site::IsPlacedFile(link.target) && !IsDraftName(link.name) && !IsLent(link);
}

bool IsNamed(const std::string& directory, const TableSettings& settings) {
  return settings.wal_directory == directory ||
         std::any_of(settings.tables.begin(), settings.tables.end(),
                     [&](const auto& table) { return table.second.directory == directory; });
}

// A crash may have left a half-made site beside the real one.
Status CheckNamedSites(const std::vector<SitePointer>& sites, const TableSettings& settings) {
  std::map<std::string, Status> best;
  for (const SitePointer& site : sites) {
    const auto [entry, first] = best.try_emplace(site->directory());
    if (first || !entry->second.ok()) entry->second = site->CheckPresent();
  }
  for (const auto& [directory, present] : best) {
    if (IsNamed(directory, settings)) WARMSTONE_RETURN_IF_ERROR(present);
  }
  return {};
}

bool IsWithin(const std::string& path, const std::string& directory) {
  return (path + "/").starts_with(CanonicalPath(directory) + "/");
}

bool ShareAFileSystem(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

}  // namespace

Result<TableSettings> Placement::Open(TableSettings settings) {
  const Result<std::vector<Link>> links = ListLinks(home_);
  WARMSTONE_RETURN_IF_ERROR(links.status());
  const std::vector<SitePointer> anchored = Site::Anchored(home_, *links);
  WARMSTONE_RETURN_IF_ERROR(CheckNamedSites(anchored, settings));
  for (const SitePointer& site : anchored) WARMSTONE_RETURN_IF_ERROR(OpenSite(site, *links));
  found_any_ = !anchored.empty() || std::any_of(links->begin(), links->end(), IsNeeded);
  for (const Link& link : *links) {
    // Only a survey knows whether a log is needed.
    if (!IsNeeded(link) || link.name.ends_with(".log") || !home_.Lacks(link.name)) continue;
    return Status(StatusCode::kCorruption,
                  home_ / link.name + " was placed at " + link.target + ", which is missing");
  }
  const Result<std::vector<std::string>> names = home_.List();
  WARMSTONE_RETURN_IF_ERROR(names.status());
  for (const std::string& name : *names) {
    if (!IsDraftName(name) && !name.starts_with(kLentPrefix) && !Site::IsAnchorName(name)) continue;
    // A copy that follows links makes files of them.
    const std::optional<Link> link = ReadLink(home_, name);
    if (!link || IsLeftOver(*link)) orphans_.push_back(home_ / name);
  }

  // RocksDB would miss a table file, but takes no log for an empty one.
  const auto is_log = [](const std::string& name) { return name.ends_with(".log"); };
  if (!settings.wal_directory.empty() && SiteIn(settings.wal_directory) == nullptr &&
      !home_.Lacks("CURRENT") && std::none_of(names->begin(), names->end(), is_log)) {
    return Status(StatusCode::kCorruption, home_.path() + " has lost its links to the log in " +
                                               settings.wal_directory +
                                               ", as a copy does that skips links");
  }
  const auto find = [&](std::string& directory) {
    SitePointer site = SiteIn(directory);
    if (site == nullptr) directory.clear();
    return site;
  };
  log_ = find(settings.wal_directory);
  for (auto& [name, table] : settings.tables) PlaceTable(name, find(table.directory));
  return settings;
}

Status Placement::OpenSite(const SitePointer& site, const std::vector<Link>& links) {
  std::set<std::string> linked;
  bool needed = false;
  for (const Link& link : links) {
    if (!site->Holds(link.target) || IsLeftOver(link)) continue;
    linked.insert(link.target);
    needed = needed || IsNeeded(link);
  }
  if (Status present = site->CheckPresent(); !present.ok()) {
    broken_sites_.push_back(site);
    return needed ? present : Status();
  }
  WARMSTONE_RETURN_IF_ERROR(site->Acquire());
  sites_.push_back(site);
  const Result<std::vector<std::string>> names = site->ListPlacedFiles();
  WARMSTONE_RETURN_IF_ERROR(names.status());
  for (const std::string& name : *names) {
    if (!linked.contains(site->files() / name)) orphans_.push_back(site->files() / name);
  }
  return {};
}

Status Placement::CheckPresent(const TableSettings& settings) const {
  const Result<std::vector<Link>> links = ListLinks(home_);
  return links.ok() ? CheckNamedSites(Site::Anchored(home_, *links), settings) : links.status();
}

Status Placement::DeleteOrphans() {
  WARMSTONE_RETURN_IF_ERROR(DeleteUnlinked(std::exchange(orphans_, {})));
  for (const SitePointer& site : std::exchange(broken_sites_, {}))
    WARMSTONE_RETURN_IF_ERROR(site->Remove());
  return {};
}

// A site that lags behind is still ours, so a full device does not keep the store from opening.
void Placement::RenewEvenWithoutSites() {
  const MutexLock change(change_mutex_);
  if (!RaiseGeneration(home_).ok()) return;
  for (const SitePointer& site : sites_) static_cast<void>(site->Sign());
}

void Placement::Renew() {
  MutexLock change(change_mutex_);
  if (sites_.empty()) return;
  change.unlock();
  RenewEvenWithoutSites();
}

void Placement::Close() {
  const MutexLock lock(mutex_);
  // An abandoned store still refers to them.
  for (const SitePointer& site : sites_) site->Unlock();
  sites_.clear();
  tables_.clear();
  log_.reset();
}

Result<SitePointer> Placement::Claim(const std::string& directory) {
  if (directory.empty()) return SitePointer();
  const Result<std::string> absolute = AbsolutePath(directory);
  WARMSTONE_RETURN_IF_ERROR(absolute.status());
  const std::string& canonical = *absolute;
  if (canonical == home_.path()) return SitePointer();

  const MutexLock change(change_mutex_);
  if (const SitePointer site = SiteIn(canonical)) {
    WARMSTONE_RETURN_IF_ERROR(site->CheckPresent());
    return site;
  }
  if (IsWithin(canonical, home_.path()))
    return InvalidArgument(canonical + " is inside the store's own directory");
  WARMSTONE_RETURN_IF_ERROR(CheckOutsideFlash(canonical));
  Result<SitePointer> site = Site::Create(home_, canonical);
  const MutexLock lock(mutex_);
  if (site.ok()) sites_.push_back(*site);
  return site;
}

Status Placement::CheckOutsideFlash(const std::string& directory) const {
  const std::string canonical = CanonicalPath(directory);
  const std::vector<FlashDevice> flash = FlashDevices();
  bool inside = std::any_of(flash.begin(), flash.end(), [&](const FlashDevice& device) {
    return IsWithin(canonical, device.path);
  });
  for (std::string path = canonical; !inside && path.size() > 1; path = ParentOf(path)) {
    std::error_code absent;
    inside = std::filesystem::is_regular_file(std::filesystem::path(path) / kFlashFileName, absent);
  }
  if (!inside) return {};
  return InvalidArgument(canonical +
                         " is in a flash cache's directory, which may be deleted at any time");
}

Status Placement::RemoveIdleSites() {
  const MutexLock change(change_mutex_);
  MutexLock lock(mutex_);
  std::vector<SitePointer> unused;
  for (const SitePointer& site : sites_) {
    if (site.use_count() == 1) unused.push_back(site);
  }
  lock.unlock();
  for (const SitePointer& site : unused) {
    const Result<std::vector<std::string>> names = site->ListPlacedFiles();
    WARMSTONE_RETURN_IF_ERROR(names.status());
    if (!names->empty()) continue;
    WARMSTONE_RETURN_IF_ERROR(site->Remove());
    const MutexLock relock(mutex_);
    std::erase(sites_, site);
  }
  return {};
}

SitePointer Placement::SiteOfTable(std::string_view table) const {
  const MutexLock lock(mutex_);
  const auto found = tables_.find(table);
  return found == tables_.end() ? nullptr : found->second;
}

void Placement::PlaceTable(const std::string& table, SitePointer site) {
  const MutexLock lock(mutex_);
  tables_.erase(table);
  if (site != nullptr) tables_.emplace(table, std::move(site));
}

SitePointer Placement::SiteOfLog() const {
  const MutexLock lock(mutex_);
  return log_;
}

void Placement::PlaceLog(SitePointer site) {
  const MutexLock lock(mutex_);
  log_ = std::move(site);
}

Result<std::string> Placement::Unlink(std::string_view name,
                                      const std::function<Status()>& unlink) const {
  const std::optional<Link> link = ReadLink(home_, name);
  const bool ours = link && Owns(link->target);
  if (ours && link->shared) {
    const std::string lent = std::string(kLentPrefix) + LeafOf(link->target);
    if (!ReadLink(home_, lent)) {
      WARMSTONE_RETURN_IF_ERROR(
          FromRocksDb(home_.file_system().LinkFile(home_ / name, home_ / lent, {}, nullptr)));
    }
  }
  WARMSTONE_RETURN_IF_ERROR(unlink());
  return ours && !link->shared ? link->target : "";
}

Status Placement::DeleteUnlinked(const std::vector<std::string>& paths) const {
  if (paths.empty()) return {};
  WARMSTONE_RETURN_IF_ERROR(home_.Sync());
  for (const std::string& path : paths) {
    WARMSTONE_RETURN_IF_ERROR(Directory(home_.file_system(), ParentOf(path)).Delete(LeafOf(path)));
  }
  return {};
}

CachePolicy Placement::FlashPolicy(const TableOptions& table) const {
  if (table.policy != CachePolicy::kDefault || table.directory.empty()) return table.policy;
  const std::vector<FlashDevice> flash = FlashDevices();
  const bool on_flash = std::any_of(flash.begin(), flash.end(), [&](const FlashDevice& device) {
    return ShareAFileSystem(device.path, table.directory);
  });
  return on_flash ? CachePolicy::kNone : CachePolicy::kDefault;
}

void Placement::SetFlash(std::vector<FlashDevice> devices) {
  const MutexLock lock(mutex_);
  flash_ = std::move(devices);
}

std::vector<FlashDevice> Placement::FlashDevices() const {
  const MutexLock lock(mutex_);
  return flash_;
}

SitePointer Placement::SiteIn(const std::string& directory) const {
  const MutexLock lock(mutex_);
  for (const SitePointer& site : sites_) {
    if (site->directory() == directory) return site;
  }
  return nullptr;
}

bool Placement::Owns(std::string_view path) const {
  const MutexLock lock(mutex_);
  return std::any_of(sites_.begin(), sites_.end(),
                     [&](const SitePointer& site) { return site->Holds(path); });
}

}  // namespace warmstone
