#include "db/victim/victim_cache.h"

#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>

#include <filesystem>

#include "db/store/core/store_environment.h"
#include "test/db/attach/rig.h"

namespace warmstone {
namespace {

struct VictimRig : Rig {
  void Reopen() {
    flash.reset();
    flash = Unwrap(FlashTier::Open(FlashAt(FlashMode::kVictim)));
  }

  std::shared_ptr<rocksdb::Cache> NewCache() const {
    rocksdb::LRUCacheOptions lru;
    lru.capacity = dram_bytes;
    lru.secondary_cache = Unwrap(flash->NewSecondaryCache());
    return rocksdb::NewLRUCache(lru);
  }

  rocksdb::Options OptionsWith(const std::shared_ptr<rocksdb::Cache>& block_cache) const {
    rocksdb::BlockBasedTableOptions with_cache = table;
    with_cache.block_cache = block_cache;
    rocksdb::Options options = PlainOptions();
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(with_cache));
    return options;
  }

  FlashStatistics Counts() const { return flash->GetStatistics().flash; }

  std::optional<FlashTier> flash;
};

TEST_CASE("keys that are unique only within a process are passed by") {
  const std::string word = "12345678";
  CHECK(VictimKey::From(word + word));
  CHECK(!VictimKey::From(std::string(8, '\0') + word));
  CHECK(!VictimKey::From(word));
  CHECK(!VictimKey::From(word + word + word));
}

TEST_CASE_METHOD(VictimRig, "victims are compressed, and outlive a restart") {
  Reopen();
  {
    const Db db = OpenDb(OptionsWith(NewCache()), path);
    Fill(*db, std::string(90, 'a'));
    CheckRows(*db, std::string(90, 'a'));
  }
  Reopen();
  CHECK(Counts().used_bytes < kRows * 100 / 2);
  const Db db = OpenDb(OptionsWith(NewCache()), path);
  CHECK(DiskReadsOf([&] { CheckRows(*db, std::string(90, 'a')); }) < kRows / 100);
}

TEST_CASE_METHOD(VictimRig, "blocks that never left DRAM are on flash after a restart") {
  dram_bytes = 8 * kMiB;
  const bool close_first = GENERATE(false, true);
  Fill(*OpenDb(PlainOptions(), path), "a");
  for (const bool warm : {false, true}) {
    Reopen();
    rocksdb::Options options = PlainOptions();
    REQUIRE_OK(flash->Attach(options));
    const Db db = OpenDb(options, path);
    CHECK((DiskReadsOf([&] { CheckRows(*db, "a"); }) < kRows / 100) == warm);
    CHECK(Counts().admitted == 0);
    if (close_first) flash->Close();
  }
}

TEST_CASE_METHOD(VictimRig, "column families that shared a block cache still share one") {
  Reopen();
  rocksdb::ColumnFamilyOptions first = PlainOptions();
  rocksdb::ColumnFamilyOptions second = first;
  rocksdb::ColumnFamilyOptions other = PlainOptions();
  const auto cache_of = [&](rocksdb::ColumnFamilyOptions& options) {
    REQUIRE_OK(flash->Attach(options));
    return options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>()->block_cache;
  };
  const auto shared = cache_of(first);
  CHECK(cache_of(second) == shared);
  CHECK(cache_of(other) != shared);
}

TEST_CASE_METHOD(VictimRig, "blobs of an earlier database are never taken for this one's") {
  for (const std::string mark : {"a", "b"}) {
    Reopen();
    rocksdb::Options options = OptionsWith(NewCache());
    options.enable_blob_files = true;
    options.blob_cache = NewCache();
    {
      const Db db = OpenDb(options, path);
      Fill(*db, mark);
      CheckRows(*db, mark);
      CHECK(DiskReadsOf([&] { CheckRows(*db, mark); }) < kRows / 10);
    }
    std::filesystem::remove_all(path);
  }
}

TEST_CASE_METHOD(VictimRig, "files that name no session are not cached outside a database") {
  table.checksum = rocksdb::kNoChecksum;
  const std::string file = scratch / "old.sst";
  for (const std::string mark : {"a", "b"}) {
    Reopen();
    rocksdb::Options options = OptionsWith(NewCache());
    options.compression = rocksdb::kNoCompression;
    rocksdb::SstFileWriter writer({}, options);
    REQUIRE_DONE(writer.Open(file));
    for (int row = 0; row < kRows; ++row) writer.Put(KeyOf(row), ValueOf(row, mark));
    REQUIRE_DONE(writer.Finish());
    std::string bytes = ReadWholeFile(file);
    bytes.replace(bytes.rfind("session.identity"), 16, "session.identitz");
    WriteWholeFile(file, bytes);

    rocksdb::SstFileReader reader(options);
    REQUIRE_DONE(reader.Open(file));
    const std::unique_ptr<rocksdb::Iterator> rows(reader.NewIterator({}));
    int right = 0;
    for (rows->SeekToFirst(); rows->Valid(); rows->Next()) {
      right += rows->value() == ValueOf(right, mark);
    }
    CHECK(right == kRows);
    CHECK(Counts().admitted == 0);
  }
}

#if !WARMSTONE_ROCKSDB_AT_LEAST(7, 9)
TEST_CASE_METHOD(VictimRig, "block_cache_compressed cannot mix its bytes with the blocks") {
  Reopen();
  table.block_cache_compressed = NewCache();
  const Db db = OpenDb(OptionsWith(NewCache()), path);
  Fill(*db, std::string(90, 'a'));
  for (int round = 0; round < 2; ++round) CheckRows(*db, std::string(90, 'a'));
  CHECK_CONTAINS(Unwrap(flash->NewSecondaryCache())->GetPrintableOptions(), "turned off");
}
#endif

#if WARMSTONE_ROCKSDB_AT_LEAST(8, 7)
TEST_CASE_METHOD(VictimRig, "the tiered cache saves compressed blocks, and gets them in batches") {
  const std::string mark(90, 'a');
  Fill(*OpenDb(PlainOptions(), path), mark);
  for (const bool warm : {false, true}) {
    Reopen();
    rocksdb::LRUCacheOptions lru;
    rocksdb::TieredCacheOptions tiers;
    tiers.cache_opts = &lru;
    tiers.total_capacity = 4 * kMiB;
    tiers.compressed_secondary_ratio = 0.5;
    tiers.nvm_sec_cache = Unwrap(flash->NewSecondaryCache());
    const Db db = OpenDb(OptionsWith(rocksdb::NewTieredCache(tiers)), path);

    std::vector<std::string> keys;
    for (int row = 0; row < kRows; row += 40) keys.push_back(KeyOf(row));
    std::vector<std::string> values;
    const uint64_t disk_reads = DiskReadsOf([&] {
      if (warm) db->MultiGet({}, {keys.begin(), keys.end()}, &values);
      CheckRows(*db, mark);
    });
    for (size_t i = 0; i < values.size(); ++i) CHECK(values[i] == ValueOf(40 * i, mark));
    CHECK((disk_reads < kRows / 100) == warm);
  }
}
#endif

struct StoreRig : Rig {
  StoreRig() {
    options.flash = FlashAt(FlashMode::kVictim);
    options.block_bytes = 1024;
  }

