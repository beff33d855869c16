#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/persistent_cache.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "bench/emulation/emulated_file_system.h"
#include "bench/engines/kv_engine.h"
#include "bench/engines/stock_transactions.h"
#include "bench/run/configuration.h"
#include "db/metrics/meter.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/core/store_environment.h"
#include "util/errors.h"

namespace warmstone {
namespace {

struct StockCursor {
  void Seek(std::string_view target) const { rows->Seek(ToSlice(target)); }
  void SeekToFirst() const { rows->SeekToFirst(); }
  void SeekToLast() const { rows->SeekToLast(); }
  void Next() const { rows->Next(); }
  void Prev() const { rows->Prev(); }
  bool valid() const { return rows->Valid(); }
  std::string_view key() const { return rows->key().ToStringView(); }
  std::string_view value() const { return rows->value().ToStringView(); }
  Status status() const { return FromRocksDb(rows->status()); }

  std::unique_ptr<rocksdb::Iterator> rows;
};

class StockConnection final : public CursorConnection<StockCursor> {
 public:
  StockConnection(const StockDatabase& database, rocksdb::ColumnFamilyHandle* table,
                  const WriteOptions& options)
      : db_(*database.db), begin_transaction_(database.begin_transaction), table_(table) {
    writing_.sync = options.durability == Durability::kDurable;
    writing_.disableWAL = options.durability == Durability::kUnlogged;
  }

  // The value stays pinned in its block, and is not copied.
  Status Get(std::string_view key, Tally& tally, std::string_view* value) override {
    value_.Reset();
    const rocksdb::Status status = db_.Get(reading_, table_, ToSlice(key), &value_);
    if (value != nullptr && status.ok()) *value = {value_.data(), value_.size()};
    return CountLookup(key, status, value_, tally);
  }

  Status MultiGet(std::span<const std::string_view> keys, Tally& tally) override {
    keys_.clear();
    for (const std::string_view key : keys) keys_.push_back(ToSlice(key));
    values_.resize(keys.size());
    statuses_.resize(keys.size());
    for (rocksdb::PinnableSlice& value : values_) value.Reset();
    db_.MultiGet(reading_, table_, keys.size(), keys_.data(), values_.data(), statuses_.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      WARMSTONE_RETURN_IF_ERROR(CountLookup(keys[i], statuses_[i], values_[i], tally));
    }
    return {};
  }

  Status Put(std::string_view key, std::string_view value) override {
    return FromRocksDb(db_.Put(writing_, table_, ToSlice(key), ToSlice(value)));
  }
  Status Delete(std::string_view key) override {
    return FromRocksDb(db_.Delete(writing_, table_, ToSlice(key)));
  }
  // A batch refuses only what is far past the limits of the flags.
  void AddToBatch(std::string_view key, std::string_view value) override {
    batch_.Put(table_, ToSlice(key), ToSlice(value)).PermitUncheckedError();
  }
  Status WriteBatch() override {
    Status status = FromRocksDb(db_.Write(writing_, &batch_));
    batch_.Clear();
    return status;
  }

  Status Transact(std::span<const std::string> keys, std::string_view value,
                  Tally& tally) override {
    if (!begin_transaction_) {
      return {StatusCode::kNotSupported,
              "of the peers, only transaction_db and optimistic_transaction_db have transactions"};
    }
    while (true) {
      transaction_.reset(begin_transaction_(writing_, transaction_.release()));
      Status status = UpdateAndCommit(keys, value, tally);
      if (status.code() != StatusCode::kBusy && status.code() != StatusCode::kTimedOut)
        return status;
      transaction_->Rollback().PermitUncheckedError();
    }
  }

 private:
  Status UpdateAndCommit(std::span<const std::string> keys, std::string_view value, Tally& tally) {
    for (const std::string& key : keys) {
      value_.Reset();
      const rocksdb::Status found = transaction_->GetForUpdate(reading_, table_, key, &value_);
      WARMSTONE_RETURN_IF_ERROR(CountLookup(key, found, value_, tally));
      WARMSTONE_RETURN_IF_ERROR(FromRocksDb(transaction_->Put(table_, key, ToSlice(value))));
    }
    return FromRocksDb(transaction_->Commit());
  }

  StockCursor NewCursor() override {
    return {std::unique_ptr<rocksdb::Iterator>(db_.NewIterator(reading_, table_))};
  }

  static Status CountLookup(std::string_view key, const rocksdb::Status& status,
                            const rocksdb::Slice& value, Tally& tally) {
    ++tally.lookups;
    if (!status.ok()) return status.IsNotFound() ? Status() : FromRocksDb(status);
    ++tally.found;
    tally.bytes += key.size() + value.size();
    return {};
  }

