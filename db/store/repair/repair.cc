// A repair first finds all damage, and changes nothing but for lost links. It then sets the damaged
// files aside with a report, and only then takes them out of the database. So one that is
// interrupted has lost nothing that it has not named, and can be run again.

#include "db/store/repair/repair.h"

#include <algorithm>
#include <set>
#include <utility>

#include "db/rocks/host/process.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/file_copy.h"
#include "db/store/placement/wal_dir.h"
#include "db/store/repair/diagnosis.h"
#include "db/store/repair/rebuild.h"
#include "db/store/repair/rewrite.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kMustRewriteAll = "the table files are out of order\n";

std::string UnusedPath(const Directory& home) {
  for (int number = 1;; ++number) {
    std::string path = home / kDamagedPrefix + std::to_string(number);
    if (!home.file_system().FileExists(path, {}, nullptr).ok()) return path;
  }
}

// By a second name where that works, which needs neither space nor a readable file.
Status SetAside(const Diagnosis& found, const Directory& kept) {
  rocksdb::FileSystem& disk = kept.file_system();
  std::string report;
  std::set<std::string> paths = {found.survey.directory() / found.survey.manifest_scan().name()};
  for (const Loss& loss : found.losses) {
    report += DescribeLoss(loss) + "\n";
    paths.insert(loss.path);
  }
  for (const std::string& path : paths) {
    const Directory parent = kept.At(ParentOf(path));
    const std::string name = LeafOf(path);
    if (parent.Lacks(name) || disk.LinkFile(CanonicalPath(path), kept / name, {}, nullptr).ok())
      continue;
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, parent.SizeOf(name));
    WARMSTONE_RETURN_IF_ERROR(CopyFile({disk, path}, {disk, kept / name}, bytes).status());
  }
  return kept.Replace("REPORT", report);
}

// With its mark gone, the damage in a log counts as a tear.
Status TakeOutDamage(const Diagnosis& found, std::string_view manifest) {
  const Directory& home = found.survey.directory();
  for (const std::string& path : found.doomed_paths) {
    WARMSTONE_RETURN_IF_ERROR(home.At(ParentOf(path)).Delete(LeafOf(path)));
    WARMSTONE_RETURN_IF_ERROR(home.At(ParentOf(path)).Sync());
  }
  if (found.has_lost_ownership) {
    if (!DescribeOwner(home).ok()) WARMSTONE_RETURN_IF_ERROR(home.Delete(kGenerationFile));
    WARMSTONE_RETURN_IF_ERROR(RaiseGeneration(home));
    for (const auto& placed : found.placed_directories) WARMSTONE_RETURN_IF_ERROR(placed->Sign());
  }
  const std::string& name = found.survey.manifest_scan().name();
  WARMSTONE_RETURN_IF_ERROR(home.Replace(name, manifest));
  WARMSTONE_RETURN_IF_ERROR(WriteSyncMarks(home, {{name, manifest.size()}}));
  return home.Replace("CURRENT", name + "\n");
}

Result<RepairResult> Mend(const std::shared_ptr<rocksdb::FileSystem>& disk, Diagnosis found,
                          const RewriteSetup& setup) {
  if (found.losses.empty()) return RepairResult();
  const Directory& home = found.survey.directory();
  const Directory kept = home.At(UnusedPath(home));
  WARMSTONE_RETURN_IF_ERROR(kept.Create());
  const std::shared_ptr<rocksdb::FileSystem> emptied = WithBlocksEmptied(disk, found.salvaged);
  WARMSTONE_ASSIGN_OR_RETURN(const std::string manifest,
                             found.survey.has_manifest()
                                 ? ManifestWithoutLostFiles(found)
                                 : RebuildManifest(emptied, found, kept / "scratch"));
  WARMSTONE_RETURN_IF_ERROR(SetAside(found, kept));

  const bool unordered = !found.survey.has_manifest() ||
                         home.Read(kUnfinishedRepairFile).value_or("") == kMustRewriteAll;
  WARMSTONE_RETURN_IF_ERROR(home.Replace(kUnfinishedRepairFile, unordered ? kMustRewriteAll : ""));
  const bool has_blobs = std::ranges::any_of(found.survey.manifest().tables, [](const auto& table) {
    return !table.second.blob_files.empty();
  });
  if (has_blobs && !(found.deletions.empty() && found.salvaged.empty())) {
    WARMSTONE_RETURN_IF_ERROR(home.Replace(kStrayBlobsFile, ""));
  }
  WARMSTONE_RETURN_IF_ERROR(TakeOutDamage(found, manifest));
  RewriteTask task{.everything = unordered};
  for (const auto& [name, blocks] : found.salvaged) task.table_files.insert(name);
  for (const auto& [table_id, damages] : found.blob_damages) {
    WARMSTONE_RETURN_IF_ERROR(MendBlobFiles(home, damages));
    for (const auto& [number, damage] : damages) {
      for (const std::string& key : damage.lost_keys) task.doubtful_keys[table_id].insert(key);
    }
  }
  WARMSTONE_RETURN_IF_ERROR(
      RewriteDatabase(emptied, home, found.survey.log_directory(), setup, task));
  WARMSTONE_RETURN_IF_ERROR(home.Delete(kUnfinishedRepairFile));
  WARMSTONE_RETURN_IF_ERROR(home.Sync());
  return RepairResult{found.losses, kept.path()};
}

}  // namespace

