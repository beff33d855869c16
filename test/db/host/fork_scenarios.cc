#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>
#include <vector>

#include "test/db/host/scenario.h"
#include "warmstone/rocksdb.h"

namespace warmstone::rocksdb_private {
void* Timer() asm("_ZN7rocksdb21PeriodicTaskScheduler7DefaultEv");
void Lock(void* mutex) asm("_ZN7rocksdb4port5Mutex4LockEv");
void Unlock(void* mutex) asm("_ZN7rocksdb4port5Mutex6UnlockEv");
}  // namespace warmstone::rocksdb_private

namespace warmstone {
namespace {

constexpr int kRowsAtFork = 300;

bool IsInherited(const Status& status) {
  return status.code() == StatusCode::kClosed && Says(status, "fork()");
}

struct Handles {
  explicit Handles(const Options& options)
      : store(EXPECT_OK(Store::Open("db", options))),
        follower(EXPECT_OK(Store::Open("db", {.read_only = true}))),
        table(EXPECT_OK(store.CreateTable("loaded"))),
        load(table.NewBulkLoad()),
        tier(EXPECT_OK(FlashTier::Open({.devices = {{"tier", 8 * kMiB}}}))) {
    PutNumbered(store, kRowsAtFork);
    EXPECT_OK(store.Flush());
    ExpectNumbered(store, kRowsAtFork);
    snapshot = EXPECT_OK(store.NewSnapshot());
    followers_snapshot = EXPECT_OK(follower.NewSnapshot());
    cursor.emplace(store.NewCursor()).SeekToFirst();
    batch.Put(table, "batched", "row");
    EXPECT_OK(load.Add("loaded", "row"));
    EXPECT_OK(tier.Attach(attached));
  }

