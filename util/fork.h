// What fork() needs. A child has a copy of every object but none of the threads, shares the files
// and rings with its parent, and may find any mutex locked for good.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "util/mutex.h"

namespace warmstone {

// Tells whether the object that holds it was made by an ancestor of this process.
class ForkStamp {
 public:
  bool inherited() const { return forks_ != forks_so_far_.load(std::memory_order_relaxed); }

 private:
  friend struct ForkHandlers;
  static inline constinit std::atomic<uint32_t> forks_so_far_ = 0;
  uint32_t forks_ = forks_so_far_.load(std::memory_order_relaxed);
};

// The one T of this process: a child gets a new one. It is never destroyed, so it also serves
// while the process exits.
template <typename T>
T& OfThisProcess() {
  struct Instance {
    T value{};
    ForkStamp stamp;
  };
  static constinit std::atomic<Instance*> current = nullptr;
  Instance* known = current.load();
  if (known != nullptr && !known->stamp.inherited()) return known->value;
  auto made = std::make_unique<Instance>();
  return (current.compare_exchange_strong(known, made.get()) ? made.release() : known)->value;
}

// No fork happens while this is held. For a few instructions that take a lock of a library's.
Mutex& ForkMutex();

// While one exists, a fork on another thread waits, though for at most a second. For longer work
// that takes such locks now and then.
class [[nodiscard]] ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

// Has `before` called last before each fork, and `after` first in both processes. For one caller.
void SurroundForks(void (*before)(), void (*after)(bool in_child));

// While it exists, children do not get the descriptor, which it borrows. A child would otherwise
// keep the descriptor's locks for as long as it lives, even once the parent has died.
class KeptFromChildren {
 public:
  explicit KeptFromChildren(int descriptor);
  KeptFromChildren(const KeptFromChildren&) = delete;
  KeptFromChildren& operator=(const KeptFromChildren&) = delete;
  ~KeptFromChildren();

 private:
  const int descriptor_;
};

}  // namespace warmstone
