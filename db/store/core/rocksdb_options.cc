#include "db/store/core/rocksdb_options.h"

#include <rocksdb/comparator.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <string>
#include <string_view>

#include "db/rocks/compat.h"
#include "db/rocks/counters.h"
#include "db/rocks/status.h"
#include "db/rocks/table_salt.h"
#include "db/rocks/tickers.h"
#include "db/rocks/workarounds/dropped_errors.h"
#include "db/store/metadata/table_settings.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// The newest that every supported RocksDB reads.
constexpr uint32_t kTableFormatVersion = 5;
// docs/large-values.md has the measurement.
constexpr uint64_t kLeastBlobBytes = 16 * kKiB;

Status CheckRange(const std::string& name, int64_t value, uint64_t least, uint64_t most) {
  if (value >= static_cast<int64_t>(least) && value <= static_cast<int64_t>(most)) return {};
  return InvalidArgument(name + " must be from " + std::to_string(least) + " to " +
                         std::to_string(most));
}

Status CheckRanges(const Options& options, const StoreEnvironment& environment) {
  const auto bytes = [](uint64_t value) { return static_cast<int64_t>(value); };
  for (const Status& status : {
           CheckRange("memory_bytes", bytes(options.memory_bytes), 0, 1024 * kTiB),
           CheckRange("dram_cache_bytes", bytes(options.dram_cache_bytes), 0, 1024 * kTiB),
           CheckRange("write_buffer_bytes", bytes(options.write_buffer_bytes), 1, 64 * kGiB),
           CheckRange("block_bytes", bytes(options.block_bytes), 1, kGiB),
           CheckRange("bloom_bits_per_key", options.bloom_bits_per_key, 0, 100),
           CheckRange("compression", static_cast<int64_t>(options.compression), 0,
                      static_cast<uint64_t>(Compression::kZstd)),
           CheckRange("block_cache_shard_bits", std::max(environment.block_cache_shard_bits, 0), 0,
                      19),
       }) {
    WARMSTONE_RETURN_IF_ERROR(status);
  }
  return {};
}

rocksdb::CompressionType CompressionTypeOf(Compression compression) {
  switch (compression) {
    case Compression::kSnappy: return rocksdb::kSnappyCompression;
    case Compression::kLz4: return rocksdb::kLZ4Compression;
    case Compression::kZstd: return rocksdb::kZSTD;
    case Compression::kNone: break;
  }
  return rocksdb::kNoCompression;
}

// Each shard evicts alone, so it must still hold many blocks after rows have taken their share.
int ShardBits(const Options& options, uint64_t cache_bytes) {
  constexpr uint64_t kMostShards = 64;
  const uint64_t shard_bytes = std::max(kMiB, 64 * options.block_bytes);
  return std::countr_zero(
      std::bit_floor(std::clamp<uint64_t>(cache_bytes / shard_bytes, 1, kMostShards)));
}

rocksdb::Options HardDiskDefaults(const Options& options, const MemoryPlan& memory) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = kTableFormatVersion;
  table.block_size = options.block_bytes;
  if (options.bloom_bits_per_key > 0) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(options.bloom_bits_per_key));
  }

  rocksdb::Options result;
  result.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  result.compression = CompressionTypeOf(options.compression);
  result.write_buffer_size = memory.write_buffer_bytes;
  result.use_direct_reads = options.direct_reads;

  result.max_open_files = -1;  // OpenSurveyed() chooses.
  // Each shard closes files by itself.
  result.table_cache_numshardbits =
      std::min(static_cast<int>(std::bit_width(memory.open_files / 256U)), 6);
  // One compaction at a time, in long transfers, leaves the disk's arm to the readers.
  result.max_background_jobs = 2;
  result.compaction_readahead_size = memory.compaction_readahead_bytes;
  result.bytes_per_sync = kMiB;
  result.target_file_size_base = memory.table_file_bytes;
  result.max_bytes_for_level_base = memory.first_level_bytes;
  result.level_compaction_dynamic_level_bytes = true;

  // Large values stay out of the blocks of small ones, and out of compactions. The Reclaimer
  // collects their garbage: RocksDB would rewrite the oldest whether they have any or not.
  result.enable_blob_files = true;
  result.min_blob_size = kLeastBlobBytes;
  result.blob_file_size = memory.table_file_bytes;
  result.blob_compression_type = result.compression;

  // A crash leaves a prefix of history.
  result.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // So that little is left when a full log is synced, which writers wait for.
  result.wal_bytes_per_sync = 4 * kMiB;
  // Keeps even an unlogged batch whole across tables.
  result.atomic_flush = kAtomicFlushSurvivesErrors;

  result.max_log_file_size = 16 * kMiB;
  result.keep_log_file_num = 8;
  result.stats_persist_period_sec = 0;
  // It would run on a thread of RocksDB's own, where a lack of memory ends the process.
  result.stats_dump_period_sec = 0;
  result.max_file_opening_threads = 0;  // OpenSurveyed() chooses. To RocksDB it means 1.
  return result;
}

