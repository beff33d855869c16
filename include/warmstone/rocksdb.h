// The flash tier for programs that use RocksDB themselves. They link the same RocksDB as Warmstone.
//
//   auto flash = FlashTier::Open({.devices = {{"/mnt/nvme/cache", 64 * kGiB}}});
//   Status status = flash.ok() ? flash->Attach(options) : flash.status();
//   if (!status.ok()) ...
#pragma once

#include <rocksdb/options.h>

#include <cstdint>
#include <memory>
#include <string>

#include "warmstone/advice.h"
#include "warmstone/export.h"
#include "warmstone/flash_options.h"
#include "warmstone/operations.h"
#include "warmstone/statistics.h"
#include "warmstone/status.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class SecondaryCache;
}  // namespace rocksdb

namespace warmstone {

namespace internal {
class FlashTierState;
}  // namespace internal

struct ScopeOptions {
  // As in Options. Without it nothing is sampled, timed or saved in the databases' directories.
  bool record_workload = true;
};

// A handle to one flash cache, for any number of databases: cheap to copy and safe from many
// threads. Handles, attached options and their databases all keep the cache open, and may be
// destroyed in any order. It is saved when the last of them goes, or when the process exits.
class WARMSTONE_EXPORT FlashTier {
 public:
  // FlashMode::kAuto means kBlocks here. `log` gets the lines that go to the databases' LOG files,
  // until the cache closes. Fails with kInvalidArgument for bad options, with kBusy if the flash is
  // in use, and with kAlreadyExists if a path holds something else.
  static Result<FlashTier> Open(const FlashOptions& options, LogFunction log = {});

  // Call it last, just before opening the database. It wraps `options.env`, which must outlive the
  // database as before, and adds listeners and a collector, which must stay. In FlashMode::kVictim
  // it replaces the block cache by an LRU cache of the same capacity, with flash behind it.
  //
  // Fails, and changes nothing, with kAlreadyExists if the options have a flash tier, and with
  // kNotSupported for allow_mmap_reads; in kVictim also for encryption, or without a block cache.
  Status Attach(rocksdb::Options& options) const;
  // The two halves of that, for a database with several column families.
  Status Attach(rocksdb::DBOptions& options) const;
  Status Attach(rocksdb::ColumnFamilyOptions& options) const;

  // For the column family of that name in every database attached to this handle or a copy. Takes
  // effect at once, before or after opening, and is not stored. Fails with kNotSupported in
  // FlashMode::kVictim, where RocksDB does not say whose a block is.
  Status SetPolicy(const std::string& column_family, CachePolicy policy) const;
  // A handle to the same cache, whose databases have policies and disk statistics of their own.
  FlashTier NewScope(const ScopeOptions& options = {}) const;

  // Table::Warm() for a column family of `db`, or for its default one if `family` is null. Both
  // stay open until it returns. The bounds follow the family's comparator, and write buffers are
  // not flushed. Fails with kInvalidArgument if `db` is not attached to this cache.
  Result<WarmResult> Warm(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family,
                          const WarmOptions& options = {}) const;

  // As on a Store, for all handles and scopes of the cache. After Close() they fail with kClosed.
  Status SetFlashWriteBudget(uint64_t bytes_per_second) const;
  Status AddFlashDevice(const FlashDevice& device) const;
  Status DropFlashDevice(const std::string& path) const;

  // Instead of Attach(), for a block cache of your own making. The blocks of an encrypted database
  // are found only until the process ends. Fails with kNotSupported outside FlashMode::kVictim.
  Result<std::shared_ptr<rocksdb::SecondaryCache>> NewSecondaryCache() const;

  // For the attached databases together, and `flash` for the whole cache. Each database that is
  // open for writing also has them saved in its directory, for `warmstone stats` and `report`.
  Statistics GetStatistics() const;
  // As Store::Advise(), for the attached databases together. A tier with no devices samples too, so
  // advice can come before the flash.
  Result<Advice> Advise(const AdviceOptions& options = {}) const;

  // Saves the cache and releases the flash now. Databases that are still open go on without it.
  void Close() const;

  // Declared so that a move copies, and no handle is ever empty.
  FlashTier(const FlashTier&) = default;
  FlashTier& operator=(const FlashTier&) = default;

 private:
  explicit FlashTier(std::shared_ptr<internal::FlashTierState> state);
  std::shared_ptr<internal::FlashTierState> state_;
};

}  // namespace warmstone
