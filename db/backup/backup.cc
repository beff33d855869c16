#include "db/backup/backup.h"

#include <rocksdb/db.h>

#include <limits>
#include <set>
#include <utility>
#include <vector>

#include "db/backup/frozen_store.h"
#include "db/backup/inventory.h"
#include "db/backup/new_store.h"
#include "db/placement/file_copy.h"
#include "db/placement/placed_file_system.h"
#include "db/rocksdb_compat.h"
#include "db/rocksdb_status.h"
#include "db/store/store_state.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::StoreState;

class DeletionsHeld {
 public:
  explicit DeletionsHeld(rocksdb::DB& db) : db_(db) {
    db_.DisableFileDeletions().PermitUncheckedError();
  }
  DeletionsHeld(const DeletionsHeld&) = delete;
  DeletionsHeld& operator=(const DeletionsHeld&) = delete;
  ~DeletionsHeld() { AllowFileDeletions(db_); }

 private:
  rocksdb::DB& db_;
};

// A wal_dir would send whoever opens or destroys the backup to the original's logs.
std::string WithoutWalDir(std::string_view options) {
  std::string text;
  for (const std::string_view line : Split(options, '\n')) {
    if (!Trim(line).starts_with("wal_dir=")) text.append(line).append("\n");
  }
  return text;
}

// Makes the files of a backup, and notes them for its inventory.
class BackupWriter {
 public:
  BackupWriter(StoreState& store, const Directory& target) : store_(store), target_(target) {}

  Status Copy(const Directory& source, const std::string& name, uint64_t bytes,
              std::string placed_in) {
    const Result<uint64_t> checksum = CopyAndVerify(
        source.file_system(), source / name, target_ / name, bytes,
        [this] { return store_.gate().closed() ? internal::StoreClosed() : Status(); });
    WARMSTONE_RETURN_IF_ERROR(checksum.status());
    inventory_.push_back({name, bytes, *checksum, std::move(placed_in)});
    return {};
  }

  Status CopyOptions(const Directory& source, const std::string& name) {
    const Result<std::string> text = source.Read(name);
    if (text.status().not_found()) return {StatusCode::kIoError, text.status().message()};
    return text.ok() ? Write(name, WithoutWalDir(*text)) : text.status();
  }

  Status Finish(std::string_view settings_text, std::string_view current) {
    WARMSTONE_RETURN_IF_ERROR(Write(std::string(kTableSettingsFile), settings_text));
    Note("CURRENT", current);
    WARMSTONE_RETURN_IF_ERROR(target_.Replace(kInventoryFile, FormatInventory(inventory_)));
    return target_.Replace("CURRENT", current);
  }

 private:
  Status Write(const std::string& name, std::string_view contents) {
    Note(name, contents);
    return target_.Replace(name, contents);
  }

  void Note(const std::string& name, std::string_view contents) {
    inventory_.push_back({name, contents.size(), ChecksumOf(contents)});
  }

  StoreState& store_;
  const Directory& target_;
  Inventory inventory_;
};

Status CopyFromWriter(StoreState& store, BackupWriter& backup) {
  // For the unlogged writes. It also leaves little of the log to copy and to replay.
  WARMSTONE_RETURN_IF_ERROR(store.Flush());
  const DeletionsHeld held(*store.writer());
  std::vector<rocksdb::LiveFileStorageInfo> files;
  std::string settings_text;
  WARMSTONE_RETURN_IF_ERROR(store.catalog().WithSettings([&](const TableSettings& settings) {
    settings_text = FormatTableSettings(settings);
    rocksdb::LiveFilesStorageInfoOptions without_flush;
    without_flush.wal_size_for_flush = std::numeric_limits<uint64_t>::max();
    const Gate::Pass between_loads = store.load_gate().Enter();
    return FromRocksDb(store.writer()->GetLiveFilesStorageInfo(without_flush, &files));
  }));

  std::string current;
  for (const rocksdb::LiveFileStorageInfo& file : files) {
    const std::string name = LeafOf(file.relative_filename);
    const Directory source(store.placed_files(), file.directory);
    if (file.file_type == rocksdb::kCurrentFile) {
      current = file.replacement_contents;
    } else if (file.file_type == rocksdb::kOptionsFile) {
      WARMSTONE_RETURN_IF_ERROR(backup.CopyOptions(store.directory(), name));
    } else {
      WARMSTONE_RETURN_IF_ERROR(backup.Copy(source, name, file.size, PlacedIn(source, name)));
    }
  }
  return backup.Finish(settings_text, current);
}

