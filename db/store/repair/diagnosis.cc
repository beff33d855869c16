#include "db/store/repair/diagnosis.h"

#include <algorithm>
#include <set>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/placement/blob_file.h"
#include "db/store/placement/file_copy.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr std::string_view kRowsInRange =
    "rows may be missing, have older values, or be back after their deletion";

class Examiner {
 public:
  Examiner(const Directory& home, const Directory& log_directory)
      : home_(home), log_directory_(log_directory) {}

  Result<Diagnosis> Run() && {
    WARMSTONE_RETURN_IF_ERROR(ListPlacedFiles());
    WARMSTONE_RETURN_IF_ERROR(CheckPlacedFilesAreOurs());
    WARMSTONE_RETURN_IF_ERROR(ExamineSettings());
    WARMSTONE_RETURN_IF_ERROR(ExamineManifest());
    WARMSTONE_RETURN_IF_ERROR(RelinkPlacedFiles());
    WARMSTONE_RETURN_IF_ERROR(ExamineOwnership());
    ExamineLogs();
    WARMSTONE_RETURN_IF_ERROR(found_.survey.has_manifest() ? ExamineLiveFiles()
                                                           : ExamineAllFiles());
    if (!found_.survey.has_manifest() || !found_.deletions.empty())
      WARMSTONE_RETURN_IF_ERROR(CheckNoLoadIsUnlinked());
    return std::move(found_);
  }

