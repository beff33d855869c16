#include "util/worker_pool.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <thread>
#include <utility>
#include <vector>

#include "util/guard.h"
#include "util/mutex.h"
#include "util/start_thread.h"

namespace warmstone {

struct WorkerPool::Shared : std::enable_shared_from_this<Shared> {
  Shared(const char* thread_name, size_t count) : name(thread_name), most_threads(count) {}

  // Starts threads until there are `wanted`, or the most allowed. Requires the lock.
  Status Staff(size_t wanted) {
    return Contained([&]() -> Status {
      while (!stopping && threads.size() < std::min(wanted, most_threads)) {
        threads.reserve(threads.size() + 1);
        std::thread thread;
        WARMSTONE_RETURN_IF_ERROR(
            StartThread(thread, name, [self = shared_from_this()] { self->Serve(); }));
        threads.push_back(std::move(thread));
      }
      return {};
    });
  }

  void Serve() {
    MutexLock lock(mutex);
    while (true) {
      wake.wait(lock, [&] { return stopping || (!queue.empty() && running < most_threads); });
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
  size_t most_threads;
  size_t running = 0;
  bool stopping = false;
  std::list<Job> queue;
  std::vector<std::thread> threads;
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

void WorkerPool::Stop() {
  if (stamp_.inherited()) return;
  BeginToStop();
  MutexLock lock(shared_->mutex);
  std::vector<std::thread> threads = std::exchange(shared_->threads, {});
  const std::list<Job> dropped = std::exchange(shared_->queue, {});
  lock.unlock();
  for (std::thread& thread : threads) {
    // A job may hold the last reference to the pool's owner.
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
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
  {
    const MutexLock lock(shared_->mutex);
    for (auto next = shared_->queue.begin(); next != shared_->queue.end();) {
      const auto job = next++;
      if (job->tag == tag) withdrawn.splice(withdrawn.end(), shared_->queue, job);
    }
  }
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
