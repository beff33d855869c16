#include "db/store/repair/rebuild.h"

#include <rocksdb/db.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table_properties.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "db/rocks/host/background_env.h"
#include "db/rocks/log.h"
#include "db/rocks/status.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/placement/blob_file.h"
#include "util/errors.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

struct FoundFile {
  uint64_t table_id = 0;
  std::string table;
  ManifestFile file;
  bool was_known = false;
  bool is_loaded = false;  // Only the MANIFEST has the sequence number of such a file's rows.
};

std::optional<FoundFile> FindFile(const Manifest& manifest, uint64_t number) {
  for (const auto& [id, table] : manifest.tables) {
    if (table.files.contains(number)) return FoundFile{id, table.name, table.files.at(number)};
  }
  return std::nullopt;
}

// Only RocksDB's own repair tells all of a file's keys and sequence numbers. It gets one file at a
// time: of many, it makes a MANIFEST that older releases refuse and newer ones misread.
Result<FoundFile> ScanFile(const Directory& directory, const std::string& name,
                           const Directory& scratch, const rocksdb::Options& options) {
  WARMSTONE_RETURN_IF_ERROR(scratch.Create());
  WARMSTONE_RETURN_IF_ERROR(PutLink(scratch, name, directory / name));
  const Status repaired = FromRocksDb(rocksdb::RepairDB(scratch.path(), options));
  const Result<Survey> survey = repaired.ok() ? Survey::TakeOfSound(scratch, scratch) : repaired;
  std::error_code ignored;
  std::filesystem::remove_all(scratch.path(), ignored);
  WARMSTONE_RETURN_IF_ERROR(survey.status());
  std::optional<FoundFile> found = FindFile(survey->manifest(), FileNumberOf(name));
  if (found) return *std::move(found);
  return Status(StatusCode::kCorruption, directory / name + " cannot be read; move it away");
}

Result<FoundFile> DescribeFile(const Directory& directory, const std::string& name,
                               const Manifest& remains, const Directory& scratch,
                               const rocksdb::Options& options) {
  const std::optional<FoundFile> known = FindFile(remains, FileNumberOf(name));
  Result<FoundFile> found = known ? *known : ScanFile(directory, name, scratch, options);
  WARMSTONE_RETURN_IF_ERROR(found.status());
  rocksdb::SstFileReader reader(options);
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(reader.Open(directory / name)));
  found->was_known = known.has_value();
  found->is_loaded = reader.GetTableProperties()->user_collected_properties.contains(
      "rocksdb.external_sst_file.version");
  return found;
}

// All its values count as live, until the rewriting has moved those that are.
Status AddBlobFile(const Directory& directory, const std::string& name, Manifest& manifest) {
  WARMSTONE_ASSIGN_OR_RETURN(BlobFile file,
                             BlobFile::Open(directory.file_system(), directory / name));
  WARMSTONE_ASSIGN_OR_RETURN(const BlobHeader header, file.ReadHeader());
  WARMSTONE_ASSIGN_OR_RETURN(const uint64_t records, file.Verify());
  const auto table = manifest.tables.find(header.table_id);
  if (table != manifest.tables.end())
    table->second.blob_files[FileNumberOf(name)] = {file.bytes(), records};
  return {};
}

// A name that was dropped and used again has the higher id. The OPTIONS file knows which tables
// there are, but not their ids, which the log goes by.
void SettleTables(const StoredOptions& stored, Manifest& manifest, std::vector<Loss>& losses) {
  std::map<std::string, uint64_t> ids;
  for (const auto& [id, table] : manifest.tables) ids[table.name] = id;
  manifest.highest_table_id = std::max(manifest.highest_table_id, manifest.tables.rbegin()->first);
  std::erase_if(manifest.tables, [&](const auto& entry) {
    const auto& [id, table] = entry;
    const bool dropped = id != 0 && table.files.empty() && !stored.families.empty() &&
                         !stored.families.contains(table.name);
    return dropped || id != ids[table.name];
  });
  manifest.highest_table_id += 1024 * kMaxTables;  // Past any id that a log may hold.
  for (const auto& [name, family] : stored.families) {
    if (ids.contains(name)) continue;
    manifest.tables[++manifest.highest_table_id].name = name;
    losses.push_back(
        {.table = name, .what = "all its rows, if it had any: no table file has them"});
  }
  for (auto& [id, table] : manifest.tables)
    table.comparator = rocksdb::BytewiseComparator()->Name();
}

}  // namespace

