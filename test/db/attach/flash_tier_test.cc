// <warmstone/rocksdb.h>, and the file system and secondary cache that are made by name.

#include <rocksdb/convenience.h>
#include <rocksdb/listener.h>
#include <rocksdb/secondary_cache.h>
#include <rocksdb/utilities/options_util.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "db/rocks/compat.h"
#include "test/db/attach/rig.h"

namespace warmstone {
namespace {

using Family = std::unique_ptr<rocksdb::ColumnFamilyHandle>;

constexpr uint64_t kFewReads = kRows / 100;
constexpr uint64_t kManyReads = kRows / 2;

Family CreateFamily(rocksdb::DB& db, const rocksdb::ColumnFamilyOptions& options,
                    const std::string& name) {
  rocksdb::ColumnFamilyHandle* family = nullptr;
  REQUIRE_DONE(db.CreateColumnFamily(options, name, &family));
  return Family(family);
}

struct TierRig : Rig {
  uint64_t WarmReads(rocksdb::DB& db, const std::string& mark, const Family& family = {}) const {
    CheckRows(db, mark, family.get());
    return DiskReadsOf([&] { CheckRows(db, mark, family.get()); });
  }

  bool FlashIsFree() const { return FlashTier::Open(FlashAt(FlashMode::kAuto)).ok(); }
};

template <typename Plugin>
rocksdb::Status Create(const std::string& uri, std::shared_ptr<Plugin>& plugin) {
  return Plugin::CreateFromString({}, uri, &plugin);
}

struct FlushCounter final : rocksdb::EventListener {
  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& /*file*/) override { ++files; }
  std::atomic<int> files = 0;
};

TEST_CASE_METHOD(TierRig, "attaching keeps the program's own Env, listeners and table options") {
  const FlashMode mode = GENERATE(FlashMode::kAuto, FlashMode::kVictim);
  rocksdb::Options options = PlainOptions();
  const auto listener = std::make_shared<FlushCounter>();
  options.listeners.push_back(listener);
  const FlashTier flash = Unwrap(FlashTier::Open(FlashAt(mode)));
  REQUIRE_OK(flash.Attach(options));
  {
    const Db db = OpenDb(options, path);
    Fill(*db, "a");
    CHECK(WarmReads(*db, "a") < kFewReads);
  }
  CHECK(listener->files == 1);
  const auto* kept = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  CHECK(kept->block_size == table.block_size);
  CHECK(kept->block_cache->GetCapacity() == dram_bytes);
  const Statistics statistics = flash.GetStatistics();
  CHECK(statistics.flash.hits > kRows);
  CHECK(statistics.disk.reads == disk->ReadDisk().reads);
  CHECK_CONTAINS(ReadWholeFile(path + "/LOG"),
                 "[warmstone] flash so far: " + std::to_string(statistics.flash.hits) + " hits");

  // The database is still a plain one.
  rocksdb::Options stored;
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  REQUIRE_DONE(rocksdb::LoadLatestOptions(rocksdb::ConfigOptions(), path, &stored, &families));
  CheckRows(*OpenDb({stored, families.at(0).options}, path), "a");
}

TEST_CASE_METHOD(TierRig, "the tier, its options and its database go in any order") {
  const FlashMode mode = GENERATE(FlashMode::kAuto, FlashMode::kVictim);
  Fill(*OpenDb(PlainOptions(), path), "a");
  std::array<int, 3> order = {0, 1, 2};
  do {
    std::optional flash(Unwrap(FlashTier::Open(FlashAt(mode))));
    std::optional options(PlainOptions());
    REQUIRE_OK(flash->Attach(*options));
    Db db = OpenDb(*options, path);
    for (const int next : order) {
      CHECK(FlashTier::Open(FlashAt(mode)).status().code() == StatusCode::kBusy);
      if (db != nullptr) CHECK(WarmReads(*db, "a") < kFewReads);
      if (next == 0) flash.reset();
      if (next == 1) options.reset();
      if (next == 2) db.reset();
    }
  } while (std::next_permutation(order.begin(), order.end()));
  CHECK(FlashIsFree());
}

TEST_CASE_METHOD(TierRig, "a database goes on when its tier is closed") {
  const FlashTier flash =
      Unwrap(FlashTier::Open(FlashAt(GENERATE(FlashMode::kAuto, FlashMode::kVictim))));
  rocksdb::Options options = PlainOptions();
  REQUIRE_OK(flash.Attach(options));
  const Db db = OpenDb(options, path);
  Fill(*db, "a");
  CHECK(WarmReads(*db, "a") < kFewReads);
  flash.Close();
  CHECK(FlashIsFree());
  Fill(*db, "b");
  REQUIRE_DONE(db->CompactRange({}, nullptr, nullptr));
  CHECK(WarmReads(*db, "b") > kManyReads);
}

TEST_CASE_METHOD(TierRig, "databases with the same names inside share one tier") {
  const FlashTier flash =
      Unwrap(FlashTier::Open(FlashAt(GENERATE(FlashMode::kAuto, FlashMode::kVictim))));
  std::vector<Db> dbs;
  std::vector<Family> families;
  for (const std::string name : {"one", "two"}) {
    rocksdb::Options options = PlainOptions();
    rocksdb::ColumnFamilyOptions further = PlainOptions();
    REQUIRE_OK(flash.Attach(options));
    REQUIRE_OK(flash.Attach(further));
    dbs.push_back(OpenDb(options, scratch / name));
    families.push_back(CreateFamily(*dbs.back(), further, "orders"));
    Fill(*dbs.back(), name, families.back().get());
  }
  CHECK(WarmReads(*dbs[0], "one", families[0]) < kFewReads);
  CHECK(WarmReads(*dbs[1], "two", families[1]) < kFewReads);
  families[0].reset();
  dbs[0].reset();
  CHECK(DiskReadsOf([&] { CheckRows(*dbs[1], "two", families[1].get()); }) < kFewReads);
}

TEST_CASE_METHOD(TierRig, "a column family's policy can change while it is open") {
  const FlashTier flash = Unwrap(FlashTier::Open(FlashAt(FlashMode::kAuto)));
  REQUIRE_OK(flash.SetPolicy("logs", CachePolicy::kNone));
  rocksdb::Options options = PlainOptions();
  REQUIRE_OK(flash.Attach(options));
  const Db db = OpenDb(options, path);
  const Family logs = CreateFamily(*db, options, "logs");
  Fill(*db, "a");
  Fill(*db, "b", logs.get());
  CHECK(WarmReads(*db, "b", logs) > kManyReads);
  CHECK(flash.GetStatistics().flash.admitted == 0);

  REQUIRE_OK(flash.SetPolicy("logs", CachePolicy::kKeep));
  CHECK(WarmReads(*db, "b", logs) < kFewReads);
  CHECK(WarmReads(*db, "a") < kFewReads);
  REQUIRE_OK(flash.SetPolicy("default", CachePolicy::kNone));
  CHECK(WarmReads(*db, "a") > kManyReads);
  CHECK(flash.SetPolicy("logs", static_cast<CachePolicy>(7)).code() ==
        StatusCode::kInvalidArgument);
}

TEST_CASE_METHOD(TierRig, "scopes of one tier give the same name different policies") {
  std::optional flash(Unwrap(FlashTier::Open(FlashAt(FlashMode::kAuto))));
  const std::array scopes = {flash->NewScope(), flash->NewScope()};
  flash.reset();
  REQUIRE_OK(scopes[0].SetPolicy("default", CachePolicy::kNone));
  std::vector<Db> dbs;
  for (const FlashTier& scope : scopes) {
    rocksdb::Options options = PlainOptions();
    REQUIRE_OK(scope.Attach(options));
    dbs.push_back(OpenDb(options, scratch / std::to_string(dbs.size())));
    Fill(*dbs.back(), "a");
  }
  CHECK(WarmReads(*dbs[0], "a") > kManyReads);
  CHECK(WarmReads(*dbs[1], "a") < kFewReads);
  CHECK(scopes[1].GetStatistics().disk.reads < kManyReads);
  scopes[0].Close();
  CHECK(FlashIsFree());
}

TEST_CASE_METHOD(TierRig, "what cannot be attached is refused, and left as it was") {
  const FlashMode mode = GENERATE(FlashMode::kAuto, FlashMode::kVictim);
  const FlashTier flash = Unwrap(FlashTier::Open(FlashAt(mode)));
  rocksdb::Options options = PlainOptions();
  options.allow_mmap_reads = true;
  CHECK_CONTAINS(flash.Attach(options).message(), "allow_mmap_reads");
  CHECK(options.env == env.get());
  CHECK(options.listeners.empty());

  options.allow_mmap_reads = false;
  REQUIRE_OK(flash.Attach(options));
  rocksdb::DBOptions database = options;
  rocksdb::ColumnFamilyOptions family = options;
  CHECK(flash.Attach(options).code() == StatusCode::kAlreadyExists);
  CHECK(flash.Attach(database).code() == StatusCode::kAlreadyExists);
  CHECK(flash.Attach(family).code() == StatusCode::kAlreadyExists);
  options.allow_mmap_reads = true;
  CHECK_CONTAINS(TryOpenDb(options, path).ToString(), "allow_mmap_reads");

  CHECK(flash.SetPolicy("default", CachePolicy::kNone).ok() == (mode != FlashMode::kVictim));
  CHECK(flash.NewSecondaryCache().ok() == (mode == FlashMode::kVictim));
  CHECK(FlashTier::Open({.devices = {{scratch / "tiny", 1}}}).status().code() ==
        StatusCode::kInvalidArgument);
}

TEST_CASE_METHOD(TierRig, "victims of an encrypted database are refused") {
  const auto encrypting = NewEncryptingEnv(env.get());
  rocksdb::ConfigOptions config;
  config.env = encrypting.get();
  std::shared_ptr<rocksdb::SecondaryCache> secondary;
  CHECK_CONTAINS(rocksdb::SecondaryCache::CreateFromString(config, Uri(), &secondary).ToString(),
                 "encrypted");

  const FlashTier flash = Unwrap(FlashTier::Open(FlashAt(FlashMode::kVictim)));
  rocksdb::Options options = PlainOptions();
  options.env = encrypting.get();
  CHECK_CONTAINS(flash.Attach(options).message(), "encrypted");

  options = PlainOptions();
  REQUIRE_OK(flash.Attach(options));
  const auto encrypting_later = NewEncryptingEnv(options.env);
  options.env = encrypting_later.get();
  CHECK_CONTAINS(TryOpenDb(options, path).ToString(), "encrypted");
}

TEST_CASE_METHOD(TierRig, "a tier without devices only counts") {
  const FlashTier flash =
      Unwrap(FlashTier::Open({.mode = GENERATE(FlashMode::kAuto, FlashMode::kVictim)}));
  rocksdb::Options options = PlainOptions();
  REQUIRE_OK(flash.Attach(options));
  const Db db = OpenDb(options, path);
  Fill(*db, "a");
  CHECK(WarmReads(*db, "a") > kManyReads);
  CHECK(flash.GetStatistics().disk.reads == disk->ReadDisk().reads);
}

TEST_CASE_METHOD(TierRig, "an unusable device is reported in the LOG, and changes no answer") {
  const Way way = GENERATE(Way::kAttached, Way::kFileSystemByName, Way::kVictim);
  flash_path = scratch / "not/mounted";
  rocksdb::Options options = PlainOptions();
  options.max_log_file_size = GENERATE(0 * kMiB, kMiB);  // RocksDB makes a rolling LOG otherwise.
  {
    const Db db = OpenDb(WithFlash(way, options), path);
    Fill(*db, "a");
    CheckRows(*db, "a");
  }
  CHECK_CONTAINS(ReadWholeFile(path + "/LOG"), flash_path);

  std::string heard;
  REQUIRE_OK(FlashTier::Open(FlashAt(FlashMode::kAuto),
                             [&](LogLevel, std::string_view line) { heard += line; }));
  CHECK_CONTAINS(heard, flash_path);
}

TEST_CASE_METHOD(TierRig, "bad settings in a name give a message and create nothing") {
  const std::string good = "id=warmstone;path=" + flash_path;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {good + ";size=8M;admision=all", "admission"},
      {good + ";size=8Q", "size"},
      {good + ";size=1M", "size"},
      {good, "size"},
      {good + ";size=8M;mode=rows", "mode"},
      {"id=warmstone;size=8M", "path"},
      {"warmstone", "path"},
  };
  std::shared_ptr<rocksdb::FileSystem> file_system;
  std::shared_ptr<rocksdb::SecondaryCache> secondary;
  for (const auto& [uri, word] : cases) {
    CHECK_CONTAINS(Create(uri, file_system).ToString(), word);
    CHECK_CONTAINS(Create(uri, secondary).ToString(), word);
  }
  CHECK_CONTAINS(Create(Uri() + ";mode=victim", file_system).ToString(), "mode");
  CHECK_CONTAINS(Create(Uri() + ";mode=blocks", secondary).ToString(), "mode");
  CHECK(!std::filesystem::exists(flash_path));

