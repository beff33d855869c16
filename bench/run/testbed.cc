#include "bench/run/testbed.h"

#include <fmt/format.h>
#include <malloc.h>
#include <rocksdb/options.h>
#include <rocksdb/statistics.h>

#include <algorithm>
#include <array>
#include <utility>

#include "bench/emulation/emulated_file_system.h"
#include "cli/allocator.h"
#include "cli/console.h"
#include "db/store/core/rocksdb_options.h"
#include "db/store/core/store_environment.h"
#include "device/emulation/emulated_device.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

struct CompressionType {
  std::string_view name;
  Compression compression;
  std::string_view rocksdb_name;  // For those that Options cannot say.
};

constexpr std::array<CompressionType, 7> kCompressionTypes = {{
    {"none", Compression::kNone},
    {"snappy", Compression::kSnappy},
    {"lz4", Compression::kLz4},
    {"zstd", Compression::kZstd},
    {"lz4hc", Compression::kNone, "kLZ4HCCompression"},
    {"zlib", Compression::kNone, "kZlibCompression"},
    {"bzip2", Compression::kNone, "kBZip2Compression"},
}};

Options StoreOptions(const StoreFlags& flags, const Configuration& configuration) {
  Options options;
  const auto set = [&options](std::string_view name, const auto& value) {
    options.rocksdb_options += fmt::format("{}={};", name, value);
  };

  options.create_if_missing = !flags.use_existing_db;
  options.flash = configuration.flash;
  options.memory_bytes = flags.memory;
  // Under a memory limit, the sizes that are left at db_bench's defaults are the store's to choose.
  const auto is_given = [&flags](uint64_t StoreFlags::*size) {
    return flags.memory == 0 || flags.*size != StoreFlags().*size;
  };
  if (is_given(&StoreFlags::cache_size)) options.dram_cache_bytes = flags.cache_size;
  options.write_buffer_bytes = flags.write_buffer_size;
  options.block_bytes = flags.block_size;
  options.bloom_bits_per_key = static_cast<int>(std::max<int64_t>(flags.bloom_bits, 0));
  options.direct_reads = flags.use_direct_reads;
  options.record_workload = flags.record_workload;
  options.log = ConsoleLog();
  for (const CompressionType& type : kCompressionTypes) {
    if (type.name != flags.compression_type) continue;
    options.compression = type.compression;
    if (!type.rocksdb_name.empty()) set("compression", type.rocksdb_name);
  }
  set("max_write_buffer_number", flags.max_write_buffer_number);
  if (is_given(&StoreFlags::target_file_size_base))
    set("target_file_size_base", flags.target_file_size_base);
  if (is_given(&StoreFlags::max_bytes_for_level_base))
    set("max_bytes_for_level_base", flags.max_bytes_for_level_base);
  // A store's own default would size level 1 by the data instead.
  set("level_compaction_dynamic_level_bytes", "false");
  set("max_background_jobs", flags.max_background_jobs);
  set("max_open_files", flags.open_files);
  set("disable_auto_compactions", flags.disable_auto_compactions);
  set("use_direct_io_for_flush_and_compaction", flags.use_direct_io_for_flush_and_compaction);
  set("block_based_table_factory.cache_index_and_filter_blocks",
      flags.cache_index_and_filter_blocks);
  options.rocksdb_options += flags.rocksdb_options;
  return options;
}

// The library's advice is for callers who have no --wal_dir.
Status InTermsOfFlags(const Status& failure) {
  constexpr std::string_view kAdvice = "set wal_dir in rocksdb_options";
  std::string message = failure.message();
  const size_t at = message.rfind(kAdvice);
  if (at != std::string::npos) message.replace(at, kAdvice.size(), "set --wal_dir");
  return {failure.code(), std::move(message)};
}

// Not the resident size, which hides what one side reuses of the pages that another has freed.
// 0 if the allocator does not say.
uint64_t HeapBytesInUse() {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

TimingStatistics Since(TimingStatistics now, const TimingStatistics& before) {
  now.reads -= before.reads;
  now.writes -= before.writes;
  now.syncs -= before.syncs;
  now.bytes_read -= before.bytes_read;
  now.bytes_written -= before.bytes_written;
  now.busy_time -= before.busy_time;
  now.timed_calls -= before.timed_calls;
  now.slower_than_profile -= before.slower_than_profile;
  return now;
}

}  // namespace

std::vector<std::string_view> CompressionTypeNames() {
  std::vector<std::string_view> names;
  names.reserve(kCompressionTypes.size());
  for (const CompressionType& type : kCompressionTypes) names.push_back(type.name);
  return names;
}

Result<MemoryPlan> PlanMemory(const StoreFlags& flags, const Configuration& configuration) {
  return PlanMemory(StoreOptions(flags, configuration));
}

Status CheckStoreFlags(const StoreFlags& flags, bool scratch) {
  WARMSTONE_ASSIGN_OR_RETURN(const auto setup, MakeRocksDbSetup(StoreOptions(flags, {}), {}));
  if (!setup.options.wal_dir.empty()) {
    return InvalidArgument("--rocksdb_options cannot set wal_dir; give --wal_dir");
  }
  if (scratch && !setup.options.db_log_dir.empty()) {
    return InvalidArgument("--rocksdb_options cannot set db_log_dir in a comparison");
  }
  return {};
}

double Usage::FlashHitRatio() const {
  // Not hits over lookups, because one Get can miss flash twice: its row, then its block.
  return Share(flash.hits, flash.hits + disk.reads);
}

