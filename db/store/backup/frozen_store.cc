#include "db/store/backup/frozen_store.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "db/rocks/status.h"
#include "db/store/integrity/survey.h"
#include "db/store/metadata/stored_options.h"
#include "db/store/metadata/table_settings.h"
#include "db/store/placement/links.h"
#include "db/store/placement/placed_directory.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr int kMostFreezeAttempts = 200;

bool IsFrozenKind(std::string_view name) {
  return name == "CURRENT" || name == kTableSettingsFile || name == kSyncMarksFile ||
         name.starts_with("MANIFEST-") || name.starts_with("OPTIONS-") || name.ends_with(".log") ||
         name.ends_with(".sst") || name.ends_with(".blob");
}

class FileInMemory final : public rocksdb::FSRandomAccessFile {
 public:
  explicit FileInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  IOStatus Read(uint64_t offset, size_t wanted, const IOOptions& /*options*/,
                rocksdb::Slice* result, char* scratch, IODebugContext* /*debug*/) const override {
    *result = {scratch, bytes_.copy(scratch, wanted, offset)};
    return IOStatus::OK();
  }

 private:
  const std::string bytes_;
};

class Freezer {
 public:
  Freezer(const Directory& directory, const Directory& log_directory)
      : directory_(directory), log_directory_(log_directory) {}

  // Fails with kBusy if the writer got in the way.
  Result<FrozenFiles> Try() {
    const Result<std::string> stamp = ReadManifestStamp(directory_);
    Status status = stamp.ok() ? HoldAll() : stamp.status();
    if (ReadManifestStamp(directory_).value_or("") != stamp.value_or("") || status.not_found()) {
      return Status(StatusCode::kBusy, directory_.path() +
                                           " changes faster than a follower can take hold of it" +
                                           (status.ok() ? "" : " (" + status.message() + ")"));
    }
    return status.ok() ? Result<FrozenFiles>(std::move(files_)) : status;
  }

 private:
  Status HoldAll() {
    // The marks come first, so that they claim no more than is held.
    for (const std::string_view name : {kSyncMarksFile, kTableSettingsFile}) {
      const Status remembered = Remember(name).status();
      if (!remembered.not_found()) WARMSTONE_RETURN_IF_ERROR(remembered);
    }
    const Result<std::string> current = Remember("CURRENT");
    WARMSTONE_RETURN_IF_ERROR(current.status());
    WARMSTONE_RETURN_IF_ERROR(Hold(directory_, std::string(Trim(*current))));
    const Result<std::string> options = NewestOptionsFile(directory_);
    WARMSTONE_RETURN_IF_ERROR(options.status());
    if (!options->empty()) WARMSTONE_RETURN_IF_ERROR(Hold(directory_, *options));

    // Newest first: a log is complete before the next gets a record, so this leaves no gap.
    Result<std::vector<std::string>> logs = log_directory_.ListLogs();
    WARMSTONE_RETURN_IF_ERROR(logs.status());
    std::ranges::sort(*logs, [](const std::string& left, const std::string& right) {
      return left.size() != right.size() ? left.size() > right.size() : left > right;
    });
    for (const std::string& name : *logs) {
      const Status held = Hold(log_directory_, name);
      // The marks will tell whether a placed log that has gone was needed.
      const bool dangles = held.not_found() && ReadLink(log_directory_, name);
      if (!dangles || ReadCurrentSyncMarks(directory_).empty()) WARMSTONE_RETURN_IF_ERROR(held);
    }
    // A listing may miss a name that is made meanwhile, and yet have a later one.
    const Result<std::vector<std::string>> again = log_directory_.ListLogs();
    WARMSTONE_RETURN_IF_ERROR(again.status());
    if (!std::ranges::is_permutation(*logs, *again)) {
      return {StatusCode::kNotFound, "its logs have changed"};
    }

    const Result<std::vector<std::string>> names = directory_.List();
    WARMSTONE_RETURN_IF_ERROR(names.status());
    for (const std::string& name : *names) {
      if (name.ends_with(".sst") || name.ends_with(".blob")) {
        WARMSTONE_RETURN_IF_ERROR(Hold(directory_, name));
      }
    }
    return {};
  }

