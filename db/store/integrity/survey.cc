#include "db/store/integrity/survey.h"

#include <rocksdb/options.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/placement/blob_file.h"
#include "db/store/placement/file_copy.h"
#include "db/store/placement/links.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr int kMostSurveys = 50;
// A batch starts with the sequence number of its first change, and the count of its changes.
constexpr size_t kBatchHeaderBytes = 12;

Status TooBusy(const Directory& directory) {
  return {StatusCode::kBusy, directory.path() + " changes faster than it can be read"};
}

bool HaveSameDamage(const Survey& left, const Survey& right) {
  return left.manifest_scan().name() == right.manifest_scan().name() &&
         left.manifest_scan().sound_bytes() == right.manifest_scan().sound_bytes() &&
         std::ranges::equal(left.damaged(), right.damaged(), {}, &DamagedFile::path,
                            &DamagedFile::path);
}

// The logs that were there throughout a call of `read`, which is repeated until that is known. A
// writer makes and deletes them as it goes, and a listing may miss one and yet have a later one.
Result<std::vector<std::string>> ListLogsAround(const Directory& directory,
                                                const std::function<Status()>& read) {
  Result<std::vector<std::string>> before = directory.ListLogs();
  for (int attempt = 0; attempt < kMostSurveys && before.ok(); ++attempt) {
    WARMSTONE_RETURN_IF_ERROR(read());
    Result<std::vector<std::string>> after = directory.ListLogs();
    if (!after.ok() || std::ranges::is_permutation(*before, *after)) return after;
    before = std::move(after);
  }
  return before.ok() ? TooBusy(directory) : before.status();
}

Status CheckEndsOfBlobFile(const Directory& directory, const std::string& name, uint64_t table_id) {
  WARMSTONE_ASSIGN_OR_RETURN(BlobFile file,
                             BlobFile::Open(directory.file_system(), directory / name));
  return file.VerifyEnds(table_id);
}

}  // namespace

LiveFiles LiveFilesOf(const Manifest& manifest) {
  LiveFiles files;
  for (const auto& [id, table] : manifest.tables) {
    uint64_t oldest_linked = UINT64_MAX;
    for (const auto& [number, file] : table.files) {
      files[NumberedFileName("", number, ".sst")] = {table.name, file.bytes, file.largest_sequence,
                                                     id};
      oldest_linked = std::min(oldest_linked, file.oldest_blob_file.value_or(UINT64_MAX));
    }
    // RocksDB deletes older ones without an edit.
    for (const auto& [number, file] : table.blob_files) {
      if (number >= oldest_linked)
        files[NumberedFileName("", number, ".blob")] = {table.name, file.bytes, 0, id};
    }
  }
  return files;
}

Status CheckFileSize(rocksdb::FileSystem& disk, const std::string& path, uint64_t expected_bytes) {
  uint64_t bytes = 0;
  const rocksdb::Status found = disk.GetFileSize(path, {}, &bytes, nullptr);
  if (found.IsPathNotFound() || found.IsNotFound()) {
    return {StatusCode::kNotFound, "the file is missing"};
  }
  if (!found.ok() || bytes == expected_bytes) return FromRocksDb(found);
  return {StatusCode::kCorruption, "the file has " + std::to_string(bytes) + " bytes, not " +
                                       std::to_string(expected_bytes)};
}

Result<std::string> ManifestNamedBy(std::string_view current) {
  std::string name =
      NumberedFileName("MANIFEST-", FileNumberOf(current.substr(0, current.find('\n'))), "");
  if (current == name + '\n') return name;
  return Status(StatusCode::kCorruption, "it does not name a MANIFEST");
}

Result<std::string> ReadManifestStamp(const Directory& directory) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string current, directory.Read("CURRENT"));
  WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, directory.SizeOf(Trim(current)));
  return directory.Read("IDENTITY").value_or("") + directory.Read(kGenerationFile).value_or("") +
         current + std::to_string(bytes);
}

