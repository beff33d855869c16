// A repair first finds all damage, and changes nothing but for lost links. It then sets the damaged
// files aside with a report, and only then takes them out of the database. So one that is
// interrupted has lost nothing that it has not named, and can be run again.

#include "db/store/repair/repair.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <set>
#include <utility>

#include "db/rocks/host/process.h"
#include "db/rocks/status.h"
#include "db/store/backup/inventory.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/home_file_system.h"
#include "db/store/placement/file_copy.h"
#include "db/store/placement/links.h"
#include "db/store/placement/wal_dir.h"
#include "db/store/repair/placed_files.h"
#include "db/store/repair/rebuild.h"
#include "db/store/repair/rewrite.h"
#include "db/store/repair/salvage.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/path.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr std::string_view kRowsInRange =
    "rows may be missing, have older values, or be back after their deletion";

constexpr std::string_view kMustRewriteAll = "the table files are out of order\n";

class Repairer {
 public:
  Repairer(std::shared_ptr<rocksdb::FileSystem> disk, Directory home, Directory log_directory)
      : disk_(std::move(disk)), home_(std::move(home)), log_directory_(std::move(log_directory)) {}

  Status FindDamage() {
    WARMSTONE_RETURN_IF_ERROR(CheckPlacedFilesAreOurs(home_));
    WARMSTONE_RETURN_IF_ERROR(ExamineSettings());
    WARMSTONE_RETURN_IF_ERROR(ExamineManifest());
    WARMSTONE_RETURN_IF_ERROR(ExaminePlacement());
    ExamineLogs();
    WARMSTONE_RETURN_IF_ERROR(survey_->has_manifest() ? ExamineLiveFiles() : ExamineAllFiles());
    return survey_->has_manifest() && deletions_.empty() ? Status() : CheckNoLoadIsUnlinked(home_);
  }

  Result<RepairResult> Mend(const RewriteSetup& setup) {
    if (losses_.empty()) return RepairResult();
    const Directory kept(*disk_, home_ / UnusedName());
    WARMSTONE_RETURN_IF_ERROR(kept.Create());
    const Result<std::string> manifest =
        survey_->has_manifest() ? WithoutLostFiles() : Rebuilt(kept / "scratch");
    WARMSTONE_RETURN_IF_ERROR(manifest.status());
    WARMSTONE_RETURN_IF_ERROR(SetAside(kept));

    const bool unordered = !survey_->has_manifest() ||
                           home_.Read(kUnfinishedRepairFile).value_or("") == kMustRewriteAll;
    WARMSTONE_RETURN_IF_ERROR(
        home_.Replace(kUnfinishedRepairFile, unordered ? kMustRewriteAll : ""));
    WARMSTONE_RETURN_IF_ERROR(TakeOutDamage(*manifest));
    std::set<std::string> salvaged;
    for (const auto& [name, blocks] : salvaged_) salvaged.insert(name);
    WARMSTONE_RETURN_IF_ERROR(RewriteDatabase(WithBlocksEmptied(disk_, salvaged_), home_,
                                              log_directory_, setup, salvaged, unordered));
    WARMSTONE_RETURN_IF_ERROR(home_.Delete(kUnfinishedRepairFile));
    WARMSTONE_RETURN_IF_ERROR(home_.Sync());
    return RepairResult{losses_, kept.path()};
  }

 private:
  Status ExamineSettings() {
    const Result<TableSettings> settings = ReadTableSettings(home_);
    if (settings.status().code() != StatusCode::kCorruption) return settings.status();
    losses_.push_back({home_ / kTableSettingsFile, settings.status(), "",
                       "no rows, but the tables' policies and where they are placed"});
    doomed_.emplace_back(home_, kTableSettingsFile);
    return {};
  }

  Status ExamineManifest() {
    Result<Survey> survey = Survey::Take(home_, log_directory_);
    WARMSTONE_RETURN_IF_ERROR(survey.status());
    if (!home_.Lacks(kUnfinishedRepairFile)) {
      losses_.push_back({home_ / kUnfinishedRepairFile, survey->Verdict(), "",
                         "what the REPORT in an earlier WARMSTONE.damaged-N says"});
    }
    const Result<std::string> newest = NewestManifest();
    WARMSTONE_RETURN_IF_ERROR(newest.status());
    const std::string& named = survey->manifest_scan().name();
    if (named != *newest && (named.empty() || home_.Lacks(named))) {
      const Status problem(StatusCode::kCorruption, "it is missing, or does not name the MANIFEST");
      losses_.push_back({home_ / "CURRENT", problem, "", "nothing"});
      survey = Survey::TakeWithManifest(home_, log_directory_, *newest);
      WARMSTONE_RETURN_IF_ERROR(survey.status());
    }
    survey_ = *std::move(survey);
    return {};
  }

