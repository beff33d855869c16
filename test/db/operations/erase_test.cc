#include <atomic>
#include <thread>

#include "db/rows/cache/row_cache.h"
#include "db/store/metadata/flash_key.h"
#include "test/db/operations/rig.h"
#include "test/support/copy_directory.h"
#include "test/support/failing_disk.h"
#include "test/support/seed.h"
#include "test/support/volatile_file_system.h"

namespace warmstone {
namespace {

// Ann's keys and values each hold a mark, and lie between those of others.
struct EraseRig : OperationsRig {
  static constexpr int kRowsOfEach = 12;
  static constexpr std::string_view kKeyMark = "ANNS-SUBJECT";
  static constexpr std::string_view kValueMark = "ANNS-LETTER";

  EraseRig() { options.flash.admission = Admission::kAll; }

  static std::string KeyOf(const std::string& user, int row) {
    return user + "/" + std::to_string(row) + std::string(user == "ann" ? kKeyMark : "");
  }
  static std::string ValueOf(const std::string& user, int row) {
    return std::string(user == "ann" ? kValueMark : "") +
           std::string(row % 2 == 0 ? 20'000 : 100, user[1]);
  }
  void WriteAll() {
    for (const std::string user : {"abe", "ann", "bob"}) {
      for (int row = 0; row < kRowsOfEach; ++row)
        REQUIRE_OK(table.Put(KeyOf(user, row), ValueOf(user, row)));
    }
  }
  // With copies in every kind of file, some of rows that have been deleted before.
  void Prepare() {
    WriteAll();
    REQUIRE_OK(store->Flush());
    BulkLoad load = table.NewBulkLoad();
    REQUIRE_OK(load.Add(KeyOf("ann", 100), ValueOf("ann", 100)));
    REQUIRE_OK(load.Commit());
    REQUIRE_OK(table.Delete(KeyOf("ann", 2)));
    REQUIRE_OK(table.Compact({KeyOf("ann", 2), KeyOf("ann", 3)}));
    for (int row = 3; row < kRowsOfEach; ++row) REQUIRE_OK(table.Get(KeyOf("ann", row)));
    REQUIRE_OK(table.Put(KeyOf("ann", 101), ValueOf("ann", 101), kDurableWrite));
  }

  // The names of the files that have a mark, in any spelling that RocksDB has for keys.
  static std::string FilesWithMarks(const std::string& directory) {
    std::string names;
    for (const auto& [name, bytes] : FilesOf(directory)) {
      for (const std::string& mark : {std::string(kKeyMark), std::string(kValueMark),
                                      rocksdb::Slice(kKeyMark).ToString(true)}) {
        if (bytes.find(mark) != std::string::npos) names += name + " ";
      }
    }
    return names;
  }
  void CheckOthersAreWhole() const {
    for (const std::string user : {"abe", "bob"}) {
      for (int row = 0; row < kRowsOfEach; ++row) {
        if (table.Get(KeyOf(user, row)).value_or("") != ValueOf(user, row))
          FAIL("lost " << KeyOf(user, row));
      }
    }
  }
  void CheckErased() const {
    INFO(FilesWithMarks(path));
    CHECK(FilesWithMarks(path).empty());
    CHECK(RowsOf(table.NewCursor()).size() == 2 * kRowsOfEach);
    CHECK(table.Get(KeyOf("ann", 5)).not_found());
    CheckOthersAreWhole();
    CHECK(Unwrap(store->Check()).sound());
  }

  const KeyRange ann{"ann/", "ann0"};
};

TEST_CASE_METHOD(EraseRig, "an erase leaves no copy in any file, and the rest whole") {
  const bool is_placed = GENERATE(false, true);
  if (is_placed) options.wal_directory = scratch / "placed";
  Reopen();
  if (is_placed) table = Unwrap(store->CreateTable("mail", {.directory = scratch / "placed"}));
  Prepare();
  REQUIRE_OK(store->Backup(scratch / "before"));
  REQUIRE_OK(table.Put(KeyOf("ann", 102), "logged"));
  std::filesystem::create_hard_link(
      std::filesystem::canonical(path + "/" + FilesOf(path, ".blob").begin()->first),
      scratch / "link");
  const std::string linked = ReadWholeFile(scratch / "link");
  for (const char* kind : {".sst", ".blob", ".log", "MANIFEST"})
    CHECK_CONTAINS(FilesWithMarks(path), kind);

  const EraseResult result = Unwrap(table.Erase(ann));
  CHECK(result.blob_files == 1);
  CHECK(result.blob_file_bytes == linked.size());
  CHECK((ReadWholeFile(scratch / "link") == linked));
  CheckErased();
  for (const auto& entry :
       std::filesystem::directory_iterator(scratch / (is_placed ? "placed" : "db"))) {
    if (entry.is_directory()) CHECK(FilesWithMarks(entry.path()).empty());
  }
  CHECK(Unwrap(table.Erase(ann)).blob_files == 0);
  REQUIRE_OK(store->Backup(scratch / "after", {.since = scratch / "before"}));
  CHECK(FilesWithMarks(scratch / "after").empty());

  REQUIRE_OK(store->Flush());
  const std::string name(table.name());
  options.read_only = GENERATE(false, true);
  Reopen();
  table = Unwrap(store->OpenTable(name));
  CheckErased();
}

TEST_CASE_METHOD(EraseRig, "the directory cannot decrypt what flash had of an erased range") {
  Reopen();
  Prepare();
  const Directory home(*rocksdb::FileSystem::Default(), path);
  const std::string old_key = Unwrap(ReadFlashKey(home));
  store.reset();
  ReplaceWithCopy(scratch / "old_flash", scratch / "flash");
  const auto can_read_row = [&](const std::string& key) {
    ReplaceWithCopy(scratch / "searched", scratch / "old_flash");
    const auto flash = Unwrap(FlashCache::Open({.devices = {{scratch / "searched", 8 * kMiB}}},
                                               {.owner_caches_rows = true}));
    RowCache rows(0, flash, {key, "rows"});
    return rows.IsOnFlash({0, KeyOf("ann", 5)});
  };
  REQUIRE(can_read_row(old_key));

  // Also if the flash is not there at the time.
  if (GENERATE(false, true)) options.flash = {};
  Reopen();
  const Rows table_files = FilesOf(path, ".sst");
  REQUIRE_OK(table.Erase(ann));
  CHECK(flash().rows == 0);
  store.reset();
  CHECK(!can_read_row(ReadFlashKey(home).value_or("none")));
  // The secret of a table file's blocks is made from this.
  for (const auto& [name, bytes] : table_files) {
    const std::string salt = bytes.substr(bytes.rfind("warmstone.salt") + 14, 32);
    for (const auto& [other, contents] : FilesOf(path))
      CHECK(contents.find(salt) == std::string::npos);
  }
}

TEST_CASE_METHOD(EraseRig, "an erase says what is in its way, and succeeds once that has gone") {
  Reopen();
  Prepare();
  const auto check_busy = [&](const std::string& words) {
    const Result<EraseResult> refused = table.Erase(ann);
    CHECK(CodeOf(refused) == StatusCode::kBusy);
    CHECK_CONTAINS(MessageOf(refused), words);
  };
  std::optional<Store> follower;
  SECTION("a snapshot") {
    const Snapshot snapshot = Unwrap(store->NewSnapshot());
    check_busy("snapshot");
    CHECK(Unwrap(table.Get(KeyOf("ann", 4), {snapshot})) == ValueOf("ann", 4));
  }
  SECTION("a cursor") {
    Cursor cursor = table.NewCursor();
    check_busy("cursor");
    const auto rows = RowsOf(std::move(cursor));
    CHECK(rows.size() == 3 * kRowsOfEach + 1);
  }
  SECTION("a follower") {
    follower = Unwrap(Store::Open(path, FollowerOptions()));
    check_busy("follower");
    CHECK(Unwrap(follower->Get(KeyOf("ann", 4))) == ValueOf("ann", 4));
    REQUIRE_OK(follower->CatchUp());
  }
  SECTION("a backup") {
    const auto erase_meanwhile = [&](uint64_t, uint64_t) {
      check_busy("backup");
      return false;
    };
    CHECK(CodeOf(store->Backup(scratch / "backup", {.progress = erase_meanwhile})) ==
          StatusCode::kCancelled);
  }
  SECTION("what a repair has kept") {
    std::filesystem::create_directory(path + "/WARMSTONE.damaged-1");
    check_busy("WARMSTONE.damaged-1");
    std::filesystem::remove(path + "/WARMSTONE.damaged-1");
  }
  REQUIRE_OK(table.Erase(ann));
  CheckErased();
}

TEST_CASE_METHOD(EraseRig, "an erase finds the large values of rows that a repair has given up") {
  Reopen();
  REQUIRE_OK(table.Put("zed", ValueOf("zed", 0)));
  REQUIRE_OK(store->Flush());
  REQUIRE_OK(table.Put(KeyOf("ann", 0), ValueOf("ann", 0)));
  store.reset();
  std::filesystem::remove(path + "/" + FilesOf(path, ".sst").rbegin()->first);
  std::filesystem::remove_all(Unwrap(Store::Repair(path, options)).kept_directory);
  Reopen();
  REQUIRE_OK(store->Backup(scratch / "backup"));
  store.reset();
  REQUIRE_OK(Store::Destroy(path));
  REQUIRE_OK(Store::Restore(scratch / "backup", path));
  Reopen();
  CHECK(Unwrap(table.Erase(ann)).blob_files == 1);
  CHECK(FilesWithMarks(path).empty());
}

TEST_CASE_METHOD(EraseRig,
                 "an erase drops its own bounds, also above a level that lacks the range") {
  options.rocksdb_options += ";level_compaction_dynamic_level_bytes=false";
  Reopen();
  BulkLoad load = table.NewBulkLoad();  // It goes to the last level.
  for (const char* key : {"abe", "bob"}) REQUIRE_OK(load.Add(key, ""));
  REQUIRE_OK(load.Commit());
  REQUIRE_OK(table.Put(KeyOf("ann", 1), ""));
  if (GENERATE(false, true)) REQUIRE_OK(table.Delete(KeyOf("ann", 1)));
  REQUIRE_OK(table.Erase({KeyOf("ann", 1), KeyOf("ann", 1) + '\0'}));
  CHECK(FilesWithMarks(path).empty());
}

TEST_CASE_METHOD(EraseRig, "an erase succeeds while other tables take writes") {
  Reopen();
  const Table first = store->default_table();
  table = Unwrap(store->CreateTable("mail"));
  Prepare();
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && first.Put("busy", "").ok() && table.Delete("busy").ok()) {
    }
  });
  for (int round = 0; round < 3; ++round) CHECK_OK(table.Erase(ann));
  CheckErased();
}

