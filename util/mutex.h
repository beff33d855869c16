#pragma once

// The standard locks, with the annotations by which Clang's -Wthread-safety checks their use.
// docs/internals/threads.md has the order in which locks are taken.

#include <mutex>
#include <shared_mutex>

#if defined(__clang__)
#define WARMSTONE_LOCKING(annotation) __attribute__((annotation))
#else
#define WARMSTONE_LOCKING(annotation)
#endif

#define GUARDED_BY(mutex) WARMSTONE_LOCKING(guarded_by(mutex))
#define REQUIRES(...) WARMSTONE_LOCKING(requires_capability(__VA_ARGS__))
#define ACQUIRE(...) WARMSTONE_LOCKING(acquire_capability(__VA_ARGS__))
#define RELEASE(...) WARMSTONE_LOCKING(release_capability(__VA_ARGS__))
#define RETURN_CAPABILITY(mutex) WARMSTONE_LOCKING(lock_returned(mutex))
#define NO_THREAD_SAFETY_ANALYSIS WARMSTONE_LOCKING(no_thread_safety_analysis)

namespace warmstone {

class WARMSTONE_LOCKING(capability("mutex")) Mutex : public std::mutex {
 public:
  void lock() ACQUIRE() NO_THREAD_SAFETY_ANALYSIS { mutex::lock(); }
  void unlock() RELEASE() NO_THREAD_SAFETY_ANALYSIS { mutex::unlock(); }
  bool try_lock() WARMSTONE_LOCKING(try_acquire_capability(true)) { return mutex::try_lock(); }
};

// A std::condition_variable can wait on it.
class WARMSTONE_LOCKING(scoped_lockable) MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& held) ACQUIRE(held) : unique_lock(held) {}
  MutexLock(Mutex& held, std::adopt_lock_t adopt) REQUIRES(held) : unique_lock(held, adopt) {}
  ~MutexLock() RELEASE() = default;

  void lock() ACQUIRE() NO_THREAD_SAFETY_ANALYSIS { unique_lock::lock(); }
  void unlock() RELEASE() NO_THREAD_SAFETY_ANALYSIS { unique_lock::unlock(); }
};

class WARMSTONE_LOCKING(capability("mutex")) SharedMutex : public std::shared_mutex {};

class WARMSTONE_LOCKING(scoped_lockable) WriteLock : public std::unique_lock<std::shared_mutex> {
 public:
  explicit WriteLock(SharedMutex& held) ACQUIRE(held) : unique_lock(held) {}
  ~WriteLock() RELEASE() = default;
};

class WARMSTONE_LOCKING(scoped_lockable) ReadLock : public std::shared_lock<std::shared_mutex> {
 public:
  explicit ReadLock(SharedMutex& held) WARMSTONE_LOCKING(acquire_shared_capability(held))
      : shared_lock(held) {}
  ~ReadLock() RELEASE() = default;
};

}  // namespace warmstone
