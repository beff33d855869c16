#pragma once

#include <array>
#include <compare>
#include <vector>

#include "cache/index/shard.h"

namespace warmstone {

// Blocks by their group and their whole hash, in 24 bytes each. A group's are neighbours, so
// erasing it visits no others.
class BlockShard final : public Shard {
 public:
  BlockShard(uint32_t number, ShardCommons& commons) : Shard(EntryKind::kBlock, number, commons) {}

  // Takes the place of a block of that name.
  Uptake Add(const EntryName& name, std::string_view sealed, EntryFate fate);
  // One that was found on flash, unless the shard has its name.
  void Adopt(const Item& item, Location location);
  bool Erase(const EntryName& name);
  void EraseGroup(uint32_t group);
  // Halves the heat of all but the kept blocks.
  void Cool();
  // An item takes `overhead_bytes` beside its value.
  std::vector<ListedBlock> ListBlocks(uint32_t overhead_bytes);

  Matches Find(const EntryName& name, std::string* open_row) override;
  void Credit(const EntryName& name, const Match& match, Standing standing) override;
  bool Drop(const EntryName& name, const Match& match, bool with_region) override;
  void Evict(const Item& item, Location location, Reinsertion& reinsertion) override;
  uint64_t DropLost() override;

 private:
  struct Name {
    static Name Of(uint32_t group, uint64_t hash) {
      return {group, static_cast<uint32_t>(hash >> 32), static_cast<uint32_t>(hash)};
    }
    auto operator<=>(const Name&) const = default;

    uint32_t group = 0;
    uint32_t hash_high = 0;
    uint32_t hash_low = 0;
  };
  struct Block {
    Name name;
    Location location;  // Its count is the block's state.
    uint32_t row_marks = 0;
  };

  Block* Lookup(const Name& name) REQUIRES(mutex_);
  // The location is held already.
  void Put(const Name& name, Location location) REQUIRES(mutex_);
  void SetState(Block& block, EntryState state) REQUIRES(mutex_);
  void Remove(Block& block) REQUIRES(mutex_);
  void List(const Name& name) REQUIRES(mutex_);
  void Count(Location location, int sign) REQUIRES(mutex_);
  template <typename Doomed>
  uint64_t RemoveIf(std::span<Block> range, const Doomed& doomed) REQUIRES(mutex_);

  void Encode(bool whole, std::string& record) override REQUIRES(mutex_);
  void Restore(std::span<const ShardRecord> records) override REQUIRES(mutex_);
  ShardUsage<uint64_t> Measure() const override REQUIRES(mutex_);

  std::vector<Block> blocks_ GUARDED_BY(mutex_);  // By name.
  uint64_t live_bytes_ GUARDED_BY(mutex_) = 0;
  std::vector<Name> changed_ GUARDED_BY(mutex_);
  // Erased before the shard was loaded. A restart meanwhile brings them back, to take up space.
  std::vector<uint32_t> erased_groups_ GUARDED_BY(mutex_);
};

}  // namespace warmstone
