#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "cache/regions/region.h"
#include "util/clock.h"
#include "util/mutex.h"

namespace warmstone {

// What became of an entry that was to be written.
enum class Uptake : uint8_t { kTaken, kNoBudget, kNoRoom };

// The regions that are in DRAM: one being filled for each queue, and the full ones that wait for
// the writer. Their number is bounded. Safe from many threads; its lock is never held during I/O.
class WriteBuffers {
 public:
  // How many there are at most: a few MiB of them, to ride out a stall of the writer.
  static uint32_t CountFor(uint32_t region_bytes);

  // A few buffers are kept for copies, without which no region could be freed.
  enum class Origin { kNew, kCopy };

  // `on_full` is called, without the lock, whenever a region starts to wait. Nothing is taken until
  // regions have been recycled.
  WriteBuffers(Regions& regions, WriteBudget& budget, std::function<void()> on_full);

  // The item is held for the caller, who is to put it in the index.
  Uptake Append(Queue queue, const Item& item, Origin origin, Location& location);
  // False if none was freed in time.
  bool WaitForBuffer(Duration timeout);

  // The device's clock: the bytes admitted since it was opened.
  uint64_t admitted_bytes() const { return admitted_bytes_.load(std::memory_order_relaxed); }
  uint64_t NoteAdmitted(uint64_t bytes) { return admitted_bytes_ += bytes; }
  uint64_t memory_bytes() const;

  // The rest is for the writer.
  std::vector<WriteBuffer*> Full() const;  // Oldest first.
  std::vector<WriteBuffer*> Filling() const;
  void CloseFilling();
  // Reads go to flash from here on.
  void ReleaseOldestFull();
  // Takes a region that is in no slot and holds no item.
  void Recycle(uint32_t region_number);
  // What the write budget still has reserved for them.
  uint64_t UnchargedBytes() const;
  uint64_t next_sequence() const;
  void set_next_sequence(uint64_t sequence);
  // How many regions copies have filled.
  uint64_t filled_by_copies() const;

 private:
  WriteBuffer* OpenRegion(Queue queue, uint32_t buffer_limit) REQUIRES(mutex_);
  size_t BuffersInUse() const REQUIRES(mutex_) { return all_.size() - spare_.size(); }

  Regions& regions_;
  WriteBudget& budget_;
  const uint32_t max_buffers_;
  const std::function<void()> on_full_;
  std::atomic<uint64_t> admitted_bytes_ = 0;

  mutable Mutex mutex_;
  std::condition_variable buffer_freed_;
  std::deque<WriteBuffer> all_ GUARDED_BY(mutex_);
  std::vector<WriteBuffer*> spare_ GUARDED_BY(mutex_);
  std::array<WriteBuffer*, kQueueCount> filling_ GUARDED_BY(mutex_){};
  std::vector<WriteBuffer*> full_ GUARDED_BY(mutex_);
  std::deque<uint32_t> free_regions_ GUARDED_BY(mutex_);
  uint64_t next_sequence_ GUARDED_BY(mutex_) = 0;
  uint64_t filled_by_copies_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
