// Ways in which caches have come to give old or foreign answers.

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "db/rocks/compat.h"
#include "db/rocks/status.h"
#include "db/sst/table_format.h"
#include "test/faults/checked_store.h"
#include "test/faults/every_mode.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using stress::KeyOf;

// The same work gives the same file numbers, sizes and sequence numbers, with other values.
void StartAnotherDatabase(CheckedStore& test) {
  ++test.values.database;
  test.last_version = 0;
  REQUIRE_OK(test.Open());
  CHECK(test.store->Get(KeyOf(0)).status().not_found());
  REQUIRE_OK(test.Fill());
}

TEST_CASE("a new database gets nothing from the old one's flash") {
  CheckedStore test(EveryMode());
  test.Warm();
  REQUIRE_OK(test.Close());
  REQUIRE_OK(Store::Destroy(test.path()));
  StartAnotherDatabase(test);
  CHECK_OK(test.CheckAll());
  REQUIRE_OK(test.Reopen());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("a restored copy gets nothing from the future that it lost") {
  CheckedStore test(EveryMode());
  test.Warm();
  REQUIRE_OK(test.Close());
  ReplaceWithCopy(test.scratch / "copy", test.path());
  const Expected at_copy = test.expected;
  test.Warm();
  REQUIRE_OK(test.Close());

  ReplaceWithCopy(test.path(), test.scratch / "copy");
  test.expected = at_copy;
  // Without flash, the copy comes to the same numbers as the database that it replaced.
  if (GENERATE(false, true)) {
    const FlashOptions flash = std::exchange(test.options.flash, {});
    REQUIRE_OK(test.Open());
    REQUIRE_OK(test.Fill());
    REQUIRE_OK(test.Reopen());
    REQUIRE_OK(test.Close());
    test.options.flash = flash;
  }
  REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("a restored copy of the flash revives nothing") {
  CheckedStore test(EveryMode());
  test.Warm();
  ReplaceWithCopy(test.scratch / "copy", test.flash_path());
  REQUIRE_OK(test.Put(1));
  REQUIRE_OK(test.Delete(2));
  if (GENERATE(false, true)) REQUIRE_OK(test.store->Flush());
  REQUIRE_OK(test.Close());
  ReplaceWithCopy(test.flash_path(), test.scratch / "copy");
  REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("two databases use one flash path in turn, and never at once") {
  const FlashMode mode = EveryMode();
  CheckedStore first(mode);
  CheckedStore second(mode);
  second.values.database = 2;
  second.options.flash = first.options.flash;
  for (CheckedStore* const test : {&first, &second}) {
    test->Warm();
    REQUIRE_OK(test->Close());
  }
  for (CheckedStore* const test : {&first, &second, &first}) {
    REQUIRE_OK(test->Open());
    CHECK_OK(test->CheckAll());
    const Status refusal = (test == &first ? second : first).Open();
    CHECK(refusal.code() == StatusCode::kBusy);
    CHECK_CONTAINS(refusal.message(), first.flash_path());
    REQUIRE_OK(test->Close());
  }
}

TEST_CASE("a thousand table files of one size never serve each other's blocks") {
  CheckedStore test(EveryMode(), 12);
  test.options.dram_cache_bytes = 2 * kKiB;
  test.Warm();
  for (int round = 1; round <= 800; ++round) {
    Must(test.Fill());
    if (round % 3 == 0) Must(test.store->Compact());
    Must(test.GetAll());
    Must(test.GetAll());
  }
  CHECK(test.flash_statistics().hits > 800);
}

TEST_CASE("flash that was away knows that the database has changed") {
  enum Way { kStoreWithoutFlash, kStockWrite, kStockUnloggedWrite, kStockIngestion };
  CheckedStore test(EveryMode());
  const Way way = GENERATE(kStoreWithoutFlash, kStockWrite, kStockUnloggedWrite, kStockIngestion);
  CAPTURE(way);
  test.Warm();
  REQUIRE_OK(test.Close());
  const std::string key = KeyOf(7);
  const std::string value = test.values.Make(0, 7, ++test.last_version);
  test.expected[7] = {test.last_version};

  if (way == kStoreWithoutFlash) {
    REQUIRE_OK(Unwrap(Store::Open(test.path())).Put(key, value));
  } else {
    rocksdb::Options options;
    options.avoid_flush_during_recovery = true;  // The log stays, with all that vouches for rows.
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    const auto db = Unwrap(
        OpenRocksDb(OpenAs::kPrimary, options, test.path(), {{"default", options}}, handles));
    REQUIRE(db->DestroyColumnFamilyHandle(handles.at(0)).ok());
    if (way == kStockIngestion) {
      const std::string file = test.scratch / "loose.sst";
      rocksdb::SstFileWriter writer({}, options);
      REQUIRE((writer.Open(file).ok() && writer.Put(key, value).ok() && writer.Finish().ok()));
      REQUIRE_OK(FromRocksDb(db->IngestExternalFile({file}, {})));
    } else {
      rocksdb::WriteOptions how;
      how.disableWAL = way == kStockUnloggedWrite;
      REQUIRE_OK(FromRocksDb(db->Put(how, key, value)));
    }
  }
  REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("a hash of four bits never gives another key's value") {
  CheckedStore test(EveryMode());
  test.environment.flash.hash_mask = uint64_t{0xf} << 60;
  REQUIRE_OK(test.Open());
  REQUIRE_OK(test.Fill());
  for (int key = 0; key < test.keys; key += 3) Must(test.Delete(key));
  REQUIRE_OK(test.store->Compact());
  for (int life = 0; life < 3; ++life) {
    CHECK_OK(test.CheckAll());
    const FlashStatistics flash = test.flash_statistics();
    CHECK(flash.entries > 0);
    // A group has one block for each hash, and a file is one group. But each victim has a group of
    // its own, and rows of one hash stay side by side in different pages.
    const auto files = std::ranges::count_if(
        std::filesystem::directory_iterator(test.scratch / "db"),
        [](const auto& file) { return IsTableOrBlobFile(file.path().string()); });
    if (test.options.flash.mode != FlashMode::kVictim)
      CHECK(std::cmp_less_equal(flash.entries - flash.rows, 16 * files));
    REQUIRE_OK(test.Reopen());
  }
}

TEST_CASE("an update that the write budget refuses still takes the old value away") {
  CheckedStore test(EveryMode());
  test.Warm();
  test.options.flash.write_budget_bytes_per_second = 1;
  REQUIRE_OK(test.Reopen());
  REQUIRE_OK(test.Fill());
  CHECK_OK(test.CheckAll());
  CHECK(test.flash_statistics().refused_by_budget > 0);
  test.options.flash.write_budget_bytes_per_second = 0;
  REQUIRE_OK(test.Reopen());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("what was deleted or overwritten stays so after a close or a kill") {
  const FlashMode mode = EveryMode();
  CheckedStore test(mode);
  test.Warm();
  REQUIRE_OK(test.Put(1));
  REQUIRE_OK(test.Delete(2));
  REQUIRE_OK(test.DeleteRange(10, 50));
  REQUIRE_OK(test.Put(20));
  CHECK_OK(test.CheckAll());
  if (GENERATE(false, true)) REQUIRE_OK(test.Close());

  CheckedStore later(mode);
  later.CopyFrom(test);
  REQUIRE_OK(later.Open());
  CHECK_OK(later.CheckAll());
  CHECK(later.flash_statistics().hits > 0);
}

TEST_CASE("a bulk load outdates the rows that it covers, now and after a close or a kill") {
  const FlashMode mode = EveryMode();
  CheckedStore test(mode);
  test.Warm();
  if (GENERATE(false, true)) REQUIRE_OK(test.Put(20));
  CheckedStore before(mode);
  before.CopyFrom(test);
  REQUIRE_OK(test.Load(10, 50));
  CHECK_OK(test.CheckAll());
  const bool closed = GENERATE(false, true);
  if (closed) REQUIRE_OK(test.Close());

  CheckedStore later(mode);
  later.CopyFrom(test);
  // Nothing has reached flash since the load began.
  if (!closed) ReplaceWithCopy(later.flash_path(), before.flash_path());
  REQUIRE_OK(later.Open());
  CHECK_OK(later.CheckAll());
  if (closed && mode == FlashMode::kAuto) CHECK(later.flash_statistics().row_hits > 0);
}

TEST_CASE("a power loss at any step of a bulk load leaves all of it or none") {
  const uint64_t seed = TestSeed();
  CheckedStore start(FlashMode::kAuto, 12);
  start.options.dram_cache_bytes = 2 * kKiB;
  start.Warm();
  REQUIRE_OK(start.Close());
  std::set<bool> outcomes;
  for (int step = 0, steps = 1; step <= steps; ++step) {
    CAPTURE(seed, step);
    CheckedStore test(FlashMode::kAuto, start.keys);
    CheckedStore later(FlashMode::kAuto, start.keys);
    test.options.rocksdb_options += ";target_file_size_base=1k";
    test.CopyFrom(start);
    std::atomic<int> steps_left = -1;
    const auto lose_power = [&] {
      test.disk->LosePower(seed + step, [&] { later.CopyFrom(test); });
    };
    test.disk->before_step = [&, tester = std::this_thread::get_id()] {
      if (std::this_thread::get_id() == tester && steps_left-- == 0) lose_power();
    };
    REQUIRE_OK(test.Open());
    steps_left = step;
    static_cast<void>(test.Load(0, test.keys));
    if (steps_left.exchange(-1) >= 0) {
      lose_power();
    } else {
      steps = step + 1;
    }

    REQUIRE_OK(later.Open());
    const std::string first = Unwrap(later.store->Get(KeyOf(0)));
    const bool loaded = first == test.values.Make(0, 0, test.last_version);
    for (int key = 0; key < test.keys && loaded; ++key) later.expected[key] = {test.last_version};
    CHECK_OK(later.CheckAll());
    outcomes.insert(loaded);
  }
  CHECK(outcomes.size() == 2);
}

TEST_CASE("a dropped table's rows do not show in its successor") {
  CheckedStore test(EveryMode());
  REQUIRE_OK(test.Open());
  const Table table = Unwrap(test.store->CreateTable("t", {CachePolicy::kKeep}));
  REQUIRE_OK(table.Put("key", "old"));
  REQUIRE_OK(test.store->Flush());
  CHECK(Unwrap(table.Get("key")) == "old");
  REQUIRE_OK(test.store->DropTable("t"));
  CHECK(table.Get("key").status().code() == StatusCode::kInvalidArgument);
  if (GENERATE(false, true)) REQUIRE_OK(test.Reopen());
  CHECK(Unwrap(test.store->CreateTable("t")).Get("key").status().not_found());
  REQUIRE_OK(test.Reopen());
  CHECK(Unwrap(test.store->OpenTable("t")).Get("key").status().not_found());
}

TEST_CASE("old and new reads keep apart") {
  CheckedStore test(EveryMode());
  test.Warm();
  const ReadOptions then{Unwrap(test.store->NewSnapshot())};
  Expected other = test.expected;
  REQUIRE_OK(test.Fill());
  REQUIRE_OK(test.DeleteRange(10, 50));
  for (int round = 0; round < 3; ++round) {
    CHECK_OK(test.CheckAll());
    std::swap(test.expected, other);
    CHECK_OK(test.GetAll(then));
    CHECK_OK(test.MultiGetAll(then));
    std::swap(test.expected, other);
  }
}

}  // namespace
}  // namespace warmstone