Testbed::Testbed(StoreFlags flags, Configuration configuration)
    : flags_(std::move(flags)),
      configuration_(std::move(configuration)),
      data_model_(Emulate("data", configuration_.data)),
      wal_model_(configuration_.wal ? Emulate("wal", *configuration_.wal) : data_model_),
      rocksdb_statistics_(flags_.statistics ? rocksdb::CreateDBStatistics() : nullptr) {
  std::vector<EmulatedDirectory> directories;
  for (const auto& [role, directory] :
       {std::pair("placed", configuration_.placed), std::pair("backup", configuration_.backup)}) {
    if (!directory.path.empty())
      directories.push_back({directory.path, Emulate(role, directory.device)});
  }
  if (!devices_.empty())
    file_system_ = NewEmulatedFileSystem(data_model_, wal_model_, nullptr, std::move(directories));
  for (size_t i = 0; i < configuration_.flash.devices.size(); ++i) {
    flash_models_.push_back(Emulate("flash" + std::to_string(i), configuration_.flash_device));
  }
  temp_model_ = Emulate("temp", configuration_.temp);
  SetDelays(false);
  KeepAllocatorWithin(flags_.memory);
  heap_bytes_at_start_ = HeapBytesInUse();
}

std::shared_ptr<TimingModel> Testbed::Emulate(std::string role, const DeviceProfile& profile) {
  if (!profile.emulated()) return nullptr;
  devices_.push_back({std::move(role), std::make_shared<TimingModel>(profile)});
  return devices_.back().model;
}

Status Testbed::Open() {
  WARMSTONE_RETURN_IF_ERROR(Close());
  if (!flags_.use_existing_db) WARMSTONE_RETURN_IF_ERROR(Store::Destroy(flags_.db));
  return Reopen();
}

Status Testbed::Close() {
  if (!engine_) return {};
  Status closed = engine_->Close();
  UsageSoFar();
  engine_.reset();
  store_.reset();
  accumulated_up_to_ = {};
  return closed;
}

Status Testbed::Reopen() {
  WARMSTONE_RETURN_IF_ERROR(Close());
  StoreEnvironment environment;
  environment.file_system = file_system_;
  environment.flash.wrap_device = [models = flash_models_](std::unique_ptr<Device> device,
                                                           size_t index) {
    return WithTiming(std::move(device), models[index]);
  };
  environment.block_cache_shard_bits = static_cast<int>(flags_.cache_numshardbits);
  environment.adjust_rocksdb_options = [this](rocksdb::Options& options) {
    if (!flags_.wal_dir.empty()) options.wal_dir = flags_.wal_dir;
    if (rocksdb_statistics_) options.statistics = rocksdb_statistics_;
  };
  const Options options = StoreOptions(flags_, configuration_);
  if (configuration_.peer != Peer::kNone) {
    WARMSTONE_ASSIGN_OR_RETURN(engine_,
                               OpenStockEngine(flags_.db, options, environment, configuration_,
                                               flash_models_.empty() ? nullptr : flash_models_[0]));
    return {};
  }
  Result<Store> store = OpenStore(flags_.db, options, environment);
  if (!store.ok()) return InTermsOfFlags(store.status());
  store_ = *std::move(store);
  engine_ = NewStoreEngine(*store_);
  return {};
}

Status Testbed::PlaceTables(bool all_exist) {
  for (const std::string& name : configuration_.placed_tables) {
    const Result<Table> table = store().OpenTable(name);
    if (table.ok()) {
      WARMSTONE_RETURN_IF_ERROR(table->MoveTo(configuration_.placed.path));
    } else if (all_exist) {
      const std::vector<std::string> names = store().TableNames();
      return UnknownWord("table", name, std::vector<std::string_view>(names.begin(), names.end()));
    }
  }
  return {};
}

void Testbed::SetDelays(bool enabled) {
  for (const EmulatedDevice& device : devices_) device.model->set_delays_enabled(enabled);
}

const Usage& Testbed::UsageSoFar() {
  if (!engine_) return usage_;
  const Statistics before = std::exchange(accumulated_up_to_, engine_->GetStatistics());
  const Statistics& now = accumulated_up_to_;
  usage_.disk.reads += now.disk.reads - before.disk.reads;
  usage_.disk.background_reads += now.disk.background_reads - before.disk.background_reads;
  usage_.disk.writes += now.disk.writes - before.disk.writes;
  usage_.disk.bytes_read += now.disk.bytes_read - before.disk.bytes_read;
  usage_.disk.bytes_written += now.disk.bytes_written - before.disk.bytes_written;
  usage_.dram_row_hits += now.dram.row_hits - before.dram.row_hits;
  usage_.flash.hits += now.flash.hits - before.flash.hits;
  usage_.flash.row_hits += now.flash.row_hits - before.flash.row_hits;
  usage_.flash.misses += now.flash.misses - before.flash.misses;
  usage_.flash.bytes_read += now.flash.bytes_read - before.flash.bytes_read;
  usage_.flash.bytes_written += now.flash.bytes_written - before.flash.bytes_written;
  usage_.flash.entries = now.flash.entries;
  usage_.flash.rows = now.flash.rows;
  usage_.flash.index_bytes = now.flash.index_bytes;
  usage_.flash.admission_bytes = now.flash.admission_bytes;
  return usage_;
}

Usage Testbed::TakeUsage() {
  UsageSoFar();
  for (EmulatedDevice& device : devices_) {
    const TimingStatistics before = std::exchange(device.taken, device.model->statistics());
    usage_.emulated_devices.push_back(
        {device.role, device.model->profile().name, Since(device.taken, before)});
  }
  usage_.memory_bytes = std::max(HeapBytesInUse(), heap_bytes_at_start_) - heap_bytes_at_start_;
  return std::exchange(usage_, {});
}

std::string Testbed::RocksDbStatistics() const {
  return rocksdb_statistics_ ? rocksdb_statistics_->ToString() : "";
}

}  // namespace warmstone
