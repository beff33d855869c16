#include "util/threads.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <list>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "util/errors.h"
#include "util/guard.h"

namespace warmstone {
namespace {

// A new thread inherits this. A signal that the program means to wait for, or to handle on a thread
// of its choice, must not be delivered to one of ours.
class ProgramsSignalsBlocked {
 public:
  ProgramsSignalsBlocked() {
    sigset_t blocked;
    ::sigfillset(&blocked);
    for (const int own : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP}) {
      ::sigdelset(&blocked, own);
    }
    ::pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  ProgramsSignalsBlocked(const ProgramsSignalsBlocked&) = delete;
  ProgramsSignalsBlocked& operator=(const ProgramsSignalsBlocked&) = delete;
  ~ProgramsSignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Status StartThread(std::thread& thread, const char* name, std::function<void()> body) {
  const ProgramsSignalsBlocked blocked;
  try {
    thread = std::thread(std::move(body));
  } catch (const std::system_error& error) {
    return ErrnoStatus(std::string("starting thread ").append(name), error.code().value());
  }
  ::pthread_setname_np(thread.native_handle(), name);
  return {};
}

Result<bool> RunWithin(Duration patience, std::function<void()> work) {
  // A destructor, because the caller may also be cancelled while it waits.
  struct LeftUnlessJoined : std::thread {
    ~LeftUnlessJoined() {
      if (joinable()) detach();
    }
  } thread;
  return Contained([&]() -> Result<bool> {
    const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
    const std::future<void> ended = task->get_future();
    WARMSTONE_RETURN_IF_ERROR(StartThread(thread, "warmstone:aside", [task] { (*task)(); }));
    if (ended.wait_for(patience) != std::future_status::ready) return false;
    thread.join();
    return true;
  });
}

void RunEach(const char* name, size_t count, bool at_once,
             const std::function<void(size_t)>& work) {
  std::vector<std::thread> threads(count);
  for (size_t i = 0; i < count; ++i) {
    const auto call = [&work, i] { IgnoringExceptions([&] { work(i); }); };
    if (at_once && i + 1 < count)
      IgnoringExceptions([&] { static_cast<void>(StartThread(threads[i], name, call)); });
    if (!threads[i].joinable()) call();
  }
  for (std::thread& thread : threads) {
    if (thread.joinable()) thread.join();
  }
}

Status BackgroundTask::Start(const char* name, Duration period, std::function<bool()> work) {
  return StartThread(thread_, name, [this, period, work = std::move(work)] { Run(period, work); });
}

void BackgroundTask::Wake() {
  MutexLock lock(mutex_);
  woken_ = true;
  lock.unlock();
  wake_.notify_one();
}

void BackgroundTask::Stop() {
  MutexLock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void BackgroundTask::Run(Duration period, const std::function<bool()>& work) {
  MutexLock lock(mutex_);
  while (true) {
    wake_.wait_for(lock, period, [this]() REQUIRES(mutex_) { return woken_ || stopping_; });
    if (stopping_) return;
    woken_ = false;
    lock.unlock();
    bool again = false;
    IgnoringExceptions([&] { again = work(); });
    lock.lock();
    woken_ = woken_ || again;
  }
}

struct WorkerPool::Shared : std::enable_shared_from_this<Shared> {
  Shared(const char* thread_name, size_t count) : name(thread_name), most_threads(count) {}

  // Starts threads until there are `wanted`, or the most allowed.
  Status Staff(size_t wanted) REQUIRES(mutex) {
    try {
      while (!stopping && threads.size() < std::min(wanted, most_threads)) {
        threads.reserve(threads.size() + 1);
        std::thread thread;
        WARMSTONE_RETURN_IF_ERROR(
            StartThread(thread, name, [self = shared_from_this()] { self->Serve(); }));
        threads.push_back(std::move(thread));
      }
      return {};
    } catch (...) {
      return StatusOfException();
    }
  }

  void Serve() {
    MutexLock lock(mutex);
    while (true) {
      while (!stopping && (queue.empty() || running >= most_threads)) wake.wait(lock);
      if (stopping) return;
      std::list<Job> taken;
      taken.splice(taken.end(), queue, queue.begin());
      ++running;
      lock.unlock();
      IgnoringExceptions(taken.front().run);
      taken.clear();
      lock.lock();
      --running;
    }
  }

  const char* const name;
  Mutex mutex;
  std::condition_variable wake;
  size_t most_threads GUARDED_BY(mutex);
  size_t running GUARDED_BY(mutex) = 0;
  bool stopping GUARDED_BY(mutex) = false;
  std::list<Job> queue GUARDED_BY(mutex);
  std::vector<std::thread> threads GUARDED_BY(mutex);
};

WorkerPool::WorkerPool(const char* name, size_t most_threads)
    : shared_(std::make_shared<Shared>(name, most_threads)) {}

Status WorkerPool::Start() {
  if (stamp_.inherited()) return InheritedHandle();
  const MutexLock lock(shared_->mutex);
  return shared_->Staff(1);
}

void WorkerPool::BeginToStop() {
  if (stamp_.inherited()) return;
  const MutexLock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->wake.notify_all();
}

void WorkerPool::Stop(bool wait) {
  if (stamp_.inherited()) return;
  BeginToStop();
  MutexLock lock(shared_->mutex);
  std::vector<std::thread> threads = std::exchange(shared_->threads, {});
  const std::list<Job> dropped = std::exchange(shared_->queue, {});
  lock.unlock();
  for (std::thread& thread : threads) {
    // A job may hold the last reference to the pool's owner.
    const bool joins = wait && thread.get_id() != std::this_thread::get_id();
    joins ? thread.join() : thread.detach();
  }
}

void WorkerPool::Submit(Job job) {
  if (stamp_.inherited()) return;
  const MutexLock lock(shared_->mutex);
  if (shared_->stopping) return;
  shared_->queue.push_back(std::move(job));
  static_cast<void>(shared_->Staff(shared_->running + shared_->queue.size()));
  shared_->wake.notify_one();
}

size_t WorkerPool::Withdraw(const void* tag) {
  if (stamp_.inherited()) return 0;
  std::list<Job> withdrawn;
  MutexLock lock(shared_->mutex);
  for (auto next = shared_->queue.begin(); next != shared_->queue.end();) {
    const auto job = next++;
    if (job->tag == tag) withdrawn.splice(withdrawn.end(), shared_->queue, job);
  }
  lock.unlock();
  for (const Job& job : withdrawn) {
    if (job.if_withdrawn) job.if_withdrawn();
  }
  return withdrawn.size();
}

size_t WorkerPool::waiting() const {
  if (stamp_.inherited()) return 0;
  const MutexLock lock(shared_->mutex);
  return shared_->queue.size();
}

size_t WorkerPool::most_threads() const {
  if (stamp_.inherited()) return 0;
  const MutexLock lock(shared_->mutex);
  return shared_->most_threads;
}

void WorkerPool::set_most_threads(size_t count) {
  if (stamp_.inherited()) return;
  const MutexLock lock(shared_->mutex);
  shared_->most_threads = count;
  static_cast<void>(shared_->Staff(shared_->running + shared_->queue.size()));
  shared_->wake.notify_all();
}

}  // namespace warmstone
