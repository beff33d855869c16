// WARMSTONE.key, on which only the cached rows depend.

#include <filesystem>

#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

// A closed store whose rows are all on flash twice: as rows, and within their blocks.
struct KeyFileRig {
  static constexpr int kRows = 200;

  KeyFileRig() {
    Store store = Unwrap(Store::Open(path, options));
    for (int row = 0; row < kRows; ++row) REQUIRE_OK(store.Put(std::to_string(row), Value(row)));
    REQUIRE_OK(store.Flush());
    REQUIRE(Unwrap(store.default_table().Warm()).complete());
    RowHitsWithoutDisk(store);
  }

  static std::string Value(int row) { return "value of " + std::to_string(row); }

  // Checks every row, and that none is read from the disk.
  static uint64_t RowHitsWithoutDisk(const Store& store) {
    const Statistics before = store.GetStatistics();
    for (int row = 0; row < kRows; ++row) {
      REQUIRE(Unwrap(store.Get(std::to_string(row))) == Value(row));
    }
    const Statistics after = store.GetStatistics();
    CHECK(after.disk.reads == before.disk.reads);
    CHECK(after.flash.damaged_entries == 0);
    return after.flash.row_hits - before.flash.row_hits;
  }
  uint64_t RowHitsAfterRestart() const {
    return RowHitsWithoutDisk(Unwrap(Store::Open(path, options)));
  }

  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  const std::string key_path = path + "/WARMSTONE.key";
  const Options options = WithFlash(scratch / "flash");
};

TEST_CASE_METHOD(KeyFileRig, "a store keeps its key, also through a life without flash") {
  const std::string key = ReadWholeFile(key_path);
  CHECK(RowHitsAfterRestart() == kRows);
  REQUIRE_OK(Store::Open(path));
  CHECK(ReadWholeFile(key_path) == key);
}

TEST_CASE_METHOD(KeyFileRig, "a missing or damaged key costs only the rows, and only once") {
  std::string key = ReadWholeFile(key_path);
  SECTION("missing") { fs::remove(key_path); }
  SECTION("empty") { WriteWholeFile(key_path, ""); }
  SECTION("cut short") { WriteWholeFile(key_path, key.substr(0, key.size() / 2)); }
  SECTION("with a flipped bit") {
    key[key.size() / 2] ^= 1;
    WriteWholeFile(key_path, key);
  }
  SECTION("of a later version") { WriteWholeFile(key_path, "warmstone key 2\nend\n"); }
  SECTION("of another store") {
    REQUIRE_OK(Store::Open(scratch / "other", WithFlash(scratch / "other flash")));
    WriteWholeFile(key_path, ReadWholeFile(scratch / "other/WARMSTONE.key"));
  }
  CHECK(RowHitsAfterRestart() == 0);
  CHECK(RowHitsAfterRestart() == kRows);
}

TEST_CASE_METHOD(KeyFileRig, "a backup lacks the key, and a restored store makes its own") {
  REQUIRE_OK(Unwrap(Store::Open(path, options)).Backup(scratch / "backup"));
  const std::string key = ReadWholeFile(key_path);
  for (const auto& [name, contents] : FilesOf(scratch / "backup")) {
    CAPTURE(name);
    CHECK(name != "WARMSTONE.key");
    CHECK(contents.find(key) == std::string::npos);
  }

  REQUIRE_OK(Store::Restore(scratch / "backup", scratch / "restored"));
  CHECK(RowHitsWithoutDisk(Unwrap(Store::Open(scratch / "restored", options))) == 0);
  CHECK(ReadWholeFile(scratch / "restored/WARMSTONE.key") != key);
}

TEST_CASE_METHOD(KeyFileRig, "destroying a store destroys its key") {
  REQUIRE(fs::exists(key_path));
  REQUIRE_OK(Store::Destroy(path));
  CHECK(!fs::exists(key_path));
}

}  // namespace
}  // namespace warmstone
