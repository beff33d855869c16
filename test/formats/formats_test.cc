// Stores that earlier versions wrote, which every later one must open.

#include <filesystem>
#include <string>

#include "cache/flash_admin.h"
#include "cache/format/layout.h"
#include "test/db/store_helpers.h"
#include "test/formats/sample.h"
#include "test/support/run_program.h"

namespace warmstone::sample {
namespace {

void CheckAnswers(const Store& store, const TableSpec& spec) {
  CAPTURE(spec.name);
  const Table table = Unwrap(store.OpenTable(spec.name));
  CHECK(table.policy() == spec.policy);
  Rows expected;
  Rows found;
  for (int key = 0; key < kKeys; ++key) {
    if (const auto value = FinalValue(spec.name, key)) expected[Key(key)] = *value;
    const Result<std::string> answer = table.Get(Key(key));
    if (!answer.status().not_found()) found[Key(key)] = Unwrap(answer);
  }
  CHECK(found == expected);
  CHECK(RowsOf(table.NewCursor()) == expected);
}

// Before anything else is read, so that flash has nothing but what it came with.
void CheckWarmth(const Store& store, const TableSpec& spec) {
  CAPTURE(spec.name);
  const Table table = Unwrap(store.OpenTable(spec.name));
  const Statistics before = store.GetStatistics();
  // The end of a deleted range goes from flash with it.
  for (int key = kRangeDeletedEnd + 1; key < kKeys; ++key) REQUIRE_OK(table.Get(Key(key)));
  const Statistics after = store.GetStatistics();
  if (spec.policy == CachePolicy::kNone) {
    CHECK(after.disk.reads > before.disk.reads);
  } else {
    CHECK(after.disk.reads == before.disk.reads);
  }
  // A kept table is on flash whole, as blocks.
  if (spec.policy == CachePolicy::kDefault) {
    CHECK(after.flash.row_hits - before.flash.row_hits == kRowsEnd - kRangeDeletedEnd - 1);
  }
}

// Returns whether its flash is of the current format.
bool CheckSample(const std::string& directory) {
  const bool current =
      Unwrap(InspectFlash(directory + "/flash")).format_version == kFlashFormatVersion;
  Options options = OptionsFor(directory);
  options.create_if_missing = false;
  Store store = Unwrap(Store::Open(directory + "/db", options));
  CHECK(store.TableNames().size() == kTables.size());
  for (const TableSpec& spec : kTables) {
    if (current) CheckWarmth(store, spec);
    CheckAnswers(store, spec);
  }

  REQUIRE_OK(store.Compact());
  REQUIRE_OK(store.Close());
  store = Unwrap(Store::Open(directory + "/db", options));
  for (const TableSpec& spec : kTables) CheckAnswers(store, spec);
  return current;
}

TEST_CASE("every archived store opens with all its answers, and the current one is warm") {
  bool has_current = false;
  for (const auto& archive : std::filesystem::directory_iterator(ARCHIVES_PATH)) {
    CAPTURE(archive.path().string());
    const ScratchDirectory scratch;
    REQUIRE(RunProgram({CMAKE_PATH, "-E", "chdir", scratch.path(), CMAKE_PATH, "-E", "tar", "xf",
                        archive.path()})
                .exit_status == 0);
    has_current = CheckSample(scratch.path()) || has_current;
  }
  INFO("A new format needs a new archive: build the target format_archive.");
  CHECK(has_current);
}

TEST_CASE("a store that another process has just written is warm") {
  const ScratchDirectory scratch;
  REQUIRE(RunProgram({MAKE_SAMPLE_PATH, scratch.path()}).exit_status == 0);
  CHECK(CheckSample(scratch.path()));
}

}  // namespace
}  // namespace warmstone::sample
