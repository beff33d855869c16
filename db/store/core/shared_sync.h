#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>

#include "util/clock.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone::internal {

// Has many threads wait for one sync. Safe from many threads.
class SharedSync {
 public:
  // Returns the outcome of a `sync`, this thread's or another's, that began after the call. It
  // must not throw.
  Status Await(const std::function<Status()>& sync);

 private:
  struct Group {
    size_t members = 0;
    bool is_done = false;
    Status outcome;
    std::condition_variable done;
  };

  void AwaitExpectedMembers(MutexLock& lock, const Group& group) REQUIRES(mutex_);

  Mutex mutex_;
  std::shared_ptr<Group> next_ GUARDED_BY(mutex_);  // Null until it has a member, who leads it.
  std::condition_variable may_begin_;
  bool is_syncing_ GUARDED_BY(mutex_) = false;
  size_t expected_members_ GUARDED_BY(mutex_) = 0;
  int vain_waits_ GUARDED_BY(mutex_) = 0;  // In a row.
  int syncs_without_waiting_ GUARDED_BY(mutex_) = 0;
  Duration last_sync_time_ GUARDED_BY(mutex_){};
};

}  // namespace warmstone::internal
