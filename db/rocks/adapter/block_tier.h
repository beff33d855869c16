#pragma once

#include <rocksdb/options.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "db/rocks/adapter/tier_file_system.h"

namespace warmstone {

// Keeps the blocks of RocksDB's table files on flash, for any number of databases. What it puts
// into their options keeps its state alive, so it may be destroyed before them. Nothing here can
// fail. Safe from many threads.
class BlockTier {
 public:
  // With no `flash`, or one in FlashMode::kVictim, it only counts disk I/O. Without a `meter` it
  // makes its own. A `sampler` hears of the reads.
  explicit BlockTier(std::shared_ptr<FlashCache> flash, std::shared_ptr<Meter> meter = nullptr,
                     std::shared_ptr<Sampler> sampler = nullptr);

  // Replaces `options.env` by one that differs only in reading through this tier, and adds
  // listeners. They own the new Env, so they must stay in `options.listeners`. A `base` stands in
  // for the present `options.env`: the files live on it, and the threads are RocksDB's default.
  void InstallInDatabase(rocksdb::DBOptions& options,
                         const std::shared_ptr<rocksdb::FileSystem>& base = nullptr) const;
  // Adds the collector that warming needs. Call it once the comparator is set.
  void InstallInColumnFamily(rocksdb::ColumnFamilyOptions& options) const;
  // The file system alone, which does everything but warming.
  std::shared_ptr<rocksdb::FileSystem> WrapFileSystem(
      const std::shared_ptr<rocksdb::FileSystem>& base) const;

  // `base`, with its I/O counted and nothing cached.
  std::shared_ptr<rocksdb::FileSystem> PastFlash(
      const std::shared_ptr<rocksdb::FileSystem>& base) const;

  // For every column family of that name, before or after it is opened. Changing to kNone, or from
  // kKeep, frees what is cached.
  void SetPolicy(const std::string& column_family, CachePolicy policy) const;

  // Optional, for an owner that sees the keys. Call it on the same thread just after each Get, or
  // for each key after a MultiGet. Hits in RocksDB's block cache then count as heat on flash, and
  // warming follows the hot keys exactly. Does nothing outside FlashMode::kBlocks.
  void NoteGet(uint32_t column_family_id, std::string_view key) const;

  DiskStatistics GetDiskStatistics() const { return parts_.meter->ReadDisk(); }
  const std::shared_ptr<Meter>& meter() const { return parts_.meter; }

 private:
  TierParts parts_;
};

}  // namespace warmstone
