// A store does no harm to the process that hosts it.

#include <pthread.h>
#include <rocksdb/db.h>
#include <rocksdb/listener.h>
#include <sys/resource.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "db/rocks/host/process.h"
#include "db/store/core/access.h"
#include "db/store/core/store_state.h"
#include "test/db/host/scenario.h"
#include "test/db/store_helpers.h"
#include "test/support/run_program.h"
#include "util/headroom.h"

namespace warmstone {
namespace {

void RunScenario(const ScratchDirectory& scratch, const std::string& name, const char* flash_mode) {
  const ProgramResult result = RunProgram({HOST_PROGRAM_PATH, scratch.path(), name, flash_mode});
  INFO(name << ", flash " << flash_mode << ": " << result.out << result.err);
  if (result.exit_status == kSkippedScenario) {
    WARN("skipped: " << name << " cannot be set up here");
  } else {
    CHECK(result.exit_status == 0);
  }
}

TEST_CASE("a store that is open at exit closes, and keeps its unlogged writes") {
  const std::string name =
      GENERATE("global", "used by a global's destructor", "local static", "thread_local of main",
               "thread_local of another thread", "never destroyed");
  const char* const flash_mode = GENERATE("off", "auto", "blocks");
  const ScratchDirectory scratch;
  RunScenario(scratch, name, flash_mode);
  const Store store = Unwrap(Store::Open(scratch / "db"));
  CHECK(Unwrap(store.Get("unlogged")) == "kept");
  CHECK(store.Get("last").ok() == (name.starts_with("used") || name.starts_with("thread_local")));
}

TEST_CASE("a forked child and its parent leave each other alone") {
  const std::string name =
      GENERATE("inherited handles", "exit in the child", "exit beside a follower", "busy parent",
               "locked timer", "lingering child", "exec");
  RunScenario({}, name, GENERATE("auto", "victim"));
}

TEST_CASE("a lack of memory or of threads comes back as a status") {
  const std::string name = GENERATE("no large blocks", "no memory at all", "address space",
                                    "no threads", "one thread refused");
  RunScenario({}, name, GENERATE("off", "auto"));
}

TEST_CASE("a store closes and opens again, whichever allocation of a flush has failed") {
  RunScenario({}, "one allocation of a flush", "off");
}

// One that nothing reaches.
struct LimitOnMemory {
  LimitOnMemory() { Set(rlim_t{1} << 60); }
  ~LimitOnMemory() { Set(RLIM_INFINITY); }
  static void Set(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    CHECK(::setrlimit(RLIMIT_DATA, &limit) == 0);
  }
};

bool SkipsForLimitedMemory() {
  const bool is_limited =
      RunProgram({"sh", "-c", "ulimit -v; ulimit -d"}).out != "unlimited\nunlimited\n" ||
      RunProgram({"cat", "/proc/sys/vm/overcommit_memory"}).out == "2\n";
  if (is_limited) WARN("skipped: memory is limited here");
  return is_limited;
}

TEST_CASE("memory is probed only under a limit") {
  if (SkipsForLimitedMemory()) return;
  constexpr size_t kUnmappableBytes = size_t{1} << 58;
  {
    const LimitOnMemory limit;
    CHECK(!CheckHeadroom(kUnmappableBytes).ok());
  }
  CHECK_OK(CheckHeadroom(kUnmappableBytes));
}

TEST_CASE("many table files are opened by several threads, where that is safe") {
  if (SkipsForLimitedMemory()) return;
  const ScratchDirectory scratch;
  const auto open = [&](const std::string& more) {
    return Unwrap(
        Store::Open(scratch / "db", {.rocksdb_options = "disable_auto_compactions=true;" + more}));
  };
  const auto threads_of = [](const Store& store) {
    return internal::Access::StateOf(store)->catalog.db()->GetDBOptions().max_file_opening_threads;
  };
  Store store = open("");
  CHECK(threads_of(store) == 1);
  for (int file = 0; file < 24; ++file) {
    REQUIRE_OK(store.Put("key", "value"));
    REQUIRE_OK(store.Flush());
  }
  REQUIRE_OK(store.Close());
  CHECK(threads_of(open("")) == 3);
  CHECK(threads_of(open("max_file_opening_threads=1")) == 1);
  const LimitOnMemory limit;
  CHECK(threads_of(open("")) == 1);
}

TEST_CASE("a follower closes on the caller's thread, which may hold the loader's lock") {
  struct Witness final : rocksdb::EventListener {
    void OnColumnFamilyHandleDeletionStarted(rocksdb::ColumnFamilyHandle* /*handle*/) override {
      closer = std::this_thread::get_id();
    }
    std::thread::id closer;
  };
  const ScratchDirectory scratch;
  REQUIRE_OK(Store::Open(scratch / "db"));
  const auto witness = std::make_shared<Witness>();
  StoreEnvironment environment;
  environment.adjust_rocksdb_options = [&](rocksdb::Options& options) {
    options.listeners.push_back(witness);
  };
  Store follower = Unwrap(OpenStore(scratch / "db", {.read_only = true}, environment));
  witness->closer = {};
  REQUIRE_OK(follower.Close());
  CHECK(witness->closer == std::this_thread::get_id());
}

TEST_CASE("RocksDB exports the private symbols that fork, exit and exceptions need") {
  CHECK(HasRocksDbInternals());
}

TEST_CASE("a thread that ends inside a call stops the store, and not the process") {
  const ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db"));
  REQUIRE_OK(store.Put("key", "value"));
  REQUIRE_OK(store.Flush());
  const bool by_cancelling = GENERATE(false, true);
  const auto end_thread = [&](uint64_t, uint64_t) -> bool {
    if (!by_cancelling) ::pthread_exit(nullptr);
    ::pthread_cancel(::pthread_self());
    ::pthread_testcancel();
    return true;
  };
  std::thread([&] { static_cast<void>(store.Check(end_thread)); }).join();
  CHECK_CONTAINS(MessageOf(store.Get("key")), "a thread ended inside a call");
  CHECK(store.Close().code() == StatusCode::kIoError);
  CHECK(Unwrap(Unwrap(Store::Open(scratch / "db")).Get("key")) == "value");
}

TEST_CASE("a store outlasts a disk that is really full") {
  RunScenario({}, GENERATE("no disk blocks", "no inodes"), "off");
}

TEST_CASE("an exception from the user's function leaves the store working") {
  const ScratchDirectory scratch;
  Options options = WithFlash(scratch / "flash");
  int lines = 0;
  options.log = [&](LogLevel, std::string_view) { throw ++lines; };
  Store store = Unwrap(Store::Open(scratch / "db", options));
  REQUIRE_OK(store.Put("key", "value"));
  REQUIRE_OK(store.Flush());
  CHECK_OK(store.SetFlashWriteBudget(kGiB));

  const auto progress = [](uint64_t, uint64_t) -> bool { throw std::runtime_error("enough"); };
  CHECK_CONTAINS(MessageOf(store.Check(progress)), "enough");
  CHECK_CONTAINS(MessageOf(Store::CheckDirectory(scratch / "db", progress)), "enough");
  CHECK_CONTAINS(MessageOf(store.default_table().Warm({.progress = progress})), "enough");
  CHECK(Unwrap(store.Get("key")) == "value");
  CHECK_OK(store.Close());
  CHECK(lines > 0);
}

TEST_CASE("a cursor's bytes outlast its store") {
  const ScratchDirectory scratch;
  // The largest is given back to the system when it is freed.
  const std::string value(GENERATE(as<size_t>(), 0, 100, 10 * kKiB, 33 * kMiB), 'v');
  const std::string key(100, 'k');
  Store store = Unwrap(Store::Open(scratch / "db"));
  REQUIRE_OK(store.Put(key, value));
  if (GENERATE(false, true)) REQUIRE_OK(store.Flush());
  Cursor cursor = store.NewCursor();
  cursor.SeekToFirst();
  cursor.Seek(cursor.key());
  const std::string_view key_seen = cursor.key();
  const std::string_view value_seen = cursor.value();

  REQUIRE_OK(store.Close());
  CHECK(!cursor.valid());
  CHECK(key_seen == key);
  const bool value_is_whole = value_seen == value;
  CHECK(value_is_whole);
}

}  // namespace
}  // namespace warmstone
