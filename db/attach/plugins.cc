// Loading the library registers a file system and a secondary cache with RocksDB, both under the
// name "warmstone".

#include <rocksdb/convenience.h>
#include <rocksdb/utilities/object_registry.h>

#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "cache/flash_settings.h"
#include "db/attach/open_tiers.h"
#include "db/attach/tier_adapters.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/status.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::FlashTierState;
using rocksdb::ConfigOptions;
using SettingMap = std::unordered_map<std::string, std::string>;

// The one setting that is not about the flash, so that users of one cache may differ in it.
Result<bool> TakeRecordWorkload(std::map<std::string, std::string>& settings) {
  const auto setting = settings.extract("record_workload");
  const std::string word = setting ? ToLowerAscii(Trim(setting.mapped())) : "";
  if (word.empty() || word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  return InvalidArgument("record_workload is true or false, not " + Quote(word));
}

// Takes its settings past RocksDB's own parser, which would go on to prepare an object with
// defaults after it had refused one of them.
template <typename Adapter, FlashMode kMode>
class Plugin : public Adapter {
 public:
  rocksdb::Status PrepareOptions(const ConfigOptions& config) override {
    if (tier_ == nullptr) status_ = Contained([&] { return Open(config); });
    return ToRocksDb(status_);
  }

 protected:
  rocksdb::Status ConfigureOptions(const ConfigOptions& config, const SettingMap& settings,
                                   SettingMap* /*unused*/) override {
    if (tier_ != nullptr && !settings.empty()) {
      return rocksdb::Status::NotSupported("flash settings cannot change once the flash is open");
    }
    for (const auto& [name, value] : settings) settings_[name] = value;
    return config.invoke_prepare_options ? PrepareOptions(config) : rocksdb::Status::OK();
  }

  virtual void Use(const std::shared_ptr<FlashTierState>& tier, const ConfigOptions& config) = 0;

  const Status& status() const { return status_; }

 private:
  Status Open(const ConfigOptions& config) {
    std::map<std::string, std::string> settings = settings_;
    WARMSTONE_ASSIGN_OR_RETURN(const bool records_workload, TakeRecordWorkload(settings));
    WARMSTONE_ASSIGN_OR_RETURN(FlashOptions options,
                               ParseFlashSettings({settings.begin(), settings.end()}));
    if (options.mode != FlashMode::kAuto && options.mode != kMode) {
      return InvalidArgument(
          "flash setting mode: the file system caches blocks, and the secondary cache victims");
    }
    if (kMode == FlashMode::kVictim && config.env != nullptr) {
      WARMSTONE_RETURN_IF_ERROR(CheckNotEncrypted(*config.env->GetFileSystem()));
    }
    options.mode = FlashMode::kBlocks;  // So that both kinds can share a tier.
    WARMSTONE_ASSIGN_OR_RETURN(const std::shared_ptr<FlashTierState> tier,
                               OpenSharedTier(std::move(options)));
    tier_ = records_workload ? tier : tier->NewScope(/*records_workload=*/false);
    Use(tier_, config);
    return {};
  }

  std::map<std::string, std::string> settings_;
  std::shared_ptr<FlashTierState> tier_;
  Status status_ = InvalidArgument("PrepareOptions() has not been called");
};

class FileSystemPlugin final : public Plugin<AttachedFileSystem, FlashMode::kBlocks> {
 public:
  rocksdb::Status ValidateOptions(const rocksdb::DBOptions& database,
                                  const rocksdb::ColumnFamilyOptions& family) const override {
    if (!status().ok()) return ToRocksDb(status());
    return Plugin::ValidateOptions(database, family);
  }

 private:
  // The Env may have flash already, as when ldb opens a backup. One layer of it is enough.
  void Use(const std::shared_ptr<FlashTierState>& tier, const ConfigOptions& config) override {
    const std::shared_ptr<FileSystem>& base =
        (config.env != nullptr ? config.env : rocksdb::Env::Default())->GetFileSystem();
    const auto* below = dynamic_cast<const FileSystemPlugin*>(base.get());
    disk_ = below != nullptr && below->disk_ != nullptr ? below->disk_ : base;
    Connect(*tier, NewWarmingFileSystem(tier->caches, disk_));
  }

  std::shared_ptr<FileSystem> disk_;
};

class SecondaryCachePlugin final : public Plugin<TierVictimCache, FlashMode::kVictim> {
 public:
  // db_bench ignores the failure to create a secondary cache, and opens its database with it. The
  // options in its LOG are then the only way left to tell whoever typed the settings.
  std::string GetPrintableOptions() const override {
    if (status().ok()) return Plugin::GetPrintableOptions();
    return "    [warmstone] no secondary cache: " + status().ToString() + "\n";
  }

 private:
  void Use(const std::shared_ptr<FlashTierState>& tier, const ConfigOptions& /*config*/) override {
    Connect(tier);
  }
};

template <typename Base, typename Concrete>
bool Register() {
  rocksdb::ObjectLibrary::Default()->AddFactory<Base>(
      kPluginName, [](const std::string& /*name*/, std::unique_ptr<Base>* owner, std::string*) {
        *owner = std::make_unique<Concrete>();
        return owner->get();
      });
  return true;
}

[[maybe_unused]] const bool kRegistered = Register<rocksdb::FileSystem, FileSystemPlugin>() &&
                                          Register<rocksdb::SecondaryCache, SecondaryCachePlugin>();

}  // namespace
}  // namespace warmstone
