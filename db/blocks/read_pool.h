#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "util/clock.h"

namespace rocksdb {
class ThreadPool;
}  // namespace rocksdb

namespace warmstone {

// A few threads that wait for the disk, started when first needed. Safe from many threads.
class ReadPool {
 public:
  // From here on, overlapping reads repays waking a thread.
  static constexpr Duration kSlowDisk = std::chrono::microseconds(200);

  explicit ReadPool(Duration assumed_latency = kSlowDisk);
  // Waits for the reads under way, and drops the rest.
  ~ReadPool();

  void NoteLatency(Duration latency);
  bool overlaps_reads() const {
    return mean_latency_.load(std::memory_order_relaxed) >= kSlowDisk.count();
  }

  // Calls read(0) to read(count - 1) and returns when all have. What they read from disk and
  // flash counts as the calling thread's.
  void RunAll(size_t count, const std::function<void(size_t)>& read);
  // Returns at once. Drops `read` if too many are waiting.
  void RunLater(std::function<void()> read);

 private:
  std::atomic<Duration::rep> mean_latency_;
  std::once_flag started_;
  std::unique_ptr<rocksdb::ThreadPool> threads_;
};

}  // namespace warmstone
