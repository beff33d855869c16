#include "db/rocks/host/background_env.h"

#include <rocksdb/listener.h>

#include <algorithm>
#include <utility>

#include "db/rocks/host/process.h"
#include "util/errors.h"

namespace warmstone {
namespace {

// Options hold their Env by a bare pointer, so it takes a listener to own one.
struct BackgroundEnvOwner final : rocksdb::EventListener {
  explicit BackgroundEnvOwner(rocksdb::Env* target)
      : env(target, std::make_shared<Guard>(), [] {}) {}
  BackgroundEnv env;
};

}  // namespace

rocksdb::DBOptions WithoutSharedThreads(rocksdb::DBOptions options) {
  const auto owner = std::make_shared<BackgroundEnvOwner>(options.env);
  options.listeners.push_back(owner);
  options.env = &owner->env;
  return options;
}

BackgroundEnv::BackgroundEnv(rocksdb::Env* target, std::shared_ptr<Guard> guard,
                             std::function<void()> on_refusal)
    : EnvWrapper(target), guard_(std::move(guard)), on_refusal_(std::move(on_refusal)) {
  file_system_ = target->GetFileSystem();
  system_clock_ = target->GetSystemClock();
}

Status BackgroundEnv::Start() {
  WARMSTONE_RETURN_IF_ERROR(pools_[HIGH].Start());
  return pools_[LOW].Start();
}

void BackgroundEnv::PrepareThreads() {
  for (const Priority pool : {HIGH, LOW}) pools_[pool].Submit({PrepareThreadForRocksDb});
}

void BackgroundEnv::Stop() {
  for (WorkerPool& pool : pools_) pool.BeginToStop();
  for (WorkerPool& pool : pools_) pool.Stop();
}

void BackgroundEnv::Schedule(void (*function)(void*), void* argument, Priority pool, void* tag,
                             void (*if_unscheduled)(void*)) {
  const auto run = [this, function, argument] {
    if (!guard_->usable()) return on_refusal_();
    // Unwinding a job would unlock a mutex that it does not hold, and fail RocksDB's assertions.
    HaltOnThrow([function, argument] { function(argument); },
                [this](std::string_view cause) {
                  guard_->Trip(cause);
                  on_refusal_();
                });
  };
  const auto if_withdrawn = [if_unscheduled, argument] {
    if (if_unscheduled != nullptr) if_unscheduled(argument);
  };
  pools_[pool].Submit({run, tag, if_withdrawn});
}

int BackgroundEnv::UnSchedule(void* tag, Priority pool) {
  return static_cast<int>(pools_[pool].Withdraw(tag));
}

unsigned int BackgroundEnv::GetThreadPoolQueueLen(Priority pool) const {
  return static_cast<unsigned int>(pools_[pool].waiting());
}

int BackgroundEnv::GetBackgroundThreads(Priority pool) {
  return static_cast<int>(pools_[pool].most_threads());
}

void BackgroundEnv::SetBackgroundThreads(int count, Priority pool) {
  pools_[pool].set_most_threads(static_cast<size_t>(std::max(count, 0)));
}

void BackgroundEnv::IncBackgroundThreadsIfNeeded(int count, Priority pool) {
  if (count > GetBackgroundThreads(pool)) SetBackgroundThreads(count, pool);
}

}  // namespace warmstone
