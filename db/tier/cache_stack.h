#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "cache/flash_cache.h"
#include "db/advisor/forecaster.h"
#include "db/advisor/sampler.h"
#include "db/blocks/block_cache.h"
#include "db/metrics/meter.h"
#include "db/metrics/saver.h"

namespace warmstone {

// What only the store, or the FlashTier, knows.
struct CacheOwner {
  bool records_workload = true;  // See Options::record_workload.
  bool may_save = true;          // False for a follower, which leaves the directory alone.
  // These are for a store.
  uint64_t dram_bytes = 0;
  std::function<std::string(uint32_t table_id)> table_name;
  Saver::Source read_statistics;  // In place of the meter's own.
};

// The flash, the block cache on it, and what counts and samples their reads: all that a Store and a
// FlashTier have in common. Its parts may outlive it, and pass every read to the disk once the
// flash is closed. Safe from many threads.
class CacheStack {
 public:
  // Fails as FlashCache::Open() does.
  static Result<CacheStack> Open(const FlashOptions& options, const FlashEnvironment& environment,
                                 const CacheOwner& owner);
  // On `flash`, which may be null and may be another stack's. Counters and policies are its own.
  CacheStack(std::shared_ptr<FlashCache> flash, FlashOptions options, FlashEnvironment environment,
             const CacheOwner& owner);
  CacheStack NewScope(const CacheOwner& owner) const {
    return {flash_, options_, environment_, owner};
  }

  // For every table of that name, before or after it is opened. Changing to kNone, or from kKeep,
  // frees its cached blocks.
  void SetPolicy(const std::string& table, CachePolicy policy) const {
    if (blocks_ != nullptr) blocks_->registry().SetPolicy(table, policy);
  }
  // Optional, for an owner that sees the keys. Call it on the same thread just after each Get, or
  // for each key after a MultiGet. Hits in RocksDB's block cache then count as heat on flash, and
  // warming follows the hot keys exactly. Does nothing in FlashMode::kVictim.
  void NoteGet(uint32_t table_id, std::string_view key) const {
    if (blocks_ != nullptr) blocks_->NoteGet(table_id, key);
  }

  // Goes on from the sample that is saved in `directory`. One that cannot be read is replaced.
  void ResumeSample(const std::string& directory) const;
  // As Store::Advise(). Without a sampler it takes the sample in `directory`, if one is given.
  Result<Advice> Advise(std::span<const TableFacts> tables, const AdviceOptions& options,
                        const std::string& directory = "") const;

  // Fails with kNotSupported, saying that `owner` was opened without flash, if it was.
  Status CheckHasFlash(const std::string& owner) const;
  Statistics ReadCounters() const { return meter_->Read(flash_.get()); }

  bool is_read_only() const { return is_read_only_; }
  const FlashOptions& options() const { return options_; }
  const LogFunction& log() const { return environment_.log; }
  const std::shared_ptr<FlashCache>& flash() const { return flash_; }  // Null without devices.
  Meter& meter() const { return *meter_; }
  const std::shared_ptr<Meter>& shared_meter() const { return meter_; }
  // Null without flash, and in FlashMode::kVictim.
  const std::shared_ptr<BlockCache>& blocks() const { return blocks_; }
  // These two are null unless the owner records its workload, and may save it.
  const std::shared_ptr<Sampler>& sampler() const { return sampler_; }
  const std::shared_ptr<Saver>& saver() const { return saver_; }

 private:
  std::shared_ptr<Sampler> NewSampler(const CacheOwner& owner) const;

  bool is_read_only_;
  FlashOptions options_;
  FlashEnvironment environment_;
  std::shared_ptr<FlashCache> flash_;
  std::shared_ptr<Meter> meter_;
  std::shared_ptr<Sampler> sampler_;
  std::shared_ptr<BlockCache> blocks_;
  std::shared_ptr<Saver> saver_;
};

}  // namespace warmstone