  Store store;
  Store follower;
  Table table;
  BulkLoad load;
  FlashTier tier;
  rocksdb::Options attached;
  Snapshot snapshot;
  Snapshot followers_snapshot;
  std::optional<Cursor> cursor;
  Batch batch;
};

void ExpectRefusals(Handles& all) {
  Store& store = all.store;
  const std::array<std::string_view, 1> keys = {"key"};
  rocksdb::Options options;
  all.cursor->SeekToLast();
  all.batch.Put(all.table, "key", "value");
  for (const Status& status : {
           store.Get("key").status(),
           store.Get("key", {all.snapshot}).status(),
           store.MultiGet(keys).at(0).status(),
           store.NewCursor().status(),
           store.Put("key", ""),
           store.Delete("key"),
           store.DeleteRange("a", "b"),
           store.Write(all.batch),
           store.NewSnapshot().status(),
           store.CreateTable("new").status(),
           store.OpenTable("loaded").status(),
           store.DropTable("loaded"),
           store.Flush(),
           store.Compact(),
           store.Backup("backup"),
           store.Check().status(),
           store.SetFlashWriteBudget(1),
           store.AddFlashDevice({"more", 8 * kMiB}),
           store.DropFlashDevice("flash"),
           store.Advise().status(),
           store.GetRocksDbProperty("rocksdb.stats").status(),
           all.follower.CatchUp(),
           all.table.SetPolicy(CachePolicy::kKeep),
           all.table.Warm().status(),
           all.table.MoveTo("moved"),
           all.table.NewBulkLoad().Commit(),
           all.load.Add("z", ""),
           all.load.Commit(),
           all.cursor->status(),
           all.tier.Attach(options),
           all.tier.NewScope().SetPolicy("default", CachePolicy::kKeep),
           all.tier.DropFlashDevice("tier"),
           all.tier.Advise().status(),
       }) {
    Expect(IsInherited(status), status.ToString(), __LINE__);
  }
  EXPECT(!all.cursor->valid() && all.cursor->value().empty());
  EXPECT(store.TableNames().empty() && store.GetStatistics().gets == 0);
  EXPECT(Store::Open("db").status().code() == StatusCode::kBusy);
  EXPECT_OK(store.Close());
  all.tier.Close();
}

void LeaveTheParentAlone(const Options& options) {
  std::optional<Handles> all(options);
  EXPECT(ExitStatusOf(StartChild([&] { all.reset(); })) == 0);
  EXPECT(ExitStatusOf(StartChild([&] {
           ExpectRefusals(*all);
           all.reset();
         })) == 0);

  ExpectNumbered(all->store, kRowsAtFork);
  EXPECT(all->cursor->key() == NumberedKey(0));
  EXPECT_OK(all->load.Commit());
  EXPECT_OK(all->store.Write(all->batch, {Durability::kDurable}));
  EXPECT(FlashTier::Open({.devices = {{"tier", 8 * kMiB}}}).status().code() == StatusCode::kBusy);
  all.reset();
  const Store reopened = EXPECT_OK(Store::Open("db", options));
  ExpectNumbered(reopened, kRowsAtFork);
  const Table table = EXPECT_OK(reopened.OpenTable("loaded"));
  EXPECT(table.Get("loaded").ok() && table.Get("batched").ok());
}

// Writes a line as it is destroyed, through a buffer that only exit() empties.
struct Farewell {
  ~Farewell() {
    if (file != nullptr) std::fputs("farewell", file);
  }
  std::FILE* file = nullptr;
} farewell;

void ExitInTheChild(const Options& options) {
  static const Handles all(options);
  EXPECT(ExitStatusOf(StartChild([] {
           farewell.file = std::fopen("farewell", "w");
           std::exit(42);
         })) == 42);
  std::string said;
  std::ifstream("farewell") >> said;
  EXPECT(said == "farewell");
  ExpectNumbered(all.store, kRowsAtFork);
}

constinit bool has_last_word = false;

// A handler that is registered this late runs after every library has ended.
[[gnu::destructor]] void ArrangeLastWord() {
  if (has_last_word) ::on_exit([](int, void*) { ::_exit(43); }, nullptr);
}

void ExitBesideAFollower(const Options& options) {
  EXPECT_OK(Store::Open("db"));
  Options following = options;
  following.read_only = true;
  const Store follower = EXPECT_OK(Store::Open("db", following));
  EXPECT(ExitStatusOf(StartChild([] { has_last_word = true; })) == 43);
}

void UseOwnStore(Options options, const std::string& name) {
  for (FlashDevice& device : options.flash.devices) device.path += name;
  Store store = EXPECT_OK(Store::Open(name, options));
  PutNumbered(store, kRowsAtFork / 10);
  EXPECT_OK(store.Flush());
  EXPECT_OK(store.Compact());
  ExpectNumbered(store, kRowsAtFork / 10);
  EXPECT_OK(store.Close());
}

void ForkWhileBusy(Options options) {
#ifdef __SANITIZE_ADDRESS__
  ::_exit(kSkippedScenario);  // A child may find its allocator locked by another thread.
#endif
  constexpr int kChildren = 8;
  options.write_buffer_bytes = 64 * kKiB;
  Handles all(options);
  std::atomic<bool> done = false;
  std::vector<std::thread> threads;
  const auto repeat = [&](auto work) {
    threads.emplace_back([&done, work] {
      while (!done) work();
    });
  };
  repeat([&] { PutNumbered(all.store, kRowsAtFork); });
  repeat([&] { ExpectNumbered(all.store, kRowsAtFork); });
  repeat([&] { UseOwnStore(options, "sibling"); });
  for (int i = 0; i < kChildren; ++i) {
    EXPECT(ExitStatusOf(StartChild([&] { UseOwnStore(options, "child"); })) == 0);
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
}

// RocksDB's timer thread holds this lock for a moment whenever it wakes.
void ForkWhileTheTimerIsLocked(const Options& options) {
  const Store store = EXPECT_OK(Store::Open("db"));
  std::atomic<bool> locked = false;
  std::thread timer([&] {
    void* const mutex = static_cast<void**>(rocksdb_private::Timer()) + 1;
    rocksdb_private::Lock(mutex);
    locked = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    rocksdb_private::Unlock(mutex);
  });
  while (!locked) std::this_thread::yield();
  EXPECT(ExitStatusOf(StartChild([&] { UseOwnStore(options, "child"); })) == 0);
  timer.join();
}

// The child lives until this process ends.
void StartLingeringChild(const std::array<int, 2>& lifeline) {
  std::array<int, 2> started{};
  EXPECT(::pipe(started.data()) == 0);
  char byte = 0;
  StartChild([&] {
    ::close(lifeline[1]);
    EXPECT(::write(started[1], &byte, 1) == 1);
    ::_exit(static_cast<int>(::read(lifeline[0], &byte, 1)));
  });
  EXPECT(::read(started[0], &byte, 1) == 1);
}

void OutliveTheParent(const Options& options) {
  std::array<int, 2> lifeline{};
  EXPECT(::pipe(lifeline.data()) == 0);
  Store store = EXPECT_OK(Store::Open("db", options));
  StartLingeringChild(lifeline);
  EXPECT_OK(store.Close());
  EXPECT(ExitStatusOf(StartChild([&] {
           const Store killed = EXPECT_OK(Store::Open("db", options));
           StartLingeringChild(lifeline);
           std::raise(SIGKILL);
         })) == 128 + SIGKILL);
  EXPECT_OK(Store::Open("db", options));
}

void ExecInTheChild(const Options& options) {
  const Handles all(options);
  const std::string list = "ls -l /proc/self/fd | grep -e io_uring -e '" +
                           std::filesystem::current_path().string() + "/'";
  EXPECT(ExitStatusOf(StartChild([&] { ::execlp("sh", "sh", "-c", list.c_str(), nullptr); })) == 1);
}

}  // namespace

bool RunForkScenario(std::string_view name, const Options& options) {
  if (name == "inherited handles") {
    LeaveTheParentAlone(options);
  } else if (name == "exit in the child") {
    ExitInTheChild(options);
  } else if (name == "exit beside a follower") {
    ExitBesideAFollower(options);
  } else if (name == "busy parent") {
    ForkWhileBusy(options);
  } else if (name == "locked timer") {
    ForkWhileTheTimerIsLocked(options);
  } else if (name == "lingering child") {
    OutliveTheParent(options);
  } else if (name == "exec") {
    ExecInTheChild(options);
  } else {
    return false;
  }
  return true;
}

}  // namespace warmstone