Directory LogDirectoryOf(const Directory& directory, const rocksdb::DBOptions& options) {
  return options.wal_dir.empty() ? directory : directory.At(options.wal_dir);
}

Directory FindLogDirectory(const Directory& directory) {
  // A copy of a database has the original's wal_dir on record, and logs of its own.
  if (!directory.ListLogs().value_or({}).empty()) return directory;
  const std::string recorded = ReadStoredOptions(directory).value_or({}).wal_dir;
  return recorded.empty() ? directory : directory.At(recorded);
}

// A writer deletes files as it goes, so damage counts only when it is seen twice in a row.
Result<Survey> Survey::Take(const Directory& directory, const Directory& log_directory) {
  std::optional<Survey> before;
  for (int attempt = 0; attempt < kMostSurveys; ++attempt) {
    Result<Survey> survey = TakeWithManifest(directory, log_directory, std::nullopt);
    if (!survey.ok() || survey->damaged().empty() || (before && HaveSameDamage(*before, *survey))) {
      return survey;
    }
    before = *std::move(survey);
  }
  return TooBusy(directory);
}

Result<Survey> Survey::TakeOfSound(const Directory& directory, const Directory& log_directory) {
  Result<Survey> survey = Take(directory, log_directory);
  if (survey.ok()) WARMSTONE_RETURN_IF_ERROR(survey->Verdict());
  return survey;
}

Result<Survey> Survey::TakeWithManifest(const Directory& directory, const Directory& log_directory,
                                        const std::optional<std::string>& manifest_name) {
  Survey survey(directory, log_directory);
  // Before the files, which only grow.
  survey.marks_ = ReadSyncMarks(directory);
  ManifestReader reader;
  const Result<std::vector<std::string>> log_names =
      ListLogsAround(log_directory, [&] { return survey.ReadManifest(manifest_name, reader); });
  WARMSTONE_RETURN_IF_ERROR(log_names.status());
  survey.manifest_ = std::move(reader.manifest());
  WARMSTONE_RETURN_IF_ERROR(survey.ReadLogs(*log_names));
  if (survey.damaged_.empty()) WARMSTONE_RETURN_IF_ERROR(survey.JudgeManifest(reader.status()));
  survey.has_manifest_ = survey.damaged_.empty();
  survey.JudgeLogs();
  return survey;
}

Status Survey::ContinueLogs() {
  marks_ = ReadSyncMarks(directory_);
  const Result<std::vector<std::string>> log_names =
      ListLogsAround(log_directory_, [] { return Status(); });
  WARMSTONE_RETURN_IF_ERROR(log_names.status());
  WARMSTONE_RETURN_IF_ERROR(ReadLogs(*log_names));
  JudgeLogs();
  return Verdict();
}

// Other files that no table has may still be being written. RocksDB may keep a blob file that
// nothing refers to.
bool Survey::IsObsolete(std::string_view name) const {
  if (!has_manifest_ || !IsDatabaseFile(name)) return false;
  const uint64_t number = FileNumberOf(name);
  if (name.ends_with(".log")) return !IsNeededLog(number);
  const auto has_it = [&](const auto& table) {
    return table.second.files.contains(number) || table.second.blob_files.contains(number);
  };
  if (!IsTableOrBlobFile(name) || std::ranges::any_of(manifest_.tables, has_it)) return false;
  return number < FileNumberOf(manifest_scan_.name()) ||
         std::ranges::count(manifest_.added_files, number) > 0;
}

Status Survey::Verdict() const {
  if (!directory_.Lacks(kUnfinishedRepairFile)) {
    return {StatusCode::kCorruption,
            directory_ / kUnfinishedRepairFile + ": a repair was interrupted; run it again"};
  }
  if (damaged_.empty()) return {};
  return {StatusCode::kCorruption,
          damaged_.front().path + ": " + damaged_.front().problem.message()};
}

