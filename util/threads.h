// The ways in which the library runs work on other threads. A thread's `name` is borrowed, shows in
// top and debuggers, and has at most 15 characters.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

#include "util/clock.h"
#include "util/fork.h"
#include "util/mutex.h"
#include "warmstone/status.h"

namespace warmstone {

// Runs `body`, which must not throw, on `thread`. Fails if there is no thread to be had.
Status StartThread(std::thread& thread, const char* name, std::function<void()> body);

// Runs `work` on a new thread, and returns whether it has ended within `patience`. If not, the
// thread is left behind. Fails if it cannot be started. An exception from `work` only ends it.
Result<bool> RunWithin(Duration patience, std::function<void()> work);

// Calls work(i) for each i below `count`, and returns when all have ended. With `at_once`, each but
// the last gets a thread if there is one to be had. An exception only ends its call.
void RunEach(const char* name, size_t count, bool at_once, const std::function<void(size_t)>& work);

// A thread that runs one function whenever it is woken, and at least once a period. The function
// returns true to be run again at once. Wake() is safe from many threads, at any time.
class BackgroundTask {
 public:
  ~BackgroundTask() { Stop(); }

  Status Start(const char* name, Duration period, std::function<bool()> work);
  void Wake();
  // Waits for a run that has begun.
  void Stop();

 private:
  void Run(Duration period, const std::function<bool()>& work);

  Mutex mutex_;
  std::condition_variable wake_;
  bool woken_ GUARDED_BY(mutex_) = false;
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

// Runs jobs in order, on threads that it starts as they are needed. If no more can be had, those
// that there are do the work. In a forked child it does nothing. Safe from many threads.
class WorkerPool {
 public:
  struct Job {
    std::function<void()> run;  // An exception only ends it.
    const void* tag = nullptr;
    std::function<void()> if_withdrawn{};
  };

  WorkerPool(const char* name, size_t most_threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { Stop(); }

  // Starts the first thread ahead of need. From then on every job is sure to run.
  Status Start();
  // For good. Drops the jobs that wait. Those that have begun are waited for, or else left behind.
  void Stop(bool wait = true);
  // Has no more jobs begin, ahead of Stop().
  void BeginToStop();

  // The caller bounds how many wait.
  void Submit(Job job);
  // Takes back the waiting jobs with that tag, and returns how many they were.
  size_t Withdraw(const void* tag);
  size_t waiting() const;

  size_t most_threads() const;
  void set_most_threads(size_t count);

 private:
  struct Shared;

  const ForkStamp stamp_;
  const std::shared_ptr<Shared> shared_;  // Each thread owns it too.
};

}  // namespace warmstone
