#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cache/flash_cache.h"
#include "db/sst/table_format.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {

class TableFile;

// The label of its entries on flash.
inline uint32_t GroupOf(const FileIdentity& file) { return static_cast<uint32_t>(file[0] >> 32); }

// What is known of one table file, under whichever names and however often it is open.
struct FileRecord {
  FileRecord(TableLayout table_layout, const std::atomic<CachePolicy>& family_policy)
      : layout(std::move(table_layout)), policy(family_policy) {}

  const TableLayout layout;
  const std::atomic<CachePolicy>& policy;
  // False spares a compaction the search for heat, and a deletion the search for entries.
  std::atomic<bool> may_be_on_flash = false;
  // What the host rounds its own direct reads to. Above 1, its blocks are cached so rounded.
  std::atomic<uint32_t> rounding_bytes = 1;
  // Deleted, though handles may still read it.
  std::atomic<bool> gone = false;
};

// Knows which path holds which table file, so that entries can be freed with their file or their
// column family's policy. Answers never depend on it. Safe from many threads.
class FileRegistry {
 public:
  explicit FileRegistry(FlashCache& flash) : flash_(flash) {}

  void SetPolicy(const std::string& column_family, CachePolicy policy);
  CachePolicy PolicyOf(const std::string& column_family) const;

  // A file that this process writes has nothing on flash from earlier ones.
  void NoteCreated(const std::string& path);
  // Whether the path has not been added, yet may have entries from an earlier process.
  bool MayBeOnFlashUnseen(const std::string& path) const;
  std::shared_ptr<FileRecord> Add(const std::string& path, TableLayout layout);
  // Null if the path has not been added.
  std::shared_ptr<FileRecord> Find(const std::string& path) const;
  // Frees the file's entries too, unless it is still known under another path.
  void Remove(const std::string& path);
  // Erases its entries from flash.
  void Free(FileRecord& record) {
    if (record.may_be_on_flash.exchange(false)) flash_.EraseGroup(GroupOf(record.layout.identity));
  }
  std::vector<std::string> PathsOf(const FileIdentity& identity) const;
  // Whether a path that begins with `prefix` holds a file of that group.
  bool HasGroupUnder(uint32_t group, const std::string& prefix) const;

  struct Opening {
    uint64_t closings = 0;  // How often it has been opened and closed before.
    // The handle that is still open on the same file, if there is one.
    std::weak_ptr<TableFile> earlier;
  };
  // Notes a handle through which RocksDB reads.
  Opening NoteOpened(const std::shared_ptr<TableFile>& file);
  // Null if RocksDB has the file closed.
  std::shared_ptr<TableFile> FindOpen(const FileIdentity& identity) const;

 private:
  // Files that vanish behind our back are never removed, so closed ones are remembered only until
  // they outnumber the open ones by this.
  static constexpr size_t kMaxClosedFiles = 512;

  struct Entry {
    std::shared_ptr<FileRecord> record;
    std::vector<std::string> paths;
    std::weak_ptr<TableFile> handle;
    uint64_t openings = 0;
  };

  // Returns the record if that was its last path.
  std::shared_ptr<FileRecord> Unlink(const std::string& path) REQUIRES(mutex_);
  void ForgetClosedFiles() REQUIRES(mutex_);

  FlashCache& flash_;
  mutable Mutex mutex_;
  // Whether every file that may have entries on flash is among `entries_`.
  bool knows_all_ GUARDED_BY(mutex_) = flash_.GetStatistics().entries == 0;
  // Records point into it.
  std::map<std::string, std::atomic<CachePolicy>> policies_ GUARDED_BY(mutex_);
  std::map<FileIdentity, Entry> entries_ GUARDED_BY(mutex_);
  std::unordered_map<std::string, FileIdentity> identities_ GUARDED_BY(mutex_);
  std::unordered_set<std::string> created_ GUARDED_BY(mutex_);
  size_t prune_at_ GUARDED_BY(mutex_) = kMaxClosedFiles;
};

}  // namespace warmstone
