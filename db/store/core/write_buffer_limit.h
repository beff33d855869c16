// Keeps the write buffers of all tables together within the store's plan. RocksDB starts the
// flushes, but its own way of waiting for them would wait for good once a cursor or a disk error
// keeps a buffer from being freed.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "util/mutex.h"

namespace warmstone::internal {

class Writer;

// Safe from many threads.
class WriteBufferLimit {
 public:
  explicit WriteBufferLimit(Writer& store) : store_(store) {}

  // Before a write, and outside `write_gate`. Past the limit, it has cursors let go of flushed
  // buffers, and waits for the flushes that are under way.
  void MakeRoom();

 private:
  uint64_t UsedBytes() const;
  uint64_t LimitBytes() const;
  uint64_t SumOverTables(const std::string& property) const;
  void Wait() REQUIRES(mutex_);

  Writer& store_;
  Mutex mutex_;
  // Above the limit while nothing can be freed, so that writes do not all try again.
  std::atomic<uint64_t> tolerated_bytes_ = 0;
};

}  // namespace warmstone::internal
