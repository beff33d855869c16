#include "db/store/upkeep/check.h"

#include <rocksdb/env.h>

#include <algorithm>
#include <map>
#include <utility>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/store/backup/inventory.h"
#include "db/store/integrity/open_checks.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/directory.h"
#include "db/store/placement/blob_file.h"
#include "db/store/placement/file_copy.h"
#include "db/store/placement/placed_directory.h"
#include "device/device.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Rounds after the first check what compaction has made of the files that it took away meanwhile.
constexpr int kMaxCheckRounds = 4;

// Is told of each read's size before it, and returns whether to go on.
using ReadWatcher = std::function<bool(size_t bytes)>;

class WatchedFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  WatchedFile(std::unique_ptr<FSRandomAccessFile> file, const ReadWatcher& watcher)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), watcher_(watcher) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    if (!watcher_(size)) return IOStatus::IOError("the check was stopped");
    IOOptions background = options;
    background.rate_limiter_priority = rocksdb::Env::IO_LOW;
    return target()->Read(offset, size, background, result, scratch, debug);
  }
  // So that RocksDB makes large reads of its own.
  IOStatus Prefetch(uint64_t, size_t, const IOOptions&, IODebugContext*) override {
    return IOStatus::NotSupported();
  }

 private:
  const ReadWatcher& watcher_;
};

// Reads past the page cache, which may hold a sound copy of what the disk has lost.
class UncachedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  UncachedFileSystem(const std::shared_ptr<FileSystem>& disk, ReadWatcher watcher)
      : FileSystemWrapper(disk), watcher_(std::move(watcher)) {}
  const char* Name() const override { return "WarmstoneUncachedFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    FileOptions direct = options;
    direct.use_direct_reads = true;
    IOStatus status = target()->NewRandomAccessFile(path, direct, file, debug);
    if (!status.ok()) {
      status = target()->NewRandomAccessFile(path, options, file, debug);
      if (!status.ok()) return status;
      (*file)->InvalidateCache(0, 0).PermitUncheckedError();
    }
    *file = std::make_unique<WatchedFile>(std::move(*file), watcher_);
    return status;
  }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file,
                             IODebugContext* debug) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok()) (*file)->InvalidateCache(0, 0).PermitUncheckedError();
    return status;
  }

 private:
  const ReadWatcher watcher_;
};

class FileChecker {
 public:
  FileChecker(const std::shared_ptr<rocksdb::FileSystem>& disk, const ProgressFunction& progress,
              const std::function<Status()>& check_open)
      : disk_(disk),
        progress_(progress),
        check_open_(check_open),
        uncached_(disk, [this](size_t bytes) { return NoteRead(bytes); }) {}

  // A file that seems to be missing may only have been compacted away. So no failure is reported,
  // not even after cancelling, unless the MANIFEST still names its file afterwards.
  Result<CheckResult> Run(const std::string& path) {
    for (int round = 1;; ++round) {
      WARMSTONE_ASSIGN_OR_RETURN(LiveFiles files, ListFiles(Directory(uncached_, path)));
      std::erase_if(verdicts_, [&](const auto& verdict) {
        return !verdict.second.problem.ok() && !files.contains(verdict.first);
      });
      if (cancelled_ || round > kMaxCheckRounds) return Summarize();
      std::erase_if(files, [&](const auto& file) { return verdicts_.contains(file.first); });
      const bool any_failed = CheckAll(files);
      WARMSTONE_RETURN_IF_ERROR(interruption_);
      if (!any_failed) return Summarize();
    }
  }

  // A backup never changes, and its blocks were verified as it was made. So this asks of all its
  // files, the log and the MANIFEST too, what a restore will: that they are as they were then.
  Result<CheckResult> RunOnBackup(const Directory& backup) {
    WARMSTONE_ASSIGN_OR_RETURN(const Inventory inventory, ReadInventory(backup));
    // Only for the names of the tables: the MANIFEST may be the damaged file.
    const Result<Survey> survey = Survey::Take(backup, backup);
    LiveFiles table_files = survey.ok() ? LiveFilesOf(survey->manifest()) : LiveFiles();
    LiveFiles files;
    for (const BackedUpFile& file : inventory) {
      const std::string path = backup / file.name;
      files[path] = {table_files[file.name].table, file.bytes};
      checksums_[path] = file.checksum;
    }
    CheckAll(files);
    WARMSTONE_RETURN_IF_ERROR(interruption_);
    return Summarize();
  }

 private:
  struct Verdict {
    LiveFile file;
    Status problem;
  };

  bool stopped() const { return cancelled_ || !interruption_.ok(); }

