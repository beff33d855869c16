#include <sys/xattr.h>

#include <chrono>
#include <fstream>
#include <random>
#include <thread>

#include "test/db/operations/rig.h"

namespace warmstone {
namespace {

struct LargeValueRig : OperationsRig {
  static constexpr int kRows = 60;
  static constexpr size_t kLargeBytes = 40'000;

  LargeValueRig() {
    options = WithFlash(scratch / "flash");
    options.flash.mode = FlashMode::kBlocks;
  }

  static std::string Large(int row, int version = 0) {
    std::mt19937 random(row * 100 + version);
    std::string value(kLargeBytes, '\0');
    for (char& byte : value) byte = static_cast<char>(random());
    return value;
  }
  void WriteLarge(int begin, int end, int step = 1, int version = 0) {
    for (int row = begin; row < end; row += step)
      REQUIRE_OK(table.Put(Key(row), Large(row, version)));
    REQUIRE_OK(store->Flush());
  }
  // Returns the disk reads.
  uint64_t ReadLarge(int begin, int end, int version = 0) const {
    const uint64_t before = disk_reads();
    for (int i = 0; i < end - begin; ++i) {
      const int row = begin + i * 7919 % (end - begin);
      if (table.Get(Key(row)).value_or("") != Large(row, version)) FAIL("wrong row " << row);
    }
    return disk_reads() - before;
  }