  Status ExaminePlacement() {
    const LiveFiles live = LiveFilesOf(survey_->manifest());
    const Result<std::vector<Loss>> relinked =
        RelinkPlacedFiles(home_, [&](const std::string& name) {
          return name.ends_with(".log") ? survey_->marks().contains(name)
                                        : live.contains(name) || !survey_->has_manifest();
        });
    WARMSTONE_RETURN_IF_ERROR(relinked.status());
    if (!relinked->empty()) {
      Result<Survey> again =
          Survey::TakeWithManifest(home_, log_directory_, survey_->manifest_scan().name());
      WARMSTONE_RETURN_IF_ERROR(again.status());
      survey_ = *std::move(again);
    }
    const Result<std::vector<Loss>> disowned = FindLostOwnership(home_);
    WARMSTONE_RETURN_IF_ERROR(disowned.status());
    has_lost_ownership_ = !disowned->empty();
    losses_.insert(losses_.end(), relinked->begin(), relinked->end());
    losses_.insert(losses_.end(), disowned->begin(), disowned->end());
    return {};
  }

  // The marks remember one that has gone.
  Result<std::string> NewestManifest() const {
    Result<std::vector<std::string>> names = home_.List();
    WARMSTONE_RETURN_IF_ERROR(names.status());
    for (const auto& [name, bytes] : ReadSyncMarks(home_)) names->push_back(name);
    uint64_t newest = 1;
    for (const std::string& name : *names) {
      if (name.starts_with("MANIFEST-") && IsDatabaseFile(name)) {
        newest = std::max(newest, FileNumberOf(name));
      }
    }
    return NumberedFileName("MANIFEST-", newest, "");
  }

  // What remains is a prefix of history, so the logs after a damaged one go too.
  void ExamineLogs() {
    for (const std::string& name : survey_->dangling_logs())
      doomed_.emplace_back(log_directory_, name);
    uint64_t first_damaged = UINT64_MAX;
    for (const DamagedFile& file : survey_->damaged()) {
      if (!file.path.ends_with(".log")) continue;
      first_damaged = std::min(first_damaged, FileNumberOf(LeafOf(file.path)));
      losses_.push_back({file.path, file.problem, "",
                         "the writes after the sound part, unless a table file has them; a batch "
                         "across tables may then be left in part"});
    }
    for (const auto& [number, log] : survey_->logs()) {
      if (number <= first_damaged) continue;
      doomed_.emplace_back(log_directory_, log.scan.name());
      if (log.scan.sound_bytes() == 0) continue;
      losses_.push_back({log_directory_ / log.scan.name(),
                         {StatusCode::kCorruption, "it follows a damaged log"},
                         "",
                         "its writes"});
    }
  }

  Status ExamineLiveFiles() {
    for (const auto& [name, file] : LiveFilesOf(survey_->manifest())) {
      if (name.ends_with(".blob") && !CheckFileSize(*disk_, home_ / name, file.bytes).ok()) {
        return CannotRepairBlobs(home_ / name);
      }
    }
    for (const auto& [id, table] : survey_->manifest().tables) {
      if (MayLieElsewhere(table)) {
        return {StatusCode::kNotSupported,
                home_.path() + ": the files of table " + Quote(table.name) +
                    " may lie in RocksDB's db_paths or cf_paths, so they are not given up"};
      }
      for (const auto& [number, file] : table.files) {
        const std::string name = NumberedFileName("", number, ".sst");
        const Loss whole{home_ / name,
                         CheckFileSize(*disk_, home_ / name, file.bytes),
                         table.name,
                         std::string(kRowsInRange),
                         RowKeyOf(file.smallest_key),
                         RowKeyOf(file.largest_key)};
        const Result<bool> stays = ExamineTableFile(name, whole, file.largest_sequence);
        WARMSTONE_RETURN_IF_ERROR(stays.status());
        if (!*stays) deletions_.push_back(FileDeletionEdit(id, file));
      }
    }
    return {};
  }

  // Nothing records those paths, and a store never has them.
  bool MayLieElsewhere(const ManifestTable& table) const {
    const auto is_here = [this](const auto& file) {
      return !home_.Lacks(NumberedFileName("", file.first, ".sst"));
    };
    const auto has_path = [](const auto& file) { return file.second.in_later_path; };
    return std::ranges::any_of(table.files, has_path) ||
           (!table.files.empty() && std::ranges::none_of(table.files, is_here) &&
            home_.Lacks(kSyncMarksFile) && home_.Lacks(kStatisticsFile));
  }

