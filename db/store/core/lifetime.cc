// How a store begins and ends in the process that hosts it: by a call, with its last handle, at
// exit, or after an exception. In a forked child it never ends.

#include <rocksdb/convenience.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "cache/flash_cache.h"
#include "db/metrics/saver.h"
#include "db/rocks/compat.h"
#include "db/rocks/host/background_env.h"
#include "db/rocks/host/fenced_file_system.h"
#include "db/store/api/access.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/headroom.h"
#include "util/mutex.h"
#include "util/threads.h"

namespace warmstone {
namespace {

using internal::StoreState;

// For closing, where a thread that is stuck must not hold up the caller for good.
constexpr Duration kClosingPatience = std::chrono::seconds(10);

struct LiveStores {
  Mutex mutex;
  std::map<const StoreState*, std::weak_ptr<StoreState>> stores;
};

// Whether `work` has ended in time. Without a thread to spare, it takes as long as it takes.
template <typename Work>
bool RunWithPatience(const Work& work) {
  const Result<bool> ended = Contained([&] { return RunWithin(kClosingPatience, work); });
  if (ended.ok()) return *ended;
  IgnoringExceptions(work);
  return true;
}

// Stores that nobody has destroyed. Their threads must not see RocksDB's static objects go.
void CloseStoresAtExit() {
  std::vector<std::shared_ptr<StoreState>> open;
  {
    auto& live = OfThisProcess<LiveStores>();
    const MutexLock lock(live.mutex);
    for (const auto& [address, store] : live.stores) open.push_back(store.lock());
  }
  for (const std::shared_ptr<StoreState>& store : open) {
    if (store == nullptr) continue;
    store->log().DropUserLog();
    // It waits for running calls, and exit() may have been called from inside one.
    if (!RunWithPatience([store] { static_cast<void>(store->End()); })) {
      store->guard()->Trip("the process is exiting");
    }
  }
}

void PrepareForExit() {
  PrepareRocksDb();
  [[maybe_unused]] static const int at_exit =
      std::atexit([] { IgnoringExceptions(CloseStoresAtExit); });
}

// Ahead of the program's globals, so that their destructors may still use a store. A static
// RocksDB has not been initialised yet, and waits for the first Open().
#ifndef WARMSTONE_ROCKSDB_MAY_BE_STATIC
[[gnu::constructor(102)]] void PrepareForExitAtLoad() { IgnoringExceptions(PrepareForExit); }
#endif

void DisposeOfStore(StoreState* store) {
  if (store->guard()->inherited()) return;
  IgnoringExceptions([store] {
    const Status status = store->End();
    if (status.ok()) return;
    store->log().Write(LogLevel::kError,
                       "closing " + store->directory().path() + ": " + status.ToString());
  });
  if (store->guard()->tripped()) return;  // It stays listed, where a leak checker finds it.
  {
    auto& live = OfThisProcess<LiveStores>();
    const MutexLock lock(live.mutex);
    live.stores.erase(store);
  }
  delete store;
}

}  // namespace

Result<Store> OpenStore(const std::string& directory, const Options& options,
                        const StoreEnvironment& environment) {
  const ForkDelay no_fork;
  return Contained([&]() -> Result<Store> {
    WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
    PrepareForExit();
    PrepareThreadForRocksDb();
    const Result<std::string> path = AbsolutePath(directory);
    WARMSTONE_RETURN_IF_ERROR(path.status());
    auto& live = OfThisProcess<LiveStores>();
    const std::shared_ptr<StoreState> store(new StoreState(*path, options, environment),
                                            DisposeOfStore);
    WARMSTONE_RETURN_IF_ERROR(
        store->guard()->Run([&] { return store->Open(options, environment); }));
    const MutexLock lock(live.mutex);
    live.stores[store.get()] = store;
    return internal::Access::MakeStore(store);
  });
}

namespace internal {

Status StoreState::RunAside(Status (*call)(StoreState&)) {
  constexpr std::chrono::milliseconds kPollPeriod(20);
  if (!guard_->usable()) return guard_->Refusal();
  const auto run = [this, call] { return guard_->Run([&] { return call(*this); }); };
  // A follower waits for no background work. And inside dlclose(), a new thread would wait for the
  // loader's lock, which the caller holds.
  if (!has_background_work_) return run();
  std::future<Status> outcome;
  const Status submitted = Contained([&]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(aside_.Start());
    const auto task = std::make_shared<std::packaged_task<Status()>>(run);
    outcome = task->get_future();
    aside_.Submit({[task] { (*task)(); }});
    return {};
  });
  if (!submitted.ok()) return run();
  while (outcome.wait_for(kPollPeriod) != std::future_status::ready) {
    if (guard_->tripped()) return guard_->Refusal();
  }
  try {
    Status status = outcome.get();
    return status.ok() || !guard_->tripped() ? std::move(status) : guard_->Refusal();
  } catch (const std::future_error&) {
    return run();  // The store has closed, and its threads are gone.
  }
}

Status StoreState::End() {
  if (guard_->inherited()) return {};
  const ForkDelay no_fork;
  Status status = RunAside([](StoreState& store) { return store.Close(); });
  if (guard_->tripped()) return Abandon();
  aside_.Stop();
  return status;
}

Status StoreState::StartThreads() {
  has_background_work_ = true;
  rocksdb_in_use_.emplace();
  background_env_ = std::make_shared<BackgroundEnv>(rocksdb_options_.env, guard_,
                                                    [this] { CancelBackgroundWork(); });
  rocksdb_options_.env = background_env_.get();
  WARMSTONE_RETURN_IF_ERROR(background_env_->Start());
  WARMSTONE_RETURN_IF_ERROR(aside_.Start());
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  background_env_->PrepareThreads();
  aside_.Submit({PrepareThreadForRocksDb});
  // RocksDB is about to start its timer. If that fails, no database of the process closes safely.
  WARMSTONE_RETURN_IF_ERROR(CheckRoomForThreads(1));
  return CheckHeadroom();
}

// Ends the wait of those who wait for a flush or a compaction.
void StoreState::CancelBackgroundWork() {
  if (const std::shared_ptr<rocksdb::DB> db = catalog_.db()) {
    rocksdb::CancelAllBackgroundWork(db.get(), /*wait=*/false);
  }
}

// RocksDB can be neither closed nor destroyed, and any thread that was inside it may be stuck. So
// the files are left as a crash would leave them, and the objects stay.
Status StoreState::Abandon() {
  const MutexLock lock(release_mutex_);
  if (std::exchange(abandoned_, true)) return {};
  log_.DropUserLog();
  fence_->AwaitLastChange();
  if (flash_ != nullptr) RunWithPatience([this] { flash_->Close(); });
  aside_.BeginToStop();
  static_cast<void>(RunWithin(std::chrono::seconds(1), [this] {
    if (saver_ != nullptr) saver_->End(directory_.path(), std::nullopt);
    if (rows_ != nullptr) rows_->Stop();
    if (block_cache_ != nullptr) IgnoringExceptions([this] { block_cache_->SetCapacity(0); });
    CancelBackgroundWork();
    if (background_env_ != nullptr) background_env_->Stop();
  }));
  IgnoringExceptions([this] {
    placement_.Close();
    watch_.reset();
    wal_dir_lock_.reset();
    lock_.reset();
  });
  return guard_->Refusal();
}

}  // namespace internal
}  // namespace warmstone
