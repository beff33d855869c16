#pragma once

#include <rocksdb/options.h>

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "db/rocks/host/process.h"
#include "db/rocks/log.h"
#include "db/tier/cache_stack.h"
#include "util/fork.h"

namespace warmstone::internal {

// One open flash cache and all that serves it to RocksDB. What may outlive this object holds only
// its parts, which pass every read to the disk once the flash is closed. Safe from many threads.
class FlashTierState : public std::enable_shared_from_this<FlashTierState> {
 public:
  FlashTierState(CacheStack stack, std::shared_ptr<EventLog> event_log)
      : caches(std::move(stack)), log(std::move(event_log)) {}

  // Shares the flash, the log and the block caches, and keeps them open. See
  // Options::record_workload.
  std::shared_ptr<FlashTierState> NewScope(bool records_workload);
  // Does nothing in a forked child.
  void Close();

  void SetPolicy(const std::string& column_family, CachePolicy policy);
  Result<Advice> Advise(const AdviceOptions& options);

  // Gives `options` an Env that reads through this tier, and listeners that keep both alive.
  void Install(rocksdb::DBOptions& options);
  // An LRU cache like `original`, with flash behind it, that spills before it is destroyed. Those
  // who shared the original share this one.
  std::shared_ptr<rocksdb::Cache> BlockCacheFor(const std::shared_ptr<rocksdb::Cache>& original);

  bool inherited() const { return stamp_.inherited(); }
  bool is_victim() const { return caches.options().mode == FlashMode::kVictim; }

  const CacheStack caches;
  const std::shared_ptr<EventLog> log;

 private:
  struct Installation {
    std::vector<std::shared_ptr<rocksdb::EventListener>> listeners;
    std::shared_ptr<rocksdb::Env> env;
  };
  // The user's Env, its file system and clock, and whether reads are direct.
  using Surroundings = std::tuple<const void*, const void*, const void*, bool>;
  using WeakCache = std::weak_ptr<rocksdb::Cache>;

  const ForkStamp stamp_;
  const RocksDbInUse rocksdb_in_use_;
  std::shared_ptr<FlashTierState> root_;  // Null unless this is a scope.

  Mutex mutex_;
  std::map<std::string, CachePolicy> policies_ GUARDED_BY(mutex_);
  std::map<Surroundings, Installation> installations_ GUARDED_BY(mutex_);
  // By the original.
  std::map<WeakCache, WeakCache, std::owner_less<>> block_caches_ GUARDED_BY(mutex_);
};

}  // namespace warmstone::internal
