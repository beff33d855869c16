#include "cache/index/block_shard.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warmstone {
namespace {

constexpr size_t kMostErasedGroups = 4096;

EntryState StateOf(Location location) { return static_cast<EntryState>(location.count()); }

}  // namespace

Uptake BlockShard::Add(const EntryName& name, std::string_view sealed, EntryFate fate) {
  const MutexLock lock(mutex_);
  Location location;
  const Uptake uptake = commons_.buffers.Append(fate.queue, {kind(), name.group, name.hash, sealed},
                                                WriteBuffers::Origin::kNew, location);
  if (uptake == Uptake::kTaken)
    Put(Name::Of(name.group, name.hash), location.WithCount(fate.state));
  Book();
  return uptake;
}

void BlockShard::Adopt(const Item& item, Location location) {
  const MutexLock lock(mutex_);
  const Name name = Name::Of(item.owner, item.id);
  if (Lookup(name) != nullptr || std::ranges::count(erased_groups_, name.group) > 0) return;
  regions_.Hold(location);
  Put(name, location.WithCount(kLiveUnread));
  Book();
}

bool BlockShard::Erase(const EntryName& name) {
  const MutexLock lock(mutex_);
  const Name sought = Name::Of(name.group, name.hash);
  Block* const block = Lookup(sought);
  if (block != nullptr) Remove(*block);
  if (!loaded()) List(sought);
  Book();
  return block != nullptr;
}

void BlockShard::EraseGroup(uint32_t group) {
  const MutexLock lock(mutex_);
  if (commons_.stage != LoadStage::kDone && erased_groups_.size() < kMostErasedGroups)
    erased_groups_.push_back(group);
  const auto group_of = [](const Block& block) { return block.name.group; };
  RemoveIf({std::ranges::lower_bound(blocks_, group, {}, group_of),
            std::ranges::upper_bound(blocks_, group, {}, group_of)},
           [](const Block&) { return true; });
  Book();
}

std::vector<ListedBlock> BlockShard::ListBlocks(uint32_t overhead_bytes) {
  const MutexLock lock(mutex_);
  std::vector<ListedBlock> listed;
  listed.reserve(blocks_.size());
  for (const auto& [name, location, row_marks] : blocks_) {
    listed.push_back(
        {.group = name.group,
         .hash = uint64_t{name.hash_high} << 32 | name.hash_low,
         .most_value_bytes = location.bytes() - std::min(location.bytes(), overhead_bytes),
         .has_credit = HasCredit(kind(), StateOf(location)),
         .is_kept = regions_.Of(location).queue == Queue::kKeep});
  }
  return listed;
}

Matches BlockShard::Find(const EntryName& name, std::string* /*open_row*/) {
  const MutexLock lock(mutex_);
  Matches matches;
  const Block* const block = Lookup(Name::Of(name.group, name.hash));
  if (block == nullptr) return matches;
  if (const std::optional<Sighting> item = regions_.Sight(block->location)) {
    matches.found[matches.count++] = {.item = *item,
                                      .entry_bytes = block->location.bytes(),
                                      .standing = {StateOf(block->location), block->row_marks}};
  }
  return matches;
}

void BlockShard::Credit(const EntryName& name, const Match& match, Standing standing) {
  const MutexLock lock(mutex_);
  Block* const block = Lookup(Name::Of(name.group, name.hash));
  if (block == nullptr || !regions_.IsCurrent(match.item, block->location)) return;
  block->row_marks = standing.row_marks;
  SetState(*block, standing.state);
}

void BlockShard::Cool() {
  const MutexLock lock(mutex_);
  for (Block& block : blocks_) {
    const int heat = StateOf(block.location) - kLiveUnread;
    if (heat > 0 && regions_.Of(block.location).queue != Queue::kKeep) {
      SetState(block, static_cast<EntryState>(kLiveUnread + heat / 2));
    }
  }
}

