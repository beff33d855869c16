#include <atomic>
#include <chrono>
#include <filesystem>

#include "db/store/core/access.h"
#include "db/store/core/store_state.h"
#include "db/store/metadata/stored_options.h"
#include "test/db/operations/rig.h"
#include "test/db/transactions/threads.h"

namespace warmstone {
namespace {

using std::chrono::hours;

struct ExpiryRig : OperationsRig {
  ExpiryRig() {
    environment.wall_clock = [now = now] { return now->load(); };
    options.dram_cache_bytes = kMiB;
    options.flash.admission = Admission::kAll;
    Reopen();
    table = Unwrap(store->CreateTable("sessions", {.expire_after = hours(10)}));
  }

  void ReopenSessions() {
    Reopen();
    table = Unwrap(store->OpenTable("sessions"));
  }
  void SetHour(int hour) const { *now = start + hours(hour); }
  uint64_t file_bytes() const { return store->GetStatistics().database.file_bytes; }

  // In every way that a store can be read.
  static void CheckRows(Store& reader, const Rows& expected, const Snapshot& snapshot = {}) {
    const Table sessions = Unwrap(reader.OpenTable("sessions"));
    CHECK(RowsOf(sessions.NewCursor({.snapshot = snapshot})) == expected);
    Transaction transaction = reader.NewTransaction();
    CHECK(RowsOf(transaction.NewCursor(sessions)) == expected);
    Cursor cursor = sessions.NewCursor({.snapshot = snapshot});
    size_t backwards = 0;
    for (cursor.SeekToLast(); cursor.valid(); cursor.Prev()) ++backwards;
    CHECK(backwards == expected.size());
    const std::vector<std::string_view> keys = {"early", "lasting", "late", "loaded", "usual"};
    const std::vector<Result<std::string>> values = sessions.MultiGet(keys, {snapshot});
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::string key(keys[i]);
      const std::string value = expected.contains(key) ? expected.at(key) : "absent";
      CHECK(values[i].value_or("absent") == value);
      CHECK(sessions.Get(key, {snapshot}).value_or("absent") == value);
    }
  }

