#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/table_properties.h>

#include <string_view>
#include <type_traits>
#include <utility>

#include "cache/flash_cache.h"
#include "db/attach/open_tiers.h"
#include "db/attach/tier_adapters.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/adapter/install.h"
#include "db/rocks/adapter/warming.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/progress.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

using internal::FlashTierState;

Status NotSupported(std::string message) { return {StatusCode::kNotSupported, std::move(message)}; }

Status AlreadyAttached() {
  return {StatusCode::kAlreadyExists, "these options already have a flash tier attached"};
}

Status CheckDatabase(const FlashTierState& tier, const rocksdb::DBOptions& options) {
  if (options.env == nullptr) return InvalidArgument("options.env is null");
  const rocksdb::Customizable* layer = options.env->GetFileSystem().get();
  for (; layer != nullptr; layer = layer->Inner()) {
    if (layer->IsInstanceOf(kPluginName)) return AlreadyAttached();
  }
  return CheckDatabaseOptions(options, tier.caches.options().mode);
}

// Null for any other factory, even one that wraps it: we could not make another like it.
const rocksdb::BlockBasedTableOptions* TableOptionsOf(const rocksdb::ColumnFamilyOptions& options) {
  const rocksdb::TableFactory* factory = options.table_factory.get();
  if (factory == nullptr ||
      std::string_view(factory->Name()) != rocksdb::TableFactory::kBlockBasedTableName()) {
    return nullptr;
  }
  return factory->GetOptions<rocksdb::BlockBasedTableOptions>();
}

Status CheckBlockCache(const rocksdb::ColumnFamilyOptions& options) {
  const rocksdb::BlockBasedTableOptions* table = TableOptionsOf(options);
  if (table == nullptr || table->block_cache == nullptr) {
    return NotSupported("mode=victim needs block-based tables with a block cache");
  }
  if (table->block_cache->GetPrintableOptions().find("secondary_cache:") != std::string::npos) {
    return {StatusCode::kAlreadyExists, "the block cache already has a secondary cache"};
  }
  if (table->block_cache->HasStrictCapacityLimit()) {
    return NotSupported("for a block cache with strict_capacity_limit, use NewSecondaryCache()");
  }
  return {};
}

Status CheckColumnFamily(const FlashTierState& tier, const rocksdb::ColumnFamilyOptions& options) {
  for (const auto& factory : options.table_properties_collector_factories) {
    if (factory != nullptr && factory->IsInstanceOf("WarmstoneWarming")) return AlreadyAttached();
  }
  return tier.is_victim() ? CheckBlockCache(options) : Status();
}

void InstallInFamily(FlashTierState& tier, rocksdb::ColumnFamilyOptions& options) {
  InstallInColumnFamily(tier.caches, options);
  if (!tier.is_victim() || tier.caches.flash() == nullptr) return;
  rocksdb::BlockBasedTableOptions table = *TableOptionsOf(options);
  table.block_cache = tier.BlockCacheFor(table.block_cache);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

// Runs `call`, which returns a Status or a Result. Only a scope that could not be made is null.
template <typename Call>
auto WithTier(const std::shared_ptr<FlashTierState>& tier, const Call& call) -> decltype(call()) {
  if (tier == nullptr) return OutOfMemory();
  if (tier->inherited()) return InheritedHandle();
  return Contained(call);
}

template <typename Change>
Status ChangeTiersFlash(const std::shared_ptr<FlashTierState>& tier, const Change& change) {
  return WithTier(tier, [&]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(tier->caches.CheckHasFlash("the tier"));
    return change(*tier->caches.flash());
  });
}

// Works on a copy, so that a failure changes nothing.
template <typename Options>
Status AttachTo(const std::shared_ptr<FlashTierState>& tier, Options& options) {
  return WithTier(tier, [&]() -> Status {
    constexpr bool kOfDatabase = std::is_base_of_v<rocksdb::DBOptions, Options>;
    constexpr bool kOfFamily = std::is_base_of_v<rocksdb::ColumnFamilyOptions, Options>;
    if constexpr (kOfDatabase) WARMSTONE_RETURN_IF_ERROR(CheckDatabase(*tier, options));
    if constexpr (kOfFamily) WARMSTONE_RETURN_IF_ERROR(CheckColumnFamily(*tier, options));
    Options attached = options;
    if constexpr (kOfDatabase) tier->Install(attached);
    if constexpr (kOfFamily) InstallInFamily(*tier, attached);
    options = std::move(attached);
    return {};
  });
}