void BlockShard::SetState(Block& block, EntryState state) {
  const int more = int{HasCredit(kind(), state)} - int{HasCredit(kind(), StateOf(block.location))};
  block.location = block.location.WithCount(state);
  regions_.AddLive(block.location, 0, more * int64_t{block.location.bytes()});
  has_unsaved_credits_ = true;
}

bool BlockShard::Drop(const EntryName& name, const Match& match, bool with_region) {
  const MutexLock lock(mutex_);
  Block* const block = Lookup(Name::Of(name.group, name.hash));
  if (block == nullptr || !regions_.IsCurrent(match.item, block->location)) return false;
  if (with_region) regions_.Of(block->location).lost = true;
  Remove(*block);
  Book();
  return true;
}

void BlockShard::Evict(const Item& item, Location location, Reinsertion& reinsertion) {
  const MutexLock lock(mutex_);
  Block* const block = Lookup(Name::Of(item.owner, item.id));
  if (block == nullptr || block->location.address() != location.address()) return;
  const EntryState state = StateOf(block->location);
  const auto fate = reinsertion.FateOf(kind(), {state, block->row_marks}, location.bytes());
  if (fate && commons_.buffers.Append(fate->queue, item, WriteBuffers::Origin::kCopy, location) ==
                  Uptake::kTaken) {
    Put(block->name, location.WithCount(fate->state));
    ++reinsertion.reinserted;
  } else {
    Remove(*block);
    ++reinsertion.evicted;
    if (state > kLiveUnread + 1) reinsertion.warm_blocks.emplace_back(item.id, state - kLiveUnread);
  }
  Book();
}

uint64_t BlockShard::DropLost() {
  const MutexLock lock(mutex_);
  const uint64_t count = RemoveIf(
      blocks_, [this](const Block& block) { return regions_.Of(block.location).lost.load(); });
  Book();
  return count;
}

BlockShard::Block* BlockShard::Lookup(const Name& name) {
  const auto found = std::ranges::lower_bound(blocks_, name, {}, &Block::name);
  return found != blocks_.end() && found->name == name ? &*found : nullptr;
}

void BlockShard::Put(const Name& name, Location location) {
  List(name);
  if (Block* const block = Lookup(name)) {
    Count(block->location, -1);
    block->location = location;
  } else {
    if (blocks_.size() == blocks_.capacity()) blocks_.reserve(blocks_.size() * 9 / 8 + 4);
    blocks_.insert(std::ranges::lower_bound(blocks_, name, {}, &Block::name), {name, location});
  }
  Count(location, +1);
}

void BlockShard::Remove(Block& block) {
  RemoveIf({&block, 1}, [](const Block&) { return true; });
}

template <typename Doomed>
uint64_t BlockShard::RemoveIf(std::span<Block> range, const Doomed& doomed) {
  // Listed first, so that a lack of memory leaves the shard as it was.
  for (const Block& block : range) {
    if (doomed(block)) List(block.name);
  }
  auto kept = blocks_.begin() + (range.data() - blocks_.data());
  const auto end = kept + std::ssize(range);
  for (const Block& block : range) {
    if (doomed(block)) {
      Count(block.location, -1);
    } else {
      *kept++ = block;
    }
  }
  const auto count = static_cast<uint64_t>(end - kept);
  blocks_.erase(kept, end);
  if (blocks_.size() * 5 / 4 + 4 < blocks_.capacity()) blocks_ = std::vector(blocks_);
  return count;
}

void BlockShard::List(const Name& name) {
  if (WillChange(changed_.size())) {
    changed_.push_back(name);
  } else {
    changed_ = std::vector<Name>();
  }
}

// A block that is taken off is released too.
void BlockShard::Count(Location location, int sign) {
  const int64_t bytes = sign * int64_t{location.bytes()};
  regions_.AddLive(location, bytes, HasCredit(kind(), StateOf(location)) ? bytes : 0);
  live_bytes_ += static_cast<uint64_t>(bytes);
  if (sign < 0) regions_.Release(location);
}

