#pragma once

#include <string>
#include <vector>

#include "cache/index/index.h"

namespace warmstone {

// Reads a whole slot into `image`, in pieces, because lookups queue behind each on the device.
bool ReadSlot(Volume& volume, uint32_t slot, std::string& image);

// Empties regions: survivors go back to the write buffers, the rest off the index. Not thread-safe.
class Evictor {
 public:
  Evictor(Volume& volume, Index& index, Appraiser& appraiser, Monitor& monitor)
      : volume_(volume), index_(index), appraiser_(appraiser), monitor_(monitor) {}

  // Returns the victim's slot, which is now free. Whatever cannot be read is evicted.
  uint32_t Evict(const Victim& victim);

  // Only a region's own items say which shards have them. If those cannot be read, the region is
  // lost, and is not used again until every shard has been asked. This asks a few. False if there
  // was nothing to do.
  bool Sweep();

 private:
  Volume& volume_;
  Index& index_;
  Appraiser& appraiser_;
  Monitor& monitor_;
  std::string image_;  // Of the region in hand.
  std::vector<uint32_t> lost_;
  std::vector<uint32_t> being_swept_;
  uint32_t next_swept_shard_ = 0;
};

}  // namespace warmstone
