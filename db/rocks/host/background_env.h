#pragma once

#include <rocksdb/env.h>
#include <rocksdb/options.h>

#include <array>
#include <functional>
#include <memory>

#include "util/guard.h"
#include "util/threads.h"

namespace warmstone {

// Runs one store's flushes and compactions, inside its guard. RocksDB's own threads serve the whole
// process: a forked child would wait for them in vain, and an exception there ends the process.
// Safe from many threads.
class BackgroundEnv final : public rocksdb::EnvWrapper {
 public:
  // Borrows `target`, which does all else. `on_refusal` is called for each job that throws, or that
  // the guard keeps from running.
  BackgroundEnv(rocksdb::Env* target, std::shared_ptr<Guard> guard,
                std::function<void()> on_refusal);

  // Starts a thread for flushes and one for compactions.
  Status Start();
  // Has those two call PrepareThreadForRocksDb(), while there is memory.
  void PrepareThreads();
  // See WorkerPool::Stop(). A job that has thrown never ends.
  void Stop();

  void Schedule(void (*function)(void*), void* argument, Priority pool, void* tag,
                void (*if_unscheduled)(void*)) override;
  int UnSchedule(void* tag, Priority pool) override;
  unsigned int GetThreadPoolQueueLen(Priority pool) const override;
  int GetBackgroundThreads(Priority pool) override;
  void SetBackgroundThreads(int count, Priority pool) override;
  void IncBackgroundThreadsIfNeeded(int count, Priority pool) override;
  int ReserveThreads(int /*count*/, Priority /*pool*/) override { return 0; }
  int ReleaseThreads(int /*count*/, Priority /*pool*/) override { return 0; }

 private:
  const std::shared_ptr<Guard> guard_;
  const std::function<void()> on_refusal_;
  // By Priority.
  std::array<WorkerPool, TOTAL> pools_{
      {{"rocksdb:bottom", 0}, {"rocksdb:low", 1}, {"rocksdb:high", 1}, {"rocksdb:user", 0}}};
};

// For a database that is no open store's. Opening it would start RocksDB's own threads.
rocksdb::DBOptions WithoutSharedThreads(rocksdb::DBOptions options);

}  // namespace warmstone
