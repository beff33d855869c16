#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "util/fork.h"
#include "warmstone/status.h"

namespace warmstone {

// Runs jobs in order, on threads that it starts as they are needed. If no more can be had, those
// that there are do the work. In a forked child it does nothing. Safe from many threads.
class WorkerPool {
 public:
  struct Job {
    std::function<void()> run;  // An exception only ends it.
    const void* tag = nullptr;
    std::function<void()> if_withdrawn{};
  };

  // `name` is as for StartThread(), and is borrowed.
  WorkerPool(const char* name, size_t most_threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { Stop(); }

  // Starts the first thread ahead of need. From then on every job is sure to run.
  Status Start();
  // For good. Waits for the jobs that have begun, and drops the rest.
  void Stop();
  // The same, without waiting.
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
