#include "db/store/metadata/directory.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "cache/volume/flash_path.h"
#include "db/refill/record_format.h"
#include "db/rocks/status.h"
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
  kSubdirectory,  // Of files that the database has set aside.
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

// RocksDB renames a file that it deletes slowly, and may add a number to keep the name unique.
bool IsTrashOf(std::string_view name, std::string_view extension) {
  const size_t dot = name.find(extension);
  return name.ends_with(".trash") && dot != name.npos && IsNumbered(name.substr(0, dot), "", "");
}

bool IsWarmstoneFile(std::string_view name) {
  if (name.ends_with(".new")) name.remove_suffix(4);
  if (name == kHotPartStem || HotPartName::Parse(name)) return true;
  return name == kTableSettingsFile || name == kSyncMarksFile || name == kFlashRecordFile ||
         name == kFlashKeyFile || name == kDictionariesFile || name == kGenerationFile ||
         name == kInventoryFile || name == kStatisticsFile || name == kUnfinishedRepairFile ||
         name == kStrayBlobsFile || name == "WARMSTONE.probe" || name.starts_with(kAnchorPrefix) ||
         name.starts_with(kDraftPrefix) || name.starts_with(kLentPrefix);
}

FileKind KindOf(std::string_view name) {
  if (name == "CURRENT") return FileKind::kCurrent;
  if (name == "LOCK") return FileKind::kLock;
  if (name == "archive" || name == "lost" || name.starts_with(kDamagedPrefix)) {
    return FileKind::kSubdirectory;
  }
  if (IsNumbered(name, "MANIFEST-", "")) return FileKind::kManifest;
  if (IsLog(name) || IsNumbered(name, "", ".sst") || IsNumbered(name, "", ".ldb") ||
      IsNumbered(name, "", ".blob")) {
    return FileKind::kData;
  }
  if (name == "IDENTITY" || name == "LOG" || name == "LOG.old" || name == "CURRENT.new" ||
      IsNumbered(name, "OPTIONS-", ".new") || IsNumbered(name, "MANIFEST-", ".new") ||
      IsNumbered(name, "LOG.old.", "") || IsNumbered(name, "OPTIONS-", "") ||
      IsNumbered(name, "OPTIONS-", ".dbtmp") || IsNumbered(name, "", ".dbtmp") ||
      IsTrashOf(name, ".sst") || IsTrashOf(name, ".blob") || IsTrashOf(name, ".log") ||
      IsWarmstoneFile(name)) {
    return FileKind::kIncidental;
  }
  return FileKind::kOther;
}

Status NotFoundOr(const rocksdb::Status& status, const std::string& path) {
  if (status.IsNotFound() || status.IsPathNotFound()) {
    return {StatusCode::kNotFound, path + " does not exist"};
  }
  return FromRocksDb(status);
}

}  // namespace

std::shared_ptr<rocksdb::FileSystem> Directory::BorrowFileSystem() const {
  return {file_system_, [](rocksdb::FileSystem*) {}};
}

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

Result<std::vector<std::string>> Directory::ListWhere(const NameFilter& wanted) const {
  Result<std::vector<std::string>> names = List();
  if (names.not_found()) return std::vector<std::string>();
  if (names.ok()) std::erase_if(*names, std::not_fn(wanted));
  return names;
}

Result<uint64_t> Directory::SizeOf(std::string_view name) const {
  uint64_t bytes = 0;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(file_system_->GetFileSize(*this / name, {}, &bytes, nullptr)));
  return bytes;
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

Status Directory::DeleteWhere(const NameFilter& doomed) const {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListWhere(doomed));
  for (const std::string& name : names) WARMSTONE_RETURN_IF_ERROR(Delete(name));
  return {};
}

Status Directory::Sync() const {
  std::unique_ptr<rocksdb::FSDirectory> directory;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(file_system_->NewDirectory(path_, {}, &directory, nullptr)));
  return FromRocksDb(directory->Fsync({}, nullptr));
}

Status Directory::Create() const {
  const rocksdb::IOStatus created = file_system_->CreateDirIfMissing(path_, {}, nullptr);
  if (created.IsPathNotFound()) {
    return {StatusCode::kIoError, path_ + " cannot be created: its parent directory is missing"};
  }
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(created));
  // We may have no right to read the parent, which is no reason to fail.
  static_cast<void>(At(path_.substr(0, path_.rfind('/'))).Sync());
  return {};
}

