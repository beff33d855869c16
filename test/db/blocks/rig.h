// A real RocksDB database with a block tier, and ways to count what reaches its disk.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/flash_cache.h"
#include "db/rocks/adapter/install.h"
#include "db/rocks/compat.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {

inline Status StatusOf(const rocksdb::Status& status) {
  return status.ok() ? Status() : Status(StatusCode::kIoError, status.ToString());
}

// Flips a bit in what reads of table data return, on request.
class FlakyFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  FlakyFileSystem() : FileSystemWrapper(FileSystem::Default()) {}
  const char* Name() const override { return "FlakyFileSystem"; }
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override;

  // The next read that covers this offset is damaged there. Negative for none.
  std::atomic<int64_t> damage_once_at = -1;
};

// Row N has the key Key(N) and the value Value(N, version), of about 200 bytes.
class Rig {
 public:
  // Nothing is opened yet. RocksDB has no block cache, so every Get reads a block.
  Rig();
  ~Rig();

  static std::string Key(int row);
  static std::string Value(int row, int version);

  // Opens the flash and the database, closing them first if they are open.
  void Open();
  // Opens the database alone, on `shared`, or as stock RocksDB would if that is null.
  // On `flash`.
  CacheStack& NewTier(bool samples = false) {
    return tier.emplace(flash, flash_options, environment, CacheOwner{.may_save = samples});
  }
  void OpenOn(const CacheStack* shared);
  void Close();

  // Writes every `step`th row of [begin, end) and flushes.
  void Fill(int begin, int end, int version = 0, int step = 1);
  void Compact();
  // These check every answer, and return how many disk reads they caused.
  uint64_t Get(const std::vector<int>& rows, int version = 0);
  uint64_t MultiGet(const std::vector<int>& rows, int version = 0);
  uint64_t Scan(int begin, int end, const rocksdb::ReadOptions& read = {}, int version = 0);
  uint64_t ScanBackward(int begin, int end);

  // Once what was offered has been written.
  FlashStatistics flash_statistics() const;
  uint64_t disk_reads() const { return tier->meter().ReadDisk().reads; }
  std::vector<std::string> TableFiles() const;

  ScratchDirectory scratch;
  std::string directory = scratch / "db";
  FlashOptions flash_options;
  // Time stands still and the helpers do the background work, so a busy machine changes no count.
  ManualClock clock;
  FlashEnvironment environment{.clock = &clock, .background_thread = false};
  rocksdb::Options options;
  rocksdb::BlockBasedTableOptions table;
  std::shared_ptr<rocksdb::FileSystem> base;
  std::vector<std::string> families = {"default"};
  OpenAs role = OpenAs::kPrimary;
  bool note_gets = false;
  bool has_listener = true;  // Or only a file system, as with --fs_uri.
  // Runs after the tier has been installed.
  std::function<void(rocksdb::Options&)> adjust;

  std::shared_ptr<FlashCache> flash;
  std::optional<CacheStack> tier;
  std::unique_ptr<rocksdb::Env> env_without_listener;
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  size_t family = 0;  // The one that the helpers use.

 private:
  void Settle() const;
  uint64_t CountReads(const std::function<int()>& wrong_answers);
};

// begin, begin + step and so on below end, in a fixed order that is not ascending.
std::vector<int> Rows(int begin, int end, int step = 1);

}  // namespace warmstone
