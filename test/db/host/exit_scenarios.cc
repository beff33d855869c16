// Each leaves the row "unlogged" in a store that is still open when main() returns.

#include <cstdlib>
#include <optional>
#include <thread>

#include "test/db/host/scenario.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

constexpr int kRowsAtExit = 200;

// It reads first, so that the thread has all its buffers.
Store OpenWithUnloggedRow(const Options& options) {
  Store store = EXPECT_OK(Store::Open("db", options));
  PutNumbered(store, kRowsAtExit);
  EXPECT_OK(store.Flush());
  ExpectNumbered(store, kRowsAtExit);
  EXPECT_OK(store.Put("unlogged", "kept", {Durability::kUnlogged}));
  return store;
}

// Uses the store to the last.
struct Service {
  ~Service() {
    if (!store) return;
    ExpectNumbered(*store, kRowsAtExit);
    EXPECT_OK(store->Put("last", "words", {Durability::kUnlogged}));
    EXPECT_OK(store->Compact());
    ExpectNumbered(*store, kRowsAtExit);
  }

  std::optional<Store> store;
};

std::optional<Cursor> cursor_that_outlives;
std::optional<FlashTier> global_tier;
std::optional<Store> global_store;
Service global_service;
std::optional<Cursor> cursor_that_dies_first;
std::optional<Snapshot> global_snapshot;

void KeepInGlobals(const Options& options) {
  global_store = OpenWithUnloggedRow(options);
  global_snapshot = EXPECT_OK(global_store->NewSnapshot());
  cursor_that_outlives.emplace(global_store->NewCursor()).SeekToFirst();
  cursor_that_dies_first.emplace(global_store->NewCursor()).SeekToFirst();
  global_tier = EXPECT_OK(FlashTier::Open({.devices = {{"tier", 8 * kMiB}}}));
}

void KeepInThreadLocal(const Options& options) {
  thread_local Service service;
  service.store = OpenWithUnloggedRow(options);
}

}  // namespace

bool RunExitScenario(std::string_view name, const Options& options) {
  if (name == "global") {
    KeepInGlobals(options);
  } else if (name == "used by a global's destructor") {
    global_service.store = OpenWithUnloggedRow(options);
  } else if (name == "local static") {
    static const Store store = OpenWithUnloggedRow(options);
  } else if (name == "thread_local of main") {
    KeepInThreadLocal(options);
  } else if (name == "thread_local of another thread") {
    std::thread(KeepInThreadLocal, options).join();
  } else if (name == "never destroyed") {
    const Store store = OpenWithUnloggedRow(options);
    std::exit(0);
  } else {
    return false;
  }
  return true;
}

}  // namespace warmstone
