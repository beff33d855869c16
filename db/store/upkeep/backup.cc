// Backing up an open store. db/store/backup has the format, and restoring.

#include <rocksdb/db.h>

#include <functional>
#include <optional>
#include <utility>

#include "db/refill/record_files.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/compat.h"
#include "db/store/backup/copy_pace.h"
#include "db/store/backup/earlier_backup.h"
#include "db/store/backup/frozen_store.h"
#include "db/store/backup/inventory.h"
#include "db/store/backup/new_store.h"
#include "db/store/core/writer.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/integrity/survey.h"
#include "db/store/placement/file_copy.h"
#include "db/store/upkeep/upkeep.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::internal {
namespace {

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
  BackupWriter(StoreState& store, const Directory& target, const BackupOptions& options,
               const std::optional<EarlierBackup>& earlier)
      : store_(store),
        target_(target),
        earlier_(earlier),
        pace_(options, std::bind_front(&StoreState::CheckOpen, &store)) {}

  // Tells where a file is placed.
  using PlaceFinder = std::function<std::string(const Directory& source, const std::string& name)>;

  Status CopyAll(const Survey& survey, const TableSettings& settings, const PlaceFinder& place_of) {
    WARMSTONE_RETURN_IF_ERROR(survey.CheckTableFilesAreThere());
    const Directory& home = survey.directory();
    WARMSTONE_ASSIGN_OR_RETURN(const LiveFiles unshared, Share(survey, place_of));
    uint64_t total_bytes = survey.manifest_scan().whole_bytes();
    for (const auto& [number, log] : survey.logs()) total_bytes += log.scan.whole_bytes();
    for (const auto& [name, file] : unshared) total_bytes += file.bytes;
    pace_.Begin(total_bytes);

    const auto metered =
        NewMeteredFileSystem(home.BorrowFileSystem(), store_.caches->shared_meter());
    for (const auto& [name, file] : unshared) {
      WARMSTONE_RETURN_IF_ERROR(
          Copy({*metered, home.path()}, name, file.bytes, place_of(home, name)));
    }
    SyncedBytes marks = {{std::string(kTableSettingsFile), 0}};
    const auto copy_records = [&](const Directory& source, const LogScan& scan) {
      marks[scan.name()] = scan.whole_bytes();
      return Copy(source, scan.name(), scan.whole_bytes(), place_of(source, scan.name()));
    };
    WARMSTONE_RETURN_IF_ERROR(copy_records(home, survey.manifest_scan()));
    for (const auto& [number, log] : survey.logs()) {
      WARMSTONE_RETURN_IF_ERROR(copy_records(survey.log_directory(), log.scan));
    }
    WARMSTONE_ASSIGN_OR_RETURN(const std::string marks_text, FormatSyncMarks(target_, marks));
    WARMSTONE_RETURN_IF_ERROR(Write(std::string(kSyncMarksFile), marks_text));
    WARMSTONE_RETURN_IF_ERROR(
        Write(std::string(kTableSettingsFile), FormatTableSettings(settings)));
    if (!home.Lacks(kStrayBlobsFile))
      WARMSTONE_RETURN_IF_ERROR(Write(std::string(kStrayBlobsFile), ""));

    // The inventory leaves them out, since a restore can do without.
    const auto write_part = [this](const std::string& name, std::string_view bytes) {
      WARMSTONE_RETURN_IF_ERROR(store_.CheckOpen());
      return target_.Replace(name, bytes);
    };
    WARMSTONE_RETURN_IF_ERROR(CopyHotParts(store_.directory.path(), write_part));

    WARMSTONE_RETURN_IF_ERROR(pace_.Report());
    const std::string current = survey.manifest_scan().name() + "\n";
    Note("CURRENT", current);
    WARMSTONE_RETURN_IF_ERROR(target_.Replace(kInventoryFile, FormatInventory(inventory_)));
    return target_.Replace("CURRENT", current);
  }

  Status CopyOptions(const Directory& source) {
    const Result<std::string> name = NewestOptionsFile(source);
    if (!name.ok() || name->empty()) return name.status();
    const Result<std::string> text = source.Read(*name);
    if (text.status().not_found()) return {StatusCode::kIoError, text.status().message()};
    return text.ok() ? Write(*name, WithoutWalDir(*text)) : text.status();
  }

