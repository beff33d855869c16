// Rows through a Store: warm where they can be, and cold rather than stale.

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/utilities/options_util.h>

#include <atomic>
#include <filesystem>
#include <random>
#include <thread>

#include "db/rocks/compat.h"
#include "test/db/rows/row_place.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(RowPlace, "rows outlive a restart and a compaction") {
  Warm();
  for (int life = 0; life < 3; ++life) {
    Store store = Open();
    REQUIRE_OK(store.Compact());
    CHECK(Check(store) == kKeys);
  }
}

TEST_CASE_METHOD(RowPlace, "the other modes have rows in DRAM alone") {
  options.flash.mode = GENERATE(FlashMode::kBlocks, FlashMode::kVictim);
  options.dram_cache_bytes = 8 * kMiB;
  Store store = Open();
  PutAll(store, store.default_table(), "first");
  Check(store);
  Put(store.default_table(), 5, "changed");
  REQUIRE_OK(store.Compact());
  Check(store);
  const Statistics statistics = store.GetStatistics();
  CHECK(statistics.dram.row_hits == kKeys - 1);
  CHECK(statistics.flash.rows == 0);
  CHECK_FALSE(fs::exists(home + "/db/WARMSTONE.key"));
}

TEST_CASE_METHOD(RowPlace, "mode=blocks keeps the block of a row that DRAM serves") {
  options.flash.mode = FlashMode::kBlocks;
  options.flash.admission = Admission::kSecondHit;
  options.dram_cache_bytes = 8 * kMiB;
  Store store = Open();
  PutAll(store, store.default_table(), "first");
  Check(store, store.default_table(), 1);
  const Statistics before = store.GetStatistics();
  const auto is_copied = [&] {
    return store.GetStatistics().flash.admitted > before.flash.admitted;
  };
  for (int round = 0; round < 10'000 && !is_copied(); ++round) {
    for (int i = 0; i < 100; ++i) Check(store, store.default_table(), 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(is_copied());
  CHECK(store.GetStatistics().dram.block_hits == before.dram.block_hits);
}

TEST_CASE_METHOD(RowPlace, "a crash keeps the rows but those written since, twice in a row") {
  Warm();
  for (const int first : {0, 100}) {
    Store store = Open();
    Put(store.default_table(), first, "changed");
    REQUIRE_OK(store.Delete(KeyOf(first + 1)));
    REQUIRE_OK(store.DeleteRange(KeyOf(first + 10), KeyOf(first + 30)));
    model.erase(KeyOf(first + 1));
    model.erase(model.find(KeyOf(first + 10)), model.find(KeyOf(first + 30)));
    Crash();
  }
  // Rows in a deleted range are still read from flash, once, and only then found stale.
  CHECK(Check(Open()) == kKeys - 4);
}

TEST_CASE_METHOD(RowPlace, "range deletes of other keys cost no rows, also across restarts") {
  Warm();
  for (int life = 0; life < 3; ++life) {
    Store store = Open();
    // Far more than the list of lasting ranges holds.
    for (int i = 0; i < 2 * kKeys; ++i) {
      const std::string prefix = KeyOf(i % kKeys) + "/" + std::to_string(i);
      REQUIRE_OK(store.DeleteRange(prefix, prefix + "~"));
    }
    REQUIRE_OK(store.DeleteRange(KeyOf(10 * life), KeyOf(10 * life + 5)));
    model.erase(model.find(KeyOf(10 * life)), model.find(KeyOf(10 * life + 5)));
    Check(store);
    const uint64_t admitted = store.GetStatistics().flash.admitted;
    CHECK(Check(store) >= model.size());
    CHECK(admitted < kKeys / 10);
  }
}

TEST_CASE_METHOD(RowPlace, "the rows of a deleted range stay gone, be it swept or too large") {
  Warm();
  const bool is_large = GENERATE(false, true);
  const bool crashes = GENERATE(false, true);
  {
    Store store = Open();
    if (is_large) REQUIRE_OK(store.Put(KeyOf(10) + "+", std::string(5 * kMiB, 'x')));
    REQUIRE_OK(store.DeleteRange(KeyOf(10), KeyOf(30)));
    model.erase(model.find(KeyOf(10)), model.find(KeyOf(30)));
    REQUIRE_OK(store.Compact());
    CHECK(store.GetStatistics().flash.rows == (is_large ? kKeys - 1 : kKeys - 20));
    if (crashes) Crash();
  }
  CHECK(Check(Open()) >= (crashes ? 0 : kKeys - 20));
}

TEST_CASE_METHOD(RowPlace, "a key that is put and read while its range is deleted is never stale") {
  options.dram_cache_bytes = kMiB;
  Store store = Open();
  for (int round = 0; round < 10; ++round) {
    std::atomic<int> key_count = 0;
    {
      const std::jthread writer([&](const std::stop_token& stop) {
        for (; !stop.stop_requested() && key_count < 2000; ++key_count) {
          static_cast<void>(store.Put(KeyOf(key_count), "v"));
          static_cast<void>(store.Get(KeyOf(key_count)));
        }
      });
      while (key_count == 0) std::this_thread::yield();
      for (int i = 0; i < 20; ++i) REQUIRE_OK(store.DeleteRange(KeyOf(0), KeyOf(2000)));
    }
    REQUIRE_OK(store.Compact());
    const Snapshot now = Unwrap(store.NewSnapshot());
    for (int i = 0; i < key_count; ++i) {
      REQUIRE(store.Get(KeyOf(i)).ok() == store.Get(KeyOf(i), {.snapshot = now}).ok());
    }
  }
}

TEST_CASE_METHOD(RowPlace, "rows are dropped when the database changed while they were away") {
  Warm();
  const int change = GENERATE(range(0, 4));
  CAPTURE(change);
  if (change == 0) {
    Store without_flash = Unwrap(Store::Open(home + "/db"));
    Put(without_flash.default_table(), 5, "changed");
  } else if (change == 1) {
    // This leaves the markers in the log, and no trace of the write there.
    rocksdb::Options stock;
    stock.avoid_flush_during_recovery = true;
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    const auto db = Unwrap(OpenRocksDb(OpenAs::kPrimary, stock, home + "/db",
                                       {{rocksdb::kDefaultColumnFamilyName, stock}}, handles));
    rocksdb::SstFileWriter file({}, stock);
    REQUIRE(file.Open(scratch / "new.sst").ok());
    REQUIRE(file.Put(KeyOf(5), model[KeyOf(5)] = "ingested").ok());
    REQUIRE(file.Finish().ok());
    REQUIRE(db->IngestExternalFile({scratch / "new.sst"}, {}).ok());
    REQUIRE(db->DestroyColumnFamilyHandle(handles[0]).ok());
  } else if (change == 2) {
    // The same steps give the new database the same file names and sequence numbers.
    const std::string old_home = std::exchange(home, scratch / "other");
    {
      Store store = Open();
      PutAll(store, store.default_table(), "other");
      Check(store);
    }
    fs::remove_all(home + "/flash");
    fs::copy(old_home + "/flash", home + "/flash");
  } else {
    // An older copy, taken within the life that saved the rows.
    {
      Store store = Open();
      ReplaceWithCopy(scratch / "backup", home + "/db");
      const Rows older = model;
      PutAll(store, store.default_table(), "newer");
      Check(store);
      model = older;
    }
    fs::remove_all(home + "/db");
    fs::rename(scratch / "backup", home + "/db");
  }
  CHECK(Check(Open()) == 0);
  CHECK(Check(Open()) == kKeys);
}

TEST_CASE_METHOD(RowPlace, "an older flash meets a newer database") {
  Warm();
  {
    Store store = Open();
    fs::copy(home + "/flash", scratch / "older");
    Put(store.default_table(), 5, "changed");
    if (GENERATE(false, true)) REQUIRE_OK(store.Flush());
  }
  fs::remove_all(home + "/flash");
  fs::rename(scratch / "older", home + "/flash");
  CHECK(Check(Open()) < kKeys);
}

TEST_CASE_METHOD(RowPlace, "a row read from an unlogged write does not outlive it") {
  options.dram_cache_bytes = kMiB;
  Warm();
  {
    Store store = Open();
    const uint64_t admitted = store.GetStatistics().flash.admitted;
    REQUIRE_OK(store.Put(KeyOf(5), "unlogged", kUnloggedWrite));
    for (int i = 0; i < 10; ++i) CHECK(Unwrap(store.Get(KeyOf(5))) == "unlogged");
    REQUIRE(store.GetStatistics().flash.admitted > admitted);
    // Two rounds of the journal, the first of which is then sure to have ended.
    for (int round = 0; round < 2; ++round) {
      const uint64_t written_bytes = store.GetStatistics().flash.bytes_written;
      REQUIRE_OK(store.Put(KeyOf(5), "unlogged", kUnloggedWrite));
      for (int i = 0; i < 10; ++i) CHECK(store.Get(KeyOf(5)).ok());
      while (store.GetStatistics().flash.bytes_written == written_bytes) {
        clock.Advance(std::chrono::minutes(1));
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
    Crash();
  }
  CHECK(Check(Open()) == kKeys);
}

TEST_CASE_METHOD(RowPlace, "a flush puts hot rows back on flash, and no others") {
  constexpr int kHot = 50;
  options.dram_cache_bytes = GENERATE(uint64_t{0}, kMiB);
  Store store = Open();
  PutAll(store, store.default_table(), "first");
  for (int pass = 0; pass < 3; ++pass) Check(store, store.default_table(), kHot);
  PutAll(store, store.default_table(), "second");
  // In one run of some dozens, a cold key shares its 12 bits in the heat sketch with a hot one.
  CHECK(store.GetStatistics().flash.rows <= kHot + 3);
  CHECK(Check(store, store.default_table(), kHot) == kHot);
}

TEST_CASE_METHOD(RowPlace, "a snapshot never sees a cached newer row, nor caches its older one") {
  options.dram_cache_bytes = GENERATE(uint64_t{0}, kMiB);
  Store store = Open();
  REQUIRE_OK(store.Put("k", "old"));
  const ReadOptions then{Unwrap(store.NewSnapshot())};
  REQUIRE_OK(store.Put("k", "new"));
  REQUIRE_OK(store.Flush());
  const std::vector<std::string_view> keys = {"k"};
  for (int i = 0; i < 3; ++i) {
    CHECK(Unwrap(store.Get("k", then)) == "old");
    CHECK(Unwrap(store.MultiGet(keys, then)[0]) == "old");
    CHECK(Unwrap(store.Get("k")) == "new");
    CHECK(Unwrap(store.MultiGet(keys)[0]) == "new");
  }
  const Statistics statistics = store.GetStatistics();
  CHECK(statistics.dram.row_hits + statistics.flash.row_hits == 5);
}

TEST_CASE_METHOD(RowPlace, "a multi-get over cached rows never tears a batch") {
  options.dram_cache_bytes = kMiB;
  Store store = Open();
  const std::vector<std::string_view> keys = {"a", "b", "c", "d", "e", "f", "g", "h"};
  std::atomic<int> reads = 0;
  std::atomic<int> torn = 0;
  std::atomic<bool> done = false;
  std::thread reader([&] {
    for (; !done; ++reads) {
      const std::vector<Result<std::string>> values = store.MultiGet(keys);
      for (const auto& value : values) torn += value.value_or("") != values[0].value_or("") ? 1 : 0;
    }
  });
  for (int version = 0; version < 1000; ++version) {
    Batch batch;
    if (version % 5 == 4) {
      batch.DeleteRange("a", "z");
    } else {
      for (const std::string_view key : keys) batch.Put(key, std::to_string(version));
    }
    CHECK_OK(store.Write(batch));
    for (const int seen = reads; version % 8 == 0 && reads < seen + 3;) std::this_thread::yield();
  }
  done = true;
  reader.join();
  CHECK(torn == 0);
  CHECK(store.GetStatistics().dram.row_hits > 0);
}

TEST_CASE_METHOD(RowPlace, "a table's policy decides its rows' place on flash") {
  Store store = Open();
  const Table table = Unwrap(store.CreateTable("t", {CachePolicy::kNone}));
  PutAll(store, table, "v");
  Check(store, table);
  CHECK(store.GetStatistics().flash.entries == 0);

  REQUIRE_OK(table.SetPolicy(CachePolicy::kKeep));
  Check(store, table);
  CHECK(store.GetStatistics().flash.entries > 0);
  CHECK(store.GetStatistics().flash.rows == 0);

  REQUIRE_OK(table.SetPolicy(CachePolicy::kDefault));
  Check(store, table);
  CHECK(Check(store, table) == kKeys);

  REQUIRE_OK(store.DropTable("t"));
  model.clear();
  CHECK(Check(store, Unwrap(store.CreateTable("t"))) == 0);
}

TEST_CASE_METHOD(RowPlace,
                 "a table that is kept once it is warm outlasts a flood, until it is not") {
  constexpr int kFloodKeys = 3000;
  options.flash.mode = GENERATE(FlashMode::kAuto, FlashMode::kBlocks);
  options.flash.devices[0].size_bytes = 4 * kMiB;
  options.block_bytes = 512;
  Store store = Open();
  const Table table = Unwrap(store.CreateTable("t"));
  std::mt19937_64 random(TestSeed());
  for (int i = 0; i < kFloodKeys; ++i) {
    std::string noise(4000, '\0');
    for (char& byte : noise) byte = static_cast<char>(random());
    REQUIRE(store.Put(KeyOf(i), noise).ok());
  }
  PutAll(store, table, "v");
  // Each pass hits what it has just cached, so that it reaches the main lane.
  const auto flood = [&store] {
    for (const uint64_t start = store.GetStatistics().flash.evicted;
         store.GetStatistics().flash.evicted < start + 3 * kFloodKeys;) {
      for (int i = 0; i < kFloodKeys; ++i) {
        for (const int back : {0, 0, 0, 0, 50}) {
          REQUIRE(store.Get(KeyOf((i + kFloodKeys - back) * 7 % kFloodKeys)).ok());
        }
      }
    }
  };
  const auto disk_reads_to_check = [&] {
    const uint64_t before = store.GetStatistics().disk.reads;
    Check(store, table);
    return store.GetStatistics().disk.reads - before;
  };
  const uint64_t cold_reads = disk_reads_to_check();
  REQUIRE(cold_reads > 10);

  REQUIRE_OK(table.SetPolicy(CachePolicy::kKeep));
  Check(store, table);
  flood();
  CHECK(disk_reads_to_check() <= cold_reads / 4);
  REQUIRE_OK(table.SetPolicy(CachePolicy::kDefault));
  CHECK(disk_reads_to_check() >= cold_reads / 2);
}

TEST_CASE_METHOD(RowPlace, "no rows are cached where data can vanish without a write") {
  options.rocksdb_options = "compaction_style=kCompactionStyleFIFO";
  options.dram_cache_bytes = kMiB;
  Warm();
  const Store store = Open();
  CHECK(Check(store) + Check(store) == 0);
  CHECK(store.GetStatistics().dram.row_hits == 0);
  CHECK(store.GetStatistics().flash.hits > 0);
}

TEST_CASE_METHOD(RowPlace, "RocksDB's tools can load the options of a store that caches rows") {
  Warm();
  rocksdb::DBOptions loaded;
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  CHECK(rocksdb::LoadLatestOptions(rocksdb::ConfigOptions(), home + "/db", &loaded, &families)
            .ToString() == "OK");
  CHECK(loaded.wal_filter == nullptr);
}

TEST_CASE_METHOD(RowPlace, "rows and blocks share one DRAM budget, which follows the work") {
  constexpr int kManyKeys = 20'000;
  options.flash.devices.clear();
  options.dram_cache_bytes = kMiB;
  options.block_bytes = 4096;
  Store store = Open();
  for (int i = 0; i < kManyKeys; ++i) REQUIRE(store.Put(KeyOf(i), std::string(200, 'v')).ok());
  REQUIRE_OK(store.Flush());

  std::mt19937_64 random(TestSeed());
  int found = 0;
  for (int i = 0; i < 40'000; ++i) found += store.Get(KeyOf(random() % 2500 * 8)).ok() ? 1 : 0;
  CHECK(found == 40'000);
  const DramStatistics for_gets = store.GetStatistics().dram;
  CHECK(for_gets.row_bytes > kMiB / 2);
  CHECK(for_gets.row_bytes + for_gets.block_bytes <= kMiB);

  Cursor cursor = store.NewCursor({.upper_bound = KeyOf(3000)});
  for (int pass = 0; pass < 400; ++pass) {
    for (cursor.Seek(KeyOf(pass % 4 == 0 ? 0 : 2500)); cursor.valid();) cursor.Next();
  }
  const DramStatistics for_scans = store.GetStatistics().dram;
  CHECK(for_scans.block_bytes > kMiB / 2);
  CHECK(for_scans.row_bytes + for_scans.block_bytes <= kMiB);
}

}  // namespace
}  // namespace warmstone
