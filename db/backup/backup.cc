#include "db/backup/backup.h"

#include <rocksdb/db.h>

#include <limits>
#include <vector>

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

class BackupWriter {
 public:
  BackupWriter(StoreState& store, const Directory& target) : store_(store), target_(target) {}

  Status Run() {
    // For the unlogged writes. It also leaves little of the log to copy and to replay.
    WARMSTONE_RETURN_IF_ERROR(store_.Flush());
    const DeletionsHeld held(*store_.writer());
    std::vector<rocksdb::LiveFileStorageInfo> files;
    std::string settings_text;
    WARMSTONE_RETURN_IF_ERROR(store_.catalog().WithSettings([&](const TableSettings& settings) {
      settings_text = FormatTableSettings(settings);
      rocksdb::LiveFilesStorageInfoOptions without_flush;
      without_flush.wal_size_for_flush = std::numeric_limits<uint64_t>::max();
      const Gate::Pass between_loads = store_.load_gate().Enter();
      return FromRocksDb(store_.writer()->GetLiveFilesStorageInfo(without_flush, &files));
    }));

    std::string current;
    for (const rocksdb::LiveFileStorageInfo& file : files) {
      if (file.file_type == rocksdb::kCurrentFile) {
        current = file.replacement_contents;
      } else {
        WARMSTONE_RETURN_IF_ERROR(file.file_type == rocksdb::kOptionsFile ? CopyOptions(file)
                                                                          : Copy(file));
      }
    }
    WARMSTONE_RETURN_IF_ERROR(Write(std::string(kTableSettingsFile), settings_text));
    Note("CURRENT", current);
    WARMSTONE_RETURN_IF_ERROR(target_.Replace(kInventoryFile, FormatInventory(inventory_)));
    return target_.Replace("CURRENT", current);
  }

 private:
  Status Copy(const rocksdb::LiveFileStorageInfo& file) {
    const std::string name = LeafOf(file.relative_filename);
    const Directory source(store_.placed_files(), file.directory);
    const Result<uint64_t> checksum = CopyAndVerify(
        source.file_system(), source / name, target_ / name, file.size,
        [this] { return store_.gate().closed() ? internal::StoreClosed() : Status(); });
    WARMSTONE_RETURN_IF_ERROR(checksum.status());
    inventory_.push_back({name, file.size, *checksum});
    if (const auto link = ReadLink(source, name); link && Site::IsPlacedFile(link->target)) {
      inventory_.back().directory = ParentOf(ParentOf(link->target));
    }
    return {};
  }

  Status CopyOptions(const rocksdb::LiveFileStorageInfo& file) {
    const std::string name = LeafOf(file.relative_filename);
    const Result<std::string> text = store_.directory().Read(name);
    if (text.status().not_found()) return {StatusCode::kIoError, text.status().message()};
    return text.ok() ? Write(name, WithoutWalDir(*text)) : text.status();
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
  Inventory inventory_;
};

}  // namespace

Status BackUp(StoreState& store, const std::string& directory) {
  WARMSTONE_RETURN_IF_ERROR(store.PrepareToWrite());
  WARMSTONE_RETURN_IF_ERROR(store.placement().CheckOutsideFlash(directory));
  return WriteNewStore(store.directory().file_system(), directory,
                       [&](const Directory& target) { return BackupWriter(store, target).Run(); });
}

}  // namespace warmstone