  Status ExamineAllFiles() {
    const DamagedFile& manifest = survey_->damaged().front();
    losses_.push_back({manifest.path, manifest.problem, "",
                       "the list of table files, which is made anew from those that are there: one "
                       "that is missing goes unnoticed, and one that a crash left behind can bring "
                       "deleted rows back"});
    Result<std::vector<std::string>> names = home_.List();
    WARMSTONE_RETURN_IF_ERROR(names.status());
    std::ranges::sort(*names, {}, FileNumberOf);
    for (const std::string& name : *names) {
      if (name.ends_with(".blob")) return CannotRepairBlobs(manifest.path);
      if (!name.ends_with(".sst") || !IsDatabaseFile(name)) continue;
      const Status missing(StatusCode::kNotFound, "the file is missing");
      const Result<bool> stays = ExamineTableFile(
          name,
          {home_ / name, home_.Lacks(name) ? missing : Status(), "", std::string(kRowsInRange)});
      WARMSTONE_RETURN_IF_ERROR(stays.status());
      if (*stays) readable_files_.push_back(name);
    }
    return CheckRoomToRewrite();
  }

  // A compaction deletes its input only at its end.
  Status CheckRoomToRewrite() const {
    uint64_t needed_bytes = 0;
    for (const std::string& name : readable_files_) {
      uint64_t bytes = 0;
      WARMSTONE_RETURN_IF_ERROR(FromRocksDb(disk_->GetFileSize(home_ / name, {}, &bytes, nullptr)));
      needed_bytes += bytes;
    }
    uint64_t free_bytes = 0;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(disk_->GetFreeSpace(home_.path(), {}, &free_bytes, nullptr)));
    if (free_bytes >= needed_bytes) return {};
    return {StatusCode::kNoSpace, "without its MANIFEST, " + home_.path() +
                                      " must be rewritten, which needs " +
                                      FormatSize(needed_bytes) + " of free space"};
  }

  static Status CannotRepairBlobs(const std::string& path) {
    return {StatusCode::kNotSupported,
            path + " is damaged, which cannot be repaired in a database with blob files"};
  }

  // Returns whether any of it stays. `whole` is the loss of all of it, with what is wrong with its
  // size.
  Result<bool> ExamineTableFile(const std::string& name, Loss whole,
                                std::optional<uint64_t> largest_sequence = {}) {
    std::optional<DamagedBlocks> blocks;
    if (whole.problem.ok()) {
      whole.problem = VerifyTableFile(*disk_, whole.path, largest_sequence);
      if (whole.problem.ok()) return true;
      Result<std::optional<DamagedBlocks>> found = FindDamagedBlocks(disk_, whole.path);
      WARMSTONE_RETURN_IF_ERROR(found.status());
      blocks = *std::move(found);
    }
    if (!blocks) {
      losses_.push_back(std::move(whole));
      return false;
    }
    if (blocks->gaps.empty())
      losses_.push_back({whole.path, whole.problem, whole.table, "nothing"});
    for (const DamagedBlocks::Gap& gap : blocks->gaps) {
      Loss& part = losses_.emplace_back(whole);
      if (gap.key_before) part.first_key = gap.key_before;
      if (gap.key_after) part.last_key = gap.key_after;
    }
    salvaged_[name] = *std::move(blocks);
    return true;
  }

  Result<std::string> WithoutLostFiles() const {
    ManifestReader reader;
    std::vector<std::string> edits;
    WARMSTONE_RETURN_IF_ERROR(
        LogScan(survey_->manifest_scan().name(), SIZE_MAX)
            .Continue(home_, [&](std::string_view edit) { reader.Add(edits.emplace_back(edit)); }));
    edits.resize(edits.size() - reader.unfinished_edits());
    edits.insert(edits.end(), deletions_.begin(), deletions_.end());
    std::string text;
    for (const std::string& edit : edits) AppendLogRecord(text, edit);
    return text;
  }

  Result<std::string> Rebuilt(const std::string& scratch) {
    Manifest remains = survey_->manifest();
    for (const auto& [number, log] : survey_->logs()) {
      remains.last_sequence = std::max(remains.last_sequence, log.next_sequence.value_or(0));
      remains.next_file_number = std::max(remains.next_file_number, number + 2);
    }
    Result<RebuiltManifest> rebuilt = RebuildManifest(WithBlocksEmptied(disk_, salvaged_), home_,
                                                      remains, readable_files_, scratch);
    WARMSTONE_RETURN_IF_ERROR(rebuilt.status());
    for (Loss& loss : rebuilt->losses) {
      loss.path = survey_->damaged().front().path;
      loss.problem = survey_->damaged().front().problem;
      losses_.push_back(std::move(loss));
    }
    return FormatManifest(rebuilt->manifest);
  }

  std::string UnusedName() const {
    for (int number = 1;; ++number) {
      std::string name = std::string(kDamagedPrefix) + std::to_string(number);
      if (!disk_->FileExists(home_ / name, {}, nullptr).ok()) return name;
    }
  }

  // By a second name where that works, which needs neither space nor a readable file.
  Status SetAside(const Directory& kept) const {
    std::string report;
    std::set<std::string> paths = {home_ / survey_->manifest_scan().name()};
    for (const Loss& loss : losses_) {
      report += DescribeLoss(loss) + "\n";
      paths.insert(loss.path);
    }
    for (const std::string& path : paths) {
      const std::string copy = kept / LeafOf(path);
      uint64_t bytes = 0;
      if (Directory(*disk_, ParentOf(path)).Lacks(LeafOf(path))) continue;
      if (disk_->LinkFile(CanonicalPath(path), copy, {}, nullptr).ok()) continue;
      WARMSTONE_RETURN_IF_ERROR(FromRocksDb(disk_->GetFileSize(path, {}, &bytes, nullptr)));
      WARMSTONE_RETURN_IF_ERROR(CopyFile({*disk_, path}, {*disk_, copy}, bytes).status());
    }
    return kept.Replace("REPORT", report);
  }

  // With its mark gone, the damage in a log counts as a tear.
  Status TakeOutDamage(std::string_view manifest) const {
    for (const auto& [directory, name] : doomed_) {
      WARMSTONE_RETURN_IF_ERROR(directory.Delete(name));
      WARMSTONE_RETURN_IF_ERROR(directory.Sync());
    }
    if (has_lost_ownership_) WARMSTONE_RETURN_IF_ERROR(RenewOwnership(home_));
    const std::string& name = survey_->manifest_scan().name();
    WARMSTONE_RETURN_IF_ERROR(home_.Replace(name, manifest));
    WARMSTONE_RETURN_IF_ERROR(WriteSyncMarks(home_, {{name, manifest.size()}}));
    return home_.Replace("CURRENT", name + "\n");
  }

  const std::shared_ptr<rocksdb::FileSystem> disk_;
  const Directory home_;
  const Directory log_directory_;
  std::optional<Survey> survey_;
  std::vector<Loss> losses_;
  bool has_lost_ownership_ = false;
  std::vector<std::pair<Directory, std::string>> doomed_;
  std::vector<std::string> deletions_;       // Edits for the MANIFEST.
  std::vector<std::string> readable_files_;  // If there is no MANIFEST.
  std::map<std::string, DamagedBlocks> salvaged_;
};

}  // namespace