 private:
  // Passes over the directories that a crash has left half made or half removed.
  Status ListPlacedFiles() {
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Link> links, ListLinks(home_));
    std::set<std::string> targets;
    for (const Link& link : links) targets.insert(link.target);
    placed_.clear();
    for (const PlacedDirectoryPtr& placed : PlacedDirectory::Anchored(home_, links)) {
      WARMSTONE_ASSIGN_OR_RETURN(std::vector<std::string> names, placed->ListPlacedFiles());
      if (names.empty() && !placed->CheckPresent().ok() && !placed->IsLinkedTo(links)) continue;
      std::erase_if(names,
                    [&](const auto& name) { return targets.contains(placed->files() / name); });
      placed_.emplace_back(placed, std::move(names));
    }
    return {};
  }

  // Fails if a placement directory is away, or belongs to the store that this one is a copy of.
  Status CheckPlacedFilesAreOurs() const {
    for (const auto& [placed, unlinked] : placed_) {
      if (placed->files().Lacks(".")) return placed->CheckPresent();
      Status owned = placed->CheckOwnership().problem;
      if (owned.code() == StatusCode::kBusy) return owned;
      WARMSTONE_RETURN_IF_ERROR(DirectoryLock::Take(placed->files()).status());
    }
    return {};
  }

  Status ExamineSettings() {
    const Result<TableSettings> settings = ReadTableSettings(home_);
    if (settings.status().code() != StatusCode::kCorruption) return settings.status();
    found_.losses.push_back({home_ / kTableSettingsFile, settings.status(), "",
                             "no rows, but the tables' policies, formats and places"});
    found_.doomed_paths.push_back(home_ / kTableSettingsFile);
    return {};
  }

  Status ExamineManifest() {
    WARMSTONE_RETURN_IF_ERROR(Adopt(Survey::Take(home_, log_directory_)));
    if (!home_.Lacks(kUnfinishedRepairFile)) {
      found_.losses.push_back({home_ / kUnfinishedRepairFile, found_.survey.Verdict(), "",
                               "what the REPORT in an earlier WARMSTONE.damaged-N says"});
    }
    WARMSTONE_ASSIGN_OR_RETURN(const std::string newest, NewestManifest());
    const std::string& named = found_.survey.manifest_scan().name();
    if (named == newest || (!named.empty() && !home_.Lacks(named))) return {};
    const Status problem(StatusCode::kCorruption, "it is missing, or does not name the MANIFEST");
    found_.losses.push_back({home_ / "CURRENT", problem, "", "nothing"});
    return Adopt(Survey::TakeWithManifest(home_, log_directory_, newest));
  }

  Status Adopt(Result<Survey> taken) {
    if (taken.ok()) found_.survey = std::move(*taken);
    return taken.status();
  }

  // The marks remember one that has gone.
  Result<std::string> NewestManifest() const {
    WARMSTONE_ASSIGN_OR_RETURN(std::vector<std::string> names, home_.List());
    for (const auto& [name, bytes] : ReadSyncMarks(home_)) names.push_back(name);
    uint64_t newest = 1;
    for (const std::string& name : names) {
      if (name.starts_with("MANIFEST-") && IsDatabaseFile(name)) {
        newest = std::max(newest, FileNumberOf(name));
      }
    }
    return NumberedFileName("MANIFEST-", newest, "");
  }

  Status RelinkPlacedFiles() {
    const LiveFiles live = LiveFilesOf(found_.survey.manifest());
    const size_t earlier_losses = found_.losses.size();
    for (const auto& [placed, unlinked] : placed_) {
      for (const std::string& leaf : unlinked) {
        const std::string name = PlacedDirectory::OriginalName(leaf);
        const bool needed = name.ends_with(".log")
                                ? found_.survey.marks().contains(name)
                                : live.contains(name) || !found_.survey.has_manifest();
        if (!needed || !IsDatabaseFile(name) || !home_.Lacks(name)) continue;
        WARMSTONE_RETURN_IF_ERROR(PutLink(home_, name, placed->files() / leaf));
        found_.losses.push_back(
            {home_ / name, {StatusCode::kNotFound, "its link was missing"}, "", "nothing"});
      }
    }
    if (found_.losses.size() == earlier_losses) return {};
    WARMSTONE_RETURN_IF_ERROR(home_.Sync());
    WARMSTONE_RETURN_IF_ERROR(ListPlacedFiles());
    return Adopt(
        Survey::TakeWithManifest(home_, log_directory_, found_.survey.manifest_scan().name()));
  }

  // An outdated copy of a store has no links to the original's newer files.
  Status ExamineOwnership() {
    for (const auto& [placed, unlinked] : placed_) {
      found_.placed_directories.push_back(placed);
      const DamagedFile damage = placed->CheckOwnership();
      if (damage.problem.ok()) continue;
      for (const std::string& leaf : unlinked) {
        // A crash may come between the deleting of a link and that of its file.
        if (!found_.survey.IsObsolete(PlacedDirectory::OriginalName(leaf)))
          return Unaccounted(placed->files() / leaf);
      }
      found_.losses.push_back({damage.path, damage.problem, "", "nothing"});
      found_.has_lost_ownership = true;
    }
    return {};
  }

  // The name of a bulk-loaded file does not say which one it was.
  Status CheckNoLoadIsUnlinked() const {
    for (const auto& [placed, unlinked] : placed_) {
      const auto load =
          std::ranges::find_if_not(unlinked, IsDatabaseFile, PlacedDirectory::OriginalName);
      if (load != unlinked.end()) return Unaccounted(placed->files() / *load);
    }
    return {};
  }

  Status Unaccounted(const std::string& path) const {
    return {StatusCode::kCorruption,
            path + " has no link in " + home_.path() +
                ", and may be needed; link it under the name of the missing file, or move it away"};
  }

  // What remains is a prefix of history, so the logs after a damaged one go too.
  void ExamineLogs() {
    for (const std::string& name : found_.survey.dangling_logs())
      found_.doomed_paths.push_back(log_directory_ / name);
    uint64_t first_damaged = UINT64_MAX;
    for (const DamagedFile& file : found_.survey.damaged()) {
      if (!file.path.ends_with(".log")) continue;
      first_damaged = std::min(first_damaged, FileNumberOf(LeafOf(file.path)));
      found_.losses.push_back(
          {file.path, file.problem, "",
           "the writes after the sound part, unless a table file has them; a batch "
           "across tables may then be left in part"});
    }
    for (const auto& [number, log] : found_.survey.logs()) {
      if (number <= first_damaged) continue;
      found_.doomed_paths.push_back(log_directory_ / log.scan.name());
      if (log.scan.sound_bytes() == 0) continue;
      found_.losses.push_back({log_directory_ / log.scan.name(),
                               {StatusCode::kCorruption, "it follows a damaged log"},
                               "",
                               "its writes"});
    }
  }

  Status ExamineLiveFiles() {
    const LiveFiles live = LiveFilesOf(found_.survey.manifest());
    for (const auto& [id, table] : found_.survey.manifest().tables) {
      if (MayLieElsewhere(table)) {
        return {StatusCode::kNotSupported,
                home_.path() + ": the files of table " + Quote(table.name) +
                    " may lie in RocksDB's db_paths or cf_paths, so they are not given up"};
      }
      ManifestTable remains = table;
      for (const auto& [number, file] : table.files) {
        const std::string name = NumberedFileName("", number, ".sst");
        const Loss whole{home_ / name,
                         CheckFileSize(home_.file_system(), home_ / name, file.bytes),
                         table.name,
                         std::string(kRowsInRange),
                         RowKeyOf(file.smallest_key),
                         RowKeyOf(file.largest_key)};
        WARMSTONE_ASSIGN_OR_RETURN(const bool stays,
                                   ExamineTableFile(name, whole, file.largest_sequence));
        if (stays) continue;
        found_.deletions.push_back(FileDeletionEdit(id, file));
        remains.files.erase(number);
      }
      WARMSTONE_RETURN_IF_ERROR(ExamineBlobFiles(static_cast<uint32_t>(id), remains, live));
    }
    return {};
  }

  Status ExamineBlobFiles(uint32_t table_id, const ManifestTable& table, const LiveFiles& live) {
    BlobDamages damages;
    for (const auto& [number, file] : table.blob_files) {
      const std::string name = NumberedFileName("", number, ".blob");
      if (!live.contains(name)) continue;
      Status problem = CheckFileSize(home_.file_system(), home_ / name, file.bytes);
      if (problem.ok()) problem = BlobFile::Verify(home_.file_system(), home_ / name, table_id);
      // An unfinished repair may have mended the file, and not yet deleted its lost rows.
      if (!problem.ok() || !home_.Lacks(kUnfinishedRepairFile))
        damages[number] = {problem, file.bytes};
    }
    if (damages.empty()) return {};
    const auto emptied = WithBlocksEmptied(home_.BorrowFileSystem(), found_.salvaged);
    WARMSTONE_RETURN_IF_ERROR(FindLostBlobs({*emptied, home_.path()}, table_id, table, damages));
    for (const auto& [number, damage] : damages) {
      if (damage.problem.ok()) continue;
      Loss& loss = found_.losses.emplace_back(Loss{home_ / NumberedFileName("", number, ".blob"),
                                                   damage.problem, table.name, "nothing"});
      if (damage.lost_keys.empty()) continue;
      loss.what = "rows with large values, " + std::to_string(damage.lost_keys.size()) + " at most";
      loss.first_key = *damage.lost_keys.begin();
      loss.last_key = *damage.lost_keys.rbegin();
    }
    found_.blob_damages[table_id] = std::move(damages);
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
    const DamagedFile& manifest = found_.survey.damaged().front();
    found_.losses.push_back(
        {manifest.path, manifest.problem, "",
         "the list of table files, which is made anew from those that are there: one "
         "that is missing goes unnoticed, and one that a crash left behind can bring "
         "deleted rows back"});
    WARMSTONE_ASSIGN_OR_RETURN(std::vector<std::string> names, home_.List());
    std::ranges::sort(names, {}, FileNumberOf);
    for (const std::string& name : names) {
      if (!IsTableOrBlobFile(name) || !IsDatabaseFile(name)) continue;
      if (name.ends_with(".blob")) {
        WARMSTONE_RETURN_IF_ERROR(CheckBlobFileIsSound(name));
        found_.readable_files.push_back(name);
        continue;
      }
      const Status missing(StatusCode::kNotFound, "the file is missing");
      WARMSTONE_ASSIGN_OR_RETURN(
          const bool stays,
          ExamineTableFile(name, {home_ / name, home_.Lacks(name) ? missing : Status(), "",
                                  std::string(kRowsInRange)}));
      if (stays) found_.readable_files.push_back(name);
    }
    return CheckRoomToRewrite();
  }

  // A compaction deletes its input only at its end.
  Status CheckRoomToRewrite() const {
    uint64_t needed_bytes = 0;
    for (const std::string& name : found_.readable_files) {
      WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, home_.SizeOf(name));
      needed_bytes += bytes;
    }
    uint64_t free_bytes = 0;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(home_.file_system().GetFreeSpace(home_.path(), {}, &free_bytes, nullptr)));
    if (free_bytes >= needed_bytes) return {};
    return {StatusCode::kNoSpace, "without its MANIFEST, " + home_.path() +
                                      " must be rewritten, which needs " +
                                      FormatSize(needed_bytes) + " of free space"};
  }

  Status CheckBlobFileIsSound(const std::string& name) const {
    const Status problem = BlobFile::Verify(home_.file_system(), home_ / name);
    if (problem.ok()) return {};
    return {StatusCode::kNotSupported, problem.message() +
                                           ", which cannot be mended without the MANIFEST; if a "
                                           "crash has left it unfinished, move it away"};
  }

  // Returns whether any of it stays. `whole` is the loss of all of it, with what is wrong with its
  // size.
  Result<bool> ExamineTableFile(const std::string& name, Loss whole,
                                std::optional<uint64_t> largest_sequence = {}) {
    std::optional<DamagedBlocks> blocks;
    if (whole.problem.ok()) {
      whole.problem = VerifyTableFile(home_.file_system(), whole.path, largest_sequence);
      if (whole.problem.ok()) return true;
      WARMSTONE_ASSIGN_OR_RETURN(std::optional<DamagedBlocks> examined,
                                 FindDamagedBlocks(home_.BorrowFileSystem(), whole.path));
      blocks = std::move(examined);
    }
    if (!blocks) {
      found_.losses.push_back(std::move(whole));
      return false;
    }
    if (blocks->gaps.empty())
      found_.losses.push_back({whole.path, whole.problem, whole.table, "nothing"});
    for (const DamagedBlocks::Gap& gap : blocks->gaps) {
      Loss& part = found_.losses.emplace_back(whole);
      if (gap.key_before) part.first_key = gap.key_before;
      if (gap.key_after) part.last_key = gap.key_after;
    }
    found_.salvaged[name] = *std::move(blocks);
    return true;
  }

  const Directory& home_;
  const Directory& log_directory_;
  Diagnosis found_{.survey = {home_, log_directory_}};
  // Each with its files that have no link. The next open deletes those, so a repair does not go on
  // while one may still be needed.
  std::vector<std::pair<PlacedDirectoryPtr, std::vector<std::string>>> placed_;
};

}  // namespace

Result<Diagnosis> Diagnose(const Directory& home, const Directory& log_directory) {
  return Examiner(home, log_directory).Run();
}

}  // namespace warmstone
