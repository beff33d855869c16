#include "db/rocks/adapter/install.h"

#include <rocksdb/env.h>

#include <optional>
#include <utility>

#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/adapter/warming.h"

namespace warmstone {
namespace {

// The threads and clock of `target`, with another file system.
class InstalledEnv final : public rocksdb::EnvWrapper {
 public:
  InstalledEnv(rocksdb::Env* target, std::shared_ptr<rocksdb::FileSystem> file_system)
      : EnvWrapper(target) {
    file_system_ = std::move(file_system);
    system_clock_ = target->GetSystemClock();
  }

  // RocksDB still deletes some files through the Env.
  rocksdb::Status DeleteFile(const std::string& path) override {
    return file_system_->DeleteFile(path, {}, nullptr);
  }
};

// It is a listener only because that is how options can own it.
struct InstalledEnvOwner final : rocksdb::EventListener {
  std::unique_ptr<rocksdb::Env> stand_in;  // For the user's, if there is a `base`.
  std::optional<InstalledEnv> env;
};

}  // namespace

void InstallInDatabase(const CacheStack& caches, rocksdb::DBOptions& options,
                       const std::shared_ptr<rocksdb::FileSystem>& base, IndexMemory* indexes) {
  std::shared_ptr<rocksdb::FileSystem> file_system =
      NewCacheFileSystem(caches, base != nullptr ? base : options.env->GetFileSystem());
  if (caches.blocks() != nullptr) {
    options.listeners.push_back(
        NewWarmingListener(*FindBlockLayer(*file_system), options.use_direct_reads));
  }
  if (indexes != nullptr) file_system = indexes->Watch(file_system, caches.shared_meter());
  const auto owner = std::make_shared<InstalledEnvOwner>();
  if (base != nullptr) owner->stand_in = rocksdb::NewCompositeEnv(base);
  rocksdb::Env* const target = base != nullptr ? owner->stand_in.get() : options.env;
  options.env = &owner->env.emplace(target, file_system);
  options.listeners.push_back(owner);
}

void InstallInColumnFamily(const CacheStack& caches, rocksdb::ColumnFamilyOptions& options) {
  if (caches.blocks() == nullptr) return;
  options.table_properties_collector_factories.push_back(
      NewWarmingCollectorFactory(options.comparator));
}

}  // namespace warmstone
