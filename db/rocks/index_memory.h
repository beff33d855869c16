// Bounds the DRAM of RocksDB's indexes and filters. An open table file holds its own while there is
// room, and a Get then costs one seek. Past that, files are written with them in small partitions,
// which are paged: read through the block cache, and so from flash, as they are needed.
//
// RocksDB fixes that choice for a whole table as it opens. So it gets a table factory that has both
// kinds of options, and chooses for each file.
#pragma once

#include <rocksdb/options.h>

#include <atomic>
#include <cstdint>
#include <memory>

#include "db/metrics/meter.h"

namespace warmstone {

// Owned by a shared_ptr. Safe from many threads.
class IndexMemory : public std::enable_shared_from_this<IndexMemory> {
 public:
  explicit IndexMemory(uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Weighs each table file as it is opened. `base` has `meter` identify them.
  std::shared_ptr<rocksdb::FileSystem> Watch(const std::shared_ptr<rocksdb::FileSystem>& base,
                                             std::shared_ptr<Meter> meter);
  // The last change to the options of a table.
  void Govern(rocksdb::ColumnFamilyOptions& options);

  bool has_limit() const { return limit_bytes_ != UINT64_MAX; }
  // False if no reader can meet a paged index yet. It turns true before one can, and for good.
  bool may_page() const { return may_page_; }
  // For a database that opens files as they are needed.
  void ExpectAnyFile() { may_page_ = true; }

 private:
  class Factory;
  class WeighingFileSystem;
  class HeldFile;

  bool TryToHold(uint64_t bytes);

  const uint64_t limit_bytes_;
  std::atomic<uint64_t> held_bytes_ = 0;
  std::atomic<bool> may_page_ = false;
};

}  // namespace warmstone