  static void Load(Store& store, const Table& into) {
    for (int row = 0; row < kRows; ++row) REQUIRE_OK(into.Put(KeyOf(row), ValueOf(row, "a")));
    REQUIRE_OK(store.Flush());
  }

  static uint64_t DiskReadsToCheck(const Store& store, const Table& from) {
    const uint64_t before = store.GetStatistics().disk.reads;
    for (int i = 0; i < kRows; ++i) {
      REQUIRE(Unwrap(from.Get(KeyOf(i * 149 % kRows))) == ValueOf(i * 149 % kRows, "a"));
    }
    return store.GetStatistics().disk.reads - before;
  }

  Options options;
};

TEST_CASE_METHOD(StoreRig, "a store's victims outlive a restart, with or without leaving DRAM") {
  options.dram_cache_bytes = GENERATE(kSmallDramBytes, 8 * kMiB);
  {
    Store store = Unwrap(Store::Open(path, options));
    Load(store, store.default_table());
    CHECK(DiskReadsToCheck(store, store.default_table()) > kRows / 20);
  }
  const Store store = Unwrap(Store::Open(path, options));
  CHECK(DiskReadsToCheck(store, store.default_table()) < kRows / 100);
  const Statistics statistics = store.GetStatistics();
  CHECK(statistics.flash.hits > kRows / 20);
  CHECK(statistics.flash.hits + statistics.dram.block_hits <= kRows);
}

TEST_CASE_METHOD(StoreRig, "a store keeps the victims of a table with policy none off flash") {
  Store store = Unwrap(Store::Open(path, options));
  const Table uncached = Unwrap(store.CreateTable("uncached"));
  Load(store, uncached);
  DiskReadsToCheck(store, uncached);
  REQUIRE_OK(uncached.SetPolicy(CachePolicy::kNone));
  DiskReadsToCheck(store, uncached);
  Cursor cursor = uncached.NewCursor();
  for (cursor.SeekToFirst(); cursor.valid();) cursor.Next();
  REQUIRE_OK(store.Close());
  CHECK(store.GetStatistics().flash.admitted == 0);
}

TEST_CASE_METHOD(StoreRig, "an encrypted store refuses to cache victims") {
  const auto encrypting = NewEncryptingEnv(env.get());
  CHECK_CONTAINS(
      OpenStore(path, options, {.file_system = encrypting->GetFileSystem()}).status().message(),
      "encrypted");
  CHECK(!std::filesystem::exists(flash_path));
}

}  // namespace
}  // namespace warmstone
