#include "util/fork.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <map>
#include <thread>

#include "util/clock.h"
#include "util/file_id.h"

namespace warmstone {
namespace {

constexpr Duration kLongestForkDelay = std::chrono::seconds(1);
constexpr Duration kForkPollPeriod = std::chrono::microseconds(100);

// The two sides poll, because a condition variable with a waiter is useless to a child.
constinit std::atomic<int> delaying_threads = 0;
constinit std::atomic<int> forking_threads = 0;
constinit thread_local int delays_of_this_thread = 0;

void (*before_fork)() GUARDED_BY(ForkMutex()) = nullptr;
void (*after_fork)(bool) GUARDED_BY(ForkMutex()) = nullptr;
using KeptDescriptors = std::map<int, std::optional<FileId>>;
constinit KeptDescriptors* kept_descriptors GUARDED_BY(ForkMutex()) = nullptr;

int OwnDelay() { return delays_of_this_thread > 0 ? 1 : 0; }

// Each number stays taken, by something harmless, so that its owner cannot close a stranger's.
void DropKeptDescriptors() REQUIRES(ForkMutex()) {
  if (kept_descriptors == nullptr) return;
  for (const auto& [descriptor, file] : *kept_descriptors) {
    if (FileId::Of(descriptor) != file) continue;  // The program has taken the number.
    ::close(descriptor);
    const int stand_in = ::open("/", O_PATH | O_CLOEXEC);
    if (stand_in == descriptor) continue;
    ::dup3(stand_in, descriptor, O_CLOEXEC);
    ::close(stand_in);
  }
}

}  // namespace

struct ForkHandlers {
  static void Prepare() ACQUIRE(ForkMutex()) {
    ++forking_threads;
    const TimePoint deadline = std::chrono::steady_clock::now() + kLongestForkDelay;
    while (delaying_threads > OwnDelay() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(kForkPollPeriod);
    }
    ForkMutex().lock();
    if (before_fork != nullptr) before_fork();
  }

  static void InParent() RELEASE(ForkMutex()) {
    Unlock(/*in_child=*/false);
    --forking_threads;
  }

  static void InChild() RELEASE(ForkMutex()) {
    ++ForkStamp::forks_so_far_;
    DropKeptDescriptors();
    Unlock(/*in_child=*/true);
    forking_threads = 0;
    delaying_threads = OwnDelay();
  }

  static void Unlock(bool in_child) RELEASE(ForkMutex()) {
    if (after_fork != nullptr) after_fork(in_child);
    ForkMutex().unlock();
  }
};

// Ahead of the program's own initialisers, which may open a store.
[[gnu::constructor(101)]] static void WatchForks() {
  ::pthread_atfork(ForkHandlers::Prepare, ForkHandlers::InParent, ForkHandlers::InChild);
}

Mutex& ForkMutex() {
  static constinit Mutex mutex;
  return mutex;
}

ForkDelay::ForkDelay() {
  if (delays_of_this_thread++ > 0) return;
  for (++delaying_threads; forking_threads > 0; ++delaying_threads) {
    --delaying_threads;
    std::this_thread::sleep_for(kForkPollPeriod);
  }
}

ForkDelay::~ForkDelay() {
  if (--delays_of_this_thread == 0) --delaying_threads;
}

void SurroundForks(void (*before)(), void (*after)(bool in_child)) {
  const MutexLock lock(ForkMutex());
  before_fork = before;
  after_fork = after;
}

KeptFromChildren::KeptFromChildren(int descriptor) : descriptor_(descriptor) {
  const MutexLock lock(ForkMutex());
  if (kept_descriptors == nullptr) kept_descriptors = new KeptDescriptors;
  (*kept_descriptors)[descriptor] = FileId::Of(descriptor);
}

KeptFromChildren::~KeptFromChildren() {
  const MutexLock lock(ForkMutex());
  kept_descriptors->erase(descriptor_);
}

}  // namespace warmstone
