// The stores that this process has open. Each ends by a call, with its last handle, or at exit. In
// a forked child it never ends.

#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

#include "db/store/core/access.h"
#include "db/store/core/follower.h"
#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/headroom.h"

namespace warmstone {
namespace {

using internal::StoreState;

struct LiveStores {
  Mutex mutex;
  std::map<const StoreState*, std::weak_ptr<StoreState>> stores GUARDED_BY(mutex);
};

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
    store->log->DropUserLog();
    // It waits for running calls, and exit() may have been called from inside one.
    if (!internal::RunWithPatience([store] { static_cast<void>(store->End()); })) {
      store->guard->Trip("the process is exiting");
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
  if (store->guard->inherited()) return;
  IgnoringExceptions([store] {
    const Status status = store->End();
    if (status.ok()) return;
    store->log->Write(LogLevel::kError,
                      "closing " + store->directory.path() + ": " + status.ToString());
  });
  if (store->guard->tripped()) return;  // It stays listed, where a leak checker finds it.
  {
    auto& live = OfThisProcess<LiveStores>();
    const MutexLock lock(live.mutex);
    live.stores.erase(store);
  }
  delete store;
}

StoreState* NewStore(const std::string& path, const Options& options,
                     const StoreEnvironment& environment) {
  if (options.read_only) return new internal::Follower(path, options, environment);
  return new internal::Writer(path, options, environment);
}

}  // namespace

Result<Store> OpenStore(const std::string& directory, const Options& options,
                        const StoreEnvironment& environment) {
  const ForkDelay no_fork;
  return Contained([&]() -> Result<Store> {
    WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
    PrepareForExit();
    PrepareThreadForRocksDb();
    WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(directory));
    auto& live = OfThisProcess<LiveStores>();
    const std::shared_ptr<StoreState> store(NewStore(path, options, environment), DisposeOfStore);
    WARMSTONE_RETURN_IF_ERROR(store->guard->Run([&] { return store->Open(options, environment); }));
    const MutexLock lock(live.mutex);
    live.stores[store.get()] = store;
    return internal::Access::Make<Store>(store);
  });
}

void AbandonCompactions(Store& store) {
  internal::Access::StateOf(store)->catalog.db()->DisableManualCompaction();
}

void InterruptCompactions(Store& store) {
  StoreState& state = *internal::Access::StateOf(store);
  if (!state.guard->usable()) return;
  if (const Gate::Pass pass = state.gate.Enter()) {
    state.catalog.db()->DisableManualCompaction();
    state.catalog.db()->EnableManualCompaction();
  }
}

}  // namespace warmstone
