#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "db/sst/table_format.h"
#include "util/hash.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// The keys that Gets ask for most, each with the block that it was last found in. It takes 8 MiB at
// most, once the first key comes. Safe from many threads.
class HotKeys {
 public:
  static uint64_t MemoryBytes(uint64_t flash_bytes, FlashMode mode);

  HotKeys(uint64_t flash_bytes, FlashMode mode);

  static uint64_t Hash(uint32_t column_family_id, std::string_view key) {
    return Hash64(key, column_family_id);
  }

  // Counts a Get that read `block`, or no block, and returns the key's block if that is known.
  BlockAddress NoteGet(uint64_t key_hash, const BlockAddress& block);
  // True once for each time that the key's block was read, so that a refused copy is not retried.
  bool TakeTurnToCopy(uint64_t key_hash);

  bool empty() const { return !in_use_.load(std::memory_order_acquire); }
  // Recent Gets of the key after the first, up to kMaxHeat.
  int Heat(uint64_t key_hash);

 private:
  struct Slot {
    FileIdentity file{};
    uint64_t offset = 0;
    uint32_t bytes = 0;
    uint16_t fingerprint = 0;
    uint8_t gets = 0;  // 0 in a free slot.
    bool copied = false;
  };
  struct Set {
    Slot* Find(uint64_t key_hash);
    Slot* MakeRoom();

    std::array<Slot, 8> slots;
    uint32_t misses = 0;
  };

  size_t SetIndex(uint64_t key_hash) const { return HashToRange(key_hash, set_count_); }
  Mutex& MutexOf(size_t set) { return mutexes_[set % mutexes_.size()]; }

  const size_t set_count_;
  std::once_flag allocated_;
  std::atomic<bool> in_use_ = false;
  std::vector<Set> sets_;
  std::array<Mutex, 64> mutexes_;
};

}  // namespace warmstone
