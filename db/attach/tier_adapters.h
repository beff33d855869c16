// The objects through which RocksDB meets a flash tier.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "db/attach/tier_state.h"
#include "db/rocks/file_types.h"
#include "db/tier/locked_database.h"
#include "db/victim/victim_cache.h"
#include "util/mutex.h"

namespace warmstone {

// The name of the file system and of the secondary cache.
inline constexpr char kPluginName[] = "warmstone";

// Whether a database with these options can use a tier of that mode.
Status CheckDatabaseOptions(const rocksdb::DBOptions& options, FlashMode mode);

// The top layer of a database's files. It checks the options that the database is opened with,
// lets the tier write to its LOG, and has statistics saved and flash recorded and refilled while
// the database is locked. It does not keep the tier open.
class AttachedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  AttachedFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  // Before the first use. `target` reads through `tier`.
  void Connect(const internal::FlashTierState& tier, std::shared_ptr<FileSystem> target);

  const char* Name() const override { return kPluginName; }
  rocksdb::Status ValidateOptions(const rocksdb::DBOptions& database,
                                  const rocksdb::ColumnFamilyOptions& family) const override;
  IOStatus NewLogger(const std::string& path, const IOOptions& options,
                     std::shared_ptr<rocksdb::Logger>* file, IODebugContext* debug) override;
  IOStatus LockFile(const std::string& path, const IOOptions& options, rocksdb::FileLock** lock,
                    IODebugContext* debug) override;
  IOStatus UnlockFile(rocksdb::FileLock* lock, const IOOptions& options,
                      IODebugContext* debug) override;

  // Replaces a new LOG by one that gets the tier's lines too.
  void JoinLog(std::shared_ptr<rocksdb::Logger>& file) const;

 private:
  std::optional<CacheStack> caches_;
  std::shared_ptr<EventLog> log_;

  Mutex mutex_;
  std::map<const rocksdb::FileLock*, LockedDatabase> locked_ GUARDED_BY(mutex_);
};

// A VictimCache that keeps its tier open.
class TierVictimCache : public VictimCache {
 public:
  TierVictimCache() = default;
  explicit TierVictimCache(std::shared_ptr<internal::FlashTierState> tier) {
    Connect(std::move(tier));
  }

  // Before the first use.
  void Connect(std::shared_ptr<internal::FlashTierState> tier) {
    tier_ = std::move(tier);
    VictimCache::Connect(tier_->caches);
  }

  // RocksDB copies this into the LOG at every open, and gives a secondary cache no other way there.
  std::string GetPrintableOptions() const override;

 private:
  std::shared_ptr<internal::FlashTierState> tier_;
};

}  // namespace warmstone
