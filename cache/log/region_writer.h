#pragma once

#include <atomic>
#include <optional>

#include "cache/log/evictor.h"
#include "cache/regions/free_slots.h"
#include "cache/regions/queues.h"

namespace warmstone {

// Whether new entries would fill unused flash, or garbage, and so displace nothing.
struct Room {
  std::atomic<size_t> unused_slots = 0;
  std::atomic<bool> index_binds = false;
  // Slots are unused or mostly garbage, and not just because the index has made their regions go.
  std::atomic<bool> has_unused_flash = false;
  std::atomic<bool> has_garbage = false;
};

// Moves regions from the write buffers to flash, and makes room for them there and in the index. No
// lookup or offer ever waits for it. Not thread-safe.
class RegionWriter {
 public:
  RegionWriter(Volume& volume, Index& index, Appraiser& appraiser, Room& room,
               const Services& services);
  RegionWriter(const RegionWriter&) = delete;
  RegionWriter& operator=(const RegionWriter&) = delete;
  ~RegionWriter();

  // Writes or evicts one region, or tidies a few shards. False if nothing is due, or nothing can be
  // done.
  bool Step();
  // Which open pages a flush closes: those of so many shards, and more while too many rows are
  // left.
  struct Closing {
    size_t least_shards = 0;
    uint64_t most_rows_left = UINT64_MAX;
  };
  // Writes what is buffered, regions that are still being filled included.
  void Flush(Closing closing);
  // Brings the room up to date with what has been erased, and admission's terms with what has been
  // read.
  void Survey();

  // Evicts if it must. Nothing if it cannot.
  std::optional<uint32_t> TakeSlot();
  uint64_t evictions() const { return evictions_; }
  FreeSlots& free_slots() { return free_slots_; }
  Queues& queues() { return queues_; }

 private:
  void CountUnusedSlots();
  bool WriteOldestFull();
  void WriteBuffered();
  bool Advance(WriteBuffer& buffer);
  bool Write(WriteBuffer& buffer, Region& region);
  bool EvictOne(bool for_index);
  bool SettleDoubts();
  bool TrimRows();
  bool CoolBlocks();

  Volume& volume_;
  Index& index_;
  Regions& regions_ = index_.commons().regions;
  WriteBuffers& buffers_ = index_.commons().buffers;
  Appraiser& appraiser_;
  Room& room_;
  const Services services_;

  Queues queues_{regions_};
  FreeSlots free_slots_{services_.clock};
  Evictor evictor_{volume_, index_, appraiser_, services_.monitor};
  uint64_t evictions_ = 0;
  int fruitless_evictions_ = 0;
  uint64_t surveyed_live_bytes_ = 0;
  bool queues_have_garbage_ = false;
  bool is_emptied_ = false;  // Deletions took over half, and most of that has yet to be filled.
  uint32_t next_trimmed_shard_ = 0;
  std::optional<uint64_t> next_cooled_shard_;
  double shards_to_cool_ = 0.5;  // So that short processes round neither up nor down.
};

}  // namespace warmstone
