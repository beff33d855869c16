#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

// Tells a reader whether a write to its key may have overlapped its read. Keys share stripes by
// hash, so it may say so in error, which costs one cached row. Safe from many threads.
class WriteStripes {
 public:
  // Enough that most fills get through a 10 ms disk read beside 100,000 writes a second.
  static constexpr size_t kStripes = 16384;

  // The state of a stripe at one moment: how many writes have begun, and how many are running.
  using Ticket = uint64_t;

  Ticket Take(uint64_t hash) const { return stripes_[hash % kStripes].load(); }
  // True if no write to the key was running when the ticket was taken, and none has begun since.
  bool Undisturbed(uint64_t hash, Ticket ticket) const {
    return (ticket & kRunningMask) == 0 && Take(hash) == ticket;
  }

  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(&stripes_[hash % kStripes], /*rw=*/1);
    __builtin_prefetch(&mutexes_[hash % kMutexes], /*rw=*/1);
  }
  void BeginWrite(uint64_t hash) { stripes_[hash % kStripes] += kRunningMask + 2; }
  void EndWrite(uint64_t hash) { --stripes_[hash % kStripes]; }

  // A reader holds this from Undisturbed() until its row is cached, and a writer, after
  // BeginWrite(), while it erases the row. So the row is either refused or erased.
  Mutex& MutexOf(uint64_t hash) { return mutexes_[hash % kMutexes].mutex; }

 private:
  static constexpr size_t kMutexes = 128;
  static constexpr uint64_t kRunningMask = 0xffffffff;

  struct alignas(kCacheLineBytes) PaddedMutex {
    Mutex mutex;
  };

  std::array<std::atomic<Ticket>, kStripes> stripes_{};
  std::array<PaddedMutex, kMutexes> mutexes_;
};

}  // namespace warmstone
