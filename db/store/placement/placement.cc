#include "db/store/placement/placement.h"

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
// it keeps its own link under kLentPrefix, whose count of names tells when the checkpoint has gone.
bool IsLent(const Link& link) { return link.name.starts_with(kLentPrefix); }
bool IsLeftOver(const Link& link) {
  return IsDraftName(link.name) || (IsLent(link) && !link.shared);
}

bool IsNeeded(const Link& link) {
  return PlacedDirectory::IsPlacedFile(link.target) && !IsDraftName(link.name) && !IsLent(link);
}

bool IsNamed(const std::string& directory, const TableSettings& settings) {
  return settings.wal_directory == directory ||
         std::ranges::any_of(settings.tables, [&](const auto& table) {
           return table.second.directory == directory;
         });
}

// A crash may have left a half-made placement directory beside the real one.
Status CheckNamedDirectories(const std::vector<PlacedDirectoryPtr>& directories,
                             const TableSettings& settings) {
  std::map<std::string, Status> best;
  for (const PlacedDirectoryPtr& placed : directories) {
    const auto [entry, first] = best.try_emplace(placed->directory());
    if (first || !entry->second.ok()) entry->second = placed->CheckPresent();
  }
  for (const auto& [directory, present] : best) {
    if (IsNamed(directory, settings)) WARMSTONE_RETURN_IF_ERROR(present);
  }
  return {};
}

bool ShareAFileSystem(const std::string& one, const std::string& other) {
  const std::optional<Inode> first = InodeOf(one);
  const std::optional<Inode> second = InodeOf(other);
  return first && second && first->device == second->device;
}

}  // namespace

Result<TableSettings> Placement::Open(TableSettings settings) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Link> links, ListLinks(home_));
  const std::vector<PlacedDirectoryPtr> anchored = PlacedDirectory::Anchored(home_, links);
  WARMSTONE_RETURN_IF_ERROR(CheckNamedDirectories(anchored, settings));
  for (const PlacedDirectoryPtr& placed : anchored)
    WARMSTONE_RETURN_IF_ERROR(OpenDirectory(placed, links));
  found_any_ = !anchored.empty() || std::ranges::any_of(links, IsNeeded);
  for (const Link& link : links) {
    // Only a survey knows whether a log is needed.
    if (!IsNeeded(link) || link.name.ends_with(".log") || !home_.Lacks(link.name)) continue;
    return Status(StatusCode::kCorruption,
                  home_ / link.name + " was placed at " + link.target + ", which is missing");
  }
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, home_.List());
  for (const std::string& name : names) {
    if (!IsDraftName(name) && !name.starts_with(kLentPrefix) && !name.starts_with(kAnchorPrefix))
      continue;
    // A copy that follows links makes files of them.
    const std::optional<Link> link = ReadLink(home_, name);
    if (!link || IsLeftOver(*link)) orphans_.push_back(home_ / name);
  }

  // RocksDB would miss a table file, but takes no log for an empty one.
  const auto is_log = [](const std::string& name) { return name.ends_with(".log"); };
  if (!settings.wal_directory.empty() && Find(settings.wal_directory) == nullptr &&
      !home_.Lacks("CURRENT") && std::ranges::none_of(names, is_log)) {
    return Status(StatusCode::kCorruption, home_.path() + " has lost its links to the log in " +
                                               settings.wal_directory +
                                               ", as a copy does that skips links");
  }
  const auto find = [&](std::string& directory) {
    PlacedDirectoryPtr placed = Find(directory);
    if (placed == nullptr) directory.clear();
    return placed;
  };
  PlaceLog(find(settings.wal_directory));
  for (auto& [name, table] : settings.tables) PlaceTable(name, find(table.directory));
  return settings;
}

Status Placement::OpenDirectory(const PlacedDirectoryPtr& placed, const std::vector<Link>& links) {
  std::set<std::string> linked;
  bool needed = false;
  for (const Link& link : links) {
    if (!placed->Holds(link.target) || IsLeftOver(link)) continue;
    linked.insert(link.target);
    needed = needed || IsNeeded(link);
  }
  if (Status present = placed->CheckPresent(); !present.ok()) {
    broken_.push_back(placed);
    return needed ? present : Status();
  }
  WARMSTONE_RETURN_IF_ERROR(placed->Acquire());
  Add(placed);
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, placed->ListPlacedFiles());
  for (const std::string& name : names) {
    if (!linked.contains(placed->files() / name)) orphans_.push_back(placed->files() / name);
  }
  return {};
}

Status Placement::CheckPresent(const TableSettings& settings) const {
  const Result<std::vector<Link>> links = ListLinks(home_);
  return links.ok() ? CheckNamedDirectories(PlacedDirectory::Anchored(home_, *links), settings)
                    : links.status();
}

Status Placement::DeleteOrphans() {
  WARMSTONE_RETURN_IF_ERROR(DeleteUnlinked(std::exchange(orphans_, {})));
  for (const PlacedDirectoryPtr& placed : std::exchange(broken_, {}))
    WARMSTONE_RETURN_IF_ERROR(placed->Remove());
  return {};
}

