// Stores that earlier versions wrote, which every later one must open.

#include <filesystem>
#include <string>
#include <vector>

#include "cache/flash_admin.h"
#include "cache/format/layout.h"
#include "db/store/metadata/record_text.h"
#include "db/store/metadata/table_settings.h"
#include "db/store/placement/links.h"
#include "test/db/store_helpers.h"
#include "test/formats/sample.h"
#include "test/support/run_program.h"
#include "util/path.h"

namespace warmstone::sample {
namespace {

namespace fs = std::filesystem;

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
  // The logged range delete would be compacted while the disk's reads are counted.
  options.rocksdb_options = "disable_auto_compactions=true";
  const std::string key_path = directory + "/db/WARMSTONE.key";
  const std::string key = fs::exists(key_path) ? ReadWholeFile(key_path) : "";
  Store store = Unwrap(Store::Open(directory + "/db", options));
  // A key that could not be read would have been replaced. 0.1.0 had none.
  CHECK(ReadWholeFile(key_path).starts_with("warmstone key 1\nrows "));
  if (current || !key.empty()) CHECK(ReadWholeFile(key_path) == key);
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

// Placement records absolute paths. This makes them say that the sample was written in `directory`.
void Relocate(const std::string& directory) {
  const std::string home = directory + "/db";
  const std::string settings_text = ReadWholeFile(home + "/WARMSTONE");
  TableSettings settings = Unwrap(ParseTableSettings(settings_text));
  const std::string origin = ParentOf(settings.wal_directory);
  const auto as_word = [](const std::string& path) {
    const std::string text = FormatRecords({}, {{path}});
    const size_t begin = text.find('\n') + 1;
    return text.substr(begin, text.find('\n', begin) - begin);
  };
  const std::string from = as_word(origin);
  const std::string to = as_word(directory);
  const std::vector<fs::path> paths(fs::recursive_directory_iterator(directory), {});
  for (const fs::path& path : paths) {
    if (fs::is_symlink(path)) {
      const std::string target = fs::read_symlink(path);
      REQUIRE(target.starts_with(origin));
      fs::remove(path);
      fs::create_symlink(directory + target.substr(origin.size()), path);
    } else if (path == home + "/WARMSTONE" || path.filename() == "OWNER") {
      std::string text = ReadWholeFile(path);
      for (size_t at = text.find(from); at != std::string::npos;
           at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
      }
      WriteWholeFile(path, text);
    }
  }
  if (settings_text.find("\nchecksum ") == std::string::npos) return;
  // The checksum covers the paths, so the file has to be written anew.
  settings.wal_directory.replace(0, origin.size(), directory);
  for (auto& [name, table] : settings.tables) {
    if (!table.directory.empty()) table.directory.replace(0, origin.size(), directory);
  }
  WriteWholeFile(home + "/WARMSTONE", FormatTableSettings(settings));
}

void CheckPlacedSample(const std::string& directory) {
  Relocate(directory);
  REQUIRE_OK(
      Store::Restore(directory + "/backup", directory + "/restored", {.keep_placement = false}));
  for (const std::string name : {"db", "restored"}) {
    CAPTURE(name);
    Options options;
    options.create_if_missing = false;
    const Store store = Unwrap(Store::Open(fs::path(directory) / name, options));
    for (const TableSpec& spec : kTables) CheckAnswers(store, spec);
    CHECK(Unwrap(store.OpenTable(kPlacedTable)).directory() ==
          (name == "db" ? directory + "/tables" : ""));
  }
}

void CheckKindsSample(const std::string& directory) {
  const Store store = Unwrap(Store::Open(directory, {.create_if_missing = false}));
  CHECK(Unwrap(Unwrap(store.OpenTable("views")).GetCounter("home")) == 258);
  const Table sessions = Unwrap(store.OpenTable("sessions"));
  CHECK(sessions.expire_after() == std::chrono::hours(1));
  CHECK(RowsOf(sessions.NewCursor()) == Rows{{"lasting", "value"}});
  Cursor cursor = sessions.NewCursor();
  cursor.SeekToFirst();
  CHECK(cursor.expires_at() == kLastingUntil);

  const Table mail = Unwrap(store.OpenTable("mail"));
  CHECK(mail.format() == kMailFormat);
  CHECK(RowsOf(mail.NewCursor()) == Rows{{"ann/1", LargeValue('a')}, {"cat/1", LargeValue('c')}});
  CHECK(RowsOf(mail.NewCursor({"cat/", "cat0"})).size() == 1);
  CHECK(Unwrap(store.Check()).sound());
}

void Unpack(const std::string& archive, const std::string& directory) {
  REQUIRE(RunProgram({CMAKE_PATH, "-E", "chdir", directory, CMAKE_PATH, "-E", "tar", "xf", archive})
              .exit_status == 0);
}

// How many of the sample's keys and short values the file shows.
int CountReadable(const std::string& path) {
  const std::string bytes = ReadWholeFile(path);
  int count = 0;
  for (int key = 0; key < kKeys; key += 2) {
    for (const std::string& text : {Key(key), FirstValue(kTables[0].name, key)}) {
      count += bytes.find(text) == std::string::npos ? 0 : 1;
    }
  }
  return count;
}

TEST_CASE("flash of format 1 is wiped of its plaintext when it is taken over") {
  const ScratchDirectory scratch;
  Unpack(ARCHIVES_PATH "/0.1.0.tar.xz", scratch.path());
  const std::string file = scratch / "flash/warmstone.flash";
  REQUIRE(Unwrap(InspectFlash(scratch / "flash")).format_version == 1);
  REQUIRE(CountReadable(file) > 0);

  Options options = OptionsFor(scratch.path());
  std::string directory = scratch / "db";
  SECTION("by its own store") {}
  SECTION("by another store") { directory = scratch / "other"; }
  SECTION("at a larger size") { options.flash.devices[0].size_bytes *= 2; }
  SECTION("for victims") { options.flash.mode = FlashMode::kVictim; }
  SECTION("with a damaged header") {
    std::string bytes = ReadWholeFile(file);
    // The version, which then reads as 2, or the size.
    bytes[GENERATE(size_t{16}, size_t{24})] ^= 3;
    WriteWholeFile(file, bytes);
  }
  const Store store = Unwrap(Store::Open(directory, options));
  CHECK(store.GetStatistics().flash.devices_working == 1);
  CHECK(CountReadable(file) == 0);
}

TEST_CASE("every archived store opens with all its answers, and the current one is warm") {
  bool has_current = false;
  for (const auto& archive : fs::directory_iterator(ARCHIVES_PATH)) {
    CAPTURE(archive.path().string());
    const ScratchDirectory scratch;
    Unpack(archive.path(), scratch.path());
    has_current = CheckSample(scratch.path()) || has_current;
    CheckPlacedSample(CanonicalPath(scratch.path()) + "/placed");
    if (archive.path().filename() != "0.1.0.tar.xz") CheckKindsSample(scratch / "kinds");
  }
  INFO("A new format needs a new archive: build the target format_archive.");
  CHECK(has_current);
}

TEST_CASE("a store that another process has just written is warm") {
  const ScratchDirectory scratch;
  REQUIRE(RunProgram({MAKE_SAMPLE_PATH, scratch.path()}).exit_status == 0);
  CHECK(CheckSample(scratch.path()));
  CheckPlacedSample(CanonicalPath(scratch.path()) + "/placed");
  CheckKindsSample(scratch / "kinds");
}

}  // namespace
}  // namespace warmstone::sample