Result<std::string> ManifestWithoutLostFiles(const Diagnosis& found) {
  ManifestReader reader;
  std::vector<std::string> edits;
  WARMSTONE_RETURN_IF_ERROR(LogScan(found.survey.manifest_scan().name(), SIZE_MAX)
                                .Continue(found.survey.directory(), [&](std::string_view edit) {
                                  reader.Add(edits.emplace_back(edit));
                                }));
  edits.resize(edits.size() - reader.unfinished_edits());
  edits.insert(edits.end(), found.deletions.begin(), found.deletions.end());
  std::string text;
  for (const std::string& edit : edits) AppendLogRecord(text, edit);
  return text;
}

Result<std::string> RebuildManifest(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                    Diagnosis& found, const std::string& scratch) {
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(disk);
  rocksdb::Options options;
  options.env = env.get();
  options.info_log = NewSilentLogger();
  options = {WithoutSharedThreads(options), options};

  const Survey& survey = found.survey;
  const Directory& directory = survey.directory();
  std::vector<Loss> losses;
  Manifest manifest = survey.manifest();
  for (const auto& [number, log] : survey.logs()) {
    manifest.last_sequence = std::max(manifest.last_sequence, log.next_sequence.value_or(0));
    manifest.next_file_number = std::max(manifest.next_file_number, number + 2);
  }
  for (auto& [id, table] : manifest.tables) {
    table.files.clear();
    table.blob_files.clear();
  }
  std::vector<FoundFile> files;
  for (const std::string& name : found.readable_files) {
    if (name.ends_with(".blob")) continue;
    WARMSTONE_ASSIGN_OR_RETURN(
        FoundFile described,
        DescribeFile(directory, name, survey.manifest(), Directory(*disk, scratch), options));
    manifest.last_sequence = std::max(manifest.last_sequence, described.file.largest_sequence);
    files.push_back(std::move(described));
  }
  for (FoundFile& described : files) {
    ManifestFile& file = described.file;
    file.level = 0;
    if (!described.is_loaded) {
      // Older RocksDB refuses files in level 0 whose ranges of sequence numbers overlap.
      file.smallest_sequence = ++manifest.last_sequence;
      file.largest_sequence = ++manifest.last_sequence;
    } else if (!described.was_known) {
      losses.push_back(
          {.table = described.table,
           .what =
               "where a bulk load had overwritten or restored a row, the older state may be back",
           .first_key = RowKeyOf(file.smallest_key),
           .last_key = RowKeyOf(file.largest_key)});
    }
    manifest.tables[described.table_id].name = described.table;
    manifest.tables[described.table_id].files[file.number] = std::move(file);
  }

  WARMSTONE_ASSIGN_OR_RETURN(const StoredOptions stored, ReadStoredOptions(directory));
  SettleTables(stored, manifest, losses);
  for (const std::string& name : found.readable_files) {
    if (name.ends_with(".blob")) WARMSTONE_RETURN_IF_ERROR(AddBlobFile(directory, name, manifest));
  }
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                             directory.ListWhere(IsDatabaseFile));
  for (const std::string& name : names) {
    manifest.next_file_number = std::max(manifest.next_file_number, FileNumberOf(name) + 2);
  }
  for (Loss& loss : losses) {
    loss.path = survey.damaged().front().path;
    loss.problem = survey.damaged().front().problem;
    found.losses.push_back(std::move(loss));
  }
  return FormatManifest(manifest);
}

}  // namespace warmstone
