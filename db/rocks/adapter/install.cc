#include "db/rocks/adapter/install.h"

#include <rocksdb/env.h>

#include <utility>

#include "db/rocks/adapter/cache_file_system.h"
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

void InstallInDatabase(const CacheStack& caches, rocksdb::DBOptions& options,
                       const std::shared_ptr<rocksdb::FileSystem>& base) {
  const auto file_system =
      NewCacheFileSystem(caches, base != nullptr ? base : options.env->GetFileSystem());
  if (caches.blocks() != nullptr) {
    options.listeners.push_back(
        NewWarmingListener(*FindBlockLayer(*file_system), options.use_direct_reads));
  }
  const auto installed =
      base != nullptr ? std::make_shared<InstalledEnv>(rocksdb::NewCompositeEnv(base), file_system)
                      : std::make_shared<InstalledEnv>(options.env, file_system);
  options.env = installed->env();
  options.listeners.push_back(installed);
}

void InstallInColumnFamily(const CacheStack& caches, rocksdb::ColumnFamilyOptions& options) {
  if (caches.blocks() == nullptr) return;
  options.table_properties_collector_factories.push_back(
      NewWarmingCollectorFactory(options.comparator));
}

}  // namespace warmstone
