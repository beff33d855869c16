#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "util/clock.h"
#include "util/threads.h"

namespace warmstone {

// A few threads that wait for the disk, started when first needed. Safe from many threads.
class ReadPool {
 public:
  // From here on, overlapping reads repays waking a thread.
  static constexpr Duration kSlowDisk = std::chrono::microseconds(200);

  // Destroying it waits for the reads under way, and drops the rest.
  explicit ReadPool(Duration assumed_latency = kSlowDisk)
      : mean_latency_(assumed_latency.count()) {}

  void NoteLatency(Duration latency);
  bool overlaps_reads() const {
    return mean_latency_.load(std::memory_order_relaxed) >= kSlowDisk.count();
  }

  // Calls read(0) to read(count - 1) and returns when all have. They have the calling thread's
  // ReadCaller. What they read from disk and flash counts as its, and so does the first exception.
  void RunAll(size_t count, const std::function<void(size_t)>& read);
  // Returns at once. Drops `read` if too many are waiting.
  void RunLater(std::function<void()> read) {
    if (threads_.waiting() < kMaxWaiting) threads_.Submit({std::move(read)});
  }

 private:
  static constexpr size_t kThreads = 16;
  static constexpr size_t kMaxWaiting = 64;

  std::atomic<Duration::rep> mean_latency_;
  WorkerPool threads_{"warmstone:read", kThreads};
};

}  // namespace warmstone