// A directory that lags behind is still ours, so a full device does not keep the store from
// opening.
void Placement::Renew(bool even_if_unplaced) {
  const MutexLock change(change_mutex_);
  MutexLock lock(mutex_);
  const std::vector<PlacedDirectoryPtr> directories = directories_;
  lock.unlock();
  if ((directories.empty() && !even_if_unplaced) || !RaiseGeneration(home_).ok()) return;
  for (const PlacedDirectoryPtr& placed : directories) static_cast<void>(placed->Sign());
}

void Placement::Close() {
  const MutexLock lock(mutex_);
  // An abandoned store still refers to them.
  for (const PlacedDirectoryPtr& placed : directories_) placed->Unlock();
  directories_.clear();
  tables_.clear();
  log_.reset();
}

Result<PlacedDirectoryPtr> Placement::Claim(const std::string& directory) {
  if (directory.empty()) return PlacedDirectoryPtr();
  WARMSTONE_ASSIGN_OR_RETURN(const std::string canonical, AbsolutePath(directory));
  if (canonical == home_.path()) return PlacedDirectoryPtr();

  const MutexLock change(change_mutex_);
  if (const PlacedDirectoryPtr placed = Find(canonical)) {
    WARMSTONE_RETURN_IF_ERROR(placed->CheckPresent());
    return placed;
  }
  if (IsWithin(canonical, home_.path()))
    return InvalidArgument(canonical + " is inside the store's own directory");
  WARMSTONE_RETURN_IF_ERROR(CheckOutsideFlash(canonical));
  Result<PlacedDirectoryPtr> placed = PlacedDirectory::Create(home_, canonical);
  if (placed.ok()) Add(*placed);
  return placed;
}

Status Placement::CheckOutsideFlash(const std::string& directory) const {
  const std::string canonical = CanonicalPath(directory);
  const std::vector<FlashDevice> flash = FlashDevices();
  bool inside = std::ranges::any_of(
      flash, [&](const FlashDevice& device) { return IsWithin(canonical, device.path); });
  for (std::string path = canonical; !inside && path.size() > 1; path = ParentOf(path)) {
    std::error_code absent;
    inside = std::filesystem::is_regular_file(std::filesystem::path(path) / kFlashFileName, absent);
  }
  if (!inside) return {};
  return InvalidArgument(canonical +
                         " is in a flash cache's directory, which may be deleted at any time");
}

Status Placement::RemoveIdleDirectories() {
  const MutexLock change(change_mutex_);
  MutexLock lock(mutex_);
  std::vector<PlacedDirectoryPtr> unused;
  for (const PlacedDirectoryPtr& placed : directories_) {
    if (placed.use_count() == 1) unused.push_back(placed);
  }
  lock.unlock();
  for (const PlacedDirectoryPtr& placed : unused) {
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, placed->ListPlacedFiles());
    if (!names.empty()) continue;
    WARMSTONE_RETURN_IF_ERROR(placed->Remove());
    const MutexLock relock(mutex_);
    std::erase(directories_, placed);
  }
  return {};
}

PlacedDirectoryPtr Placement::DirectoryForTable(std::string_view table) const {
  const MutexLock lock(mutex_);
  const auto found = tables_.find(table);
  return found == tables_.end() ? nullptr : found->second;
}

void Placement::PlaceTable(const std::string& table, PlacedDirectoryPtr placed) {
  const MutexLock lock(mutex_);
  tables_.erase(table);
  if (placed != nullptr) tables_.emplace(table, std::move(placed));
}

PlacedDirectoryPtr Placement::DirectoryForLog() const {
  const MutexLock lock(mutex_);
  return log_;
}

void Placement::PlaceLog(PlacedDirectoryPtr placed) {
  const MutexLock lock(mutex_);
  log_ = std::move(placed);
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
    WARMSTONE_RETURN_IF_ERROR(home_.At(ParentOf(path)).Delete(LeafOf(path)));
  }
  return {};
}

CachePolicy Placement::FlashPolicy(const TableOptions& table) const {
  if (table.policy != CachePolicy::kDefault || table.directory.empty()) return table.policy;
  const std::vector<FlashDevice> flash = FlashDevices();
  const bool on_flash = std::ranges::any_of(flash, [&](const FlashDevice& device) {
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

void Placement::Add(PlacedDirectoryPtr placed) {
  const MutexLock lock(mutex_);
  directories_.push_back(std::move(placed));
}

PlacedDirectoryPtr Placement::Find(const std::string& directory) const {
  const MutexLock lock(mutex_);
  for (const PlacedDirectoryPtr& placed : directories_) {
    if (placed->directory() == directory) return placed;
  }
  return nullptr;
}

bool Placement::Owns(std::string_view path) const {
  const MutexLock lock(mutex_);
  return std::ranges::any_of(directories_,
                             [&](const PlacedDirectoryPtr& placed) { return placed->Holds(path); });
}

}  // namespace warmstone