const rocksdb::BlockBasedTableOptions* TableOptionsOf(const rocksdb::ColumnFamilyOptions& options) {
  if (options.table_factory == nullptr) return nullptr;
  return options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
}

Status CheckPromises(const rocksdb::Options& options) {
  struct Rule {
    bool broken;
    std::string_view complaint;
  };
  const bool bytewise =
      options.comparator != nullptr &&
      std::string_view(options.comparator->Name()) == rocksdb::BytewiseComparator()->Name();
  const std::initializer_list<Rule> rules = {
      {!bytewise, "comparator must stay bytewise"},
      {TableOptionsOf(options) == nullptr, "table_factory must stay block-based"},
      {options.allow_mmap_reads, "allow_mmap_reads would hide reads from the flash tier"},
      {!options.db_paths.empty(), "db_paths would break ldb and backups"},
      {!options.cf_paths.empty(), "cf_paths would break ldb and backups"},
      {options.row_cache != nullptr, "row_cache would miss range deletes"},
      {options.manual_wal_flush, "manual_wal_flush would lose buffered writes in a crash"},
      {options.allow_mmap_writes, "allow_mmap_writes would keep the log from being synced"},
      {options.unordered_write, "unordered_write would let snapshots change"},
      {options.inplace_update_support, "inplace_update_support would let snapshots change"},
      {options.best_efforts_recovery, "best_efforts_recovery would lose durable writes"},
      {!options.paranoid_checks, "paranoid_checks=false would hide disk errors"},
      {options.wal_recovery_mode == rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords,
       "wal_recovery_mode=kSkipAnyCorruptedRecords would leave gaps in history"},
  };
  for (const Rule& rule : rules) {
    if (rule.broken) return InvalidArgument("rocksdb_options: " + std::string(rule.complaint));
  }
  return {};
}

void UseBlockCache(const std::shared_ptr<rocksdb::Cache>& cache, rocksdb::Options& options) {
  rocksdb::BlockBasedTableOptions table = *TableOptionsOf(options);
  table.no_block_cache = false;
  table.block_cache = options.blob_cache = cache;
  CountFailedBlocks(options, table);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

// RocksDB flushes well before the limit, at which WriteBufferLimit holds writes back.
void LimitWriteBuffers(MemoryPlan& memory, rocksdb::Options& options) {
  uint64_t& limit_bytes = memory.all_write_buffer_bytes;
  if (limit_bytes == 0) {
    const uint64_t buffers = std::max(options.max_write_buffer_number, 2) + 1;
    limit_bytes = options.db_write_buffer_size > 0
                      ? options.db_write_buffer_size / 3 * 4
                      : std::max(buffers * options.write_buffer_size, 32 * kMiB);
  }
  options.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(limit_bytes / 4 * 3);
  // Each table that is written takes one at least.
  if (options.arena_block_size == 0) {
    const uint64_t bytes = std::min(limit_bytes / (2 * kMaxTables), options.write_buffer_size / 8);
    options.arena_block_size = std::clamp(bytes, 4 * kKiB, kMiB);
  }
}

// Older RocksDB would drop the read errors of a paged index: in a compaction, and in a cursor that
// must keep its blocks from a victim cache.
uint64_t IndexLimitBytes(const RocksDbSetup& setup) {
  const bool is_safe =
      !kCompactionsDropErrors && !(kIteratorsDropErrors && setup.victim_cache != nullptr);
  return is_safe ? setup.memory.index_bytes : UINT64_MAX;
}

}  // namespace

