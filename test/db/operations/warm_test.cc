#include <rocksdb/db.h>

#include <algorithm>
#include <thread>

#include "db/rocks/compat.h"
#include "test/db/operations/rig.h"
#include "warmstone/rocksdb.h"

namespace warmstone {
namespace {

using WarmRig = OperationsRig;

TEST_CASE_METHOD(WarmRig, "a warmed table costs no disk read, also after a restart") {
  const int variant = GENERATE(range(0, 6));
  INFO("variant " << variant);
  if (variant == 1) options.flash.mode = FlashMode::kBlocks;
  if (variant == 2) options.flash.scans = ScanPolicy::kNever;
  if (variant == 3) options.direct_reads = true;
  if (variant == 4) {
    options.rocksdb_options +=
        ";block_based_table_factory={index_type=kTwoLevelIndexSearch;partition_filters=true}";
  }
  options.flash.devices[0].size_bytes = 4 * kMiB;  // No room for a second copy.
  Load(2200);
  if (variant == 5) REQUIRE_OK(table.SetPolicy(CachePolicy::kKeep));
  Fill(table, 0, 2200, 10);  // Still in the write buffer.

  std::vector<std::pair<uint64_t, uint64_t>> reports;
  const WarmResult result = Unwrap(table.Warm({.progress = [&](uint64_t done, uint64_t total) {
    reports.emplace_back(done, total);
    return true;
  }}));
  CHECK(result.complete());
  CHECK(result.total_bytes > 2400 * kRowBytes);
  CHECK(reports.size() > 3);
  CHECK(std::is_sorted(reports.begin(), reports.end()));
  CHECK(reports.back() == std::pair(result.total_bytes, result.total_bytes));
  CHECK(flash().dropped == 0);
  CHECK(flash().bytes_written < result.total_bytes * 5 / 4);
  CHECK(CostOfScans(0, 2200) == 0);

  Reopen();
  const uint64_t reads = disk_reads();
  CHECK(Unwrap(table.Warm()).complete());
  CHECK(disk_reads() == reads);
  CHECK(flash().admitted == 0);
  CHECK(CostOfScans(0, 2200) == 0);
  CHECK(CostOfGets(0, 2200) == 0);
}

TEST_CASE_METHOD(WarmRig, "warming a range takes little more than the range") {
  const auto [begin, end] = GENERATE(std::pair(2500, 4200), std::pair(0, 7), std::pair(3000, 3100));
  Load(10'000);
  // Files above, below and across the range, which a cursor looks into as well.
  for (const auto& [first, step] : {std::pair(9000, 1), std::pair(0, 50)}) {
    Fill(table, first, 10'000, step);
    REQUIRE_OK(store->Flush());
  }
  Fill(table, 100, 900);
  const WarmResult result = Unwrap(table.Warm({Key(begin), Key(end)}));
  CHECK(result.complete());
  CHECK(result.total_bytes < static_cast<uint64_t>(end - begin) * kRowBytes + kMiB);
  CHECK(CostOfScans(begin, end) == 0);
  CHECK(CostOfGets(begin, end) == 0);
  CHECK(CostOfGets(7000, 7100) > 0);
  CHECK(Unwrap(table.Warm({Key(end), Key(begin)})).total_bytes == 0);
}

TEST_CASE_METHOD(WarmRig, "a table larger than the flash is warmed in part, and once") {
  options.flash.devices[0].size_bytes = 4 * kMiB;
  Load(10'000);
  const WarmResult result = Unwrap(table.Warm());
  CHECK(!result.complete());
  CHECK(!result.cancelled);
  CHECK(result.warmed_bytes > 3 * kMiB);
  CHECK(result.total_bytes > 10'000 * kRowBytes);
  CHECK(flash().bytes_written < 4 * kMiB);
  CHECK(flash().evicted == 0);
  CHECK(CostOfScans(0, 2500) == 0);
}

TEST_CASE_METHOD(WarmRig, "warming makes room on flash that is full") {
  options.flash.admission = Admission::kAll;
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks);
  options.flash.devices[0].size_bytes = 4 * kMiB;
  options.flash.scans = ScanPolicy::kAlways;
  Load(8000);
  for (int pass = 0; pass < 2; ++pass) {
    CostOfGets(2500, 8000);
    CostOfScans(2500, 8000);  // The blocks of the Gets compress to next to nothing.
  }
  REQUIRE(flash().evicted > 0);
  CHECK(Unwrap(table.Warm({.upper_bound = Key(2000)})).complete());
  CHECK(CostOfScans(0, 2000) == 0);
}

TEST_CASE_METHOD(WarmRig, "warming waits for the write budget, and can be cancelled or closed on") {
  options.flash.write_budget_bytes_per_second = 16 * kKiB;
  Load(3000);
  int calls = 0;
  const WarmResult cancelled =
      Unwrap(table.Warm({.progress = [&](uint64_t, uint64_t) { return ++calls < 10; }}));
  CHECK(calls == 10);
  CHECK(cancelled.cancelled);
  CHECK(!cancelled.complete());
  CHECK(cancelled.warmed_bytes > 0);
  CHECK(cancelled.warmed_bytes < 16 * kKiB * 60);

  SECTION("a larger budget lets it finish") {
    const auto raise = [&](uint64_t, uint64_t) {
      return ++calls != 20 || store->SetFlashWriteBudget(kGiB).ok();
    };
    CHECK(Unwrap(table.Warm({.progress = raise})).complete());
    CHECK(calls > 20);
    CHECK(flash().refused_by_budget == 0);
  }
  SECTION("closing ends it") {
    std::optional<std::jthread> closer;
    const auto close = [&](uint64_t, uint64_t) {
      if (!closer) closer.emplace([this] { static_cast<void>(store->Close()); });
      return true;
    };
    CHECK(CodeOf(table.Warm({.progress = close})) == StatusCode::kClosed);
  }
}

TEST_CASE_METHOD(WarmRig, "warming follows a compaction, and stops for a dropped table") {
  options.flash.devices[0].size_bytes = 16 * kMiB;
  Load(5000);
  int calls = 0;
  const auto compact = [&](uint64_t, uint64_t) { return ++calls != 3 || store->Compact().ok(); };
  CHECK(Unwrap(table.Warm({.progress = compact})).complete());
  CHECK(CostOfScans(0, 5000) == 0);

  const Table doomed = Unwrap(store->CreateTable("doomed"));
  Fill(doomed, 0, 100);
  const auto drop = [&](uint64_t, uint64_t) { return store->DropTable("doomed").ok(); };
  CHECK_CONTAINS(MessageOf(doomed.Warm({.progress = drop})), "has been dropped");
}

TEST_CASE_METHOD(WarmRig, "warmed extents whose hashes end alike are all served") {
  environment.flash.hash_mask = ~uint64_t{0} << 18;
  options.flash.devices[0].size_bytes = 32 * kMiB;
  options.flash.admission = Admission::kAll;
  Load(5000);
  CHECK(Unwrap(table.Warm()).complete());
  CHECK(CostOfScans(0, 5000) == 0);
  CHECK(CostOfGets(0, 5000) == 0);  // These add rows and blocks that end so too.
  Reopen();
  CHECK(CostOfScans(0, 5000) == 0);
}

TEST_CASE_METHOD(WarmRig, "a follower warms its own flash") {
  Load(2000);
  const Store writer = *std::exchange(store, std::nullopt);
  options = FollowerOptions(WithFlash(scratch / "follower"));
  Reopen();
  const auto catch_up = [&](uint64_t, uint64_t) { return store->CatchUp().ok(); };
  CHECK(Unwrap(table.Warm({.progress = catch_up})).complete());
  CHECK(CostOfGets(0, 2000) == 0);
  CHECK(writer.GetStatistics().flash.entries == 0);
}

TEST_CASE_METHOD(WarmRig, "what flash would never serve is not warmed") {
  Load(100);
  REQUIRE_OK(table.SetPolicy(CachePolicy::kNone));
  CHECK_CONTAINS(MessageOf(table.Warm()), "its policy is none");
  CHECK(flash().admitted == 0);
  REQUIRE_OK(table.SetPolicy(CachePolicy::kDefault));

  REQUIRE_OK(store->DropFlashDevice(scratch / "flash"));
  const WarmResult without_devices = Unwrap(table.Warm());
  CHECK(without_devices.warmed_bytes == 0);
  CHECK(!without_devices.complete());

  options.flash.mode = FlashMode::kVictim;
  Reopen();
  CHECK_CONTAINS(MessageOf(table.Warm()), "mode=victim");
  options.flash = {};
  Reopen();
  CHECK(CodeOf(table.Warm()) == StatusCode::kNotSupported);
  CHECK(CodeOf(Table().Warm()) == StatusCode::kInvalidArgument);
}

TEST_CASE_METHOD(WarmRig, "a column family of an attached database is warmed in its own order") {
  const FlashTier tier = Unwrap(FlashTier::Open(options.flash)).NewScope();
  rocksdb::Options attached;
  attached.create_if_missing = attached.create_missing_column_families = true;
  attached.compression = rocksdb::kNoCompression;
  attached.comparator = rocksdb::ReverseBytewiseComparator();
  REQUIRE_OK(tier.Attach(attached));
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  const auto db = Unwrap(OpenRocksDb(OpenAs::kPrimary, attached, path,
                                     {{"default", attached}, {"other", attached}}, families));
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> first(families[0]);
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> other(families[1]);
  for (int row = 0; row < 4000; ++row) {
    if (!db->Put({}, other.get(), Key(row), Value(row)).ok()) FAIL("a write failed");
  }
  REQUIRE(db->Flush({}, other.get()).ok());

  CHECK(Unwrap(tier.Warm(*db, nullptr)).total_bytes == 0);
  REQUIRE_OK(tier.AddFlashDevice({scratch / "second", 8 * kMiB}));
  REQUIRE_OK(tier.DropFlashDevice(scratch / "flash"));
  REQUIRE_OK(tier.SetFlashWriteBudget(kGiB));
  const WarmResult result = Unwrap(tier.Warm(*db, other.get(), {Key(3000), Key(2000)}));
  CHECK(result.complete());
  CHECK(result.total_bytes < 2 * kMiB);
  const uint64_t reads = tier.GetStatistics().disk.reads;
  std::string value;
  for (int row = 3000; row > 2000; --row) {
    if (!db->Get({}, other.get(), Key(row), &value).ok() || value != Value(row)) FAIL(row);
  }
  CHECK(tier.GetStatistics().disk.reads == reads);

  const FlashTier stranger = Unwrap(FlashTier::Open(options.flash));
  CHECK_CONTAINS(MessageOf(stranger.Warm(*db, other.get())), "is not attached");
  REQUIRE_OK(tier.SetPolicy("other", CachePolicy::kNone));
  CHECK(CodeOf(tier.Warm(*db, other.get())) == StatusCode::kNotSupported);
  tier.Close();
  CHECK(CodeOf(tier.Warm(*db, nullptr)) == StatusCode::kClosed);
  CHECK(CodeOf(tier.SetFlashWriteBudget(0)) == StatusCode::kClosed);
}

}  // namespace
}  // namespace warmstone
