#include <algorithm>
#include <limits>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "bench/schema/dataset.h"
#include "bench/schema/sql.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

struct PurseByOwner {
  static constexpr TableSchema kTable = {.name = "purse_by_owner", .key_columns = 2};
  std::string owner;
  int64_t purse = 0;
};

struct Purse {
  static constexpr TableSchema kTable = {.name = "purse", .key_columns = 1};
  int64_t id = 0;
  std::string owner;
  int64_t cents = 0;
  auto IndexEntries() const { return std::tuple(PurseByOwner{owner, id}); }
};

constexpr Dataset kPurses = {"purses", 1, kTablesOf<Purse, PurseByOwner>};

struct Bank {
  Result<Workload> StartLoad(int64_t count, const Dataset& dataset = kPurses) {
    const auto insert = [](int64_t id, Dice& /*dice*/, Loader& loader) {
      loader.Insert(Purse{id, id % 2 == 0 ? "ann" : "anna", 100});
    };
    return NewLoad(store, dataset, {count}, {{count, 2, insert}});
  }

  std::shared_ptr<SchemaDatabase> Load(int64_t count) {
    Workload load = Unwrap(StartLoad(count));
    REQUIRE_OK(RunLoad(load, kPurses));
    return Unwrap(OpenDataset(store, kPurses, Durability::kBuffered)).database;
  }

  ScratchDirectory scratch;
  Store store = Unwrap(Store::Open(scratch / "db"));
};

std::vector<int64_t> PursesOf(SchemaDatabase& database, const std::string& owner) {
  std::vector<int64_t> ids;
  Sql sql(database);
  for (const PurseByOwner& entry : sql.Select<PurseByOwner>({owner})) ids.push_back(entry.purse);
  REQUIRE_OK(sql.status());
  return ids;
}

TEST_CASE("keys sort as their columns do, and rows read back") {
  Dice dice(TestSeed());
  std::vector<PurseByOwner> rows = {{"", std::numeric_limits<int64_t>::min()},
                                    {"", std::numeric_limits<int64_t>::max()}};
  for (int i = 0; i < 400; ++i) {
    std::string text(dice.Below(3), ' ');
    for (char& byte : text) byte = "\0\1\2a\xff"[dice.Below(5)];
    const auto bits = static_cast<int64_t>(dice.Next());
    rows.push_back({text, bits >> dice.Below(64)});
  }
  size_t misordered = 0;
  for (const PurseByOwner& a : rows) {
    const Purse purse = {a.purse, a.owner, a.purse};
    PurseByOwner entry_back;
    Purse purse_back;
    REQUIRE(DecodeRow(KeyOf(a).bytes(), "", entry_back));
    REQUIRE(DecodeRow(KeyOf(purse).bytes(), ValueOf(purse), purse_back));
    REQUIRE((entry_back.owner == a.owner && entry_back.purse == a.purse));
    REQUIRE((purse_back.owner == a.owner && purse_back.cents == a.purse));

    const Key prefix(a.owner);
    for (const PurseByOwner& b : rows) {
      const std::string key = KeyOf(b).bytes();
      misordered +=
          (KeyOf(a).bytes() < key) != (std::tie(a.owner, a.purse) < std::tie(b.owner, b.purse));
      misordered += (prefix.bytes() <= key && key < prefix.End()) != (a.owner == b.owner);
    }
  }
  CHECK(misordered == 0);
}

