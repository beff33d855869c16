#include "db/store/repair/placed_files.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <set>

#include "db/store/placement/placed_directory.h"
#include "util/errors.h"

namespace warmstone {
namespace {

using PlacementVisitor =
    std::function<Status(PlacedDirectory& placed, const std::vector<std::string>& unlinked)>;

// Passes over those that a crash has left half made or half removed.
Status ForEachPlaced(const Directory& home, const PlacementVisitor& visit) {
  const Result<std::vector<Link>> links = ListLinks(home);
  WARMSTONE_RETURN_IF_ERROR(links.status());
  for (const PlacedDirectoryPtr& placed : PlacedDirectory::Anchored(home, *links)) {
    Result<std::vector<std::string>> unlinked = placed->ListPlacedFiles();
    WARMSTONE_RETURN_IF_ERROR(unlinked.status());
    if (unlinked->empty() && !placed->CheckPresent().ok() && !placed->IsLinkedTo(*links)) continue;
    std::set<std::string> targets;
    for (const Link& link : *links) targets.insert(link.target);
    std::erase_if(*unlinked, [&](const std::string& name) {
      return targets.contains(placed->files() / name);
    });
    WARMSTONE_RETURN_IF_ERROR(visit(*placed, *unlinked));
  }
  return {};
}

Status Unaccounted(const Directory& home, const std::string& path) {
  return {StatusCode::kCorruption, path + " has no link in " + home.path() +
                                       ", and may be needed; link it under the name of the missing "
                                       "file, or move it away"};
}

}  // namespace

Status CheckPlacedFilesAreOurs(const Directory& home) {
  return ForEachPlaced(home, [](PlacedDirectory& placed,
                                const std::vector<std::string>& /*unlinked*/) {
    if (placed.files().Lacks(".")) return placed.CheckPresent();
    const Status owned = placed.CheckOwnership().problem;
    return owned.code() == StatusCode::kBusy ? owned : DirectoryLock::Take(placed.files()).status();
  });
}

Result<std::vector<Loss>> RelinkPlacedFiles(
    const Directory& home, const std::function<bool(const std::string&)>& is_needed) {
  std::vector<Loss> losses;
  const Status linked = ForEachPlaced(
      home, [&](PlacedDirectory& placed, const std::vector<std::string>& unlinked) -> Status {
        for (const std::string& leaf : unlinked) {
          const std::string name = PlacedDirectory::OriginalName(leaf);
          if (!IsDatabaseFile(name) || !home.Lacks(name) || !is_needed(name)) continue;
          WARMSTONE_RETURN_IF_ERROR(PutLink(home, name, placed.files() / leaf));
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
  return ForEachPlaced(
      home, [&](PlacedDirectory& placed, const std::vector<std::string>& unlinked) {
        const auto load =
            std::ranges::find_if_not(unlinked, IsDatabaseFile, PlacedDirectory::OriginalName);
        return load == unlinked.end() ? Status() : Unaccounted(home, placed.files() / *load);
      });
}

// An outdated copy of a store has no links to the original's newer files.
Result<std::vector<Loss>> FindLostOwnership(const Directory& home) {
  std::vector<Loss> losses;
  WARMSTONE_RETURN_IF_ERROR(ForEachPlaced(
      home, [&](PlacedDirectory& placed, const std::vector<std::string>& unlinked) -> Status {
        const DamagedFile damage = placed.CheckOwnership();
        if (damage.problem.ok()) return {};
        if (!unlinked.empty()) return Unaccounted(home, placed.files() / unlinked.front());
        losses.push_back({damage.path, damage.problem, "", "nothing"});
        return {};
      }));
  return losses;
}

Status RenewOwnership(const Directory& home) {
  if (!DescribeOwner(home).ok()) WARMSTONE_RETURN_IF_ERROR(home.Delete(kGenerationFile));
  WARMSTONE_RETURN_IF_ERROR(RaiseGeneration(home));
  return ForEachPlaced(home,
                       [](PlacedDirectory& placed, const std::vector<std::string>& /*unlinked*/) {
                         return placed.Sign();
                       });
}

}  // namespace warmstone
