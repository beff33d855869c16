#pragma once

#include <rocksdb/options.h>

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "db/attach/tier_log.h"
#include "db/metrics/saver.h"
#include "db/rocks/adapter/block_tier.h"
#include "db/rocks/host/process.h"
#include "util/fork.h"
#include "util/mutex.h"
#include "warmstone/advice.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone::internal {

// One open flash cache and all that serves it to RocksDB. What may outlive this object holds only
// its parts, which pass every read to the disk once the flash is closed. Safe from many threads.
class FlashTierState : public std::enable_shared_from_this<FlashTierState> {
 public:
  // `flash` is null if there are no devices.
  FlashTierState(FlashOptions options, std::shared_ptr<FlashCache> flash,
                 std::shared_ptr<TierLog> log, bool records_workload = true);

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
  bool is_victim() const { return options_.mode == FlashMode::kVictim; }
  const FlashOptions& options() const { return options_; }
  const std::shared_ptr<FlashCache>& flash() const { return flash_; }
  const std::shared_ptr<TierLog>& log() const { return log_; }
  const BlockTier& blocks() const { return blocks_; }
  // These two are null unless it records its workload.
  const std::shared_ptr<Saver>& saver() const { return saver_; }
  const std::shared_ptr<Sampler>& sampler() const { return sampler_; }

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
  const FlashOptions options_;
  const std::shared_ptr<FlashCache> flash_;
  const std::shared_ptr<TierLog> log_;
  const std::shared_ptr<Meter> meter_;
  const std::shared_ptr<Sampler> sampler_;
  const BlockTier blocks_;
  const std::shared_ptr<Saver> saver_;
  std::shared_ptr<FlashTierState> root_;  // Null unless this is a scope.

  Mutex mutex_;
  std::map<std::string, CachePolicy> policies_;
  std::map<Surroundings, Installation> installations_;
  std::map<WeakCache, WeakCache, std::owner_less<>> block_caches_;  // By the original.
};

}  // namespace warmstone::internal
