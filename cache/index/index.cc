#include "cache/index/index.h"

#include <algorithm>
#include <memory>

#include "util/hash.h"

namespace warmstone {
namespace {

constexpr uint64_t kFlashBytesPerBlockShard = 16 * kMiB;
constexpr uint64_t kFewRowShards = 600;
constexpr uint64_t kLeastBlockShards = 8;
// So that empty shards take only a small part of a tight limit.
constexpr uint64_t kLeastIndexBytesPerShard = 16 * kKiB;
// The blocks of a group lie in so many shards: enough to spread a hot file over the locks.
constexpr uint32_t kShardsPerGroup = 64;
constexpr uint64_t kAssumedBlockBytes = 8 * kKiB;

}  // namespace

// Every device has shards for all hashes, and admits those of its own range. So it fills only its
// share of them, and has room for the others when the ranges move.
Index::Shape Index::Shape::For(uint64_t device_bytes, const DeviceShare& share) {
  const uint64_t most_shards = std::max(share.index_bytes / kLeastIndexBytesPerShard, uint64_t{1});
  // A small cache pays more for each row in other ways. Shards of half the size make up a bit.
  const uint64_t usual_shards =
      std::max(share.cache_bytes / RowShard::kUsualFlashBytes,
               std::min(2 * share.cache_bytes / RowShard::kUsualFlashBytes, kFewRowShards));
  const uint64_t row_shards = std::min(
      usual_shards + 1, most_shards * std::max(share.cache_bytes / device_bytes, uint64_t{1}));
  const uint64_t block_shards = std::min(device_bytes / kFlashBytesPerBlockShard, most_shards);
  return {static_cast<uint32_t>(std::min<uint64_t>(row_shards, 1 << 26)),
          static_cast<uint32_t>(std::max(block_shards, kLeastBlockShards))};
}

bool Index::Shape::Suits(const Shape& wanted) const {
  constexpr uint64_t kMostRatio = 32;
  const auto is_near = [](uint64_t count, uint64_t other) {
    return count <= other * kMostRatio && other <= count * kMostRatio;
  };
  return is_near(row_shards, wanted.row_shards) && is_near(block_shards, wanted.block_shards);
}

Index::Index(const Checkpoint& recovered, Regions& regions, WriteBuffers& buffers)
    : shape_{recovered.row_shards, recovered.block_shards},
      commons_{regions, buffers},
      shards_(shape_.row_shards + shape_.block_shards),
      used_row_shards_(recovered.used_row_shards) {}

Index::~Index() {
  for (uint32_t number = 0; number < shard_count(); ++number) delete Existing(number);
}

void Index::SetShare(const DeviceShare& share) {
  limit_bytes_ = share.index_bytes;
  commons_.row_shard_bytes = share.cache_bytes / shape_.row_shards;
}

uint32_t Index::NumberOf(const EntryName& name) const {
  if (name.kind == EntryKind::kRow)
    return static_cast<uint32_t>(HashToRange(name.hash, shape_.row_shards));
  const uint64_t first = Mix64(name.group) >> 32;
  return shape_.row_shards +
         static_cast<uint32_t>((first + name.hash % kShardsPerGroup) % shape_.block_shards);
}

Shard& Index::operator[](uint32_t number) {
  std::atomic<Shard*>& held = shards_[number];
  Shard* shard = held.load(std::memory_order_acquire);
  if (shard != nullptr) return *shard;
  std::unique_ptr<Shard> made;
  if (number < shape_.row_shards) {
    for (ShardRange used = used_row_shards_; !used.Contains(number);) {
      if (used_row_shards_.compare_exchange_weak(used, used.With(number))) break;
    }
    made = std::make_unique<RowShard>(number, commons_);
  } else {
    made = std::make_unique<BlockShard>(number, commons_);
  }
  return held.compare_exchange_strong(shard, made.get()) ? *made.release() : *shard;
}

Shard* Index::Existing(uint32_t number) const {
  const std::atomic<Shard*>* const held = shards_.Find(number);
  return held != nullptr ? held->load(std::memory_order_acquire) : nullptr;
}

Shard* Index::OwnerOf(const Item& item) const {
  if (item.kind == EntryKind::kBlock) return Existing(NumberOf({item.kind, item.owner, item.id}));
  return item.owner < shape_.row_shards ? Existing(item.owner) : nullptr;
}

Matches Index::Find(const EntryName& name, std::string* open_row) const {
  Shard* const shard = Existing(NumberOf(name));
  return shard != nullptr ? shard->Find(name, open_row) : Matches();
}

bool Index::Erase(const EntryName& name) {
  const uint32_t number = NumberOf(name);
  const bool may_yet_load = commons_.stage == LoadStage::kShards &&
                            (name.kind == EntryKind::kBlock || used_row_shards().Contains(number));
  if (!may_yet_load && Existing(number) == nullptr) return false;
  return name.kind == EntryKind::kRow ? RowsOf(name).Erase(name) : BlocksOf(name).Erase(name);
}

void Index::EraseGroup(uint32_t group) {
  for (uint32_t part = 0; part < std::min(kShardsPerGroup, shape_.block_shards); ++part) {
    const EntryName name{EntryKind::kBlock, group, part};
    if (loading() || Existing(NumberOf(name)) != nullptr) BlocksOf(name).EraseGroup(group);
  }
}

IndexTotals Index::totals() const {
  return {blocks().entries, blocks().live_bytes, rows().entries, rows().live_bytes};
}

CacheContents Index::contents() const {
  const IndexTotals now = totals();
  return {.entries = now.blocks + now.rows,
          .rows = now.rows,
          .live_bytes = now.block_bytes + now.row_bytes,
          .row_bytes = now.row_bytes,
          .index_binds = memory_bytes() >= UsableBytes(limit_bytes_) ||
                         rows().index_bytes >= RowAllowanceBytes() / 16 * 15};
}

uint64_t Index::memory_bytes() const {
  return rows().index_bytes + blocks().index_bytes + shards_.memory_bytes() +
         commons_.regions.memory_bytes();
}

uint64_t Index::RowAllowanceBytes() const {
  const IndexTotals now = totals();
  const uint64_t flash_bytes = commons_.regions.capacity_bytes();
  const uint64_t unused_bytes =
      flash_bytes - std::min(flash_bytes, now.block_bytes + now.row_bytes);
  const uint64_t block_bytes =
      now.blocks > 0 ? now.block_bytes / now.blocks + 1 : kAssumedBlockBytes;
  const uint64_t others_bytes = blocks().index_bytes + shards_.memory_bytes() +
                                commons_.regions.memory_bytes() +
                                unused_bytes / block_bytes * static_cast<uint64_t>(kBytesPerBlock);
  const uint64_t usable_bytes = UsableBytes(limit_bytes_);
  return std::max(usable_bytes - std::min(usable_bytes, others_bytes), usable_bytes / 4);
}

}  // namespace warmstone