TEST_CASE_METHOD(EraseRig, "erasing a hundredth rewrites less than a tenth") {
  constexpr int kRows = 25'000;
  Load(kRows);
  const Statistics before = store->GetStatistics();
  const EraseResult result = Unwrap(table.Erase({Key(kRows / 2), Key(kRows / 2 + kRows / 100)}));
  CHECK(store->GetStatistics().disk.bytes_written - before.disk.bytes_written <
        before.database.file_bytes / 10);
  CHECK(result.table_file_bytes < before.database.file_bytes / 10);
  CHECK(RowsOf(table.NewCursor()).size() == kRows / 100 * 99);
}

TEST_CASE_METHOD(EraseRig,
                 "large values that are written to the range during an erase stay readable") {
  Reopen();
  Prepare();
  std::atomic<int> rows = 0;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      while (!stop.stop_requested() && table.Put("ann/new" + Key(rows), ValueOf("new", 0)).ok()) {
        if (++rows % 8 == 0) static_cast<void>(store->Flush());
      }
    });
    for (int round = 0; round < 5; ++round) CHECK_OK(table.Erase(ann));
  }
  CHECK(FilesWithMarks(path).empty());
  for (const auto& [key, value] : RowsOf(table.NewCursor({ann.lower_bound, ann.upper_bound}))) {
    CHECK((value == ValueOf("new", 0)));
  }
  CheckOthersAreWhole();
}

