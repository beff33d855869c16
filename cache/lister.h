#pragma once

#include "cache/common/census.h"
#include "cache/index/index.h"

namespace warmstone {

// Tells exactly what one device holds. For rows that takes reading their pages, which counts as no
// lookup and earns no credit. Safe from many threads.
class Lister {
 public:
  Lister(Volume& volume, Index& index) : volume_(volume), index_(index) {}

  // Leaves out pages that cannot be read, or that move meanwhile.
  ShardListing List(uint32_t shard_number) const;
  bool HoldsRow(const EntryName& name) const;

 private:
  void ListRows(RowShard& shard, std::vector<ListedRow>& rows) const;

  Volume& volume_;
  Index& index_;
  Regions& regions_ = index_.commons().regions;
};

}  // namespace warmstone
