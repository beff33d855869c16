#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "util/mutex.h"

namespace warmstone {

// A disk reads this much in sequence in about the time of one random read.
inline constexpr double kScanBytesPerDiskRead = 256 << 10;

// Decides which scans are worth caching: those that come round again before more than the cache
// holds has been scanned, and before their room would have saved more disk time in other use. Scans
// are counted in extents, equal pieces of a file. It takes 32 bytes for each extent of the window,
// 32 MiB at most, once the first scan comes. Safe from many threads.
class ScanFilter {
 public:
  explicit ScanFilter(uint64_t window_extents);

  // For a cache whose size has changed. A new window forgets all sightings.
  void SetWindow(uint64_t window_extents);

  struct Sighting {
    uint64_t extent_hash = 0;
    // Tells apart the threads that scan at the same time. Only its low four bits count.
    uint32_t reader = 0;
    // How many extents this scan has passed already.
    uint64_t position = 0;
  };

  // Notes an extent that was not cached, and returns whether it should be.
  bool ShouldAdmit(const Sighting& sighting);
  // Notes extents that the cache served, for they take up room in it too.
  void NoteHits(uint64_t extents);
  // Takes FlashCache::rent(). Once that has grown by what a hit saves, the window has passed.
  void NoteRent(double reads_per_byte);

 private:
  struct Slot {
    uint32_t fingerprint : 27;  // 0 in a free slot.
    uint32_t reader : 4;
    uint32_t followed : 1;
    uint32_t seen_at;
  };
  static constexpr size_t kWays = 8;

  Mutex mutex_;
  uint32_t window_ GUARDED_BY(mutex_);
  std::vector<Slot> slots_ GUARDED_BY(mutex_);
  uint32_t now_ GUARDED_BY(mutex_) = 0;  // Extents scanned, and rent as such. It may wrap.
  double counted_rent_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
