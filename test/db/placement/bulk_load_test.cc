#include <string>
#include <utility>

#include "test/db/placement/rig.h"
#include "test/support/copy_directory.h"

namespace warmstone {
namespace {

// Enough for several files.
Rows AddManyRows(BulkLoad& load) {
  Rows rows;
  for (int i = 10'000; i < 12'000; ++i) {
    const auto row = rows.emplace("load" + std::to_string(i), std::to_string(i * i)).first;
    REQUIRE_OK(load.Add(row->first, row->second));
  }
  return rows;
}

void StartWithSmallFiles(PlacementRig& rig, const std::string& directory) {
  rig.options.block_bytes = kKiB;
  rig.options.compression = Compression::kNone;
  rig.options.rocksdb_options += ";target_file_size_base=8k";
  rig.Start(directory);
}

int CountDrafts(const PlacementRig& rig) {
  int drafts = 0;
  for (const auto& entry : std::filesystem::directory_iterator(rig.path)) {
    if (entry.path().filename().string().starts_with("WARMSTONE.draft-")) ++drafts;
  }
  return drafts;
}

TEST_CASE("a bulk load shows at its commit, to the store, a follower and a backup") {
  PlacementRig rig;
  const bool placed = GENERATE(false, true);
  StartWithSmallFiles(rig, placed ? rig.near : "");
  Store follower = Unwrap(Store::Open(rig.path, FollowerOptions()));
  const Rows before = rig.rows;
  BulkLoad load = rig.orders.NewBulkLoad();
  rig.rows.merge(AddManyRows(load));
  CHECK(CountDrafts(rig) > 2);
  CHECK(RowsOf(rig.orders.NewCursor()) == before);
  const Snapshot earlier = Unwrap(rig.store->NewSnapshot());

  REQUIRE_OK(load.Commit());
  CHECK(CodeOf(load.Commit()) == StatusCode::kInvalidArgument);
  CHECK(CountDrafts(rig) == 0);
  CHECK(RowsOf(rig.orders.NewCursor()) == rig.rows);
  CHECK(RowsOf(rig.orders.NewCursor({.snapshot = earlier})) == before);
  if (placed) CHECK(CountFiles(rig.near, ".sst") > 5);
  CheckNoOrphans(rig.path, {rig.near});

  REQUIRE_OK(follower.CatchUp());
  CHECK(RowsOf(Unwrap(follower.OpenTable("orders")).NewCursor()) == rig.rows);
  CHECK(CodeOf(follower.default_table().NewBulkLoad().Commit()) == StatusCode::kNotSupported);
  REQUIRE_OK(rig.store->Backup(rig.root + "/backup"));
  const Store backup = Unwrap(Store::Open(rig.root + "/backup", FollowerOptions()));
  CHECK(RowsOf(Unwrap(backup.OpenTable("orders")).NewCursor()) == rig.rows);
  rig.Open();
  CHECK(RowsOf(rig.orders.NewCursor()) == rig.rows);
}

TEST_CASE("a bulk load follows its table to another directory") {
  PlacementRig rig;
  StartWithSmallFiles(rig, rig.near);
  BulkLoad load = rig.orders.NewBulkLoad();
  rig.rows.merge(AddManyRows(load));
  REQUIRE_OK(rig.orders.MoveTo(rig.far));
  REQUIRE_OK(load.Commit());
  CHECK(CountFiles(rig.near) == 0);
  CheckNoOrphans(rig.path, {rig.near, rig.far});
  CHECK(RowsOf(rig.orders.NewCursor()) == rig.rows);
}

TEST_CASE("a bulk load that ends without its commit leaves nothing") {
  enum End { kDestroyed, kOutOfOrder, kTableDropped, kStoreClosed, kDiskFull };
  const End end = GENERATE(kDestroyed, kOutOfOrder, kTableDropped, kStoreClosed, kDiskFull);
  CAPTURE(end);
  PlacementRig rig(DiskFault::kFull);
  StartWithSmallFiles(rig, GENERATE(false, true) ? rig.near : "");
  BulkLoad load = rig.orders.NewBulkLoad();
  AddManyRows(load);
  StatusCode expected = StatusCode::kInvalidArgument;
  switch (end) {
    case kDestroyed: load = Table().NewBulkLoad(); break;
    case kOutOfOrder: CHECK_CONTAINS(MessageOf(load.Add("load11999", "")), "ascend"); break;
    case kTableDropped: REQUIRE_OK(rig.store->DropTable("orders")); break;
    case kStoreClosed:
      REQUIRE_OK(rig.store->Close());
      CHECK(CountDrafts(rig) == 0);
      expected = StatusCode::kClosed;
      break;
    case kDiskFull:
      rig.disk->Fail(0, kUntilLifted);
      expected = StatusCode::kNoSpace;
      break;
  }
  CHECK(CodeOf(load.Commit()) == expected);
  rig.disk->Lift();
  CHECK(CodeOf(load.Add("z", "")) == expected);
  CHECK(CountDrafts(rig) == 0);
  CheckNoOrphans(rig.path, {rig.near});
  rig.Open();
  if (end != kTableDropped) rig.CheckRows(*rig.store);
}

TEST_CASE("the next open deletes the files of a bulk load that was killed") {
  PlacementRig rig;
  StartWithSmallFiles(rig, GENERATE(false, true) ? rig.near : "");
  BulkLoad load = rig.orders.NewBulkLoad();
  AddManyRows(load);
  const ScratchDirectory aside;
  ReplaceWithCopy(aside / "killed", rig.root);
  rig.Close();
  ReplaceWithCopy(rig.root, aside / "killed");
  REQUIRE(CountDrafts(rig) > 2);

  rig.Open();
  CHECK(CountDrafts(rig) == 0);
  CheckNoOrphans(rig.path, {rig.near});
  rig.CheckRows(*rig.store);
}

TEST_CASE("a cursor with readahead reads a table in few pieces") {
  const ScratchDirectory scratch;
  Options options = GENERATE(false, true) ? WithFlash(scratch / "flash") : Options();
  options.compression = Compression::kNone;
  Store store = Unwrap(Store::Open(scratch / "db", options));
  BulkLoad load = store.default_table().NewBulkLoad();
  const std::string value(kKiB, 'v');
  for (int i = 10'000; i < 14'000; ++i) REQUIRE_OK(load.Add(std::to_string(i), value));
  REQUIRE_OK(load.Commit());

  const Statistics before = store.GetStatistics();
  CHECK(RowsOf(store.NewCursor({.readahead_bytes = kMiB, .fill_dram_cache = false})).size() ==
        4000);
  const Statistics after = store.GetStatistics();
  CHECK(after.disk.reads - before.disk.reads >= 4);
  CHECK(after.disk.reads - before.disk.reads <= 6);
  CHECK(store.NewCursor({.readahead_bytes = kGiB}).status().code() == StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace warmstone
