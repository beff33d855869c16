#pragma once

#include <rocksdb/write_batch.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>

#include "util/gate.h"
#include "util/mutex.h"
#include "warmstone/operations.h"

namespace warmstone::internal {

// Has the writes to the keys of one range wait, so that an erase can take every value there for an
// old one. Range deletes go on. Safe from many threads.
class HeldRange {
 public:
  // While one exists, no such write is inside `gate`. One at a time.
  class Hold {
   public:
    Hold(HeldRange& held, Gate& gate, uint32_t table_id, KeyRange range);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    HeldRange& held_;
  };

  // gate.Enter() if `batch` may be written. Otherwise no pass, after a short wait.
  Gate::Pass TryToEnter(Gate& gate, const rocksdb::WriteBatch& batch) {
    Gate::Pass pass = gate.Enter();
    if (is_held_.load()) WaitIfInside(batch, pass);
    return pass;
  }

 private:
  // Gives up `pass` to wait.
  void WaitIfInside(const rocksdb::WriteBatch& batch, Gate::Pass& pass);

  std::atomic<bool> is_held_ = false;  // Changes under the mutex.
  Mutex mutex_;
  std::condition_variable released_;
  uint32_t table_id_ GUARDED_BY(mutex_) = 0;
  KeyRange range_ GUARDED_BY(mutex_);
};

}  // namespace warmstone::internal
