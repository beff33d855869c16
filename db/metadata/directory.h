// A store's directory: what it holds, who may write in it, and how it is emptied.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "warmstone/status.h"

namespace rocksdb {
class FileLock;
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

enum class DirectoryKind {
  kMissing,
  kVacant,  // Empty, but for what an unfinished creation leaves, flash and lost+found.
  kDatabase,
  kRemains,  // A database's files without its CURRENT or its MANIFEST.
  kForeign,
};

// Borrows its file system.
class Directory {
 public:
  // `path` is absolute.
  Directory(rocksdb::FileSystem& file_system, std::string path)
      : file_system_(&file_system), path_(std::move(path)) {}

  rocksdb::FileSystem& file_system() const { return *file_system_; }
  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

  // These two fail with kNotFound if there is no such directory or file.
  Result<std::vector<std::string>> List() const;
  Result<std::string> Read(std::string_view name) const;
  // Durably, and so that any reader, and any crash, finds the old contents or the new.
  Status Replace(std::string_view name, std::string_view contents) const;

  // True only if it is certain. A link that leads nowhere is lacking.
  bool Lacks(std::string_view name) const;
  // These two are durable only after Sync(). Deleting what is not there succeeds.
  Status Rename(std::string_view from, std::string_view to) const;
  Status Delete(std::string_view name) const;
  Status Sync() const;
  // Creates the last component, if it is missing.
  Status Create() const;

  // The names of the write-ahead logs; none if the directory is missing.
  Result<std::vector<std::string>> ListLogs() const;
  // Overlooks flash directories inside: those in use, and `flash_paths`.
  Result<DirectoryKind> Inspect(const std::vector<std::string>& flash_paths = {}) const;
  // Deletes the database's files but LOCK, which the caller holds.
  Status DeleteDatabase() const;
  // The caller holds the lock. The directory stays if it holds anything else.
  void RemoveLockFile(bool and_directory) const;

 private:
  rocksdb::FileSystem* file_system_;
  std::string path_;
};

// Whether a database needs the file of that name, rather than merely leaves it lying about.
bool IsDatabaseFile(std::string_view name);

// Fails with kInvalidArgument for an empty path or one with a NUL.
Result<std::string> AbsolutePath(const std::string& path);

// Owns the LOCK file of a directory. RocksDB would take it only after rotating the LOG, which may
// be that of a running store.
class DirectoryLock {
 public:
  // Fails with kBusy if this process or another holds it.
  static Result<std::unique_ptr<DirectoryLock>> Take(const Directory& directory);
  DirectoryLock(rocksdb::FileSystem& file_system, rocksdb::FileLock* lock)
      : file_system_(file_system), lock_(lock) {}
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

 private:
  rocksdb::FileSystem& file_system_;
  rocksdb::FileLock* lock_;
};

// Grants every lock without taking it, for a RocksDB whose owner holds the DirectoryLock.
std::shared_ptr<rocksdb::FileSystem> NewLockedFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace warmstone
