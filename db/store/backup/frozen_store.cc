#include "db/store/backup/frozen_store.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/placement/descriptor_pool.h"
#include "db/store/placement/links.h"
#include "db/store/placement/placed_directory.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr int kMostFreezeAttempts = 200;

bool IsFrozenKind(std::string_view name) {
  return name == "CURRENT" || name == kTableSettingsFile || name == kSyncMarksFile ||
         name.starts_with("MANIFEST-") || name.starts_with("OPTIONS-") || name.ends_with(".log") ||
         IsTableOrBlobFile(name);
}

class Freezer {
 public:
  Freezer(const Directory& directory, const Directory& log_directory)
      : directory_(directory), log_directory_(log_directory) {}

  // Fails with kBusy if the writer got in the way.
  Result<FrozenFiles> Try() {
    const Result<std::string> stamp = ReadManifestStamp(directory_);
    Status status = stamp.ok() ? HoldRecords() : stamp.status();
    bool overtaken =
        ReadManifestStamp(directory_).value_or("") != stamp.value_or("") || status.not_found();
    if (status.ok() && !overtaken) {
      // That may take long, but they are pinned, and so the MANIFEST may change meanwhile.
      status = HoldTableFiles();
      overtaken = status.not_found();
    }
    if (overtaken) {
      return Status(StatusCode::kBusy, directory_.path() +
                                           " changes faster than a follower can take hold of it" +
                                           (status.ok() ? "" : " (" + status.message() + ")"));
    }
    return status.ok() ? Result<FrozenFiles>(std::move(files_)) : status;
  }

 private:
  // All but the table and blob files, which it only lists.
  Status HoldRecords() {
    // The marks come first, so that they claim no more than is held.
    for (const std::string_view name : {kSyncMarksFile, kTableSettingsFile}) {
      const Status remembered = Remember(name).status();
      if (!remembered.not_found()) WARMSTONE_RETURN_IF_ERROR(remembered);
    }
    WARMSTONE_ASSIGN_OR_RETURN(const std::string current, Remember("CURRENT"));
    const Result<std::string> manifest = ManifestNamedBy(current);
    if (!manifest.ok()) return NamingFile(directory_ / "CURRENT", manifest.status());
    manifest_name_ = *manifest;
    WARMSTONE_RETURN_IF_ERROR(Hold(directory_, manifest_name_));
    WARMSTONE_ASSIGN_OR_RETURN(const std::string options, NewestOptionsFile(directory_));
    if (!options.empty()) WARMSTONE_RETURN_IF_ERROR(Hold(directory_, options));

    // Newest first: a log is complete before the next gets a record, so this leaves no gap.
    WARMSTONE_ASSIGN_OR_RETURN(std::vector<std::string> logs, log_directory_.ListLogs());
    std::ranges::sort(logs, std::greater(), FileNumberOf);
    for (const std::string& name : logs) {
      const Status held = Hold(log_directory_, name);
      // The marks will tell whether a placed log that has gone was needed.
      const bool dangles = held.not_found() && ReadLink(log_directory_, name);
      if (!dangles || ReadCurrentSyncMarks(directory_).empty()) WARMSTONE_RETURN_IF_ERROR(held);
    }
    // A listing may miss a name that is made meanwhile, and yet have a later one.
    WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> again, log_directory_.ListLogs());
    if (!std::ranges::is_permutation(logs, again)) {
      return {StatusCode::kNotFound, "its logs have changed"};
    }

    WARMSTONE_ASSIGN_OR_RETURN(table_files_, directory_.ListWhere(IsTableOrBlobFile));
    return {};
  }

  // Damage to the MANIFEST is left for a survey of the frozen files to report.
  Status HoldTableFiles() {
    const auto frozen = NewFrozenFileSystem(directory_, files_);
    ManifestReader reader;
    WARMSTONE_RETURN_IF_ERROR(LogScan(manifest_name_, SIZE_MAX)
                                  .Continue({*frozen, directory_.path()},
                                            [&](std::string_view edit) { reader.Add(edit); }));
    const LiveFiles needed = LiveFilesOf(reader.manifest());
    const auto pool = std::make_shared<DescriptorPool>(directory_.BorrowFileSystem(),
                                                       DescriptorPool::Writer::kAnother);
    for (const std::string& name : table_files_) {
      const Status held = Hold({*pool, directory_.path()}, name);
      if (!held.not_found() || needed.contains(name)) WARMSTONE_RETURN_IF_ERROR(held);
    }
    pin_->KeepOnly(needed, table_files_);
    return {};
  }

  Result<std::string> Remember(std::string_view name) {
    Result<std::string> text = directory_.Read(name);
    if (text.ok()) files_[std::string(name)] = {.bytes = text->size(), .text = *text};
    return text;
  }

  // Fails with kNotFound if the file has gone.
  Status Hold(const Directory& home, const std::string& name) {
    rocksdb::FileSystem& file_system = home.file_system();
    const std::string path = home / name;
    uint64_t bytes = 0;
    std::unique_ptr<FSRandomAccessFile> contents;
    IOStatus status = file_system.NewRandomAccessFile(path, {}, &contents, nullptr);
    if (status.ok()) status = file_system.GetFileSize(path, {}, &bytes, nullptr);
    if (status.IsPathNotFound()) return {StatusCode::kNotFound, path + " has gone"};
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(status));
    files_[name] = {bytes, std::move(contents), "", PlacedIn(home, name), pin_};
    return {};
  }

  const Directory& directory_;
  const Directory& log_directory_;
  const std::shared_ptr<const FilePin> pin_ = std::make_shared<FilePin>(directory_.path());
  std::string manifest_name_;
  std::vector<std::string> table_files_;
  FrozenFiles files_;
};