  std::string blob_path() const { return path + "/" + FilesOf(path, ".blob").begin()->first; }
  uint64_t file_bytes() const { return store->GetStatistics().tables[0].file_bytes; }
  void SpoilBlobFileAt(size_t offset) const {
    std::fstream file(blob_path(), std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(static_cast<std::streamoff>(offset)) << "damage";
  }
};

TEST_CASE_METHOD(LargeValueRig, "small values among large ones cost little more than alone") {
  options.flash = {};
  const auto cost_of_small = [&](bool among_large) {
    store.reset();
    REQUIRE_OK(Store::Destroy(path));
    Reopen();
    for (int row = 0; row < 4 * kRows; row += 2)
      REQUIRE_OK(table.Put(Key(row), Large(row).substr(0, 1000)));
    if (among_large) WriteLarge(1, 4 * kRows, 2);
    REQUIRE_OK(store->Compact());
    const uint64_t before = store->GetStatistics().disk.bytes_read;
    for (int row = 0; row < 4 * kRows; row += 2) REQUIRE_OK(table.Get(Key(row)));
    return store->GetStatistics().disk.bytes_read - before;
  };
  CHECK(cost_of_small(true) < cost_of_small(false) * 11 / 10);
}

TEST_CASE_METHOD(LargeValueRig, "flash serves large values, also after a restart") {
  Reopen();
  WriteLarge(0, kRows);
  options.read_only = GENERATE(false, true);
  ReadLarge(0, 1);  // The writer names the file.
  Reopen();
  CHECK(ReadLarge(0, kRows) >= kRows - 1);
  CHECK(ReadLarge(0, kRows) == 0);
  const bool has_name = ::getxattr(blob_path().c_str(), "user.warmstone.name", nullptr, 0) > 0;
  Reopen();
  ReadLarge(0, 1);
  CHECK(ReadLarge(1, kRows) == (has_name ? 0 : kRows - 1));
}

TEST_CASE_METHOD(LargeValueRig, "a blob file of the same name, size and attributes is another") {
  const std::string twin = scratch / "twin";
  Store other = Unwrap(Store::Open(twin));
  for (int row = 0; row < kRows; ++row)
    REQUIRE_OK(other.Put(Key(row), Large(row, row > 0 ? 1 : 0)));
  REQUIRE_OK(other.Close());
  Reopen();
  WriteLarge(0, kRows);
  ReadLarge(0, kRows);
  store.reset();
  const std::string contents = FilesOf(twin, ".blob").begin()->second;
  REQUIRE(contents.size() == std::filesystem::file_size(blob_path()));
  std::ofstream(blob_path(), std::ios::binary) << contents;
  Reopen();
  ReadLarge(1, kRows, 1);
}

TEST_CASE_METHOD(LargeValueRig, "the large values of a table that is never cached stay off flash") {
  Reopen();
  table = Unwrap(store->CreateTable("private", {CachePolicy::kNone}));
  WriteLarge(0, kRows);
  ReadLarge(0, kRows);
  CHECK(flash().admitted == 0);
  CHECK(store->GetStatistics().tables[1].disk_reads >= kRows);
}

TEST_CASE_METHOD(LargeValueRig, "warming takes the large values of its range") {
  Reopen();
  WriteLarge(0, kRows);
  const bool whole = GENERATE(false, true);
  const WarmResult warmed =
      Unwrap(table.Warm(whole ? WarmOptions() : WarmOptions{Key(20), Key(40)}));
  CHECK(warmed.complete());
  CHECK(warmed.total_bytes / kLargeBytes == Approx(whole ? kRows : 20).margin(2));
  ReadLarge(20, 21);
  CHECK(ReadLarge(20, 40) == 0);
}

TEST_CASE_METHOD(LargeValueRig, "the space of dead large values comes back") {
  Reopen();
  WriteLarge(0, 2 * kRows);
  REQUIRE_OK(store->Compact());
  SECTION("by itself") {
    if (GENERATE(false, true)) {
      REQUIRE_OK(table.DeleteRange(Key(10), Key(2 * kRows)));
    } else {
      for (int row = 10; row < 2 * kRows; ++row) REQUIRE_OK(table.Delete(Key(row)));
      REQUIRE_OK(store->Flush());
    }
    // A failure shows as the test's timeout.
    while (file_bytes() > 11 * kLargeBytes)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  SECTION("in a compaction of the table") {
    for (int row = 10; row < 20; ++row) REQUIRE_OK(table.Delete(Key(row)));
    REQUIRE_OK(table.Compact());
    CHECK(file_bytes() / kLargeBytes == 2 * kRows - 10);
  }
  ReadLarge(0, 10);
}

TEST_CASE_METHOD(LargeValueRig, "a compaction moves no large value, and a backup shares them all") {
  Reopen();
  for (int part = 0; part < 6; ++part) WriteLarge(part, kRows, 6);
  REQUIRE_OK(store->Backup(scratch / "first"));
  const Rows files = FilesOf(path, ".blob");
  Fill(table, kRows, kRows + 1);
  REQUIRE_OK(store->Compact());
  REQUIRE_OK(store->Backup(scratch / "second", {.since = scratch / "first"}));
  CHECK(FilesOf(path, ".blob") == files);
  for (const auto& [name, bytes] : files)
    CHECK(std::filesystem::hard_link_count(scratch / ("second/" + name)) == 2);
}

TEST_CASE_METHOD(LargeValueRig, "damage to a blob file is found, and costs only its own rows") {
  options.flash = {};
  Reopen();
  WriteLarge(0, kRows);
  WriteLarge(30, 31);  // So this row is not lost with its older value.
  store.reset();
  const std::string damaged = blob_path();
  int lost_from = 0;
  int lost_to = 0;
  SECTION("its header") { SpoilBlobFileAt(0); }
  SECTION("a value") {
    SpoilBlobFileAt(kLargeBytes * 21 / 2);
    std::tie(lost_from, lost_to) = std::pair(10, 11);
    Reopen();
    const std::vector<std::string> keys = {Key(9), Key(10), Key(11), Key(30)};
    const auto values = table.MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()));
    CHECK(CodeOf(values[1]) == StatusCode::kCorruption);
    CHECK(Unwrap(values[2]) == Large(11));
    CHECK(Unwrap(values[3]) == Large(30));
    CHECK(CodeOf(store->Backup(scratch / "backup")) == StatusCode::kCorruption);
    store.reset();
  }
  SECTION("its end") {
    std::filesystem::resize_file(damaged, kLargeBytes * 41 / 2);
    std::tie(lost_from, lost_to) = std::pair(20, kRows);
  }
  SECTION("all of it") {
    std::filesystem::remove(damaged);
    lost_to = kRows;
  }
  CHECK(Unwrap(Store::CheckDirectory(path)).damaged.at(0).path == damaged);
  const Loss loss = Unwrap(Store::Repair(path, options)).losses.at(0);
  CHECK(loss.path == damaged);
  CHECK(loss.first_key.value_or("") == (lost_to > 0 ? Key(lost_from) : ""));
  CHECK(Unwrap(Store::CheckDirectory(path)).sound());

  Reopen();
  REQUIRE_OK(store->Compact());
  Rows expected;
  for (int row = 0; row < kRows; ++row) {
    if (row < lost_from || row >= lost_to || row == 30) expected[Key(row)] = Large(row);
  }
  CHECK((RowsOf(table.NewCursor()) == expected));
}

TEST_CASE_METHOD(LargeValueRig, "large values outlast the loss of the MANIFEST") {
  Reopen();
  WriteLarge(0, kRows, 1, 1);
  WriteLarge(0, kRows / 2);
  store.reset();
  for (const auto& [name, bytes] : FilesOf(path)) {
    if (name.starts_with("MANIFEST-")) std::filesystem::remove(path + "/" + name);
  }
  REQUIRE_OK(Store::Repair(path, options));
  Reopen();
  ReadLarge(0, kRows / 2);
  ReadLarge(kRows / 2, kRows, 1);
  CHECK(file_bytes() / kLargeBytes == kRows);
}

}  // namespace
}  // namespace warmstone
