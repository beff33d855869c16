#include "db/attach/tier_state.h"

#include <rocksdb/env.h>
#include <rocksdb/listener.h>

#include <utility>

#include "db/attach/tier_adapters.h"
#include "db/rocks/adapter/install.h"

namespace warmstone::internal {
namespace {

// Lays an AttachedFileSystem over `target`, which reads through `tier` and must outlive this.
class TierEnv final : public rocksdb::EnvWrapper {
 public:
  TierEnv(const FlashTierState& tier, rocksdb::Env* target) : EnvWrapper(target) {
    files_->Connect(tier, target->GetFileSystem());
    file_system_ = files_;
    system_clock_ = target->GetSystemClock();
  }

  rocksdb::Status ValidateOptions(const rocksdb::DBOptions& database,
                                  const rocksdb::ColumnFamilyOptions& family) const override {
    const rocksdb::Status status = files_->ValidateOptions(database, family);
    return status.ok() ? EnvWrapper::ValidateOptions(database, family) : status;
  }

  rocksdb::Status NewLogger(const std::string& path,
                            std::shared_ptr<rocksdb::Logger>* file) override {
    rocksdb::Status status = EnvWrapper::NewLogger(path, file);
    if (status.ok()) files_->JoinLog(*file);
    return status;
  }

  rocksdb::Status LockFile(const std::string& path, rocksdb::FileLock** lock) override {
    return files_->LockFile(path, {}, lock, nullptr);
  }
  rocksdb::Status UnlockFile(rocksdb::FileLock* lock) override {
    return files_->UnlockFile(lock, {}, nullptr);
  }

 private:
  const std::shared_ptr<AttachedFileSystem> files_ = std::make_shared<AttachedFileSystem>();
};

// Options hold their Env by a bare pointer, so it takes a listener to own one.
class Keeper final : public rocksdb::EventListener {
 public:
  explicit Keeper(std::shared_ptr<FlashTierState> tier) : tier_(std::move(tier)) {}

 private:
  const std::shared_ptr<FlashTierState> tier_;
};

}  // namespace

std::shared_ptr<FlashTierState> FlashTierState::NewScope(bool records_workload) {
  auto scope = std::make_shared<FlashTierState>(caches.NewScope({records_workload}), log);
  scope->root_ = root_ != nullptr ? root_ : shared_from_this();
  return scope;
}

void FlashTierState::Close() {
  if (inherited()) return;
  if (root_ != nullptr) {
    root_->Close();
  } else if (FlashCache* const flash = caches.flash().get()) {
    MutexLock lock(mutex_);
    const auto block_caches = std::exchange(block_caches_, {});
    lock.unlock();
    for (const auto& [original, replacement] : block_caches) {
      if (const auto cache = replacement.lock()) SpillToFlash(*cache, *flash);
    }
    flash->Close();
  }
  if (caches.saver() != nullptr) caches.saver()->SaveNow();
  log->DropUserLog();
  log->AwaitUserLog();
}

void FlashTierState::SetPolicy(const std::string& column_family, CachePolicy policy) {
  caches.SetPolicy(column_family, policy);
  const MutexLock lock(mutex_);
  policies_[column_family] = policy;
}

Result<Advice> FlashTierState::Advise(const AdviceOptions& options) {
  std::vector<TableFacts> tables;
  for (const TableStatistics& table : caches.meter().Read(nullptr).tables) {
    TableFacts& facts = tables.emplace_back(TableFacts{table.name, table.file_bytes});
    const MutexLock lock(mutex_);
    if (const auto set = policies_.find(table.name); set != policies_.end())
      facts.policy = set->second;
  }
  return caches.Advise(tables, options);
}

void FlashTierState::Install(rocksdb::DBOptions& options) {
  const MutexLock lock(mutex_);
  Installation& installation =
      installations_[{options.env, options.env->GetFileSystem().get(),
                      options.env->GetSystemClock().get(), options.use_direct_reads}];
  if (installation.env == nullptr) {
    rocksdb::DBOptions layered;
    layered.env = options.env;
    layered.use_direct_reads = options.use_direct_reads;
    InstallInDatabase(caches, layered);
    installation = {std::move(layered.listeners), std::make_shared<TierEnv>(*this, layered.env)};
  }
  options.env = installation.env.get();
  options.listeners.insert(options.listeners.end(), installation.listeners.begin(),
                           installation.listeners.end());
  options.listeners.push_back(std::make_shared<Keeper>(shared_from_this()));
}

std::shared_ptr<rocksdb::Cache> FlashTierState::BlockCacheFor(
    const std::shared_ptr<rocksdb::Cache>& original) {
  if (root_ != nullptr) return root_->BlockCacheFor(original);
  const MutexLock lock(mutex_);
  std::erase_if(block_caches_, [](const auto& pair) { return pair.second.expired(); });
  WeakCache& known = block_caches_[original];
  if (std::shared_ptr<rocksdb::Cache> cache = known.lock()) return cache;

  rocksdb::LRUCacheOptions lru;
  lru.capacity = original->GetCapacity();
  lru.secondary_cache = std::make_shared<TierVictimCache>(shared_from_this());
  std::shared_ptr<rocksdb::Cache> owner = rocksdb::NewLRUCache(lru);
  rocksdb::Cache* const pointer = owner.get();
  std::shared_ptr<rocksdb::Cache> cache(
      pointer, [owner = std::move(owner), flash = caches.flash()](rocksdb::Cache*) mutable {
        SpillToFlash(*owner, *flash);
        // The weak pointer to the cache keeps this function alive.
        flash.reset();
        owner.reset();
      });
  known = cache;
  return cache;
}

}  // namespace warmstone::internal