// The names of the table and blob files that the database in `frozen` needs. RocksDB recovers it
// to tell, which also proves that the backup will open.
Result<std::set<std::string>> ListNeededFiles(const Directory& frozen, rocksdb::Env& env,
                                              rocksdb::Options options) {
  options.env = &env;
  options.listeners.clear();
  options.wal_dir.clear();
  options.create_if_missing = false;
  options.use_direct_reads = false;
  options.max_open_files = 64;  // The follower has every index in memory already.
  const Result<MergeOperators> merge_operators = CheckStoredOptions(frozen, options);
  WARMSTONE_RETURN_IF_ERROR(merge_operators.status());
  const Result<Database> database =
      OpenDatabase(OpenAs::kReadOnly, frozen, options, *merge_operators);
  WARMSTONE_RETURN_IF_ERROR(database.status());
  std::vector<std::string> paths;
  uint64_t manifest_bytes = 0;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(database->db->GetLiveFiles(paths, &manifest_bytes, /*flush_memtable=*/false)));
  std::set<std::string> names;
  for (const std::string& path : paths) names.insert(LeafOf(path));
  return names;
}

Status CheckLogsOnlyGrow(const Directory& directory) {
  Result<StoredOptions> stored = ReadStoredOptions(directory);
  if (!stored.ok() || ParseUnsigned(stored->db_options["recycle_log_file_num"]).value_or(0) == 0) {
    return stored.status();
  }
  return {StatusCode::kNotSupported, directory.path() +
                                         " overwrites its logs (recycle_log_file_num), so only "
                                         "its writer can back it up, with Store::Backup()"};
}

Status CopyFromFollower(StoreState& store, BackupWriter& backup) {
  const Directory& home = store.directory();
  const rocksdb::Options& options = store.rocksdb_options();
  const Result<FrozenFiles> files = FreezeFiles(
      home, Directory(home.file_system(), options.wal_dir.empty() ? home.path() : options.wal_dir));
  WARMSTONE_RETURN_IF_ERROR(files.status());
  const std::shared_ptr<rocksdb::FileSystem> file_system = NewFrozenFileSystem(home, *files);
  const Directory frozen(*file_system, home.path());
  WARMSTONE_RETURN_IF_ERROR(CheckLogsOnlyGrow(frozen));
  const Result<std::set<std::string>> needed =
      ListNeededFiles(frozen, *rocksdb::NewCompositeEnv(file_system), options);
  WARMSTONE_RETURN_IF_ERROR(needed.status());

  for (const auto& [name, file] : *files) {
    const bool is_data = name.ends_with(".sst") || name.ends_with(".blob");
    if (name.starts_with("OPTIONS-")) {
      WARMSTONE_RETURN_IF_ERROR(backup.CopyOptions(frozen, name));
    } else if (is_data ? needed->contains(name) : name != "CURRENT" && name != kTableSettingsFile) {
      WARMSTONE_RETURN_IF_ERROR(backup.Copy(frozen, name, file.bytes, file.placed_in));
    }
  }
  const Result<TableSettings> settings = ReadTableSettings(frozen);
  WARMSTONE_RETURN_IF_ERROR(settings.status());
  const Result<std::string> current = frozen.Read("CURRENT");
  return current.ok() ? backup.Finish(FormatTableSettings(*settings), *current) : current.status();
}

}  // namespace

Status BackUp(StoreState& store, const std::string& directory) {
  const bool is_writer = store.writer() != nullptr;
  if (is_writer) WARMSTONE_RETURN_IF_ERROR(store.PrepareToWrite());
  WARMSTONE_RETURN_IF_ERROR(store.placement().CheckOutsideFlash(directory));
  return WriteNewStore(store.directory().file_system(), directory, [&](const Directory& target) {
    BackupWriter backup(store, target);
    return is_writer ? CopyFromWriter(store, backup) : CopyFromFollower(store, backup);
  });
}

}  // namespace warmstone