  // The table and blob files, by path. On the way it checks the MANIFEST, logs and settings.
  Result<LiveFiles> ListFiles(const Directory& directory) {
    WARMSTONE_ASSIGN_OR_RETURN(const Survey survey,
                               Survey::Take(directory, FindLogDirectory(directory)));
    if (!survey.has_manifest() || !directory.Lacks(kUnfinishedRepairFile)) return survey.Verdict();
    other_damage_ = survey.damaged();
    if (const Status settings = ReadTableSettings(directory).status(); !settings.ok()) {
      other_damage_.push_back({"", directory / kTableSettingsFile, settings});
    }
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<Link> links, ListLinks(directory));
    for (const PlacedDirectoryPtr& placed : PlacedDirectory::Anchored(directory, links)) {
      if (!placed->IsLinkedTo(links)) continue;
      DamagedFile damage = placed->CheckOwnership();
      const bool is_copy = damage.problem.code() == StatusCode::kBusy;
      // A writer may have emptied and removed it meanwhile.
      if (damage.problem.ok() || is_copy || !placed->IsLinkedTo(ListLinks(directory).value_or({})))
        continue;
      other_damage_.push_back(std::move(damage));
    }
    LiveFiles files;
    for (const auto& [name, file] : LiveFilesOf(survey.manifest())) files[directory / name] = file;
    return files;
  }

  // Returns whether any failed.
  bool CheckAll(const LiveFiles& files) {
    for (const auto& [path, file] : files) total_bytes_ += file.bytes;
    bool any_failed = false;
    for (const auto& [path, file] : files) {
      end_of_file_bytes_ = done_bytes_ + file.bytes;
      Status problem = NoteRead(0) ? Verify(path, file) : Status();
      if (!problem.ok()) problem = Verify(path, file);  // It may have been on the move.
      if (stopped()) break;
      done_bytes_ = end_of_file_bytes_;
      any_failed = any_failed || !problem.ok();
      verdicts_[path] = {file, std::move(problem)};
    }
    return any_failed;
  }

  Status Verify(const std::string& path, const LiveFile& file) {
    WARMSTONE_RETURN_IF_ERROR(CheckFileSize(*disk_, path, file.bytes));
    if (const auto known = checksums_.find(path); known != checksums_.end()) {
      return VerifyWhole(path, file.bytes, known->second);
    }
    return path.ends_with(".sst") ? VerifyTableFile(uncached_, path, file.largest_sequence)
                                  : BlobFile::Verify(uncached_, path, file.table_id);
  }

  Status VerifyWhole(const std::string& path, uint64_t bytes, uint64_t expected_checksum) {
    std::unique_ptr<FSRandomAccessFile> file;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(uncached_.NewRandomAccessFile(path, {}, &file, nullptr)));
    AlignedBuffer buffer(FileChecksum::kPieceBytes);
    FileChecksum checksum;
    for (uint64_t offset = 0; offset < bytes; offset += FileChecksum::kPieceBytes) {
      rocksdb::Slice piece;
      WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
          file->Read(offset, FileChecksum::kPieceBytes, {}, &piece, buffer.data(), nullptr)));
      checksum.Add(piece.ToStringView());
    }
    if (checksum.value() == expected_checksum) return {};
    return {StatusCode::kCorruption, "the file has changed since the backup"};
  }

  bool NoteRead(size_t bytes) {
    if (stopped()) return false;
    cancelled_ = progress_ && !progress_(done_bytes_, total_bytes_);
    interruption_ = check_open_();
    done_bytes_ = std::min(done_bytes_ + bytes, end_of_file_bytes_);
    return !stopped();
  }

  CheckResult Summarize() const {
    CheckResult result{other_damage_.size(), 0, other_damage_, cancelled_};
    for (const auto& [path, verdict] : verdicts_) {
      ++result.files;
      result.bytes += verdict.file.bytes;
      if (!verdict.problem.ok())
        result.damaged.push_back({verdict.file.table, path, verdict.problem});
    }
    if (progress_ && !cancelled_) progress_(total_bytes_, total_bytes_);
    return result;
  }

  const std::shared_ptr<rocksdb::FileSystem>& disk_;
  const ProgressFunction& progress_;
  const std::function<Status()>& check_open_;
  UncachedFileSystem uncached_;

  std::map<std::string, Verdict> verdicts_;    // By path.
  std::map<std::string, uint64_t> checksums_;  // Likewise, of a backup's files.
  std::vector<DamagedFile> other_damage_;      // Not of table files.
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t end_of_file_bytes_ = 0;  // What done_bytes_ will be after the file in hand.
  bool cancelled_ = false;
  Status interruption_;
};

}  // namespace

Result<CheckResult> CheckTableFiles(const std::shared_ptr<rocksdb::FileSystem>& disk,
                                    const std::string& path, const ProgressFunction& progress,
                                    const std::function<Status()>& check_open) {
  const Directory directory(*disk, path);
  if (!directory.Lacks(kInventoryFile) && !directory.Lacks("CURRENT")) {
    return FileChecker(disk, progress, check_open).RunOnBackup(directory);
  }
  WARMSTONE_ASSIGN_OR_RETURN(const DirectoryKind kind, directory.Inspect());
  if (kind != DirectoryKind::kDatabase && kind != DirectoryKind::kRemains) {
    return Status(StatusCode::kNotFound, "there is no store in " + path);
  }
  return FileChecker(disk, progress, check_open).Run(path);
}

}  // namespace warmstone
