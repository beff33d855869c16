#include "db/metadata/directory.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "cache/volume/flash_path.h"
#include "db/metadata/table_settings.h"
#include "db/rocksdb_status.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

enum class FileKind {
  kCurrent,
  kManifest,
  kData,        // Written only once CURRENT exists.
  kIncidental,  // The database's, but holds nothing that could be lost.
  kLock,
  kOther,
};

bool IsNumbered(std::string_view name, std::string_view prefix, std::string_view suffix) {
  if (!name.starts_with(prefix)) return false;
  name.remove_prefix(prefix.size());
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return ParseUnsigned(name).has_value();
}

bool IsLog(std::string_view name) { return IsNumbered(name, "", ".log"); }

bool IsWarmstoneFile(std::string_view name) {
  if (!name.starts_with(kTableSettingsFile)) return false;
  name.remove_prefix(kTableSettingsFile.size());
  if (name.ends_with(".new")) name.remove_suffix(4);
  return name.empty() || name == ".probe" || name == ".backup" || name == ".generation" ||
         name == ".statistics" || name == ".synced" || name == ".repair" ||
         name.starts_with(".site-") || name.starts_with(".draft-") || name.starts_with(".lent-");
}

FileKind KindOf(std::string_view name) {
  if (name == "CURRENT") return FileKind::kCurrent;
  if (name == "LOCK") return FileKind::kLock;
  if (IsNumbered(name, "MANIFEST-", "")) return FileKind::kManifest;
  if (IsLog(name) || IsNumbered(name, "", ".sst") || IsNumbered(name, "", ".ldb") ||
      IsNumbered(name, "", ".blob")) {
    return FileKind::kData;
  }
  if (name == "IDENTITY" || name == "LOG" || name == "LOG.old" || name == "CURRENT.new" ||
      IsNumbered(name, "OPTIONS-", ".new") || IsNumbered(name, "MANIFEST-", ".new") ||
      IsNumbered(name, "LOG.old.", "") || IsNumbered(name, "OPTIONS-", "") ||
      IsNumbered(name, "OPTIONS-", ".dbtmp") || IsNumbered(name, "", ".dbtmp") ||
      IsNumbered(name, "", ".sst.trash") || IsWarmstoneFile(name)) {
    return FileKind::kIncidental;
  }
  return FileKind::kOther;
}

bool ContainsAny(const std::string& directory, const std::vector<std::string>& paths) {
  const std::string prefix = CanonicalPath(directory) + "/";
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return (CanonicalPath(path) + "/").starts_with(prefix);
  });
}

Status NotFoundOr(const rocksdb::Status& status, const std::string& path) {
  if (status.IsNotFound() || status.IsPathNotFound()) {
    return {StatusCode::kNotFound, path + " does not exist"};
  }
  return FromRocksDb(status);
}

class LockedFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneLockedFileSystem"; }

  rocksdb::IOStatus LockFile(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                             rocksdb::FileLock** lock, rocksdb::IODebugContext* /*dbg*/) override {
    *lock = &granted_;
    return rocksdb::IOStatus::OK();
  }
  rocksdb::IOStatus UnlockFile(rocksdb::FileLock* /*lock*/, const rocksdb::IOOptions& /*options*/,
                               rocksdb::IODebugContext* /*dbg*/) override {
    return rocksdb::IOStatus::OK();
  }

 private:
  rocksdb::FileLock granted_;
};

}  // namespace

Result<std::vector<std::string>> Directory::List() const {
  std::vector<std::string> names;
  const rocksdb::Status status = file_system_->GetChildren(path_, {}, &names, nullptr);
  if (!status.ok()) return NotFoundOr(status, path_);
  return names;
}

Result<std::string> Directory::Read(std::string_view name) const {
  std::string contents;
  const rocksdb::Status status = rocksdb::ReadFileToString(file_system_, *this / name, &contents);
  if (!status.ok()) return NotFoundOr(status, *this / name);
  return contents;
}

Status Directory::Replace(std::string_view name, std::string_view contents) const {
  const std::string draft = std::string(name) + ".new";
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(rocksdb::WriteStringToFile(
      file_system_, ToSlice(contents), *this / draft, /*should_sync=*/true)));
  WARMSTONE_RETURN_IF_ERROR(Rename(draft, name));
  return Sync();
}

bool Directory::Lacks(std::string_view name) const {
  // FileExists() says the same of a file that we have no right to see.
  uint64_t bytes = 0;
  const rocksdb::Status status = file_system_->GetFileSize(*this / name, {}, &bytes, nullptr);
  return status.IsNotFound() || status.IsPathNotFound();
}

Status Directory::Rename(std::string_view from, std::string_view to) const {
  return FromRocksDb(file_system_->RenameFile(*this / from, *this / to, {}, nullptr));
}

Status Directory::Delete(std::string_view name) const {
  const Status status = NotFoundOr(file_system_->DeleteFile(*this / name, {}, nullptr), path_);
  return status.not_found() ? Status() : status;
}

