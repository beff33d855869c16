#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "cache/common/entry.h"
#include "util/counter.h"

namespace warmstone {

// The counters of one table, in 128 bytes for each thread slot. The store's totals are their sums,
// so that a read is counted once. Safe from many threads.
struct TableMeter {
  using Count = std::atomic<uint64_t>;

  // What every read raises, in a cache line that other threads leave alone.
  struct alignas(kCacheLineBytes) Slot {
    Count served_by_dram = 0;
    Count served_by_flash = 0;
    Count served_by_disk = 0;
    Count failed_gets = 0;
    Count flash_hits = 0;
    Count disk_reads = 0;
    Count disk_bytes_read = 0;
    Count disk_read_nanoseconds = 0;
  };

  // More Gets that DRAM served, raised only by the one thread that holds the seat: see probes.h.
  struct alignas(kCacheLineBytes) Seat {
    Count served_by_dram = 0;
  };

  static void Add(Count& count, uint64_t amount = 1) {
    count.fetch_add(amount, std::memory_order_relaxed);
  }
  Slot& slot() { return slots.mine(); }

  ThreadSlots<Slot> slots;
  ThreadSlots<Seat> seats;
  LatencyCounter<Noted::kSeldom> get_latencies;
  const std::shared_ptr<OfferAccount> offers = std::make_shared<OfferAccount>();
  Count background_reads = 0;
  Count background_bytes_read = 0;
  Count background_read_nanoseconds = 0;
  Count disk_errors = 0;
};

}  // namespace warmstone
