#pragma once

#include <span>
#include <string>
#include <vector>

#include "cache/index/index.h"
#include "cache/log/queues.h"
#include "cache/log/write_buffers.h"
#include "cache/volume/volume.h"

namespace warmstone {

// Empties regions: survivors go back to the write buffers, the rest off the index. Not thread-safe.
class Evictor {
 public:
  // How many emptied regions it may hold back, out of so many slots.
  static uint32_t MaxOrphansFor(uint64_t slot_count) {
    return static_cast<uint32_t>(slot_count / 32 + 1);
  }

  Evictor(Index& index, WriteBuffers& buffers, const Services& services, uint32_t max_orphans)
      : index_(index), buffers_(buffers), services_(services), max_orphans_(max_orphans) {}

  // Afterwards the victim's slot, on `volume`, is free. Whatever cannot be read is evicted.
  void Evict(const Victim& victim, Volume& volume);

 private:
  bool ReadFrom(uint32_t begin, Volume& volume, uint32_t slot);
  void ReinsertSurvivors(const Victim& victim, std::span<const SummaryRecord> records,
                         Volume& volume);
  void Orphan(uint32_t region_number);

  Index& index_;
  WriteBuffers& buffers_;
  const Services services_;
  const uint32_t max_orphans_;
  std::string image_;  // Of the region in hand.
  // Emptied regions whose summaries were lost. The index still points into them, so they are not
  // used again until one sweep has cleaned up after them all.
  std::vector<uint32_t> orphans_;
};

}  // namespace warmstone
