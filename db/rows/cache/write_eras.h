#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "util/hash.h"

namespace warmstone {

// Tells a snapshot which keys may have been written since it was taken. Each snapshot begins an
// era, and while any exists, a write leaves the current one in its key's slot. Keys share slots by
// hash, so it may say so in error, which costs one read past the cache. Safe from many threads.
class WriteEras {
 public:
  // From the first snapshot on, it takes a 64th of `cache_bytes`, from 512 KiB to 32 MiB.
  explicit WriteEras(uint64_t cache_bytes)
      : slot_count_(std::clamp<uint64_t>(cache_bytes / 64 / sizeof(uint64_t), 1 << 16, 1 << 22)) {}

  // Before the snapshot is taken, and once it is released.
  uint64_t Begin() {
    std::call_once(allocated_,
                   [this] { slots_ = std::make_unique<std::atomic<uint64_t>[]>(slot_count_); });
    ++snapshots_;
    return ++era_;
  }
  void End() { --snapshots_; }

  // Once readers can see the write, and before it counts itself out of its stripe.
  void NoteEnd(uint64_t hash) {
    if (snapshots_.load() == 0) return;
    const uint64_t era = era_.load();
    std::atomic<uint64_t>& slot = SlotOf(hash);
    for (uint64_t noted = slot.load(); noted < era && !slot.compare_exchange_weak(noted, era);) {
    }
  }

  // False if the snapshot has every write to the key that has ended.
  bool MayHaveEnded(uint64_t hash, uint64_t era) const { return SlotOf(hash).load() >= era; }

 private:
  std::atomic<uint64_t>& SlotOf(uint64_t hash) const {
    return slots_[HashToRange(hash, slot_count_)];
  }

  const uint64_t slot_count_;
  std::once_flag allocated_;
  std::unique_ptr<std::atomic<uint64_t>[]> slots_;
  std::atomic<uint64_t> snapshots_ = 0;
  std::atomic<uint64_t> era_ = 0;
};

}  // namespace warmstone
