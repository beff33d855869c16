#include <chrono>
#include <thread>

#include "test/db/operations/rig.h"

namespace warmstone {
namespace {

struct RangeRig : OperationsRig {
  static constexpr int kRows = 12'000;

  RangeRig() { options.flash = {}; }

  void LoadWithCompactions() {
    options.rocksdb_options = "target_file_size_base=1M;max_bytes_for_level_base=1M";
    Load(kRows);
  }

  static KeyRange RangeOf(int begin, int end) { return {Key(begin), Key(end)}; }
  double RowsEstimatedIn(const KeyRange& range) const {
    return static_cast<double>(Unwrap(table.EstimateBytes(range))) / kRowBytes;
  }
  uint64_t file_bytes() const { return store->GetStatistics().tables[0].file_bytes; }

  // A failure shows as the test's timeout.
  void AwaitSpaceOf(int rows_left) const {
    while (file_bytes() > static_cast<uint64_t>(rows_left) * kRowBytes * 11 / 10) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
};

TEST_CASE_METHOD(RangeRig, "the size of a range is estimated without reading it") {
  if (GENERATE(false, true)) options.rocksdb_options += ";min_blob_size=0";
  Load(kRows);
  const uint64_t reads = disk_reads();
  CHECK(RowsEstimatedIn({}) == Approx(kRows).epsilon(0.1));
  CHECK(RowsEstimatedIn(RangeOf(3000, 7000)) == Approx(4000).epsilon(0.1));
  CHECK(RowsEstimatedIn({.lower_bound = Key(9000)}) == Approx(3000).epsilon(0.1));
  CHECK(RowsEstimatedIn({.upper_bound = Key(9000)}) == Approx(9000).epsilon(0.1));
  CHECK(RowsEstimatedIn(RangeOf(5, 5)) == 0);
  CHECK(RowsEstimatedIn({"x", "y"}) == 0);
  CHECK(disk_reads() == reads);
}

TEST_CASE_METHOD(RangeRig, "rows in the write buffer count towards the size") {
  Reopen();
  Fill(table, 0, 1000);
  CHECK(RowsEstimatedIn({}) > 0);
}

TEST_CASE_METHOD(RangeRig, "compacting a range frees its space, and rewrites little else") {
  Load(kRows);
  const Table other = Unwrap(store->CreateTable("other"));
  Fill(other, 0, 3000);
  REQUIRE_OK(store->Flush());
  for (int row = 4000; row < 6000; ++row) REQUIRE_OK(table.Delete(Key(row)));
  const uint64_t written = store->GetStatistics().disk.bytes_written;
  REQUIRE_OK(table.Compact(RangeOf(4000, 6000)));
  CHECK(store->GetStatistics().disk.bytes_written - written < 3 * kMiB);
  CHECK(RowsEstimatedIn(RangeOf(4000, 6000)) < 20);
  CostOfGets(0, 4000);
  CostOfGets(6000, kRows);
}

TEST_CASE_METHOD(RangeRig, "upkeep of a range is refused where it makes no sense") {
  Load(10);
  CHECK(CodeOf(table.Compact({"b", "a"})) == StatusCode::kInvalidArgument);
  CHECK(CodeOf(table.EstimateBytes({"b", "a"})) == StatusCode::kInvalidArgument);
  CHECK_OK(table.Compact({"a", "a"}));
  CHECK(CodeOf(Table().Compact()) == StatusCode::kInvalidArgument);
  const Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  CHECK(CodeOf(follower.default_table().Compact()) == StatusCode::kNotSupported);
  CHECK(Unwrap(follower.default_table().EstimateBytes()) == Unwrap(table.EstimateBytes()));
  const Table dropped = Unwrap(store->CreateTable("dropped"));
  REQUIRE_OK(store->DropTable("dropped"));
  CHECK_CONTAINS(MessageOf(dropped.Compact()), "has been dropped");
  store.reset();
  CHECK(CodeOf(table.Compact()) == StatusCode::kClosed);
  CHECK(CodeOf(table.EstimateBytes()) == StatusCode::kClosed);
}

TEST_CASE_METHOD(RangeRig, "the space of a deleted range comes back by itself") {
  LoadWithCompactions();
  const auto delete_most = [&] { REQUIRE_OK(table.DeleteRange(Key(1000), Key(10'000))); };
  SECTION("in an idle store") { delete_most(); }
  SECTION("from many small deletes") {
    for (int row = 1000; row < 10'000; row += 50) {
      REQUIRE_OK(table.DeleteRange(Key(row), Key(row + 50)));
    }
  }
  SECTION("after the store was closed at once") {
    delete_most();
    Reopen();
  }
  SECTION("once a snapshot is released") {
    const Snapshot snapshot = Unwrap(store->NewSnapshot());
    delete_most();
    REQUIRE_OK(store->Compact());
    CHECK(Unwrap(table.Get(Key(5000), {snapshot})) == Value(5000));
    // RocksDB waits until the oldest snapshot is newer than the file.
    REQUIRE_OK(table.Put("later", ""));
  }
  AwaitSpaceOf(3000);
  CostOfGets(0, 1000);
  CostOfGets(10'000, kRows);
  CHECK(table.Get(Key(5000)).not_found());
}

TEST_CASE_METHOD(RangeRig, "a range delete that hides little causes no compaction") {
  LoadWithCompactions();
  const Rows files = FilesOf(path, ".sst");
  REQUIRE_OK(table.DeleteRange(Key(1000), Key(1100)));
  REQUIRE_OK(store->Flush());
  CHECK(Unwrap(store->GetRocksDbProperty("rocksdb.compaction-pending")) == "0");
  CHECK(Unwrap(store->GetRocksDbProperty("rocksdb.num-running-compactions")) == "0");
  CHECK(FilesOf(path, ".sst").size() == files.size() + 1);
}

}  // namespace
}  // namespace warmstone
