#include "db/store/repair/placed_files.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <set>

#include "db/store/placement/site.h"
#include "util/errors.h"

namespace warmstone {
namespace {

using SiteVisitor = std::function<Status(Site& site, const std::vector<std::string>& unlinked)>;

// Passes over those that a crash has left half made or half removed.
Status ForEachSite(const Directory& home, const SiteVisitor& visit) {
  const Result<std::vector<Link>> links = ListLinks(home);
  WARMSTONE_RETURN_IF_ERROR(links.status());
  for (const SitePointer& site : Site::Anchored(home, *links)) {
    Result<std::vector<std::string>> unlinked = site->ListPlacedFiles();
    WARMSTONE_RETURN_IF_ERROR(unlinked.status());
    if (unlinked->empty() && !site->CheckPresent().ok() && !site->IsLinkedTo(*links)) continue;
    std::set<std::string> targets;
    for (const Link& link : *links) targets.insert(link.target);
    std::erase_if(*unlinked,
                  [&](const std::string& name) { return targets.contains(site->files() / name); });
    WARMSTONE_RETURN_IF_ERROR(visit(*site, *unlinked));
  }
  return {};
}

Status Unaccounted(const Directory& home, const std::string& path) {
  return {StatusCode::kCorruption, path + " has no link in " + home.path() +
                                       ", and may be needed; link it under the name of the missing "
                                       "file, or move it away"};
}

}  // namespace

Status CheckSitesAreOurs(const Directory& home) {
  return ForEachSite(home, [](Site& site, const std::vector<std::string>& /*unlinked*/) {
    if (site.files().Lacks(".")) return site.CheckPresent();
    const Status owned = site.CheckOwnership().problem;
    return owned.code() == StatusCode::kBusy ? owned : DirectoryLock::Take(site.files()).status();
  });
}

Result<std::vector<Loss>> RelinkPlacedFiles(
    const Directory& home, const std::function<bool(const std::string&)>& is_needed) {
  std::vector<Loss> losses;
  const Status linked =
      ForEachSite(home, [&](Site& site, const std::vector<std::string>& unlinked) -> Status {
        for (const std::string& placed : unlinked) {
          const std::string name = Site::OriginalName(placed);
          if (!IsDatabaseFile(name) || !home.Lacks(name) || !is_needed(name)) continue;
          WARMSTONE_RETURN_IF_ERROR(PutLink(home, name, site.files() / placed));
          losses.push_back(
              {home / name, {StatusCode::kNotFound, "its link was missing"}, "", "nothing"});
        }
        return {};
      });
  WARMSTONE_RETURN_IF_ERROR(linked);
  if (!losses.empty()) WARMSTONE_RETURN_IF_ERROR(home.Sync());
  return losses;
}

Status CheckNoLoadIsUnlinked(const Directory& home) {
  return ForEachSite(home, [&](Site& site, const std::vector<std::string>& unlinked) {
    const auto load = std::ranges::find_if_not(unlinked, IsDatabaseFile, Site::OriginalName);
    return load == unlinked.end() ? Status() : Unaccounted(home, site.files() / *load);
  });
}

// An outdated copy of a store has no links to the original's newer files.
Result<std::vector<Loss>> FindLostOwnership(const Directory& home) {
  std::vector<Loss> losses;
  WARMSTONE_RETURN_IF_ERROR(
      ForEachSite(home, [&](Site& site, const std::vector<std::string>& unlinked) -> Status {
        const DamagedFile damage = site.CheckOwnership();
        if (damage.problem.ok()) return {};
        if (!unlinked.empty()) return Unaccounted(home, site.files() / unlinked.front());
        losses.push_back({damage.path, damage.problem, "", "nothing"});
        return {};
      }));
  return losses;
}

Status RenewOwnership(const Directory& home) {
  if (!DescribeOwner(home).ok()) WARMSTONE_RETURN_IF_ERROR(home.Delete(kGenerationFile));
  WARMSTONE_RETURN_IF_ERROR(RaiseGeneration(home));
  return ForEachSite(
      home, [](Site& site, const std::vector<std::string>& /*unlinked*/) { return site.Sign(); });
}

}  // namespace warmstone