 private:
  // Returns the files that are left to copy.
  Result<LiveFiles> Share(const Survey& survey, const PlaceFinder& place_of) {
    LiveFiles files = LiveFilesOf(survey.manifest());
    if (!earlier_) return files;
    WARMSTONE_ASSIGN_OR_RETURN(Inventory shared, earlier_->ShareWith(target_, survey));
    for (BackedUpFile& file : shared) {
      files.erase(file.name);
      file.directory = place_of(survey.directory(), file.name);
      inventory_.push_back(std::move(file));
    }
    return files;
  }

  Status Copy(const Directory& source, const std::string& name, uint64_t bytes,
              std::string placed_in) {
    pace_.BeginFile(bytes);
    const Result<uint64_t> checksum = CopyAndVerify({source.file_system(), source / name},
                                                    {target_.file_system(), target_ / name}, bytes,
                                                    std::bind_front(&CopyPace::BeforeRead, &pace_));
    WARMSTONE_RETURN_IF_ERROR(checksum.status());
    inventory_.push_back({name, bytes, *checksum, std::move(placed_in)});
    return {};
  }

  Status Write(const std::string& name, std::string_view contents) {
    Note(name, contents);
    return target_.Replace(name, contents);
  }

  void Note(const std::string& name, std::string_view contents) {
    inventory_.push_back({name, contents.size(), ChecksumOf(contents)});
  }

  StoreState& store_;
  const Directory& target_;
  const std::optional<EarlierBackup>& earlier_;
  CopyPace pace_;
  Inventory inventory_;
};

Status CopyFromWriter(Writer& store, BackupWriter& backup) {
  const ReadLock no_erase(store.erase_mutex);
  // For the unlogged writes. It also leaves little of the log to copy and to replay.
  WARMSTONE_RETURN_IF_ERROR(store.Flush());
  const DeletionsHeld held(store.db());
  const Directory home(*store.placed_files, store.directory.path());
  MutexLock settings_stand_still(store.catalog.change_mutex);
  const TableSettings settings = store.tables.Settings();
  Gate::Pass between_loads = store.load_gate.Enter();
  // RocksDB's own list of files can give the MANIFEST no bytes, or wait for good.
  WARMSTONE_ASSIGN_OR_RETURN(const Survey survey,
                             Survey::TakeOfSound(home, LogDirectoryOf(home, store.rocks.options)));
  WARMSTONE_RETURN_IF_ERROR(backup.CopyOptions(home));
  between_loads = {};
  settings_stand_still.unlock();
  return backup.CopyAll(survey, settings, PlacedIn);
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
  const Directory& home = store.directory;
  WARMSTONE_ASSIGN_OR_RETURN(const FrozenFiles files,
                             FreezeFiles(home, LogDirectoryOf(home, store.rocks.options)));
  const std::shared_ptr<rocksdb::FileSystem> file_system = NewFrozenFileSystem(home, files);
  const Directory frozen(*file_system, home.path());
  WARMSTONE_RETURN_IF_ERROR(CheckLogsOnlyGrow(frozen));
  WARMSTONE_ASSIGN_OR_RETURN(const Survey survey, Survey::TakeOfSound(frozen, frozen));
  WARMSTONE_ASSIGN_OR_RETURN(const TableSettings settings, ReadTableSettings(frozen));
  WARMSTONE_RETURN_IF_ERROR(backup.CopyOptions(frozen));
  return backup.CopyAll(survey, settings,
                        [&](const Directory& /*source*/, const std::string& name) {
                          return files.at(name).placed_in;
                        });
}

}  // namespace

Status BackUp(StoreState& store, const std::string& directory, const BackupOptions& options) {
  Writer* const writer = store.writer();
  if (writer != nullptr) WARMSTONE_RETURN_IF_ERROR(writer->PrepareToWrite());
  WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(directory));
  WARMSTONE_RETURN_IF_ERROR(store.placement.CheckOutsideFlash(path));
  WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions permissions,
                             ReadPermissions(store.directory.path()));
  const Directory place(*store.files->target(), path);
  std::optional<EarlierBackup> earlier;
  if (!options.since.empty()) {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string since, AbsolutePath(options.since));
    WARMSTONE_ASSIGN_OR_RETURN(earlier, EarlierBackup::Read(place.At(since)));
  }
  return WriteNewStore(place, permissions.outside, store.guard, [&](const Directory& target) {
    BackupWriter backup(store, target, options, earlier);
    return writer != nullptr ? CopyFromWriter(*writer, backup) : CopyFromFollower(store, backup);
  });
}

}  // namespace warmstone::internal