TEST_CASE("bytes that are cut short or run on are no row") {
  const PurseByOwner entry = {std::string("a\0b", 3), 70'000};
  const std::string key = KeyOf(entry).bytes();
  PurseByOwner row;
  for (size_t size = 0; size < key.size(); ++size) CHECK(!DecodeRow(key.substr(0, size), "", row));
  CHECK(!DecodeRow(key + "x", "", row));
  CHECK(!DecodeRow(key, "x", row));
}

TEST_CASE_METHOD(Bank, "a transaction commits all its changes with their indexes, or none") {
  const auto database = Load(4);
  const bool commit = GENERATE(true, false);
  {
    Sql sql(*database);
    Sql before(*database, Sql::View::kSnapshot);
    sql.Update<Purse>({0}, [](Purse& row) { row.owner = "bob"; });
    CHECK(sql.Update<Purse>({0}, [](Purse& row) { ++row.cents; }).owner == "bob");
    sql.Delete(sql.Get<Purse>({1}));
    sql.Insert(Purse{9, "ann", 5});
    CHECK(!sql.Find<Purse>({1}));
    CHECK(PursesOf(*database, "bob").empty());
    if (commit) REQUIRE_OK(sql.Commit());
    CHECK(before.Get<Purse>({0}).cents == 100);
    CHECK(before.Select<Purse>().Last().value_or(Purse()).id == 3);
  }
  using Ids = std::vector<int64_t>;
  CHECK(PursesOf(*database, "ann") == (commit ? Ids{2, 9} : Ids{0, 2}));
  CHECK(PursesOf(*database, "anna") == (commit ? Ids{3} : Ids{1, 3}));
  Sql sql(*database);
  CHECK(sql.Update<Purse>({0}, [](Purse& /*row*/) {}).cents == (commit ? 101 : 100));
  CHECK(sql.Select<Purse>({2}, {3}).ToVector().size() == 2);
}

TEST_CASE_METHOD(Bank, "a transaction that has failed writes nothing") {
  const auto database = Load(4);
  Sql sql(*database);
  sql.Update<Purse>({2}, [](Purse& row) { row.cents = 0; });
  SECTION("a missing row") {
    sql.Get<Purse>({7});
    CHECK_CONTAINS(sql.Commit().message(), "of purse is missing");
  }
  SECTION("a malformed row") {
    REQUIRE_OK(database->table("purse").Put(Key(3).bytes(), "\x7f"));
    CHECK(sql.Select<Purse>().ToVector().size() == 3);
    CHECK_CONTAINS(sql.Commit().message(), "of purse is malformed");
  }
  CHECK(Sql(*database).Get<Purse>({2}).cents == 100);
}

TEST_CASE_METHOD(Bank, "concurrent transactions lose no update") {
  constexpr int kThreads = 8;
  constexpr int kTransfers = 300;
  const auto database = Load(3);
  std::vector<Status> statuses(kThreads);
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int t = 0; t < kThreads; ++t) {
      threads.emplace_back([&, t] {
        for (int i = 0; i < kTransfers && statuses[t].ok(); ++i) {
          Tally tally;
          statuses[t] = Sql::Transact(*database, tally, [&](Sql& sql) {
            sql.Update<Purse>({t % 2}, [](Purse& row) { --row.cents; });
            sql.Update<Purse>({2}, [](Purse& row) { ++row.cents; });
            std::this_thread::yield();
          });
        }
      });
    }
  }
  for (const Status& status : statuses) CHECK_OK(status);
  Sql sql(*database);
  CHECK(sql.Get<Purse>({0}).cents == 100 - kThreads / 2 * kTransfers);
  CHECK(sql.Get<Purse>({2}).cents == 100 + kThreads * kTransfers);
}

TEST_CASE_METHOD(Bank, "only a finished load counts, and it is not repeated") {
  Workload unfinished = Unwrap(StartLoad(100'000));
  Outcome outcome;
  REQUIRE_OK(unfinished.clients[0]->Issue(kUnlimitedOps, outcome));
  REQUIRE(outcome.tally.ops > 100);
  CHECK(OpenDataset(store, kPurses).not_found());

  CHECK(PursesOf(*Load(6), "ann").size() == 3);
  CHECK(PursesOf(*Load(20), "ann").size() == 3);
  CHECK(Unwrap(OpenDataset(store, kPurses)).size[0] == 6);
  CHECK(StartLoad(6, {"purses", 2, kPurses.tables}).status().code() == StatusCode::kNotSupported);
}

TEST_CASE_METHOD(Bank, "a load leaves somebody else's table alone") {
  const Table theirs = Unwrap(store.CreateTable("purse"));
  REQUIRE_OK(theirs.Put("key", "value"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(StartLoad(4).status().code() == StatusCode::kAlreadyExists);
  }
  CHECK(Unwrap(theirs.Get("key")) == "value");
}

}  // namespace
}  // namespace warmstone
