// A store's directory: what it holds, and how it is emptied.
#pragma once

#include <rocksdb/file_system.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/store/metadata/file_names.h"
#include "warmstone/status.h"

namespace warmstone {

enum class DirectoryKind {
  kMissing,
  kVacant,  // Empty, but for what an unfinished creation leaves, flash and lost+found.
  kDatabase,
  kRemains,  // A database's files without its CURRENT or its MANIFEST.
  kForeign,
};

// Puts `path` before the message of a failure.
inline Status NamingFile(const std::string& path, const Status& status) {
  return status.ok() ? status : Status(status.code(), path + ": " + status.message());
}

// Borrows its file system. Safe from many threads.
class Directory {
 public:
  using NameFilter = std::function<bool(std::string_view name)>;

  // `path` is absolute.
  Directory(rocksdb::FileSystem& file_system, std::string path)
      : file_system_(&file_system), path_(std::move(path)) {}

  rocksdb::FileSystem& file_system() const { return *file_system_; }
  // For wrapping. It owns nothing.
  std::shared_ptr<rocksdb::FileSystem> BorrowFileSystem() const;
  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  // Another one, on the same file system.
  Directory At(std::string path) const { return {*file_system_, std::move(path)}; }

  // These three fail with kNotFound if there is no such directory or file.
  Result<std::vector<std::string>> List() const;
  Result<std::string> Read(std::string_view name) const;
  // `parse` makes a Result of the contents. Its failure is given the file's path.
  template <typename Parser>
  auto ReadAs(std::string_view name, const Parser& parse) const -> decltype(parse("")) {
    const Result<std::string> text = Read(name);
    if (!text.ok()) return text.status();
    auto parsed = parse(*text);
    if (parsed.ok()) return parsed;
    return NamingFile(*this / name, parsed.status());
  }
  // None if the directory is missing.
  Result<std::vector<std::string>> ListWhere(const NameFilter& wanted) const;
  Result<uint64_t> SizeOf(std::string_view name) const;
  // Durably, and so that any reader, and any crash, finds the old contents or the new.
  Status Replace(std::string_view name, std::string_view contents) const;

  // True only if it is certain. A link that leads nowhere is lacking.
  bool Lacks(std::string_view name) const;
  // These three are durable only after Sync(). Deleting what is not there succeeds.
  Status Rename(std::string_view from, std::string_view to) const;
  Status Delete(std::string_view name) const;
  Status DeleteWhere(const NameFilter& doomed) const;
  Status Sync() const;
  // Creates the last component, if it is missing.
  Status Create() const;

  // The names of the write-ahead logs; none if the directory is missing.
  Result<std::vector<std::string>> ListLogs() const;
  // Overlooks flash directories inside: those in use, and `flash_paths`.
  Result<DirectoryKind> Inspect(const std::vector<std::string>& flash_paths = {}) const;
  // Deletes the write-ahead logs, with their archive and their trash.
  Status DeleteLogs() const;
  // Deletes the database's files but LOCK, which the caller holds.
  Status DeleteDatabase() const;
  // The caller holds the lock. The directory stays if it holds anything else.
  void RemoveLockFile(bool and_directory) const;

 private:
  Status DeleteSubdirectory(const std::string& name) const;

  rocksdb::FileSystem* file_system_;
  std::string path_;
};

// Whether a database needs the file of that name, rather than merely leaves it lying about.
bool IsDatabaseFile(std::string_view name);

// For DirectoryKind::kForeign.
Status NotADatabase(const Directory& directory);

// What `path` means at this moment, whatever later becomes of the working directory and of the
// links on its way. Fails with kInvalidArgument for an empty path or one with a NUL.
Result<std::string> AbsolutePath(const std::string& path);

}  // namespace warmstone
