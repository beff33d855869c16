#include "cache/index/index.h"

#include <cassert>

#include "cache/format/layout.h"

namespace warmstone {
namespace {

constexpr uint64_t kTypicalEntryBytes = 8;
constexpr uint64_t kBatchesPerFullIndex = 8;

}  // namespace

// Locks a shard, and on leaving books the change in its memory.
class Index::ShardEdit {
 public:
  ShardEdit(Shard& shard, Occupancy& occupancy)
      : lock_(shard.mutex), map_(shard.map), occupancy_(occupancy), bytes_(map_.memory_bytes()) {}
  ~ShardEdit() {
    if (map_.memory_bytes() == bytes_) return;
    occupancy_.index_bytes += static_cast<int64_t>(map_.memory_bytes() - bytes_);
  }

  PackedMap& operator*() const { return map_; }
  PackedMap* operator->() const { return &map_; }

 private:
  const MutexLock lock_;
  PackedMap& map_;
  Occupancy& occupancy_;
  const uint64_t bytes_;
};

Index::Index(uint32_t region_count, uint32_t region_bytes, uint64_t memory_limit_bytes)
    : entries_per_region_(region_bytes / kRegionBytesPerEntry),
      memory_limit_bytes_(memory_limit_bytes),
      max_entries_(std::min(memory_limit_bytes / kTypicalEntryBytes,
                            uint64_t{region_count} * entries_per_region_)) {
  for (uint32_t number = 0; number < region_count; ++number) {
    regions_.emplace_back(number, region_bytes, occupancy_);
  }
  uint64_t fixed_bytes = FixedBytes(region_count);
  for (int shard = 0; shard < 1 << kShardBits; ++shard) {
    shards_.emplace_back(max_entries_ >> kShardBits, uint64_t{region_count} * entries_per_region_);
    fixed_bytes += sizeof(Shard) + shards_.back().map.memory_bytes();
  }
  occupancy_.index_bytes = static_cast<int64_t>(fixed_bytes);
}

std::optional<EntryLocation> Index::Find(uint64_t hash, EntryKind kind,
                                         std::string* buffered) const {
  const Shard& shard = shards_[hash >> PackedMap::kHashBits];
  const MutexLock lock(shard.mutex);
  std::optional<EntryLocation> location;
  shard.map.Find(hash, [&](uint64_t id) {
    const Region& region = regions_[id / entries_per_region_];
    location = region.Locate(OrdinalOf(id), FingerprintOf(hash, kind), buffered);
    return location.has_value();
  });
  return location;
}

void Index::Insert(uint64_t hash, Region& region, uint32_t ordinal) {
  const ShardEdit map(ShardOf(hash), occupancy_);
  const auto rival = map->Replace(hash, IdOf(region, ordinal), [&](uint64_t id) {
    return FingerprintOfId(id) == region.FingerprintAt(ordinal);
  });
  try {
    if (rival) Kill(*rival);
    if (!rival && !map->Insert(hash, IdOf(region, ordinal))) region.Kill(ordinal);
  } catch (...) {
    region.Kill(ordinal);  // The map had no memory to grow.
    throw;
  }
}

bool Index::Move(uint64_t hash, Region& from, uint32_t from_ordinal, Region& to,
                 uint32_t to_ordinal) {
  const ShardEdit map(ShardOf(hash), occupancy_);
  const auto is_original = [&](uint64_t id) { return id == IdOf(from, from_ordinal); };
  if (from.Kill(from_ordinal) && map->Replace(hash, IdOf(to, to_ordinal), is_original)) return true;
  to.Kill(to_ordinal);
  return false;
}

bool Index::Erase(uint64_t hash, EntryKind kind) {
  const ShardEdit map(ShardOf(hash), occupancy_);
  const auto erased = map->Erase(
      hash, [&](uint64_t id) { return FingerprintOfId(id) == FingerprintOf(hash, kind); });
  return erased && Kill(*erased);
}

bool Index::Evict(uint64_t hash, Region& region, uint32_t ordinal) {
  const ShardEdit map(ShardOf(hash), occupancy_);
  [[maybe_unused]] const auto erased =
      map->Erase(hash, [&](uint64_t id) { return id == IdOf(region, ordinal); });
  assert(erased || region.State(ordinal) == kDead);
  return region.Kill(ordinal);
}

void Index::Sweep(std::span<const uint32_t> region_numbers) {
  std::vector<bool> doomed(regions_.size());
  for (const uint32_t number : region_numbers) doomed[number] = true;
  for (Shard& shard : shards_) {
    const ShardEdit map(shard, occupancy_);
    map->EraseIf([&](uint64_t id) -> bool { return doomed[id / entries_per_region_]; });
  }
}

bool Index::TotalsMatchRegions() const {
  LiveCounts counts;
  for (const Region& region : regions_) region.Recount(counts);
  return counts.entries == occupancy_.entries && counts.rows == occupancy_.rows &&
         counts.bytes == occupancy_.live_bytes;
}

void Index::Loader::Add(Region& region, std::span<const SummaryRecord> records,
                        std::span<const EntryState> states) {
  const uint64_t room =
      (index_.full_bytes() - std::min(index_.memory_bytes(), index_.full_bytes())) / slot_bytes_;
  uint64_t count = 0;
  for (auto ordinal = static_cast<uint32_t>(records.size()); ordinal-- > 0;) {
    if (states[ordinal] == kDead) continue;
    if (count == room) {
      region.Kill(ordinal);
      continue;
    }
    const uint64_t hash = records[ordinal].hash;
    waiting_[hash >> PackedMap::kHashBits].push_back({hash, index_.IdOf(region, ordinal)});
    ++count;
  }
  waiting_count_ += count;
  index_.occupancy_.index_bytes += static_cast<int64_t>(count * slot_bytes_);
  // A slot may take less than its whole bytes, which shows only once it is in the map.
  if (waiting_count_ >= index_.max_entries_ / kBatchesPerFullIndex || index_.crowded()) Flush();
}

void Index::Loader::Flush() {
  const auto distinct = [this](uint64_t id, uint64_t other) {
    return index_.FingerprintOfId(id) != index_.FingerprintOfId(other);
  };
  for (size_t shard = 0; shard < waiting_.size(); ++shard) {
    if (waiting_[shard].empty()) continue;
    const ShardEdit map(index_.shards_[shard], index_.occupancy_);
    for (const uint64_t id : map->InsertAbsent(waiting_[shard], distinct)) index_.Kill(id);
    index_.occupancy_.index_bytes -= static_cast<int64_t>(waiting_[shard].size() * slot_bytes_);
    waiting_[shard].clear();
  }
  waiting_count_ = 0;
}

}  // namespace warmstone