class FrozenReader final : public FSRandomAccessFile, public FSSequentialFile {
 public:
  explicit FrozenReader(FrozenFile file) : file_(std::move(file)) {}

  IOStatus Read(uint64_t offset, size_t wanted, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    const size_t bytes = std::min<uint64_t>(wanted, file_.bytes - std::min(offset, file_.bytes));
    // RocksDB takes a read of nothing for a failure.
    if (bytes > 0 && file_.opened)
      return file_.opened->Read(offset, bytes, options, result, scratch, debug);
    *result = {scratch, bytes > 0 ? file_.text.copy(scratch, bytes, offset) : 0};
    return IOStatus::OK();
  }

  IOStatus Read(size_t wanted, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* debug) override {
    IOStatus status = Read(position_, wanted, options, result, scratch, debug);
    return status.ok() ? Skip(result->size()) : status;
  }

  IOStatus Skip(uint64_t bytes) override {
    position_ += bytes;
    return IOStatus::OK();
  }

 private:
  const FrozenFile file_;
  uint64_t position_ = 0;
};

class FrozenFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  FrozenFileSystem(const Directory& directory, FrozenFiles files)
      : FileSystemWrapper(directory.BorrowFileSystem()),
        home_(directory.path()),
        files_(std::move(files)) {}

  const char* Name() const override { return "WarmstoneFrozenFileSystem"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<FSSequentialFile>* file,
                             IODebugContext* debug) override {
    return IsFrozen(path) ? Open(path, *file)
                          : target()->NewSequentialFile(path, options, file, debug);
  }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    return IsFrozen(path) ? Open(path, *file)
                          : target()->NewRandomAccessFile(path, options, file, debug);
  }

  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) override {
    if (!IsFrozen(path)) return target()->GetFileSize(path, options, bytes, debug);
    if (!files_.contains(LeafOf(path))) return IOStatus::PathNotFound(path);
    *bytes = files_.at(LeafOf(path)).bytes;
    return IOStatus::OK();
  }

  IOStatus FileExists(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    if (!IsFrozen(path)) return target()->FileExists(path, options, debug);
    return files_.contains(LeafOf(path)) ? IOStatus::OK() : IOStatus::NotFound(path);
  }

  IOStatus GetChildren(const std::string& path, const IOOptions& options,
                       std::vector<std::string>* names, IODebugContext* debug) override {
    IOStatus status = target()->GetChildren(path, options, names, debug);
    if (!status.ok() || path != home_) return status;
    std::erase_if(*names, IsFrozenKind);
    for (const auto& [name, file] : files_) names->push_back(name);
    return IOStatus::OK();
  }

 private:
  bool IsFrozen(const std::string& path) const {
    return ParentOf(path) == home_ && IsFrozenKind(LeafOf(path));
  }

  template <typename File>
  IOStatus Open(const std::string& path, std::unique_ptr<File>& file) const {
    if (!files_.contains(LeafOf(path))) return IOStatus::PathNotFound(path);
    file = std::make_unique<FrozenReader>(files_.at(LeafOf(path)));
    return IOStatus::OK();
  }

  const std::string home_;
  const FrozenFiles files_;
};

}  // namespace

Result<FrozenFiles> FreezeFiles(const Directory& directory, const Directory& log_directory) {
  for (int attempt = 1;; ++attempt) {
    Result<FrozenFiles> files = Freezer(directory, log_directory).Try();
    if (files.status().code() != StatusCode::kBusy || attempt == kMostFreezeAttempts) return files;
  }
}

std::shared_ptr<rocksdb::FileSystem> NewFrozenFileSystem(const Directory& directory,
                                                         FrozenFiles files) {
  return std::make_shared<FrozenFileSystem>(directory, std::move(files));
}

std::string PlacedIn(const Directory& directory, const std::string& name) {
  const std::optional<Link> link = ReadLink(directory, name);
  return link && PlacedDirectory::IsPlacedFile(link->target) ? ParentOf(ParentOf(link->target))
                                                             : "";
}

}  // namespace warmstone
