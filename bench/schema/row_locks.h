#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <unordered_map>

#include "util/counter.h"

namespace warmstone {

// Exclusive locks by name, granted in the order of asking. Only held locks take memory. Safe from
// many threads. It detects no deadlock: every holder must take its locks in one common order.
class RowLocks {
 public:
  void Lock(const std::string& name);
  // The caller holds it.
  void Unlock(const std::string& name);

 private:
  // Lives on the waiting thread's stack.
  struct Waiter {
    std::condition_variable woken;
    bool granted = false;
    Waiter* next = nullptr;
  };
  struct Queue {
    Waiter* first = nullptr;
    Waiter* last = nullptr;
  };
  struct alignas(kCacheLineBytes) Shard {
    std::mutex mutex;
    std::unordered_map<std::string, Queue> held;
  };

  Shard& ShardOf(const std::string& name);

  std::array<Shard, 64> shards_;
};

}  // namespace warmstone
