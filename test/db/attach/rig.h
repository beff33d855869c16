// A RocksDB database as its own program would open it, with flash by one way or another.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/metrics/meter.h"
#include "db/rocks/adapter/cache_file_system.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "warmstone/rocksdb.h"

#define REQUIRE_DONE(...) REQUIRE((__VA_ARGS__).ToString() == "OK")

namespace warmstone {

enum class Way { kNoFlash, kAttached, kFileSystemByName, kVictim };

using Db = std::unique_ptr<rocksdb::DB>;

inline constexpr int kRows = 1200;
inline constexpr size_t kSmallDramBytes = 16 * kKiB;

std::string KeyOf(int row);
// Compresses to about a half, and shows `mark` in the clear.
std::string ValueOf(int row, const std::string& mark);

// Fails the test on an error.
Db OpenDb(const rocksdb::Options& options, const std::string& path);
rocksdb::Status TryOpenDb(const rocksdb::Options& options, const std::string& path);
void Fill(rocksdb::DB& db, const std::string& mark, rocksdb::ColumnFamilyHandle* family = nullptr);
// Gets every row, out of order, and requires what Fill() wrote.
void CheckRows(rocksdb::DB& db, const std::string& mark,
               rocksdb::ColumnFamilyHandle* family = nullptr);

// One of RocksDB's own, over `base`.
std::unique_ptr<rocksdb::Env> NewEncryptingEnv(rocksdb::Env* base);

struct Rig {
  Rig();

  // With `table` in them, on `env`, and without flash.
  rocksdb::Options PlainOptions() const;
  FlashOptions FlashAt(FlashMode mode) const;
  std::string Uri() const;
  // The flash stays open as long as the options, their database, or `named_env`.
  rocksdb::Options WithFlash(Way way, rocksdb::Options options);

  uint64_t DiskReadsOf(const std::function<void()>& work) const;
  bool FlashHolds(const std::string& text) const;

  ScratchDirectory scratch;
  std::string path = scratch / "db";
  std::string flash_path = scratch / "flash";
  std::string flash_settings = "size=8M;scans=always";
  rocksdb::BlockBasedTableOptions table;
  size_t dram_bytes = kSmallDramBytes;
  // The program's own Env, which counts what gets past the flash.
  std::shared_ptr<Meter> disk = std::make_shared<Meter>();
  std::unique_ptr<rocksdb::Env> env;
  std::shared_ptr<rocksdb::Env> named_env;
};

}  // namespace warmstone