Result<RepairResult> RepairFiles(const std::string& directory, const Options& options,
                                 const StoreEnvironment& environment) {
  const RocksDbInUse rocksdb_in_use;
  WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(directory));
  const auto disk = std::make_shared<HomeFileSystem>(environment.file_system, path);
  const Directory home(*disk, path);
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryKind kind, home.Inspect());
  if (kind != DirectoryKind::kDatabase && kind != DirectoryKind::kRemains) {
    return Status(StatusCode::kNotFound, "there is no store in " + path);
  }
  if (!home.Lacks(kInventoryFile)) return InvalidArgument(path + " is a backup, and never changes");
  WARMSTONE_ASSIGN_OR_RETURN(const std::unique_ptr<DirectoryLock> lock, disk->LockHome());

  Options without_flash = options;
  without_flash.flash = {};
  WARMSTONE_ASSIGN_OR_RETURN(const RocksDbSetup setup,
                             MakeRocksDbSetup(without_flash, environment));
  WARMSTONE_RETURN_IF_ERROR(CheckStoredOptions(home, setup.options).status());

  const Directory logs(*disk, CanonicalPath(LogDirectoryOf(home, setup.options).path()));
  Result<std::unique_ptr<DirectoryLock>> logs_lock = std::unique_ptr<DirectoryLock>();
  if (logs.path() != home.path()) {
    // They may be on a device that is not mounted, or be those of the store that this is a copy of.
    if (logs.List().value_or({}).empty()) {
      return Status(StatusCode::kIoError, "wal_dir " + logs.path() + " is missing or empty");
    }
    logs_lock = LockWalDir(*disk, home, logs.path());
    WARMSTONE_RETURN_IF_ERROR(logs_lock.status());
  }

  WARMSTONE_ASSIGN_OR_RETURN(Diagnosis found, Diagnose(home, logs));
  Result<TableSettings> settings = ReadTableSettings(home);
  if (!settings.ok()) settings = KindsOnRecord(home);
  WARMSTONE_RETURN_IF_ERROR(settings.status());
  const FamilyAdjuster adjust =
      WithTableSettings(setup, *std::move(settings), environment.adjust_table_options);
  return Mend(disk, std::move(found), {setup, adjust});
}

Result<RepairResult> Store::Repair(const std::string& directory, const Options& options) {
  return Contained([&]() -> Result<RepairResult> {
    Result<RepairResult> result = RepairFiles(directory, options, {});
    if (!result.ok() || result->losses.empty()) return result;
    Options writer = options;
    writer.read_only = false;
    Result<Store> store = Open(directory, writer);
    const Status closed = store.ok() ? store->Close() : store.status();
    if (closed.ok()) return result;
    return Status(closed.code(), closed.message() + " (after the repair that " +
                                     result->kept_directory + "/REPORT describes)");
  });
}

std::string DescribeLoss(const Loss& loss) {
  const std::string& problem = loss.problem.message();
  const bool names_file = problem.find(loss.path) != std::string::npos;
  std::string text =
      EscapeForTerminal(names_file ? problem : loss.path + ": " + problem) + ". Lost";
  if (!loss.table.empty()) text += " in table " + Quote(loss.table);
  if (loss.first_key) text += " from " + Quote(*loss.first_key);
  if (loss.last_key) text += " to " + Quote(*loss.last_key);
  return text + ": " + loss.what + ".";
}

}  // namespace warmstone