  // For a file that changes under its name.
  Result<std::string> Remember(std::string_view name) {
    Result<std::string> text = directory_.Read(name);
    if (text.ok())
      files_[std::string(name)] = {std::make_shared<FileInMemory>(*text), text->size()};
    return text;
  }

  // Fails with kNotFound if the file has gone.
  Status Hold(const Directory& home, const std::string& name) {
    rocksdb::FileSystem& file_system = home.file_system();
    const std::string path = home / name;
    uint64_t bytes = 0;
    std::unique_ptr<rocksdb::FSRandomAccessFile> contents;
    IOStatus status = file_system.NewRandomAccessFile(path, {}, &contents, nullptr);
    if (status.ok()) status = file_system.GetFileSize(path, {}, &bytes, nullptr);
    if (status.IsPathNotFound()) return {StatusCode::kNotFound, path + " has gone"};
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(status));
    files_[name] = {std::move(contents), bytes, PlacedIn(home, name)};
    return {};
  }

  const Directory& directory_;
  const Directory& log_directory_;
  FrozenFiles files_;
};

class FrozenRandomReader final : public rocksdb::FSRandomAccessFile {
 public:
  explicit FrozenRandomReader(FrozenFile file) : file_(std::move(file)) {}

  IOStatus Read(uint64_t offset, size_t wanted, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    const uint64_t left = file_.bytes - std::min(offset, file_.bytes);
    if (left == 0 || wanted == 0) {  // RocksDB takes a read of nothing for a failure.
      *result = {scratch, 0};
      return IOStatus::OK();
    }
    return file_.contents->Read(offset, std::min<uint64_t>(wanted, left), options, result, scratch,
                                debug);
  }

 private:
  const FrozenFile file_;
};

class FrozenSequentialReader final : public rocksdb::FSSequentialFile {
 public:
  explicit FrozenSequentialReader(FrozenFile file) : reader_(std::move(file)) {}

  IOStatus Read(size_t wanted, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* debug) override {
    IOStatus status = reader_.Read(offset_, wanted, options, result, scratch, debug);
    if (status.ok()) offset_ += result->size();
    return status;
  }

  IOStatus Skip(uint64_t bytes) override {
    offset_ += bytes;
    return IOStatus::OK();
  }

 private:
  const FrozenRandomReader reader_;
  uint64_t offset_ = 0;
};

class FrozenFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  FrozenFileSystem(const Directory& directory, FrozenFiles files)
      : FileSystemWrapper(directory.BorrowFileSystem()),
        home_(directory.path()),
        files_(std::move(files)) {}

  const char* Name() const override { return "WarmstoneFrozenFileSystem"; }

  IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* debug) override {
    if (!IsFrozen(path)) return target()->NewSequentialFile(path, options, file, debug);
    return With(path, [&](const FrozenFile& held) {
      *file = std::make_unique<FrozenSequentialReader>(held);
    });
  }

  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    if (!IsFrozen(path)) return target()->NewRandomAccessFile(path, options, file, debug);
    return With(
        path, [&](const FrozenFile& held) { *file = std::make_unique<FrozenRandomReader>(held); });
  }

  IOStatus GetFileSize(const std::string& path, const IOOptions& options, uint64_t* bytes,
                       IODebugContext* debug) override {
    if (!IsFrozen(path)) return target()->GetFileSize(path, options, bytes, debug);
    return With(path, [&](const FrozenFile& held) { *bytes = held.bytes; });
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

  template <typename Use>
  IOStatus With(const std::string& path, Use use) const {
    const auto found = files_.find(LeafOf(path));
    if (found == files_.end()) return IOStatus::PathNotFound(path);
    use(found->second);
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
