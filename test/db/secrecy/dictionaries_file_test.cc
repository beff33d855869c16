// WARMSTONE.dictionaries, which holds pieces of rows, and on which only the cached rows depend.

#include <filesystem>
#include <thread>

#include "test/db/store_helpers.h"

namespace warmstone {
namespace {

// A closed store whose rows are all on flash, the last ones compressed with a dictionary.
struct DictionariesRig {
  static constexpr int kRows = 600;
  static constexpr std::string_view kPhrase = "all rows have this, and no row has it twice: ";

  DictionariesRig() {
    Store store = Open();
    const Table table = Unwrap(store.CreateTable("t"));
    for (int row = 0; row < kRows; ++row) REQUIRE_OK(table.Put(std::to_string(row), Value(row)));
    REQUIRE_OK(store.Flush());
    RowHits(store, kRows / 2);
    for (int waits = 0; !std::filesystem::exists(file); ++waits) {
      REQUIRE(waits < 60'000);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    REQUIRE_OK(store.Close());
    RowHits(Open());
  }

  static std::string Value(int row) { return std::string(kPhrase) + std::to_string(row); }
  Store Open() const { return Unwrap(Store::Open(path, options)); }

  static uint64_t RowHits(const Store& store, int rows = kRows) {
    const Table table = Unwrap(store.OpenTable("t"));
    for (int row = 0; row < rows; ++row) {
      REQUIRE(Unwrap(table.Get(std::to_string(row))) == Value(row));
    }
    return store.GetStatistics().flash.row_hits;
  }

  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  const std::string file = path + "/WARMSTONE.dictionaries";
  const Options options = WithFlash(scratch / "flash");
};

TEST_CASE_METHOD(DictionariesRig, "dictionaries outlast a restart, sealed, but not their table") {
  CHECK(ReadWholeFile(file).find(kPhrase) == std::string::npos);
  Store store = Open();
  CHECK(RowHits(store) == kRows);
  REQUIRE_OK(store.Backup(scratch / "backup"));
  CHECK(!std::filesystem::exists(scratch / "backup/WARMSTONE.dictionaries"));
  CHECK(ReadWholeFile(file).size() > 1000);
  REQUIRE_OK(store.DropTable("t"));
  CHECK(ReadWholeFile(file).size() < 100);
  REQUIRE_OK(store.Close());
  REQUIRE_OK(Store::Destroy(path));
  CHECK(!std::filesystem::exists(file));
}

TEST_CASE_METHOD(DictionariesRig, "lost dictionaries cost only the rows, and only once") {
  SECTION("missing") { std::filesystem::remove(file); }
  SECTION("cut short") { std::filesystem::resize_file(file, 500); }
  SECTION("of another store") { WriteWholeFile(file, ReadWholeFile(DictionariesRig().file)); }
  CHECK(RowHits(Open()) == 0);
  CHECK(RowHits(Open()) == kRows);
}

}  // namespace
}  // namespace warmstone
