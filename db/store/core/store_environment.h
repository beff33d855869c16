// Opens a Store on other surroundings than the machine's own: emulated devices for the benchmark,
// failing ones for the tests.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cache/common/flash_environment.h"
#include "warmstone/store.h"

namespace rocksdb {
class FileSystem;
struct ColumnFamilyOptions;
struct Options;
}  // namespace rocksdb

namespace warmstone {

struct StoreEnvironment {
  // What the database's files live on, beneath the flash tier. Null means the machine's own.
  std::shared_ptr<rocksdb::FileSystem> file_system;
  // Its `log` is replaced by the store's.
  FlashEnvironment flash;
  // False leaves a record of the store's flash as it is, and only makes one where there is none.
  bool replace_flash_record = true;
  // The block cache has 2^bits shards; negative lets RocksDB choose.
  int block_cache_shard_bits = -1;
  // Runs after Options::rocksdb_options is applied, for what a string cannot say.
  std::function<void(rocksdb::Options&)> adjust_rocksdb_options;
  // Runs for each table that the writer finds as it opens, before the table's format is applied.
  std::function<void(const std::string& table, rocksdb::ColumnFamilyOptions&)> adjust_table_options;
  // What rows expire by. Safe from many threads.
  std::function<ExpiryTime()> wall_clock = std::chrono::system_clock::now;
};

// As Store::Open().
Result<Store> OpenStore(const std::string& directory, const Options& options,
                        const StoreEnvironment& environment);

// Makes the store's running Compact(), and every later one, fail with kClosed. The store is open.
void AbandonCompactions(Store& store);
// The same for those that are running, and no later one. It waits for them, and suits any store.
void InterruptCompactions(Store& store);

}  // namespace warmstone