TEST_CASE_METHOD(EraseRig, "an erase takes open ends, and refuses what makes no sense") {
  Reopen();
  WriteAll();
  CHECK(CodeOf(table.Erase({"b", "a"})) == StatusCode::kInvalidArgument);
  CHECK_OK(table.Erase({"ann", "ann"}));
  CHECK(CodeOf(Unwrap(Store::Open(path, FollowerOptions())).default_table().Erase(ann)) ==
        StatusCode::kNotSupported);
  REQUIRE_OK(table.Erase({.lower_bound = "ann"}));
  CHECK(RowsOf(table.NewCursor()).size() == kRowsOfEach);
  CHECK(FilesWithMarks(path).empty());
  REQUIRE_OK(table.Erase({}));
  CHECK(store->GetStatistics().database.file_bytes == 0);
}

TEST_CASE("a power loss or a disk error at any step of an erase loses no other row") {
  const bool loses_power = GENERATE(false, true);
  const uint64_t seed = TestSeed();
  const int stride = loses_power ? 2 : 5;
  bool struck = true;
  for (int step = static_cast<int>(seed % stride); struck; step += stride) {
    INFO("step " << step << ", seed " << seed);
    const ScratchDirectory aside;
    const auto volatile_disk = std::make_shared<VolatileFileSystem>(aside / "limbo");
    const auto failing_disk = std::make_shared<FailingDisk>(DiskFault::kWriteError);
    std::atomic<int> steps_left = -1;
    EraseRig rig;
    volatile_disk->before_step = [&] {
      if (steps_left-- != 0) return;
      volatile_disk->LosePower(seed + step, [&] { ReplaceWithCopy(aside / "dark", rig.path); });
    };
    rig.options.flash = {};
    rig.environment.file_system =
        loses_power ? std::shared_ptr<rocksdb::FileSystem>(volatile_disk) : failing_disk;
    rig.Reopen();
    rig.Prepare();
    steps_left = step;
    failing_disk->Fail(step, 1);
    static_cast<void>(rig.table.Erase(rig.ann));
    struck = steps_left.exchange(-1) < 0 || failing_disk->has_failed();
    failing_disk->Lift();
    if (loses_power && struck) {
      rig.store.reset();
      ReplaceWithCopy(rig.path, aside / "dark");
      rig.environment.file_system = failing_disk;
      rig.Reopen();
    }
    rig.CheckOthersAreWhole();
    REQUIRE_OK(rig.table.Erase(rig.ann));
    rig.CheckErased();
    rig.Reopen();
    rig.CheckErased();
  }
}

}  // namespace
}  // namespace warmstone