Status Survey::CheckTableFilesAreThere() const {
  for (const auto& [name, file] : LiveFilesOf(manifest_)) {
    const Status status = CheckFileSize(directory_.file_system(), directory_ / name, file.bytes);
    if (status.not_found() || status.code() == StatusCode::kCorruption) {
      return {StatusCode::kCorruption, directory_ / name + ": " + status.message()};
    }
    WARMSTONE_RETURN_IF_ERROR(status);
  }
  return {};
}

Status Survey::Explain(Status failure) const {
  if (failure.code() != StatusCode::kCorruption) return failure;
  for (const auto& [name, file] : LiveFilesOf(manifest_)) {
    Status opened = name.ends_with(".blob")
                        ? CheckEndsOfBlobFile(directory_, name, file.table_id)
                        : VerifyTableFile(directory_.file_system(), directory_ / name,
                                          file.largest_sequence, /*every_block=*/false);
    if (opened.code() == StatusCode::kCorruption) return opened;
  }
  return failure;
}

bool Survey::HasLostALog() const {
  return std::ranges::any_of(
      logs_, [&](const auto& log) { return log_directory_.Lacks(log.second.scan.name()); });
}

Result<std::string> Survey::ReadCurrent() {
  const Result<std::string> text = directory_.Read("CURRENT");
  if (text.not_found()) {
    NoteDamage(directory_ / "CURRENT", StatusCode::kNotFound, "the file is missing");
    return std::string();
  }
  WARMSTONE_RETURN_IF_ERROR(text.status());
  const Result<std::string> name = ManifestNamedBy(*text);
  if (!name.ok()) NoteDamage(directory_ / "CURRENT", name.status().code(), name.status().message());
  return name.value_or("");
}

// Goes on from the last call, unless the writer has begun another.
Status Survey::ReadManifest(const std::optional<std::string>& given_name, ManifestReader& reader) {
  damaged_.clear();
  const Result<std::string> name = given_name ? *given_name : ReadCurrent();
  if (!name.ok() || !damaged_.empty()) return name.status();
  if (*name != manifest_scan_.name()) {
    manifest_scan_ = LogScan(*name, SIZE_MAX);
    reader = {};
  }
  Status status =
      manifest_scan_.Continue(directory_, [&](std::string_view edit) { reader.Add(edit); });
  if (!status.not_found()) return status;
  NoteDamage(directory_ / *name, status.code(), "the file is missing, but CURRENT names it");
  return {};
}

Status Survey::JudgeManifest(const Status& decoded) {
  const std::string path = directory_ / manifest_scan_.name();
  if (decoded.code() == StatusCode::kNotSupported) return NamingFile(path, decoded);
  JudgeEnding(directory_, manifest_scan_, /*may_end_torn=*/true);
  if (!damaged_.empty()) return {};
  if (!decoded.ok()) {
    NoteDamage(path, decoded.code(), decoded.message());
  } else if (manifest_.next_file_number == 0) {
    NoteDamage(path, StatusCode::kCorruption, "it describes no database");
  } else if (marks_.empty()) {
    return FindLostEdits();
  }
  return {};
}

// A log is complete before the next exists, so those that were listed earlier leave no gap.
Status Survey::ReadLogs(const std::vector<std::string>& names) {
  if (!marks_.contains(manifest_scan_.name())) marks_.clear();
  for (const std::string& name : names) {
    const uint64_t number = FileNumberOf(name);
    if (number < manifest_.first_kept_log) continue;
    Log& log = logs_.try_emplace(number, Log{{name, kBatchHeaderBytes}}).first->second;
    const Status status = log.scan.Continue(log_directory_, [&log](std::string_view batch) {
      if (log.scan.compressed()) return;
      ByteReader header(batch);
      const auto sequence = header.Fixed<uint64_t>();
      if (!log.first_sequence) log.first_sequence = sequence;
      log.next_sequence = sequence + header.Fixed<uint32_t>();
    });
    if (!status.not_found()) {
      WARMSTONE_RETURN_IF_ERROR(status);
      continue;
    }
    logs_.erase(number);
    const bool dangles = ReadLink(log_directory_, name).has_value();
    if (dangles) dangling_logs_.insert(name);
    // A writer has just deleted it, or its link dangles, which marks can judge.
    if (IsNeededLog(number) && (marks_.empty() || !dangles)) vanished_logs_.insert(name);
  }
  std::erase_if(marks_, [&](const auto& mark) {
    return mark.first != manifest_scan_.name() &&
           !(mark.first.ends_with(".log") && IsNeededLog(FileNumberOf(mark.first)));
  });
  return {};
}

