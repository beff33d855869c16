#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "cache/log/evictor.h"
#include "cache/log/free_slots.h"
#include "cache/log/queues.h"
#include "cache/log/recovery.h"
#include "cache/log/write_buffers.h"
#include "util/mutex.h"

namespace warmstone {

// Moves regions from the write buffers to flash, and evicts to make room for them. Safe from many
// threads, which take turns; no lookup or offer ever waits for it.
class LogWriter {
 public:
  LogWriter(const OpenedVolumes& opened, const Recovered& recovered, Index& index,
            WriteBuffers& buffers, const Services& services, uint32_t max_orphans);

  // Writes or evicts one region. False if nothing is due, or nothing can be done.
  bool Step();
  // Writes what is buffered now, regions that are still being filled included.
  void Flush();
  // Flushes, and returns for each volume the part of a checkpoint that describes its regions.
  std::vector<Checkpoint> FlushAndTakeStates();
  // Here, or a row on its way to a region that has been visited would escape.
  void KillAllRows();
  // Brings the two below up to date with what has been erased.
  void Survey();

  // Whether new entries would fill unused flash, or garbage, and so displace nothing.
  bool has_free_slots() const { return has_free_slots_; }
  bool has_garbage() const { return has_garbage_; }

 private:
  Mutex& AwaitTurn() ACQUIRE(turn_) WARMSTONE_LOCKING(lock_returned(turn_));
  bool DoStep() REQUIRES(turn_);
  void DoFlush() REQUIRES(turn_);
  bool Advance(Region& region) REQUIRES(turn_);
  bool Write(Region& region, SlotAddress address) REQUIRES(turn_);
  bool EvictOne(bool for_index) REQUIRES(turn_);
  bool NoSlotHasTwoUses() const REQUIRES(turn_);

  const Volumes& volumes_;
  Index& index_;
  WriteBuffers& buffers_;
  const Services services_;
  const uint32_t region_bytes_;
  std::atomic<bool> has_free_slots_ = false;
  std::atomic<bool> has_garbage_ = false;

  // Whoever holds the turnstile is next, so a busy background thread cannot starve a checkpoint.
  Mutex turnstile_;
  Mutex turn_;
  Queues queues_ GUARDED_BY(turn_);
  FreeSlots free_slots_ GUARDED_BY(turn_);
  Evictor evictor_ GUARDED_BY(turn_);
  int fruitless_evictions_ GUARDED_BY(turn_) = 0;
  uint64_t surveyed_live_bytes_ GUARDED_BY(turn_) = 0;
  std::string piece_ GUARDED_BY(turn_);
};

}  // namespace warmstone