Status Directory::Sync() const {
  std::unique_ptr<rocksdb::FSDirectory> directory;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(file_system_->NewDirectory(path_, {}, &directory, nullptr)));
  return FromRocksDb(directory->Fsync({}, nullptr));
}

Status Directory::Create() const {
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system_->CreateDirIfMissing(path_, {}, nullptr)));
  // We may have no right to read the parent, which is no reason to fail.
  static_cast<void>(Directory(*file_system_, path_.substr(0, path_.rfind('/'))).Sync());
  return {};
}

Result<std::vector<std::string>> Directory::ListLogs() const {
  Result<std::vector<std::string>> names = List();
  if (names.status().not_found()) return std::vector<std::string>();
  if (names.ok()) std::erase_if(*names, [](const std::string& name) { return !IsLog(name); });
  return names;
}

Result<DirectoryKind> Directory::Inspect(const std::vector<std::string>& flash_paths) const {
  const Result<std::vector<std::string>> names = List();
  if (names.status().not_found()) {
    const bool is_file = file_system_->FileExists(path_, {}, nullptr).ok();
    return is_file ? DirectoryKind::kForeign : DirectoryKind::kMissing;
  }
  WARMSTONE_RETURN_IF_ERROR(names.status());
  const auto has = [&](FileKind kind) {
    return std::any_of(names->begin(), names->end(),
                       [&](const std::string& name) { return KindOf(name) == kind; });
  };
  if (has(FileKind::kCurrent) && has(FileKind::kManifest)) return DirectoryKind::kDatabase;
  for (const std::string& name : *names) {
    if (KindOf(name) != FileKind::kOther || name == "lost+found") continue;
    if (name.starts_with("WARMSTONE.damaged-")) continue;
    const std::string flash_file = *this / name + "/" + std::string(kFlashFileName);
    if (file_system_->FileExists(flash_file, {}, nullptr).ok()) continue;
    if (!ContainsAny(*this / name, flash_paths)) return DirectoryKind::kForeign;
  }
  if (!has(FileKind::kData) && !has(FileKind::kCurrent)) return DirectoryKind::kVacant;
  // Anybody might name a file CURRENT or 1.log.
  return has(FileKind::kLock) || has(FileKind::kManifest) ? DirectoryKind::kRemains
                                                          : DirectoryKind::kForeign;
}

Status Directory::DeleteDatabase() const {
  const Result<std::vector<std::string>> names = List();
  WARMSTONE_RETURN_IF_ERROR(names.status());
  // With CURRENT gone first, an interruption never leaves part of a database that opens.
  for (const FileKind kind :
       {FileKind::kCurrent, FileKind::kIncidental, FileKind::kManifest, FileKind::kData}) {
    for (const std::string& name : *names) {
      if (KindOf(name) != kind) continue;
      WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system_->DeleteFile(*this / name, {}, nullptr)));
    }
  }
  return {};
}

void Directory::RemoveLockFile(bool and_directory) const {
  static_cast<void>(Delete("LOCK"));
  if (and_directory) file_system_->DeleteDir(path_, {}, nullptr).PermitUncheckedError();
}

bool IsDatabaseFile(std::string_view name) {
  const FileKind kind = KindOf(name);
  return kind == FileKind::kCurrent || kind == FileKind::kManifest || kind == FileKind::kData ||
         IsNumbered(name, "OPTIONS-", "") || name == kTableSettingsFile;
}

Result<std::string> AbsolutePath(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return InvalidArgument(Quote(path) + " is not a directory's name");
  }
  std::error_code error;
  std::string absolute = std::filesystem::absolute(path, error).string();
  if (error) return ErrnoStatus(path, error.value());
  while (absolute.size() > 1 && absolute.back() == '/') absolute.pop_back();
  return absolute;
}

Result<std::unique_ptr<DirectoryLock>> DirectoryLock::Take(const Directory& directory) {
  // Within a process, RocksDB tells locks apart by the spelling of their paths.
  const std::string path = CanonicalPath(directory.path()) + "/LOCK";
  rocksdb::FileLock* lock = nullptr;
  const Status status = FromRocksDb(directory.file_system().LockFile(path, {}, &lock, nullptr));
  if (status.ok()) return std::make_unique<DirectoryLock>(directory.file_system(), lock);
  // RocksDB gives contention no code of its own.
  const std::string& message = status.message();
  if (message.starts_with("lock hold by current process") ||
      message.starts_with("While lock file")) {
    return Status(StatusCode::kBusy,
                  directory.path() + " is open for writing elsewhere (" + message + ")");
  }
  return status;
}

DirectoryLock::~DirectoryLock() {
  file_system_.UnlockFile(lock_, {}, nullptr).PermitUncheckedError();
}

std::shared_ptr<rocksdb::FileSystem> NewLockedFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<LockedFileSystem>(base);
}

}  // namespace warmstone
