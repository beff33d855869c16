// Ways in which caches have come to give old or foreign answers.

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>

#include <utility>
#include <vector>

#include "db/rocksdb_compat.h"
#include "db/rocksdb_status.h"
#include "test/faults/checked_store.h"
#include "test/faults/every_mode.h"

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
    CHECK(test.flash_statistics().entries > 0);
    CHECK(test.flash_statistics().entries <= 32);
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
