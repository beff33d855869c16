#pragma once

#include <span>
#include <string>

#include "cache/index/index.h"
#include "cache/policy/admission.h"

namespace warmstone {

// One lookup, on its way through the devices.
struct Query {
  EntryKey key;
  EntryName name;
  std::string* value = nullptr;
  std::optional<RowOfBlock> row = std::nullopt;
  bool scanning = false;
  bool found = false;
  bool bypassed = false;
};

// The lookup path of one device: index, flash read, checksum, seal. It pins nothing. If a region is
// evicted and its slot rewritten under a read, the checksum fails, and the lookup starts again.
// Safe from many threads.
class Reader {
 public:
  Reader(Volume& volume, Index& index, Appraiser& appraiser, const Services& services)
      : volume_(volume), index_(index), appraiser_(appraiser), services_(services) {}

  // See FlashCache. These pass over a query that has been answered.
  void Lookup(Query& query);
  void LookupBatch(std::span<Query> queries);
  bool Touch(const EntryName& name);
  // What the entry's own state says of its heat. The sketch knows those that are not cached.
  int HeatOfState(const EntryName& name) const;

 private:
  enum class Outcome { kHit, kMiss, kMoved };

  bool ShouldRead() { return volume_.readable() && volume_.back_off().ShouldUse(); }
  // An item passes through `bytes`, which hold the row already if the first match is an open one.
  Outcome TryEach(Query& query, std::span<const Match> matches, std::string& bytes);
  Outcome Accept(Query& query, const Match& match, std::string_view bytes);
  Outcome GiveUp(const Query& query, const Match& match);
  // `served` is null for a read that a cache above has served.
  void NoteHit(const EntryName& name, const Match& match, const Query* served);

  Volume& volume_;
  Index& index_;
  Appraiser& appraiser_;
  Regions& regions_ = index_.commons().regions;
  const Services services_;
};

}  // namespace warmstone