Result<RepairResult> RepairFiles(const std::string& directory, const Options& options,
                                 const StoreEnvironment& environment) {
  const RocksDbInUse rocksdb_in_use;
  const Result<std::string> path = AbsolutePath(directory);
  WARMSTONE_RETURN_IF_ERROR(path.status());
  const auto disk = std::make_shared<HomeFileSystem>(environment.file_system, *path);
  const Directory home(*disk, *path);
  const Result<DirectoryKind> kind = home.Inspect();
  WARMSTONE_RETURN_IF_ERROR(kind.status());
  if (*kind != DirectoryKind::kDatabase && *kind != DirectoryKind::kRemains) {
    return Status(StatusCode::kNotFound, "there is no store in " + *path);
  }
  if (!home.Lacks(kInventoryFile))
    return InvalidArgument(*path + " is a backup, and never changes");
  const Result<std::unique_ptr<DirectoryLock>> lock = disk->LockHome();
  WARMSTONE_RETURN_IF_ERROR(lock.status());

  Options without_flash = options;
  without_flash.flash = {};
  const Result<RocksDbSetup> setup = MakeRocksDbSetup(without_flash, environment);
  WARMSTONE_RETURN_IF_ERROR(setup.status());
  WARMSTONE_RETURN_IF_ERROR(CheckStoredOptions(home, setup->options).status());

  const Directory logs(*disk, CanonicalPath(LogDirectoryOf(home, setup->options).path()));
  Result<std::unique_ptr<DirectoryLock>> logs_lock = std::unique_ptr<DirectoryLock>();
  if (logs.path() != home.path()) {
    // They may be on a device that is not mounted, or be those of the store that this is a copy of.
    if (logs.List().value_or({}).empty()) {
      return Status(StatusCode::kIoError, "wal_dir " + logs.path() + " is missing or empty");
    }
    logs_lock = LockWalDir(*disk, home, logs.path());
    WARMSTONE_RETURN_IF_ERROR(logs_lock.status());
  }

  Repairer repairer(disk, home, logs);
  WARMSTONE_RETURN_IF_ERROR(repairer.FindDamage());
  return repairer.Mend({setup->options, environment.adjust_table_options});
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