  // The year 2100, far past what 32 bits hold.
  const ExpiryTime start{std::chrono::seconds(4'102'444'800)};
  const std::shared_ptr<std::atomic<ExpiryTime>> now =
      std::make_shared<std::atomic<ExpiryTime>>(start);
};

TEST_CASE_METHOD(ExpiryRig, "an expired row is in no cache, cursor, snapshot, follower or backup") {
  Rows alive = {{"early", ""},
                {"lasting", "for good"},
                {"late", std::string(40'000, 'v')},
                {"loaded", "4"},
                {"usual", "5"}};
  REQUIRE_OK(table.PutUntil("early", alive["early"], start + hours(1)));
  Batch batch;
  batch.PutUntil(table, "lasting", alive["lasting"], kNeverExpires);
  batch.Put(table, "usual", alive["usual"]);
  REQUIRE_OK(store->Write(batch));
  REQUIRE_OK(store->Transact([&](Transaction& transaction) {
    transaction.PutUntil(table, "late", alive["late"], start + hours(20));
    transaction.PutUntil(table, "past", "", start);
    CHECK(transaction.Get(table, "past").not_found());
    return Status();
  }));
  BulkLoad load = table.NewBulkLoad();
  REQUIRE_OK(load.Add("loaded", alive["loaded"]));
  REQUIRE_OK(load.Commit());
  REQUIRE_OK(store->Backup(scratch / "backup"));
  REQUIRE_OK(Store::Restore(scratch / "backup", scratch / "restored"));
  Store restored = Unwrap(OpenStore(scratch / "restored", {}, environment));
  Store follower = Unwrap(OpenStore(path, FollowerOptions(), environment));
  const Snapshot snapshot = Unwrap(store->NewSnapshot());
  const auto check = [&] {
    for (Store* reader : {&*store, &restored, &follower}) CheckRows(*reader, alive);
    CheckRows(*store, alive, snapshot);
  };
  check();
  SetHour(1);
  alive.erase("early");
  check();
  SetHour(10);
  alive.erase("usual");
  alive.erase("loaded");
  check();
  REQUIRE_OK(store->Compact());
  check();

  SetHour(20);
  options.dram_cache_bytes = 0;
  ReopenSessions();
  CHECK(table.expire_after() == hours(10));
  CHECK(flash().rows > 0);
  CheckRows(*store, {{"lasting", "for good"}});
}

TEST_CASE_METHOD(ExpiryRig, "a clock that goes back brings no row back, and loses none") {
  REQUIRE_OK(table.Put("usual", "value"));
  REQUIRE_OK(store->Flush());
  for (int reads = 0; reads < 3; ++reads) REQUIRE_OK(table.Get("usual"));
  SetHour(11);
  REQUIRE_OK(store->Compact());
  SetHour(0);
  CheckRows(*store, {});
  CHECK_CONTAINS(MessageOf(table.PutUntil("early", "", start + hours(1))), "clock has gone back");
  REQUIRE_OK(table.Put("late", "value"));
  CheckRows(*store, {{"late", "value"}});
  ReopenSessions();
  CheckRows(*store, {{"late", "value"}});
  CHECK_OK(table.PutUntil("early", "", start + hours(1)));
}

TEST_CASE_METHOD(ExpiryRig, "a cursor goes on from a row that has expired and been dropped") {
  const bool forward = GENERATE(true, false);
  for (const char* key : {"a", "z"}) REQUIRE_OK(table.PutUntil(key, "stays", kNeverExpires));
  REQUIRE_OK(table.Put("m", std::string(1000, 'v')));
  Cursor cursor = table.NewCursor();
  cursor.Seek("m");
  SetHour(10);
  REQUIRE_OK(store->Compact());
  internal::Access::StateOf(*store)->leases->ParkAll();
  CHECK(cursor.value() == std::string(1000, 'v'));
  CHECK(cursor.expires_at() == start + hours(10));
  forward ? cursor.Next() : cursor.Prev();
  CHECK(cursor.key() == (forward ? "z" : "a"));
}

TEST_CASE_METHOD(ExpiryRig, "a transaction's cursor skips a row that expires just ahead of it") {
  REQUIRE_OK(table.Put("stored", ""));
  Transaction transaction = store->NewTransaction();
  transaction.PutUntil(table, "own", "", kNeverExpires);
  Cursor cursor = transaction.NewCursor(table);
  cursor.SeekToFirst();
  SetHour(10);
  cursor.Next();
  CHECK(!cursor.valid());
}

TEST_CASE_METHOD(ExpiryRig, "nothing commits under a lease that has expired") {
  const int way = GENERATE(0, 1, 2);
  int hour = 0;
  int runs = 0;
  const auto work_for = [&](int hours_of_work) {
    return store->Transact([&](Transaction& transaction) {
      ++runs;
      REQUIRE_OK(table.Put("lease", ""));
      if (way == 0) CHECK_OK(transaction.Get(table, "lease"));
      if (way == 1)
        CHECK_OK(transaction.MultiGet(table, std::vector<std::string_view>{"lease"})[0]);
      if (way == 2) CHECK(RowsOf(transaction.NewCursor(table)).size() == 1);
      SetHour(hour += hours_of_work);
      transaction.Put("work", std::to_string(hours_of_work));
      return Status();
    });
  };
  CHECK_OK(work_for(9));
  CHECK(runs == 1);
  CHECK_CONTAINS(work_for(10).message(), "keep expiring");
  CHECK(Unwrap(store->Get("work")) == "9");
}

TEST_CASE_METHOD(ExpiryRig, "the space of expired rows comes back without another write") {
  options.rocksdb_options = "target_file_size_base=1M";
  ReopenSessions();
  for (int row = 0; row < 4000; row += 10)
    REQUIRE(table.PutUntil(Key(row), Value(row), kNeverExpires).ok());
  REQUIRE_OK(store->Compact());
  const uint64_t lasting_bytes = file_bytes();
  for (int first = 1; first < 10; ++first) Fill(table, first, 4000, 10);
  SECTION("in the last level, after a restart") {
    REQUIRE_OK(store->Compact());
    ReopenSessions();
  }
  SECTION("above it") { REQUIRE_OK(store->Flush()); }
  SECTION("in the write buffer") {}
  int hour = 10;
  CHECK(ComesTrue([&] {
    SetHour(++hour);
    return file_bytes() + store->GetStatistics().dram.write_buffer_bytes < 2 * lasting_bytes;
  }));
  CHECK(RowsOf(table.NewCursor()).size() == 400);
  CHECK(ReadWholeFile(path + "/" +
                      Unwrap(NewestOptionsFile(internal::Access::StateOf(*store)->directory)))
            .find("periodic_compaction_seconds=2592000") == std::string::npos);
}

TEST_CASE_METHOD(ExpiryRig, "tables keep their kind when the WARMSTONE file is lost") {
  REQUIRE_OK(table.PutUntil("lasting", "value", kNeverExpires));
  REQUIRE_OK(Unwrap(store->CreateTable("views", {.counters = true})).Add("home", 3));
  REQUIRE_OK(store->Close());
  SECTION("to damage") {
    WriteWholeFile(path + "/WARMSTONE", "damaged");
    REQUIRE_OK(Store::Repair(path));
  }
  SECTION("in a copy of RocksDB's files alone") {
    for (const auto& [name, contents] : FilesOf(path)) {
      if (name.starts_with("WARMSTONE")) std::filesystem::remove(path + "/" + name);
    }
  }
  ReopenSessions();
  CheckRows(*store, {{"lasting", "value"}});
  CHECK(table.expire_after() == hours(10));
  CHECK(Unwrap(Unwrap(store->OpenTable("views")).GetCounter("home")) == 3);
  // The first release refuses this version.
  CHECK(ReadWholeFile(path + "/WARMSTONE").starts_with("warmstone 3\n"));
}

TEST_CASE_METHOD(ExpiryRig, "only a table with expiry takes a time") {
  CHECK_CONTAINS(MessageOf(store->default_table().PutUntil("key", "", start)), "expire_after");
  CHECK_CONTAINS(MessageOf(store->CreateTable("bad", {.expire_after = hours(-1)})), "negative");
  const Table optional =
      Unwrap(store->CreateTable("optional", {.expire_after = std::chrono::seconds::max()}));
  REQUIRE_OK(optional.Put("key", "value"));
  Cursor cursor = optional.NewCursor();
  cursor.SeekToFirst();
  CHECK(cursor.value() == "value");
  CHECK(cursor.expires_at() == kNeverExpires);
}

}  // namespace
}  // namespace warmstone