Result<WarmResult> WarmFamily(const FlashTierState& tier, rocksdb::DB& db,
                              rocksdb::ColumnFamilyHandle* family, const WarmOptions& options) {
  FlashCache* const flash = tier.caches.flash().get();
  if (flash == nullptr || tier.is_victim()) return CannotWarm(flash);
  const std::optional<BlockLayer> layer = FindBlockLayer(*db.GetFileSystem());
  if (!layer || &layer->cache->flash() != flash) {
    return InvalidArgument(db.GetName() + " is not attached to this flash tier");
  }
  if (family == nullptr) family = db.DefaultColumnFamily();
  const auto list_files = [&](rocksdb::ColumnFamilyMetaData& files) {
    db.GetColumnFamilyMetaData(family, &files);
    return Status();
  };
  return WarmRange(*layer, {db.GetOptions(family), list_files, [] { return Status(); }}, options);
}

}  // namespace

Result<FlashTier> FlashTier::Open(const FlashOptions& options, LogFunction log) {
  return Contained([&]() -> Result<FlashTier> {
    WARMSTONE_ASSIGN_OR_RETURN(std::shared_ptr<FlashTierState> state,
                               OpenTier(options, std::move(log)));
    return FlashTier(std::move(state));
  });
}

FlashTier::FlashTier(std::shared_ptr<FlashTierState> state) : state_(std::move(state)) {}

Status FlashTier::Attach(rocksdb::Options& options) const { return AttachTo(state_, options); }

Status FlashTier::Attach(rocksdb::DBOptions& options) const { return AttachTo(state_, options); }

Status FlashTier::Attach(rocksdb::ColumnFamilyOptions& options) const {
  return AttachTo(state_, options);
}

Status FlashTier::SetPolicy(const std::string& column_family, CachePolicy policy) const {
  return WithTier(state_, [&]() -> Status {
    if (policy < CachePolicy::kDefault || policy > CachePolicy::kNone) {
      return InvalidArgument("not a cache policy");
    }
    if (state_->is_victim()) return NotSupported("mode=victim cannot tell column families apart");
    state_->SetPolicy(column_family, policy);
    return {};
  });
}

FlashTier FlashTier::NewScope(const ScopeOptions& options) const {
  if (state_ == nullptr || state_->inherited()) return *this;
  std::shared_ptr<FlashTierState> scope;
  IgnoringExceptions([&] { scope = state_->NewScope(options.record_workload); });
  return FlashTier(std::move(scope));
}

Result<WarmResult> FlashTier::Warm(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family,
                                   const WarmOptions& options) const {
  return WithTier(state_, [&] {
    return WithProgress(options, [&](const WarmOptions& contained) {
      return WarmFamily(*state_, db, family, contained);
    });
  });
}

Status FlashTier::SetFlashWriteBudget(uint64_t bytes_per_second) const {
  return ChangeTiersFlash(
      state_, [&](FlashCache& flash) { return flash.SetWriteBudget(bytes_per_second); });
}

Status FlashTier::AddFlashDevice(const FlashDevice& device) const {
  return ChangeTiersFlash(state_, [&](FlashCache& flash) { return flash.AddDevice(device); });
}

Status FlashTier::DropFlashDevice(const std::string& path) const {
  return ChangeTiersFlash(state_, [&](FlashCache& flash) { return flash.DropDevice(path); });
}

Result<std::shared_ptr<rocksdb::SecondaryCache>> FlashTier::NewSecondaryCache() const {
  return WithTier(state_, [&]() -> Result<std::shared_ptr<rocksdb::SecondaryCache>> {
    if (!state_->is_victim()) return NotSupported("a secondary cache needs mode=victim");
    return std::shared_ptr<rocksdb::SecondaryCache>(std::make_shared<TierVictimCache>(state_));
  });
}

Statistics FlashTier::GetStatistics() const {
  const auto read = [&]() -> Result<Statistics> { return state_->caches.ReadCounters(); };
  return WithTier(state_, read).value_or({});
}

Result<Advice> FlashTier::Advise(const AdviceOptions& options) const {
  return WithTier(state_, [&] { return state_->Advise(options); });
}

void FlashTier::Close() const {
  if (state_ != nullptr) IgnoringExceptions([&] { state_->Close(); });
}

}  // namespace warmstone
