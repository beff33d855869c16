// A store does no harm to the process that hosts it.

#include <stdexcept>
#include <string>

#include "test/db/host/scenario.h"
#include "test/db/store_helpers.h"
#include "test/support/run_program.h"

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
      GENERATE("inherited handles", "exit in the child", "busy parent", "lingering child", "exec");
  RunScenario({}, name, GENERATE("auto", "victim"));
}

TEST_CASE("a lack of memory or of threads comes back as a status") {
  const std::string name =
      GENERATE("no large blocks", "no memory at all", "address space", "no threads");
  RunScenario({}, name, GENERATE("off", "auto"));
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