// Without marks, this is the one sign of a MANIFEST that was cut between two edits. A crash also
// leaves table files that it does not name, but then the log that they were made from is still
// there.
Status Survey::FindLostEdits() {
  const uint64_t first_unknown = manifest_.next_file_number;
  if (!logs_.empty() && logs_.begin()->first <= first_unknown) return {};
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, directory_.List());
  const auto stray = std::ranges::find_if(names, [&](const std::string& name) {
    return name.ends_with(".sst") && FileNumberOf(name) >= first_unknown;
  });
  if (stray != names.end()) {
    NoteDamage(directory_ / manifest_scan_.name(), StatusCode::kCorruption,
               "it has lost its end, for it knows neither " + *stray + " nor any log");
  }
  return {};
}

void Survey::JudgeLogs() {
  for (const auto& [name, bytes] : marks_) {
    if (name.ends_with(".log") && !logs_.contains(FileNumberOf(name))) vanished_logs_.insert(name);
  }
  for (const std::string& name : vanished_logs_) {
    const std::optional<Link> link = ReadLink(log_directory_, name);
    NoteDamage(
        log_directory_ / name, StatusCode::kNotFound,
        link ? "it was placed at " + link->target + ", which is missing" : "the file is missing");
  }
  for (const auto& [number, log] : logs_) {
    if (IsNeededLog(number)) JudgeEnding(log_directory_, log.scan, MayEndTorn(number));
  }
}

// Only if nothing was written after the tear, or a recovery has gone on from it.
bool Survey::MayEndTorn(uint64_t number) const {
  for (auto later = logs_.upper_bound(number); later != logs_.end(); ++later) {
    const std::optional<uint64_t>& first = later->second.first_sequence;
    if (first) return first == logs_.at(number).next_sequence.value_or(*first);
    if (later->second.scan.compressed()) return true;  // Nothing tells, so RocksDB decides.
  }
  return !HasTableAheadOf(number);
}

bool Survey::HasTableAheadOf(uint64_t log_number) const {
  return std::ranges::any_of(manifest_.tables, [&](const auto& table) {
    return table.second.first_unflushed_log > log_number && !table.second.files.empty();
  });
}

bool Survey::HasTableAheadOfTear() const {
  return std::ranges::any_of(logs_, [this](const auto& log) {
    return IsNeededLog(log.first) && log.second.scan.has_flaw() && HasTableAheadOf(log.first);
  });
}

// A mark decides. Without marks, the look of the flaw has to.
void Survey::JudgeEnding(const Directory& home, const LogScan& scan, bool may_end_torn) {
  const std::string flaw = "it is cut or damaged after byte " + std::to_string(scan.sound_bytes());
  if (!marks_.empty()) {
    const auto mark = marks_.find(scan.name());
    if (mark == marks_.end() || scan.sound_bytes() >= mark->second) return;
    NoteDamage(home / scan.name(), StatusCode::kCorruption,
               flaw + ", and " + std::to_string(mark->second) + " were synced");
  } else if (scan.has_flaw() && (scan.ending() == LogScan::Ending::kDamaged || !may_end_torn)) {
    NoteDamage(home / scan.name(), StatusCode::kCorruption, flaw);
  }
}

void Survey::NoteDamage(std::string path, StatusCode code, std::string problem) {
  damaged_.push_back({"", std::move(path), {code, std::move(problem)}});
}

}  // namespace warmstone