  rocksdb::DB& db_;
  const TransactionSource& begin_transaction_;
  std::unique_ptr<rocksdb::Transaction> transaction_;
  rocksdb::ColumnFamilyHandle* const table_;
  const rocksdb::ReadOptions reading_;
  rocksdb::WriteOptions writing_;
  rocksdb::PinnableSlice value_;
  std::vector<rocksdb::Slice> keys_;
  std::vector<rocksdb::PinnableSlice> values_;
  std::vector<rocksdb::Status> statuses_;
  rocksdb::WriteBatch batch_;
};

// A file system whose reads and writes are counted, as the Env that RocksDB wants.
struct MeteredEnv {
  explicit MeteredEnv(const std::shared_ptr<rocksdb::FileSystem>& base)
      : env(rocksdb::NewCompositeEnv(
            NewMeteredFileSystem(base ? base : rocksdb::FileSystem::Default(), meter))) {}

  const std::shared_ptr<Meter> meter = std::make_shared<Meter>(/*records_workload=*/false);
  const std::unique_ptr<rocksdb::Env> env;
};

// Of the kind that this RocksDB gives a table by default, which is the one that it recommends.
std::shared_ptr<rocksdb::Cache> NewStockBlockCache(uint64_t bytes, int shard_bits) {
  const std::unique_ptr<rocksdb::TableFactory> usual(rocksdb::NewBlockBasedTableFactory());
  const std::string_view kind =
      usual->GetOptions<rocksdb::BlockBasedTableOptions>()->block_cache->Name();
  // An empty HyperClock cache aborts the process.
  if (kind == "LRUCache" || bytes == 0) return rocksdb::NewLRUCache(bytes, shard_bits);
  return rocksdb::HyperClockCacheOptions(bytes, /*estimated_entry_charge=*/0, shard_bits)
      .MakeSharedCache();
}

std::shared_ptr<rocksdb::Cache> NewBlockCacheWithCompressedTier(
    uint64_t bytes, int shard_bits, uint64_t tier_bytes, rocksdb::CompressionType of_tables) {
  rocksdb::CompressedSecondaryCacheOptions tier;
  tier.capacity = tier_bytes;
  // Its default is LZ4. Against a disk, the room that zstd gains is worth far more than its time.
  if (of_tables != rocksdb::kNoCompression) tier.compression_type = of_tables;
  rocksdb::LRUCacheOptions lru;
  lru.capacity = bytes;
  lru.num_shard_bits = shard_bits;
  lru.secondary_cache = rocksdb::NewCompressedSecondaryCache(tier);
  return rocksdb::NewLRUCache(lru);
}

// RocksDB's PersistentCache, as its one public factory makes it for an SSD.
class StockFlash {
 public:
  explicit StockFlash(const std::shared_ptr<TimingModel>& model)
      : device_(model ? NewEmulatedFileSystem(model, model) : nullptr) {}

  // It fails an assertion if it is destroyed while the end of a file is still to be written.
  ~StockFlash() {
    uint64_t written = 0;
    do {
      written = device_.meter->ReadDisk().bytes_written;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } while (written != device_.meter->ReadDisk().bytes_written);
  }

  Status Open(const FlashDevice& place) {
    return FromRocksDb(rocksdb::NewPersistentCache(device_.env.get(), place.path, place.size_bytes,
                                                   nullptr, /*optimized_for_nvm=*/false, &cache_));
  }

  const std::shared_ptr<rocksdb::PersistentCache>& cache() const { return cache_; }

  FlashStatistics GetStatistics() const {
    const DiskStatistics device = device_.meter->ReadDisk();
    FlashStatistics flash = {.bytes_read = device.bytes_read,
                             .bytes_written = device.bytes_written};
    for (const auto& tier : cache_->Stats()) {
      for (const auto& [name, value] : tier) {
        if (name.ends_with(".cache_hits")) flash.hits += static_cast<uint64_t>(value);
        if (name.ends_with(".cache_misses")) flash.misses += static_cast<uint64_t>(value);
      }
    }
    return flash;
  }

 private:
  const MeteredEnv device_;
  std::shared_ptr<rocksdb::PersistentCache> cache_;
};

class StockEngine final : public KvEngine {
 public:
  explicit StockEngine(const StoreEnvironment& environment) : disk_(environment.file_system) {}
  ~StockEngine() override { static_cast<void>(Close()); }