Result<std::vector<std::string>> Directory::ListLogs() const { return ListWhere(IsLog); }

Result<DirectoryKind> Directory::Inspect(const std::vector<std::string>& flash_paths) const {
  const Result<std::vector<std::string>> names = List();
  if (names.status().not_found()) {
    const bool is_file = file_system_->FileExists(path_, {}, nullptr).ok();
    return is_file ? DirectoryKind::kForeign : DirectoryKind::kMissing;
  }
  WARMSTONE_RETURN_IF_ERROR(names.status());
  const auto has = [&](FileKind kind) { return std::ranges::count(*names, kind, KindOf) > 0; };
  if (has(FileKind::kCurrent) && has(FileKind::kManifest)) return DirectoryKind::kDatabase;
  bool holds_data = has(FileKind::kData) || has(FileKind::kCurrent);
  for (const std::string& name : *names) {
    const FileKind kind = KindOf(name);
    if ((kind != FileKind::kOther && kind != FileKind::kSubdirectory) || name == "lost+found")
      continue;
    const std::string flash_file = *this / name + "/" + std::string(kFlashFileName);
    if (file_system_->FileExists(flash_file, {}, nullptr).ok()) continue;
    const auto is_inside = [&](const auto& path) {
      return IsWithin(CanonicalPath(path), *this / name);
    };
    if (std::ranges::any_of(flash_paths, is_inside)) continue;
    if (kind == FileKind::kOther) return DirectoryKind::kForeign;
    holds_data = true;
  }
  if (!holds_data) return DirectoryKind::kVacant;
  // Anybody might name a file CURRENT, 1.log or archive.
  return has(FileKind::kLock) || has(FileKind::kManifest) ? DirectoryKind::kRemains
                                                          : DirectoryKind::kForeign;
}

// A link of that name may lead to another store's files. Only under a name of ours is all in it
// ours.
Status Directory::DeleteSubdirectory(const std::string& name) const {
  std::error_code unknown;
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(*this / name, unknown)))
    return {};
  const Directory inner = At(*this / name);
  WARMSTONE_RETURN_IF_ERROR(inner.DeleteWhere([&](std::string_view file) {
    const FileKind kind = KindOf(file);
    return (kind != FileKind::kOther && kind != FileKind::kSubdirectory) ||
           name.starts_with(kDamagedPrefix);
  }));
  file_system_->DeleteDir(inner.path(), {}, nullptr).PermitUncheckedError();
  return {};
}

Status Directory::DeleteLogs() const {
  WARMSTONE_RETURN_IF_ERROR(
      DeleteWhere([](std::string_view name) { return IsLog(name) || IsTrashOf(name, ".log"); }));
  return DeleteSubdirectory("archive");
}

Status Directory::DeleteDatabase() const {
  WARMSTONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, List());
  // With CURRENT gone first, an interruption never leaves part of a database that opens.
  for (const FileKind kind : {FileKind::kCurrent, FileKind::kSubdirectory, FileKind::kIncidental,
                              FileKind::kManifest, FileKind::kData}) {
    for (const std::string& name : names) {
      if (KindOf(name) != kind) continue;
      WARMSTONE_RETURN_IF_ERROR(kind == FileKind::kSubdirectory ? DeleteSubdirectory(name)
                                                                : Delete(name));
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
         IsNumbered(name, "OPTIONS-", "") || name == kTableSettingsFile || name == kSyncMarksFile ||
         name == kStrayBlobsFile;
}

Status NotADatabase(const Directory& directory) {
  const std::string refusal = directory.path() + " is not a database, nor an empty directory";
  for (const std::string& name : directory.List().value_or({})) {
    if (directory.At(directory / name).SizeOf("CURRENT").ok()) {
      return InvalidArgument(refusal + "; there is one in " + directory / name);
    }
  }
  return InvalidArgument(refusal);
}

Result<std::string> AbsolutePath(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return InvalidArgument(Quote(path) + " is not a directory's name");
  }
  std::error_code error;
  std::string absolute = std::filesystem::absolute(path, error).string();
  if (error) return ErrnoStatus(path, error.value());
  while (absolute.size() > 1 && absolute.back() == '/') absolute.pop_back();
  return CanonicalPath(absolute);
}

}  // namespace warmstone
