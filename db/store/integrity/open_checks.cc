#include "db/store/integrity/open_checks.h"

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>
#include <rocksdb/wal_filter.h>
#include <rocksdb/write_batch.h>

#include <algorithm>

#include "db/rocks/compat.h"
#include "db/rocks/host/background_env.h"
#include "db/store/integrity/sync_marks.h"
#include "db/store/metadata/home_file_system.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// What the logs hold that only a database's own program can replay. Any other RocksDB takes a merge
// for the log's torn end, and may pass over a transaction.
//
// WriteBatch::HasMerge() and its like abort on a TransactionDB's batches, where RocksDB has
// assertions.
struct LoggedKinds final : rocksdb::WriteBatch::Handler {
  using Slice = rocksdb::Slice;
  using Status = rocksdb::Status;

  Status MergeCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*operand*/) override {
    return Note(merges);
  }
  Status MarkBeginPrepare(bool /*unprepared*/) override { return Note(two_phase_commits); }
  Status MarkCommit(const Slice& /*name*/) override { return Note(two_phase_commits); }

  Status MarkEndPrepare(const Slice& /*name*/) override { return {}; }
  Status MarkRollback(const Slice& /*name*/) override { return {}; }
  Status MarkNoop(bool /*empty_batch*/) override { return {}; }
  Status PutCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*value*/) override {
    return {};
  }
  Status PutEntityCF(uint32_t /*table*/, const Slice& /*key*/, const Slice& /*entity*/) override {
    return {};
  }
  Status DeleteCF(uint32_t /*table*/, const Slice& /*key*/) override { return {}; }
  Status SingleDeleteCF(uint32_t /*table*/, const Slice& /*key*/) override { return {}; }
  Status DeleteRangeCF(uint32_t /*table*/, const Slice& /*begin*/, const Slice& /*end*/) override {
    return {};
  }

  static Status Note(bool& seen) {
    seen = true;
    return {};
  }

  bool merges = false;
  bool two_phase_commits = false;
};

class KindNoter final : public rocksdb::WalFilter {
 public:
  const char* Name() const override { return "WarmstoneKindNoter"; }

  WalProcessingOption LogRecord(const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*changed*/,
                                bool* /*is_changed*/) const override {
    batch.Iterate(&kinds).PermitUncheckedError();
    return WalProcessingOption::kIgnoreCurrentRecord;
  }

  mutable LoggedKinds kinds;
};

// Reads the logs that a recovery might, as far as they can be read; opening the database tells why
// not. A LogScan would not do: it stops at a flaw, and cannot read a compressed log.
LoggedKinds ReadLoggedKinds(const Directory& directory, const std::string& wal_dir) {
  const auto files =
      std::make_shared<HomeFileSystem>(directory.BorrowFileSystem(), directory.path());
  files->RefuseChanges();
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(files);
  KindNoter noter;
  rocksdb::Options options;
  options.env = env.get();
  options.wal_dir = wal_dir;
  options.wal_filter = &noter;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords;
  options.allow_2pc = true;  // Or a log would be left out once its other writes are flushed.
  // These take any database, and open few of its table files.
  options.paranoid_checks = false;
  options.track_and_verify_wals_in_manifest = true;
  options.num_levels = 64;
  options.max_open_files = 20;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  const Result<std::unique_ptr<rocksdb::DB>> db =
      OpenRocksDb(OpenAs::kReadOnly, WithoutSharedThreads(options), directory.path(),
                  {{rocksdb::kDefaultColumnFamilyName, options}}, handles);
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    if (db.ok()) (*db)->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }
  return noter.kinds;
}

// Any program may give an operator of its own the name of one that RocksDB ships, so a name proves
// nothing. Only RocksDB's appending operators record a setting too. Its parser would drop a
// delimiter such as a space, so that is set directly.
std::shared_ptr<rocksdb::MergeOperator> RebuildMergeOperator(std::string_view object) {
  const std::string name(ObjectName(object));
  const std::string start = "{id=" + name + ";delimiter=";
  constexpr std::string_view kEnd = ";}";
  if (!object.starts_with(start) || !object.ends_with(kEnd)) return nullptr;
  std::shared_ptr<rocksdb::MergeOperator> made;
  rocksdb::MergeOperator::CreateFromString({}, name, &made).PermitUncheckedError();
  auto* const delimiter = made != nullptr ? made->GetOptions<std::string>("Delimiter") : nullptr;
  if (delimiter == nullptr) return nullptr;
  *delimiter = object.substr(start.size(), object.size() - start.size() - kEnd.size());
  return made;
}

// These layers over RocksDB store other bytes than they are given, and show only in their filters.
std::string_view LayerAbove(const StoredOptions::Family& family) {
  for (const char* option : {"compaction_filter", "compaction_filter_factory"}) {
    const std::string_view filter = ObjectName(family.Object(option));
    if (filter.starts_with("TtlCompactionFilter") || filter == "Delete By TTL") return "DBWithTTL";
    if (filter.starts_with("BlobIndexCompactionFilter")) return "BlobDB";
  }
  return "";
}

