#pragma once

#include <atomic>
#include <cstdint>

#include "cache/format/checkpoint_format.h"
#include "cache/index/block_shard.h"
#include "cache/index/row_shard.h"
#include "cache/policy/admission.h"
#include "util/lazy_array.h"

namespace warmstone {

// What one device gets of its cache.
struct DeviceShare {
  uint64_t cache_bytes = 0;  // The flash of all the devices.
  uint64_t index_bytes = 0;  // Its own part of the index memory.
};

// All that DRAM knows of the entries of one device: the shards, and how much they may take. It
// holds no keys, so whoever reads an entry checks its seal. Safe from many threads.
class Index {
 public:
  // About what a row takes, with its part of everything else.
  static constexpr double kBytesPerRow = 2.7;
  static constexpr double kBytesPerBlock = 26;
  // It evicts from here on, so that it has room for what comes meanwhile.
  static constexpr uint64_t UsableBytes(uint64_t limit_bytes) { return limit_bytes / 8 * 7; }

  // It stays as it is for as long as the device keeps its index. Shards of rows are numbered first.
  struct Shape {
    static Shape For(uint64_t device_bytes, const DeviceShare& share);
    // Whether the shards would still be of a workable size.
    bool Suits(const Shape& wanted) const;

    uint32_t row_shards = 0;
    uint32_t block_shards = 0;
  };

  Index(const Checkpoint& recovered, Regions& regions, WriteBuffers& buffers);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;
  ~Index();

  void SetShare(const DeviceShare& share);

  const Shape& shape() const { return shape_; }
  // No row shard outside it exists, or has records in the log.
  ShardRange used_row_shards() const { return used_row_shards_; }
  ShardCommons& commons() { return commons_; }
  bool loading() const { return commons_.stage != LoadStage::kDone; }
  uint32_t shard_count() const { return static_cast<uint32_t>(shards_.size()); }
  uint32_t NumberOf(const EntryName& name) const;
  // A shard is made when it is first needed.
  Shard& operator[](uint32_t number);
  Shard* Existing(uint32_t number) const;
  RowShard& RowsOf(const EntryName& name) {
    return static_cast<RowShard&>((*this)[NumberOf(name)]);
  }
  BlockShard& BlocksOf(const EntryName& name) {
    return static_cast<BlockShard&>((*this)[NumberOf(name)]);
  }
  // Null if no shard can have it.
  Shard* OwnerOf(const Item& item) const;

  Matches Find(const EntryName& name, std::string* open_row = nullptr) const;
  // Returns whether the entry was there for sure.
  bool Erase(const EntryName& name);
  void EraseGroup(uint32_t group);

  IndexTotals totals() const;
  CacheContents contents() const;
  uint64_t buffered_rows() const { return rows().buffered_entries; }
  uint64_t buffer_bytes() const { return rows().buffer_bytes + blocks().buffer_bytes; }
  uint64_t memory_bytes() const;

  // Full: nothing may be added. Crowded: time to evict a region.
  bool full() const { return memory_bytes() >= limit_bytes_ / 64 * 63; }
  bool crowded() const { return memory_bytes() >= crowded_bytes(); }
  uint64_t limit_bytes() const { return limit_bytes_; }
  uint64_t crowded_bytes() const { return limit_bytes_ / 16 * 15; }
  // Rows have to leave room for the blocks that would fill the rest of the flash.
  bool has_too_many_rows() const { return rows().index_bytes >= RowAllowanceBytes(); }

 private:
  using Totals = ShardUsage<std::atomic<uint64_t>>;

  const Totals& rows() const { return commons_.usage[static_cast<size_t>(EntryKind::kRow)]; }
  const Totals& blocks() const { return commons_.usage[static_cast<size_t>(EntryKind::kBlock)]; }
  uint64_t RowAllowanceBytes() const;

  const Shape shape_;
  ShardCommons commons_;
  LazyArray<std::atomic<Shard*>, 512> shards_;
  std::atomic<ShardRange> used_row_shards_;
  std::atomic<uint64_t> limit_bytes_ = 0;
};

}  // namespace warmstone
