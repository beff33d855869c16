#include "db/rocks/adapter/block_tier.h"

#include <rocksdb/env.h>

#include <utility>

#include "db/rocks/adapter/warming.h"

namespace warmstone {
namespace {

// The user's threads and clock, with another file system. It is a listener only because that is
// how options can own it.
class InstalledEnv final : public rocksdb::EventListener {
 public:
  InstalledEnv(rocksdb::Env* users_env, std::shared_ptr<rocksdb::FileSystem> file_system)
      : env_(users_env, std::move(file_system)) {}
  InstalledEnv(std::unique_ptr<rocksdb::Env> own_env,
               std::shared_ptr<rocksdb::FileSystem> file_system)
      : own_env_(std::move(own_env)), env_(own_env_.get(), std::move(file_system)) {}

  rocksdb::Env* env() { return &env_; }

 private:
  class Env final : public rocksdb::EnvWrapper {
   public:
    Env(rocksdb::Env* target, std::shared_ptr<rocksdb::FileSystem> file_system)
        : EnvWrapper(target) {
      file_system_ = std::move(file_system);
      system_clock_ = target->GetSystemClock();
    }

    // RocksDB still deletes some files through the Env.
    rocksdb::Status DeleteFile(const std::string& path) override {
      return file_system_->DeleteFile(path, {}, nullptr);
    }
  };

  std::unique_ptr<rocksdb::Env> own_env_;
  Env env_;
};

}  // namespace

BlockTier::BlockTier(std::shared_ptr<FlashCache> flash, std::shared_ptr<Meter> meter,
                     std::shared_ptr<Sampler> sampler)
    : parts_{.meter = meter != nullptr ? std::move(meter) : std::make_shared<Meter>(),
             .sampler = std::move(sampler),
             .identifies_files = true} {
  if (flash != nullptr && flash->options().mode != FlashMode::kVictim) {
    parts_.cache = std::make_shared<BlockCache>(std::move(flash));
  }
}

void BlockTier::InstallInDatabase(rocksdb::DBOptions& options,
                                  const std::shared_ptr<rocksdb::FileSystem>& base) const {
  const auto file_system = WrapFileSystem(base != nullptr ? base : options.env->GetFileSystem());
  if (parts_.cache != nullptr) {
    options.listeners.push_back(
        NewWarmingListener(*FindBlockLayer(*file_system), options.use_direct_reads));
  }
  const auto installed =
      base != nullptr ? std::make_shared<InstalledEnv>(rocksdb::NewCompositeEnv(base), file_system)
                      : std::make_shared<InstalledEnv>(options.env, file_system);
  options.env = installed->env();
  options.listeners.push_back(installed);
}

void BlockTier::InstallInColumnFamily(rocksdb::ColumnFamilyOptions& options) const {
  if (parts_.cache == nullptr) return;
  options.table_properties_collector_factories.push_back(
      NewWarmingCollectorFactory(options.comparator));
}

std::shared_ptr<rocksdb::FileSystem> BlockTier::WrapFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base) const {
  return NewTierFileSystem(base, parts_);
}

std::shared_ptr<rocksdb::FileSystem> BlockTier::PastFlash(
    const std::shared_ptr<rocksdb::FileSystem>& base) const {
  return NewTierFileSystem(base, {.meter = parts_.meter});
}

void BlockTier::SetPolicy(const std::string& column_family, CachePolicy policy) const {
  if (parts_.cache != nullptr) parts_.cache->registry().SetPolicy(column_family, policy);
}

void BlockTier::NoteGet(uint32_t column_family_id, std::string_view key) const {
  if (parts_.cache != nullptr) parts_.cache->NoteGet(column_family_id, key);
}

}  // namespace warmstone
