// Whether a database's files are all there, and its MANIFEST and logs whole. RocksDB takes damage
// to a log, or to the end of the MANIFEST, for the tear of a crash, and opens without what follows.
// So nothing opens a database here without a survey first.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/store/integrity/log_format.h"
#include "db/store/integrity/manifest.h"
#include "db/store/integrity/sync_marks.h"
#include "db/store/metadata/directory.h"
#include "warmstone/operations.h"

namespace warmstone {

struct LiveFile {
  std::string table;
  uint64_t bytes = 0;
  uint64_t largest_sequence = 0;
  uint64_t table_id = 0;
};

// The table and blob files, by name.
using LiveFiles = std::map<std::string, LiveFile>;
LiveFiles LiveFilesOf(const Manifest& manifest);
// Fails with kNotFound if the file is missing, and with kCorruption if it has another size.
Status CheckFileSize(rocksdb::FileSystem& disk, const std::string& path, uint64_t expected_bytes);

// It changes nothing, and may run beside a writer. It borrows the directories' file system. One
// thread at a time.
class Survey {
 public:
  struct Log {
    LogScan scan;
    // Of the changes in its whole records, unless those are compressed.
    std::optional<uint64_t> first_sequence;
    std::optional<uint64_t> next_sequence;
  };

  // Of a database that is yet to be made.
  Survey(Directory directory, Directory log_directory)
      : directory_(std::move(directory)), log_directory_(std::move(log_directory)) {}
  // Fails if a file cannot be read at all. Damage is no failure.
  static Result<Survey> Take(const Directory& directory, const Directory& log_directory);
  // Fails with Verdict() too.
  static Result<Survey> TakeOfSound(const Directory& directory, const Directory& log_directory);
  // Takes in what has been logged since, provided that the MANIFEST has not changed. Fails with
  // Verdict().
  Status ContinueLogs();

  // These two fail with kCorruption, naming the file. The first is about CURRENT, the MANIFEST and
  // the logs. A writer that has changed the MANIFEST since can mislead the second.
  Status Verdict() const;
  Status CheckTableFilesAreThere() const;
  // For a database that would not open. RocksDB blames the MANIFEST for some damaged table files.
  Status Explain(Status failure) const;
  // What Verdict() goes by. Unless `has_manifest()`, the first is CURRENT or the MANIFEST.
  const std::vector<DamagedFile>& damaged() const { return damaged_; }
  bool has_manifest() const { return has_manifest_; }

  // Without `has_manifest()`, what its sound part says.
  const Manifest& manifest() const { return manifest_; }
  const LogScan& manifest_scan() const { return manifest_scan_; }
  // By number, those that RocksDB keeps.
  const std::map<uint64_t, Log>& logs() const { return logs_; }
  bool IsNeededLog(uint64_t number) const { return number >= manifest_.FirstNeededLog(); }
  // Whether a log, table file or blob file has had its day, and only waits to be deleted.
  bool IsObsolete(std::string_view name) const;
  // Links to logs that have gone. RocksDB would fail on them.
  const std::set<std::string>& dangling_logs() const { return dangling_logs_; }
  // Whether a table has been flushed since a needed log was torn.
  bool HasTableAheadOfTear() const;
  // Whether one has been deleted since.
  bool HasLostALog() const;
  // Those of the MANIFEST and the needed logs. None if somebody else has written the database last.
  const SyncedBytes& marks() const { return marks_; }
  const Directory& directory() const { return directory_; }
  const Directory& log_directory() const { return log_directory_; }

  // For a repair, which has no CURRENT to go by. One pass, which a writer could mislead.
  static Result<Survey> TakeWithManifest(const Directory& directory, const Directory& log_directory,
                                         const std::optional<std::string>& manifest_name);

 private:
  Result<std::string> ReadCurrent();
  Status ReadManifest(const std::optional<std::string>& given_name, ManifestReader& reader);
  Status ReadLogs(const std::vector<std::string>& names);
  Status JudgeManifest(const Status& decoded);
  Status FindLostEdits();
  void JudgeLogs();
  bool HasTableAheadOf(uint64_t log_number) const;
  bool MayEndTorn(uint64_t number) const;
  void JudgeEnding(const Directory& home, const LogScan& scan, bool may_end_torn);
  void NoteDamage(std::string path, StatusCode code, std::string problem);

  Directory directory_;
  Directory log_directory_;
  SyncedBytes marks_;
  Manifest manifest_;
  LogScan manifest_scan_{"", 0};
  bool has_manifest_ = false;
  std::map<uint64_t, Log> logs_;
  std::set<std::string> vanished_logs_;
  std::set<std::string> dangling_logs_;
  std::vector<DamagedFile> damaged_;
};

// `current` is the text of CURRENT. Fails with kCorruption unless it is as RocksDB writes it.
Result<std::string> ManifestNamedBy(std::string_view current);
// Differs after any flush, compaction, move, change of tables or restart of the writer.
Result<std::string> ReadManifestStamp(const Directory& directory);

// Where the logs of a database are. The second is for those who do not know its options.
Directory LogDirectoryOf(const Directory& directory, const rocksdb::DBOptions& options);
Directory FindLogDirectory(const Directory& directory);

}  // namespace warmstone