// Opening without the log would silently lose the newest writes. A copy of the database, which
// has the original's wal_dir on record, has logs of its own.
Status CheckLogIsFound(const Directory& directory, const std::string& recorded,
                       const std::string& configured) {
  if (recorded.empty() || recorded == directory.path()) return {};
  const Directory searched = configured.empty() ? directory : directory.At(configured);
  // The marks tell which logs are needed, and a closed store needs none.
  if (!searched.Lacks(kWalDirOwnerFile) && !ReadCurrentSyncMarks(directory).empty()) return {};
  const Result<std::vector<std::string>> logs = searched.ListLogs();
  if (!logs.ok() || !logs->empty()) return logs.status();
  return InvalidArgument(directory.path() + " keeps its write-ahead log in " + recorded +
                         ", and there is none in " + searched.path() +
                         "; set wal_dir in rocksdb_options to where it is");
}

}  // namespace

Result<TableSettings> ReadTableSettings(const Directory& directory) {
  Result<TableSettings> settings = directory.ReadAs(kTableSettingsFile, ParseTableSettings);
  if (!settings.not_found()) return settings;
  // Once made, it is never deleted.
  const bool was_made = ReadCurrentSyncMarks(directory).contains(std::string(kTableSettingsFile));
  if (!was_made) return KindsOnRecord(directory);
  if (!directory.Lacks(kTableSettingsFile)) return ReadTableSettings(directory);
  return Status(StatusCode::kCorruption, directory / kTableSettingsFile + ": the file is missing");
}

Result<TableSettings> KindsOnRecord(const Directory& directory) {
  if (directory.Lacks("CURRENT")) return TableSettings();
  WARMSTONE_ASSIGN_OR_RETURN(const StoredOptions stored, ReadStoredOptions(directory));
  TableSettings settings;
  for (const auto& [name, family] : stored.families) {
    if (const auto kind = KindOnRecord(family)) settings.tables[name] = *kind;
  }
  return settings;
}

std::optional<TableOptions> KindOnRecord(const StoredOptions::Family& family) {
  return ParseKindMark(ObjectName(family.Object("compaction_filter_factory")));
}

Status CheckLogsCanBeReplayed(const Directory& directory, const StoredOptions& stored,
                              const rocksdb::Options& options) {
  if (directory.Lacks("CURRENT")) return {};
  const LoggedKinds logged = ReadLoggedKinds(directory, options.wal_dir);
  if (logged.two_phase_commits) {
    return {StatusCode::kNotSupported,
            directory.path() +
                " has prepared transactions in its log, which only a TransactionDB can recover"};
  }
  const bool on_record =
      stored.whole && std::ranges::any_of(stored.families, [](const auto& entry) {
        return !entry.second.Object("merge_operator").empty();
      });
  if (!logged.merges || on_record || options.merge_operator != nullptr) return {};
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings settings, ReadTableSettings(directory));
  if (std::ranges::any_of(settings.tables, [](const auto& table) { return table.second.counters; }))
    return {};
  return {
      StatusCode::kNotSupported,
      directory.path() + " has merges in its log, and no OPTIONS file that names their operator"};
}

Result<MergeOperators> CheckStoredOptions(const Directory& directory,
                                          const rocksdb::Options& options) {
  WARMSTONE_ASSIGN_OR_RETURN(const StoredOptions stored, ReadStoredOptions(directory));
  WARMSTONE_RETURN_IF_ERROR(CheckLogIsFound(directory, stored.wal_dir, options.wal_dir));
  // Whoever opens the database reports their damage.
  const TableSettings settings = ReadTableSettings(directory).value_or({});
  MergeOperators needed;
  for (const auto& [name, family] : stored.families) {
    const std::string table = stored.path + ": table " + Quote(name);
    const auto lacking = [&](const char* kind, std::string_view object, const char* advice = "") {
      return Status(StatusCode::kNotSupported, table + " needs the " + kind + " " +
                                                   Quote(ObjectName(object)) +
                                                   ", which Warmstone lacks" + advice);
    };
    const auto is_other = [](std::string_view recorded, const auto& ours) {
      return !recorded.empty() && (ours == nullptr || ObjectName(recorded) != ours->Name());
    };
    const std::string_view comparator = family.Object("comparator");
    const std::string_view format = family.Object("table_factory");
    const std::string_view layer = LayerAbove(family);
    const std::string_view merge = family.Object("merge_operator");
    if (is_other(comparator, options.comparator)) return lacking("comparator", comparator);
    if (is_other(format, options.table_factory)) return lacking("table format", format);
    if (!layer.empty()) return lacking("layer", layer);
    // A table of counters brings its own.
    if (KindOnRecord(family) || (!merge.empty() && settings.Of(name).counters)) continue;
    if (auto rebuilt = RebuildMergeOperator(merge)) {
      needed[name] = std::move(rebuilt);
    } else if (is_other(merge, options.merge_operator)) {
      return lacking(
          "merge operator", merge,
          "; if it is RocksDB's own of that name, set merge_operator in rocksdb_options");
    }
  }
  const auto two_phase = stored.db_options.find("allow_2pc");
  if (!stored.whole || (two_phase != stored.db_options.end() && two_phase->second == "true")) {
    WARMSTONE_RETURN_IF_ERROR(CheckLogsCanBeReplayed(directory, stored, options));
  }
  return needed;
}

}  // namespace warmstone
