#pragma once

#include <atomic>
#include <functional>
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
  LogWriter(const Volumes& volumes, Index& index, WriteBuffers& buffers, const Services& services,
            uint32_t region_bytes, uint32_t max_orphans);

  // Call once, before the rest.
  void Start(const Recovered& recovered);

  // Writes or evicts one region. False if nothing is due, or nothing can be done.
  bool Step();
  // Writes what is buffered now, regions that are still being filled included.
  void Flush();
  // Flushes, and returns for each volume the part of a checkpoint that describes its regions.
  std::vector<Checkpoint> FlushAndTakeStates();
  // Runs `action` while no entry is being moved.
  void WhileIdle(const std::function<void()>& action);
  // Brings the two below up to date with what has been erased.
  void Survey();

  // Whether new entries would fill unused flash, or garbage, and so displace nothing.
  bool has_free_slots() const { return has_free_slots_; }
  bool has_garbage() const { return has_garbage_; }

 private:
  MutexLock TakeTurn() ACQUIRE(turn_);
  // These need the turn.
  bool DoStep();
  void DoFlush();
  bool Advance(Region& region);
  bool Write(Region& region, SlotAddress address);
  bool EvictOne(bool for_index);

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
  Queues queues_;
  FreeSlots free_slots_;
  Evictor evictor_;
  int fruitless_evictions_ = 0;
  uint64_t surveyed_live_bytes_ = 0;
  std::string piece_;
};

}  // namespace warmstone