  Status Configure(Options options, const StoreEnvironment& environment, const Configuration& side,
                   const std::shared_ptr<TimingModel>& flash_model) {
    // A store counts with RocksDB's statistics. Stock RocksDB pays for them only if they are
    // wanted.
    rocksdb::Options wanted;
    if (environment.adjust_rocksdb_options) environment.adjust_rocksdb_options(wanted);
    options.flash = {};
    WARMSTONE_ASSIGN_OR_RETURN(const RocksDbSetup setup, MakeRocksDbSetup(options, environment));
    options_ = setup.options;
    options_.statistics = wanted.statistics;
    options_.avoid_flush_during_shutdown = false;
    // Nor does it pay for what a store does to keep its promises about crashes.
    options_.wal_bytes_per_sync = wanted.wal_bytes_per_sync;
    options_.atomic_flush = wanted.atomic_flush;
    options_.env = disk_.env.get();
    // Or about memory and flash.
    if (options.memory_bytes == 0) options_.write_buffer_manager = nullptr;
    options_.arena_block_size = wanted.arena_block_size;
    options_.table_properties_collector_factories.clear();

    auto table = *options_.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
    const int shard_bits = environment.block_cache_shard_bits;
    const uint64_t block_bytes =
        setup.memory.cache_bytes + (side.peer == Peer::kBlockCache ? side.peer_dram_bytes : 0);
    table.block_cache =
        side.peer == Peer::kCompressedCache
            ? NewBlockCacheWithCompressedTier(block_bytes, shard_bits, side.peer_dram_bytes,
                                              options_.compression)
            : NewStockBlockCache(block_bytes, shard_bits);
    options_.blob_cache = table.block_cache;
    // As in db_bench.
    table.no_block_cache = block_bytes == 0 && side.peer != Peer::kCompressedCache;
    if (side.peer == Peer::kRowCache)
      options_.row_cache = rocksdb::NewLRUCache(side.peer_dram_bytes);
    if (side.peer == Peer::kPersistentCache) {
      WARMSTONE_RETURN_IF_ERROR(flash_.emplace(flash_model).Open(side.flash.devices[0]));
      table.persistent_cache = flash_->cache();
    }
    options_.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return {};
  }

  Status Open(const std::string& directory, Peer peer) {
    std::vector<std::string> names = {std::string(kDefaultKvTable)};
    if (options_.env->FileExists(directory + "/CURRENT").ok()) {
      WARMSTONE_RETURN_IF_ERROR(
          FromRocksDb(rocksdb::DB::ListColumnFamilies(options_, directory, &names)));
    }
    std::vector<rocksdb::ColumnFamilyDescriptor> families;
    families.reserve(names.size());
    for (const std::string& name : names) families.emplace_back(name, options_);
    WARMSTONE_ASSIGN_OR_RETURN(database_,
                               OpenStockDatabase(peer, options_, directory, families, tables_));
    return {};
  }

  Status ProvideTable(std::string_view name) override {
    if (Find(name) != nullptr) return {};
    rocksdb::ColumnFamilyHandle* table = nullptr;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(database_.db->CreateColumnFamily(options_, std::string(name), &table)));
    tables_.push_back(table);
    return {};
  }
  std::unique_ptr<KvConnection> Connect(std::string_view table,
                                        const WriteOptions& options) override {
    return std::make_unique<StockConnection>(database_, Find(table), options);
  }

  Status Flush() override { return FromRocksDb(database_.db->Flush({}, tables_)); }
  Status Compact() override {
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    for (rocksdb::ColumnFamilyHandle* table : tables_) {
      WARMSTONE_RETURN_IF_ERROR(
          FromRocksDb(database_.db->CompactRange(options, table, nullptr, nullptr)));
    }
    return {};
  }
  void AbandonCompactions() override { database_.db->DisableManualCompaction(); }

  Status Close() override {
    if (database_.db == nullptr) return {};
    for (rocksdb::ColumnFamilyHandle* table : std::exchange(tables_, {})) {
      database_.db->DestroyColumnFamilyHandle(table).PermitUncheckedError();
    }
    return FromRocksDb(std::exchange(database_.db, nullptr)->Close());
  }

  Statistics GetStatistics() const override {
    return {.flash = flash_ ? flash_->GetStatistics() : FlashStatistics(),
            .disk = disk_.meter->ReadDisk()};
  }

 private:
  rocksdb::ColumnFamilyHandle* Find(std::string_view name) const {
    const auto table = std::ranges::find(tables_, name, &rocksdb::ColumnFamilyHandle::GetName);
    return table == tables_.end() ? nullptr : *table;
  }

  const MeteredEnv disk_;
  std::optional<StockFlash> flash_;
  rocksdb::Options options_;
  StockDatabase database_;
  std::vector<rocksdb::ColumnFamilyHandle*> tables_;
};

}  // namespace

Result<std::unique_ptr<KvEngine>> OpenStockEngine(const std::string& directory,
                                                  const Options& options,
                                                  const StoreEnvironment& environment,
                                                  const Configuration& configuration,
                                                  const std::shared_ptr<TimingModel>& flash_model) {
  auto engine = std::make_unique<StockEngine>(environment);
  WARMSTONE_RETURN_IF_ERROR(engine->Configure(options, environment, configuration, flash_model));
  WARMSTONE_RETURN_IF_ERROR(engine->Open(directory, configuration.peer));
  return std::unique_ptr<KvEngine>(std::move(engine));
}

}  // namespace warmstone
