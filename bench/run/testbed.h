#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/engines/kv_engine.h"
#include "bench/run/configuration.h"
#include "db/store/core/memory_plan.h"
#include "device/emulation/timing_model.h"
#include "warmstone/store.h"

namespace rocksdb {
class FileSystem;
class Statistics;
}  // namespace rocksdb

namespace warmstone {

// db_bench's flags for the database, with its names and defaults.
struct StoreFlags {
  std::string db;
  std::string wal_dir;
  bool use_existing_db = false;

  std::string compression_type = "snappy";
  uint64_t write_buffer_size = 64 * kMiB;
  int64_t max_write_buffer_number = 2;
  uint64_t target_file_size_base = 64 * kMiB;
  uint64_t max_bytes_for_level_base = 256 * kMiB;
  int64_t max_background_jobs = 2;
  bool disable_auto_compactions = false;
  bool use_direct_io_for_flush_and_compaction = false;

  uint64_t memory = 0;  // Not db_bench's.
  uint64_t cache_size = 8 * kMiB;
  int64_t cache_numshardbits = -1;
  bool cache_index_and_filter_blocks = false;
  uint64_t block_size = 4 * kKiB;
  int64_t bloom_bits = -1;
  int64_t open_files = -1;
  bool use_direct_reads = false;

  bool statistics = false;
  bool record_workload = true;
  std::string rocksdb_options;
};

std::vector<std::string_view> CompressionTypeNames();

// The sizes that a store would derive from them. Fails if `memory` is too little.
Result<MemoryPlan> PlanMemory(const StoreFlags& flags, const Configuration& configuration);

// Fails if a store would refuse these options, or if they name a directory that a scratch copy
// would share with the original. Touches no file.
Status CheckStoreFlags(const StoreFlags& flags, bool scratch);

struct DeviceUsage {
  std::string role;  // "data", "wal", "flash0", ...
  std::string profile;
  TimingStatistics statistics;
};

// What the storage did over some interval. Sizes are as at its end.
struct Usage {
  DiskStatistics disk;
  FlashStatistics flash;  // Only what the reports show.
  // How far the heap in use has grown since the testbed was made; 0 if unknown.
  uint64_t memory_bytes = 0;
  uint64_t dram_row_hits = 0;
  std::vector<DeviceUsage> emulated_devices;

  // Of the reads that DRAM could not serve, the share that flash did.
  double FlashHitRatio() const;
};

// A store, or its peer, on a configuration's devices. The emulated delays start switched off. One
// thread at a time, though the store itself is safe from many.
class Testbed {
 public:
  Testbed(StoreFlags flags, Configuration configuration);

  // Without `use_existing_db`, each call starts with an empty database. Whatever in the directory
  // is no database is an error, and is left alone.
  Status Open();
  // Keeps the database, whether or not it is open.
  Status Reopen();
  Status Close();

  // From a successful Open() until Close(). A peer has no store.
  Store& store() { return *store_; }
  KvEngine& engine() { return *engine_; }

  const StoreFlags& flags() const { return flags_; }
  const Configuration& configuration() const { return configuration_; }
  // Null if the data device is real.
  TimingModel* data_model() const { return data_model_.get(); }
  // Likewise, for spill files.
  TimingModel* temp_model() const { return temp_model_.get(); }
  // The emulated devices; null if all are real.
  const std::shared_ptr<rocksdb::FileSystem>& file_system() const { return file_system_; }

  // Moves those of the configuration's placed tables that exist. If all should, one that does not
  // is an error.
  Status PlaceTables(bool all_exist);

  void SetDelays(bool enabled);

  // What has happened since the last call, even across a Reopen().
  Usage TakeUsage();
  // The same without starting anew, and without the emulated devices.
  const Usage& UsageSoFar();
  // Empty unless the `statistics` flag is set.
  std::string RocksDbStatistics() const;

 private:
  struct EmulatedDevice {
    std::string role;
    std::shared_ptr<TimingModel> model;
    TimingStatistics taken;
  };

  std::shared_ptr<TimingModel> Emulate(std::string role, const DeviceProfile& profile);

  const StoreFlags flags_;
  const Configuration configuration_;
  std::vector<EmulatedDevice> devices_;
  // Null where the device is real.
  std::shared_ptr<TimingModel> data_model_;
  std::shared_ptr<TimingModel> wal_model_;
  std::shared_ptr<TimingModel> temp_model_;
  std::vector<std::shared_ptr<TimingModel>> flash_models_;
  std::shared_ptr<rocksdb::Statistics> rocksdb_statistics_;
  std::shared_ptr<rocksdb::FileSystem> file_system_;

  uint64_t heap_bytes_at_start_ = 0;
  std::optional<Store> store_;
  std::unique_ptr<KvEngine> engine_;
  Statistics accumulated_up_to_;
  Usage usage_;
};

}  // namespace warmstone