// The names of the blocks that have gone, and then the others with their locations.
void BlockShard::Encode(bool whole, std::string& record) {
  std::vector<Name> names = std::exchange(changed_, {});
  if (commons_.stage == LoadStage::kDone) erased_groups_ = std::vector<uint32_t>();
  std::string gone;
  std::string held;
  const auto add = [&](const Name& name, const Block* block) REQUIRES(mutex_) {
    if (block != nullptr && regions_.IsOnFlash(block->location)) {
      AppendFixed(held, name);
      regions_.AppendSaved(held, block->location);
      return;
    }
    if (block != nullptr) List(name);
    if (!whole) AppendFixed(gone, name);
  };
  if (whole) {
    for (const Block& block : blocks_) add(block.name, &block);
  } else {
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    for (const Name& name : names) add(name, Lookup(name));
  }
  if (gone.empty() && held.empty()) return;
  AppendSized(record, gone);
  record.append(held);
}

void BlockShard::Restore(std::span<const ShardRecord> records) {
  // A block is decoded only once it is known to be the newest of its name.
  struct Saved {
    Name name;
    const char* location;  // Null if it has gone.
  };
  constexpr size_t kNamesAhead = 16;
  const auto by_name = [](const Saved& left, const Saved& right) { return left.name < right.name; };
  const auto take_name = [](ByteReader& reader) {
    return Name{reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>()};
  };
  size_t most_names = changed_.size();
  for (const ShardRecord& record : records) most_names += record.bytes.size() / sizeof(Name);
  std::vector<Saved> all;
  all.reserve(most_names);
  for (const Name& erased : changed_) all.push_back({erased, nullptr});
  ptrdiff_t newer_count = 0;
  for (const ShardRecord& record : records) {
    newer_count = std::ssize(all);
    ByteReader reader(record.bytes);
    for (ByteReader gone(reader.Sized()); !gone.rest().empty();)
      all.push_back({take_name(gone), nullptr});
    while (!reader.rest().empty())
      all.push_back({take_name(reader), reader.Bytes(Regions::kSavedLocationBytes).data()});
  }
  // The oldest record is most of them, and is sorted already if it is whole.
  const auto oldest = all.begin() + newer_count;
  std::stable_sort(all.begin(), oldest, by_name);
  if (!std::is_sorted(oldest, all.end(), by_name)) std::stable_sort(oldest, all.end(), by_name);
  std::inplace_merge(all.begin(), oldest, all.end(), by_name);

  std::vector<Block> blocks;
  blocks.reserve(all.size());
  std::sort(erased_groups_.begin(), erased_groups_.end());
  for (size_t i = 0; i < all.size(); ++i) {
    if (i + kNamesAhead < all.size() && all[i + kNamesAhead].location != nullptr) {
      regions_.PrefetchSaved(all[i + kNamesAhead].location);
    }
    if (all[i].location == nullptr || (i > 0 && all[i].name == all[i - 1].name)) continue;
    ByteReader saved({all[i].location, Regions::kSavedLocationBytes});
    const Location location = regions_.TakeSaved(saved);
    if (location && location.count() - kLiveUnread <= kMaxHeat &&
        !std::ranges::binary_search(erased_groups_, all[i].name.group)) {
      blocks.push_back({all[i].name, location});
    } else {
      List(all[i].name);
    }
  }
  blocks_.assign(blocks.begin(), blocks.end());
  for (const Block& block : blocks_) {
    regions_.Hold(block.location);
    Count(block.location, +1);
  }
}

ShardUsage<uint64_t> BlockShard::Measure() const {
  return {.entries = blocks_.size(),
          .live_bytes = live_bytes_,
          .index_bytes = sizeof *this + blocks_.capacity() * sizeof(Block),
          .buffer_bytes = changed_.capacity() * sizeof(Name)};
}

}  // namespace warmstone