  // RocksDB hands out the object even so.
  rocksdb::Options options = PlainOptions();
  const auto broken = rocksdb::NewCompositeEnv(file_system);
  options.env = broken.get();
  CHECK_CONTAINS(TryOpenDb(options, path).ToString(), "mode");
}

TEST_CASE_METHOD(TierRig, "a path that is named twice is one cache") {
  Fill(*OpenDb(PlainOptions(), path), "a");
  CheckRows(*OpenDb(WithFlash(Way::kFileSystemByName, PlainOptions()), path), "a");
  std::shared_ptr<rocksdb::Env> first = named_env;
  {
    flash_path = scratch / "./flash/";
    const Db db = OpenDb(WithFlash(Way::kFileSystemByName, PlainOptions()), path);
    CHECK(DiskReadsOf([&] { CheckRows(*db, "a"); }) < kFewReads);
  }
  std::shared_ptr<rocksdb::SecondaryCache> secondary;
  CHECK_CONTAINS(Create(Uri() + ";admission=all", secondary).ToString(), "other flash settings");
  REQUIRE_DONE(Create(Uri(), secondary));

  first.reset();
  named_env.reset();
  CHECK(!FlashIsFree());
  secondary.reset();
  CHECK(FlashIsFree());
}

TEST_CASE_METHOD(TierRig, "a database that is refilled never gets the old one's blocks") {
  const Way way = GENERATE(Way::kAttached, Way::kFileSystemByName, Way::kVictim);
  for (const std::string mark : {"a", "b"}) {
    {
      const Db db = OpenDb(WithFlash(way, PlainOptions()), path);
      Fill(*db, mark);
      CHECK(WarmReads(*db, mark) < kFewReads);
    }
    std::filesystem::remove_all(path);
  }
}

}  // namespace
}  // namespace warmstone