Status ApplyRocksDbOptions(const std::string& text, rocksdb::Options& options) {
  if (text.empty()) return {};
  rocksdb::ConfigOptions config;
  config.input_strings_escaped = false;
  config.ignore_unsupported_options = false;
  rocksdb::Options changed = options;
  const Status status = FromRocksDb(rocksdb::GetOptionsFromString(config, options, text, &changed));
  if (!status.ok()) return InvalidArgument("rocksdb_options: " + status.message());
  if (options.blob_compression_type == options.compression &&
      text.find("blob_compression_type") == text.npos) {
    changed.blob_compression_type = changed.compression;
  }
  options = changed;
  return {};
}

Result<RocksDbSetup> MakeRocksDbSetup(const Options& options, const StoreEnvironment& environment) {
  WARMSTONE_RETURN_IF_ERROR(CheckRanges(options, environment));
  RocksDbSetup setup;
  WARMSTONE_ASSIGN_OR_RETURN(setup.memory, PlanMemory(options));
  setup.options = HardDiskDefaults(options, setup.memory);
  rocksdb::Options& result = setup.options;
  WARMSTONE_RETURN_IF_ERROR(ApplyRocksDbOptions(options.rocksdb_options, result));
  if (environment.adjust_rocksdb_options) environment.adjust_rocksdb_options(result);
  WARMSTONE_RETURN_IF_ERROR(CheckPromises(result));

  const int shard_bits = environment.block_cache_shard_bits;
  rocksdb::LRUCacheOptions lru;
  lru.capacity = setup.memory.cache_bytes;
  lru.num_shard_bits = shard_bits >= 0 ? shard_bits : ShardBits(options, lru.capacity);
  if (options.flash.mode == FlashMode::kVictim && !options.flash.devices.empty()) {
    lru.secondary_cache = setup.victim_cache = std::make_shared<VictimCache>();
  }
  setup.block_cache = rocksdb::NewLRUCache(lru);
  if (result.statistics == nullptr) result.statistics = NewStoreTickers();
  UseBlockCache(setup.block_cache, result);
  LimitWriteBuffers(setup.memory, result);
  setup.indexes = std::make_shared<IndexMemory>(IndexLimitBytes(setup));
  setup.expiry_clock = std::make_shared<ExpiryClock>(environment.wall_clock);
  result.table_properties_collector_factories.push_back(NewTableSalt());
  BeginManifestAtOpen(result);  // Syncs are marked only in the files that this writer makes.
  result.create_if_missing = options.create_if_missing;
  // Close() flushes by itself, and can report a failure.
  result.avoid_flush_during_shutdown = true;
  return setup;
}

Status CheckCanWrite(const TableFormat& format) {
  WARMSTONE_RETURN_IF_ERROR(CheckTableFormat(format));
  const Compression compression = format.compression.value_or(Compression::kNone);
  if (compression == Compression::kNone ||
      std::ranges::count(rocksdb::GetSupportedCompressions(), CompressionTypeOf(compression)) > 0) {
    return {};
  }
  return {StatusCode::kNotSupported,
          "RocksDB was built without " + std::string(NameOf(compression))};
}

void ApplyTableOptions(const TableOptions& table, const std::shared_ptr<ExpiryClock>& clock,
                       rocksdb::ColumnFamilyOptions& options) {
  if (table.expire_after.count() > 0) DropExpiredRows(KindMarkOf(table), clock, options);
  if (table.counters) {
    MarkInOptions(KindMarkOf(table), options);
    options.merge_operator = NewCounterOperator();
    options.enable_blob_files = false;
  }
  const TableFormat& format = table.format;
  if (format.block_bytes > 0) {
    rocksdb::BlockBasedTableOptions blocks = *TableOptionsOf(options);
    blocks.block_size = format.block_bytes;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  }
  if (format.compression) {
    options.compression = options.blob_compression_type = CompressionTypeOf(*format.compression);
    options.compression_per_level.clear();
    options.bottommost_compression = rocksdb::kDisableCompressionOption;
  }
  if (format.prefix_bytes > 0) {
    options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(format.prefix_bytes));
  }
}

}  // namespace warmstone
