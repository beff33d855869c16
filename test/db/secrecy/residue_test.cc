// What somebody who has the flash, but not the store's directory, can read.

#include <algorithm>
#include <random>

#include "test/db/store_helpers.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

// Every key and value holds a mark of random bytes, which no compression would disguise.
struct ResidueRig {
  static constexpr int kRows = 200;

  ResidueRig() {
    options.compression = Compression::kNone;
    options.block_bytes = kKiB;
    options.flash.scans = ScanPolicy::kAlways;
  }

  std::string Noise(size_t bytes) {
    std::string noise(bytes, '\0');
    for (char& byte : noise) byte = static_cast<char>(random());
    return noise;
  }
  std::string Key(int row) const { return std::to_string(1000 + row) + key_mark; }

  // Leaves the rows on flash, as rows and within blocks where the mode has both.
  void Cache(Store& store, const Table& table) {
    for (int row = 0; row < kRows; ++row) REQUIRE_OK(table.Put(Key(row), value_mark + Noise(600)));
    REQUIRE_OK(store.Flush());
    REQUIRE(HasMark(path, key_mark));
    REQUIRE(HasMark(path, value_mark));
    const uint64_t hits = store.GetStatistics().flash.hits;
    for (int i = 0; i < 3 * kRows; ++i) REQUIRE_OK(table.Get(Key(i * 149 % kRows)));
    CHECK(RowsOf(table.NewCursor()).size() == kRows);
    REQUIRE(store.GetStatistics().flash.hits > hits);
  }

  static bool HasMark(const std::string& directory, const std::string& mark) {
    return std::ranges::any_of(FilesOf(directory), [&](const auto& file) {
      return file.second.find(mark) != std::string::npos;
    });
  }
  void CheckNothingReadable() const {
    REQUIRE(!FilesOf(flash_path).empty());
    CHECK(!HasMark(flash_path, key_mark));
    CHECK(!HasMark(flash_path, value_mark));
  }

  std::mt19937_64 random{TestSeed()};
  const std::string key_mark = Noise(12);
  const std::string value_mark = Noise(12);
  ScratchDirectory scratch;
  const std::string path = scratch / "db";
  const std::string flash_path = scratch / "flash";
  Options options = WithFlash(flash_path);
};

TEST_CASE_METHOD(ResidueRig, "flash shows no row, whether live, deleted, dropped or destroyed") {
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim);
  const CachePolicy policy = GENERATE(CachePolicy::kDefault, CachePolicy::kKeep);
  CAPTURE(options.flash.mode, policy);
  options.dram_cache_bytes = options.flash.mode == FlashMode::kVictim ? 16 * kKiB : 0;
  {
    Store store = Unwrap(Store::Open(path, options));
    Cache(store, store.default_table());
    Cache(store, Unwrap(store.CreateTable("dropped", {policy})));
  }
  CheckNothingReadable();
  {
    Store store = Unwrap(Store::Open(path, options));
    for (int row = 0; row < kRows / 2; ++row) REQUIRE_OK(store.Delete(Key(row)));
    REQUIRE_OK(store.DeleteRange(Key(kRows / 2), Key(kRows - 10)));
    REQUIRE_OK(store.DropTable("dropped"));
    REQUIRE_OK(store.Compact());
  }
  CheckNothingReadable();
  REQUIRE_OK(Store::Destroy(path));
  CheckNothingReadable();
}

// The checkpoint of the rows lists the ranges that have changed, in every table.
TEST_CASE_METHOD(ResidueRig, "flash shows no bound of a range delete or of a bulk load") {
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim);
  const CachePolicy policy = GENERATE(CachePolicy::kNone, CachePolicy::kDefault);
  CAPTURE(options.flash.mode, policy);
  Store store = Unwrap(Store::Open(path, options));
  const Table table = Unwrap(store.CreateTable("private", {policy}));
  BulkLoad load = table.NewBulkLoad();
  for (const int row : {0, 1}) REQUIRE_OK(load.Add(Key(row), value_mark));
  REQUIRE_OK(load.Commit());
  REQUIRE_OK(table.DeleteRange(Key(5), Key(9)));
  REQUIRE_OK(store.Close());
  REQUIRE(HasMark(path, key_mark));
  CheckNothingReadable();
}

TEST_CASE_METHOD(ResidueRig, "a follower's flash shows no row") {
  Store writer = Unwrap(Store::Open(path, options));
  Cache(writer, writer.default_table());
  const std::string own_flash = scratch / "follower";
  Store follower = Unwrap(Store::Open(path, FollowerOptions(WithFlash(own_flash))));
  REQUIRE(Unwrap(follower.default_table().Warm()).warmed_bytes > 0);
  REQUIRE_OK(follower.Close());
  CHECK(!HasMark(own_flash, key_mark));
  CHECK(!HasMark(own_flash, value_mark));
}

}  // namespace
}  // namespace warmstone
