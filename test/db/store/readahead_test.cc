// A cursor's long scans of a slow disk, and of flash.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "bench/emulation/emulated_file_system.h"
#include "db/blocks/table_file.h"
#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

constexpr int kFirstRow = 10'000;
constexpr int kRowsOnDisk = 6'000;  // Of 1 KiB.
constexpr uint64_t kPiece = 256 * kKiB;

template <typename Condition>
bool Eventually(const Condition& holds) {
  for (int tries = 0; tries < 10'000 && !holds(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return holds();
}

struct SlowStore {
  explicit SlowStore(bool has_flash, DiskFault fault = DiskFault::kAnyError)
      : disk(std::make_shared<FailingDisk>(fault)) {
    Options options = has_flash ? WithFlash(scratch / "flash") : Options();
    if (has_flash) options.flash.devices[0].size_bytes = 16 * kMiB;
    options.direct_reads = GENERATE(false, true);
    options.compression = Compression::kNone;
    options.dram_cache_bytes = 0;
    const auto model =
        std::make_shared<TimingModel>(Unwrap(DeviceProfile::Parse("read_latency=1ms")));
    store = Unwrap(OpenStore(scratch / "db", options,
                             {.file_system = NewEmulatedFileSystem(model, nullptr, disk)}));
    BulkLoad load = store->default_table().NewBulkLoad();
    Status added;
    for (int row = 0; row < kRowsOnDisk && added.ok(); ++row)
      added = load.Add(KeyOf(row), ValueOf(row));
    REQUIRE_OK(load.Commit());
    bytes_before = store->GetStatistics().disk.bytes_read;
  }

  static std::string KeyOf(int row) { return std::to_string(kFirstRow + row); }
  static std::string ValueOf(int row) { return std::string(kKiB - 5, 'a' + row % 26) + KeyOf(row); }

  // Steps from row `first` towards row `end`, and returns the first that the cursor did not give.
  static int Walk(Cursor& cursor, int first, int end) {
    int row = first;
    for (; row < end && cursor.key() == KeyOf(row) && cursor.value() == ValueOf(row); ++row) {
      cursor.Next();
    }
    return row;
  }

  Cursor Scan(uint64_t readahead_bytes, std::optional<std::string> upper_bound = {}) const {
    Cursor cursor = store->NewCursor({.upper_bound = std::move(upper_bound),
                                      .readahead_bytes = readahead_bytes,
                                      .fill_dram_cache = false});
    cursor.SeekToFirst();
    return cursor;
  }

  uint64_t BytesRead() const { return store->GetStatistics().disk.bytes_read - bytes_before; }

  bool ComesToRead(uint64_t bytes) const {
    return Eventually([&] { return BytesRead() >= bytes; });
  }

  const ScratchDirectory scratch;
  const std::shared_ptr<FailingDisk> disk;
  std::optional<Store> store;
  uint64_t bytes_before = 0;
};

TEST_CASE("the disk reads on while a scan stands still, but not far, and each byte once") {
  SlowStore slow(/*has_flash=*/GENERATE(false, true));
  Cursor cursor = slow.Scan(kMiB);
  REQUIRE(SlowStore::Walk(cursor, 0, 10) == 10);
  CHECK(slow.ComesToRead(2 * kMiB));
  CHECK(slow.BytesRead() < 2 * kMiB + kPiece);
  CHECK(SlowStore::Walk(cursor, 10, kRowsOnDisk) == kRowsOnDisk);
  CHECK(slow.BytesRead() < kRowsOnDisk * kKiB + kPiece);

  // One that was not announced has to come some way first.
  const uint64_t first_scan = slow.BytesRead();
  cursor = slow.Scan(0);
  REQUIRE(SlowStore::Walk(cursor, 0, 3072) == 3072);
  CHECK(slow.ComesToRead(first_scan + 3 * kMiB + 2 * kPiece));
  REQUIRE_OK(slow.store->Close());
  CHECK(cursor.status().code() == StatusCode::kClosed);
}

TEST_CASE("so does flash, and the disk takes over when that is gone") {
  SlowStore slow(/*has_flash=*/true);
  REQUIRE(Unwrap(slow.store->default_table().Warm()).complete());
  const uint64_t disk_bytes = slow.BytesRead();
  const auto served_bytes = [&] { return slow.store->GetStatistics().flash.hits * kExtentBytes; };
  Cursor cursor = slow.Scan(2 * kMiB);
  REQUIRE(SlowStore::Walk(cursor, 0, 10) == 10);
  CHECK(Eventually([&] { return served_bytes() >= 4 * kMiB; }));
  CHECK(served_bytes() < 4 * kMiB + kPiece);
  CHECK(SlowStore::Walk(cursor, 10, kRowsOnDisk) == kRowsOnDisk);
  CHECK(served_bytes() < kRowsOnDisk * kKiB + kPiece);
  CHECK(slow.BytesRead() == disk_bytes);

  cursor = slow.Scan(2 * kMiB);
  REQUIRE(SlowStore::Walk(cursor, 0, 10) == 10);
  REQUIRE_OK(slow.store->DropFlashDevice(slow.scratch / "flash"));
  CHECK(SlowStore::Walk(cursor, 10, kRowsOnDisk) == kRowsOnDisk);
  CHECK(slow.BytesRead() > disk_bytes + kMiB);
}

TEST_CASE("a scan of two large reads is not taken for one that turns back") {
  SlowStore slow(/*has_flash=*/true);
  for (int pass = 0; pass < 2; ++pass) {
    Cursor cursor = slow.Scan(4 * kMiB);
    REQUIRE(SlowStore::Walk(cursor, 0, kRowsOnDisk) == kRowsOnDisk);
  }
  CHECK(slow.BytesRead() < 2 * (kRowsOnDisk * kKiB + kPiece));
  CHECK(slow.store->GetStatistics().flash.admitted > 0);
}

TEST_CASE("reading ahead stops at the upper bound, and follows a cursor that jumps or turns") {
  SlowStore slow(/*has_flash=*/GENERATE(false, true));
  {
    Cursor cursor = slow.Scan(kPiece, SlowStore::KeyOf(2048));
    CHECK(SlowStore::Walk(cursor, 0, kRowsOnDisk) == 2048);
    CHECK_OK(cursor.status());
  }
  // Older RocksDB itself reads on to the end of a piece.
  CHECK(slow.BytesRead() < 2 * kMiB + kPiece + 100 * kKiB);

  Cursor cursor = slow.Scan(kPiece);
  for (const int first : {3000, 100, 1650, 4500}) {
    cursor.Seek(SlowStore::KeyOf(first));
    REQUIRE(SlowStore::Walk(cursor, first, first + 1200) == first + 1200);
    for (int step = 0; step < 20; ++step) cursor.Prev();
    CHECK(SlowStore::Walk(cursor, first + 1180, first + 1300) == first + 1300);
  }
}

TEST_CASE("a short read inside a table file never reaches RocksDB") {
  const ScratchDirectory scratch;
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kShortRead);
  Store store = Unwrap(OpenStore(scratch / "db", {.dram_cache_bytes = 0}, {.file_system = disk}));
  REQUIRE_OK(store.Put("key", "value"));
  REQUIRE_OK(store.Compact());
  disk->Fail(0, kUntilLifted);
  CHECK_CONTAINS(store.Get("key").status().message(), "ended early");
  disk->Lift();
  CHECK(Unwrap(store.Get("key")) == "value");
}

TEST_CASE("a fault in reading ahead fails the scan only if it lasts, and spoils no row") {
  const DiskFault fault = GENERATE(DiskFault::kAnyError, DiskFault::kShortRead);
  SlowStore slow(/*has_flash=*/GENERATE(false, true), fault);
  {
    Cursor cursor = slow.Scan(kPiece);
    slow.disk->Fail(0, 1);
    cursor.Next();
    REQUIRE(Eventually([&] { return slow.disk->has_failed(); }));
    CHECK(SlowStore::Walk(cursor, 1, kRowsOnDisk) == kRowsOnDisk);
  }
  if (fault == DiskFault::kShortRead) return;  // RocksDB may get by on those for good.
  Cursor cursor = slow.Scan(kPiece);
  slow.disk->Fail(0, kUntilLifted);
  CHECK(SlowStore::Walk(cursor, 0, kRowsOnDisk) < kRowsOnDisk);
  CHECK_FALSE(cursor.valid());
  CHECK_FALSE(cursor.status().ok());
  slow.disk->Lift();
}

}  // namespace
}  // namespace warmstone
