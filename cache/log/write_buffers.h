#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "cache/index/index.h"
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

  // `on_full` is called, without the lock, whenever a region starts to wait.
  WriteBuffers(Index& index, uint32_t region_bytes, std::function<void()> on_full);

  // Call once, before the rest. Regions from `first_unused_region` on are free.
  void Start(uint32_t first_unused_region, uint64_t next_sequence, uint64_t admitted_bytes);

  // False if there is no buffer to spare. It displaces any entry with its hash.
  bool Admit(Queue queue, const NewEntry& entry);
  // Copies an entry out of a region that is being evicted. This may use the buffers that Admit()
  // leaves. The copy is dead if the original died meanwhile.
  bool Reinsert(Queue queue, const NewEntry& entry, Region& from, uint32_t from_ordinal);
  // False if none was freed in time.
  bool WaitForBuffer(Duration timeout);

  // For the writer.
  Region* OldestFull() const;
  std::vector<Region*> Filling() const;
  size_t full_count() const;
  // Every region with a lower sequence has a slot, or has been freed.
  uint64_t FirstSequenceWithoutSlot() const;
  // How many regions reinsertion has filled.
  uint64_t filled_by_reinsertion() const;
  void CloseFilling();
  void ReleaseOldestFull();
  // Takes back a region that has been cleared and is off the index.
  void Recycle(uint32_t region_number);

  // The cache's clock: the bytes admitted so far.
  uint64_t admitted_bytes() const { return admitted_bytes_.load(std::memory_order_relaxed); }
  uint64_t memory_bytes() const;

 private:
  template <typename Link>
  bool Append(Queue queue, const NewEntry& entry, bool reinsertion, const Link& link);
  Region* OpenRegion(Queue queue, uint32_t buffer_limit);

  Index& index_;
  const uint32_t region_bytes_;
  const uint32_t max_buffers_;
  const std::function<void()> on_full_;
  std::atomic<uint64_t> admitted_bytes_ = 0;

  mutable Mutex mutex_;
  std::condition_variable buffer_freed_;
  std::array<Region*, kQueueCount> filling_{};
  std::deque<Region*> full_;
  std::vector<uint32_t> free_regions_;
  std::vector<std::unique_ptr<char[]>> spare_buffers_;
  uint32_t buffers_in_use_ = 0;
  uint64_t next_sequence_ = 0;
  uint64_t filled_by_reinsertion_ = 0;
};

}  // namespace warmstone
