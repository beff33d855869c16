#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "util/counter.h"
#include "util/mutex.h"

namespace warmstone {

struct WatchedFile;

// The program's descriptors that were opened on a table file or a database's lock. They may have
// been closed or replaced since by a call that we do not see. Safe from many threads.
class WatchedDescriptors {
 public:
  // A signal handler may call these two. They also tell of what a parent process watched.
  static bool MayHave(int descriptor) {
    const auto number = static_cast<unsigned>(descriptor);
    return number < kLimit && (WordOf(number).load(std::memory_order_relaxed) & Bit(number)) != 0;
  }
  static std::optional<int> Lowest(unsigned first, unsigned last);

  std::shared_ptr<WatchedFile> Find(int descriptor) const;
  // Returns what was there before. Null ends the watch.
  std::shared_ptr<WatchedFile> Exchange(int descriptor, std::shared_ptr<WatchedFile> file);

 private:
  // Sixteen times the kernel's usual limit. Bits that are never set take no memory.
  static constexpr unsigned kLimit = 1 << 24;
  static constexpr uint64_t Bit(unsigned number) { return uint64_t{1} << number % 64; }

  struct alignas(kCacheLineBytes) Shard {
    mutable Mutex mutex;
    std::unordered_map<int, std::shared_ptr<WatchedFile>> files GUARDED_BY(mutex);
  };

  static std::atomic_ref<uint64_t> WordOf(unsigned number) {
    return std::atomic_ref(bits_[number / 64]);
  }

  static inline constinit std::array<uint64_t, kLimit / 64> bits_{};
  static inline constinit std::atomic<unsigned> end_ = 0;  // Above every bit that was ever set.
  std::array<Shard, 64> shards_;
};

}  // namespace warmstone
