#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "cache/index/index.h"
#include "cache/log/recovery.h"
#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone {

// The regions that are in DRAM: one being filled for each queue, and the full ones that wait for
// the writer. Their number is bounded. Safe from many threads; its lock is never held during I/O,
// and is taken before the index's.
class WriteBuffers {
 public:
  // How many there are at most: a few MiB of them, to ride out a stall of the writer.
  static uint32_t CountFor(uint32_t region_bytes);

  // An entry of a region that is being evicted, or with no region a new one.
  struct Original {
    Region* region;
    uint32_t ordinal;
  };

  // `on_full` is called, without the lock, whenever a region starts to wait.
  WriteBuffers(Index& index, const Recovered& recovered, uint32_t region_bytes,
               uint64_t admitted_bytes, std::function<void()> on_full);

  // False if there is no buffer to spare; a few are kept for copies. A new entry displaces any with
  // its hash. A copy is dead if its original died meanwhile.
  bool Append(Queue queue, const NewEntry& entry, Original original = {});
  // False if none was freed in time.
  bool WaitForBuffer(Duration timeout);

  // For the writer.
  Region* OldestFull() const {
    const MutexLock lock(mutex_);
    return full_.empty() ? nullptr : full_.front();
  }
  std::vector<Region*> Filling() const;
  size_t full_count() const {
    const MutexLock lock(mutex_);
    return full_.size();
  }
  // Every region with a lower sequence has a slot, or has been freed.
  uint64_t FirstSequenceWithoutSlot() const;
  // How many regions reinsertion has filled.
  uint64_t filled_by_reinsertion() const {
    const MutexLock lock(mutex_);
    return filled_by_reinsertion_;
  }
  void CloseFilling();
  void ReleaseOldestFull();
  // Takes back a region that has been cleared and is off the index.
  void Recycle(uint32_t region_number) {
    const MutexLock lock(mutex_);
    free_regions_.push_back(region_number);
  }

  // The cache's clock: the bytes admitted so far.
  uint64_t admitted_bytes() const { return admitted_bytes_.load(std::memory_order_relaxed); }
  uint64_t memory_bytes() const {
    const MutexLock lock(mutex_);
    return (BuffersInUse() + spare_buffers_.size()) * region_bytes_;
  }

 private:
  Region* OpenRegion(Queue queue, uint32_t buffer_limit) REQUIRES(mutex_);
  uint32_t BuffersInUse() const REQUIRES(mutex_) {
    const auto idle_queues = static_cast<size_t>(std::ranges::count(filling_, nullptr));
    return static_cast<uint32_t>(full_.size() + kQueueCount - idle_queues);
  }

  Index& index_;
  const uint32_t region_bytes_;
  const uint32_t max_buffers_;
  const std::function<void()> on_full_;
  std::atomic<uint64_t> admitted_bytes_;

  mutable Mutex mutex_;
  std::condition_variable buffer_freed_;
  std::array<Region*, kQueueCount> filling_ GUARDED_BY(mutex_){};
  std::deque<Region*> full_ GUARDED_BY(mutex_);
  std::vector<uint32_t> free_regions_ GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<char[]>> spare_buffers_ GUARDED_BY(mutex_);
  uint64_t next_sequence_ GUARDED_BY(mutex_);
  uint64_t filled_by_reinsertion_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
