// What a transaction sees, and which writes are a conflict.

#include <functional>
#include <random>
#include <stdexcept>

#include "test/db/operations/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

struct TransactionRig : OperationsRig {
  TransactionRig() {
    options.dram_cache_bytes = kMiB;
    Reopen();
    for (const char* key : {"b", "d", "f"}) REQUIRE_OK(table.Put(key, "old"));
  }

  StatusCode OutcomeAfter(const std::function<void(Transaction&)>& read,
                          const std::function<Status()>& write) {
    Transaction transaction = store->NewTransaction();
    read(transaction);
    REQUIRE_OK(write());
    transaction.Put("result", "written");
    const StatusCode code = transaction.Commit().code();
    CHECK(table.Get("result").ok() == (code == StatusCode::kOk));
    REQUIRE_OK(table.Delete("result"));
    return code;
  }

  // Every kind of write, to that key alone.
  std::function<Status()> WriteOf(int kind, const std::string& key) {
    return [=, this]() -> Status {
      if (kind == 0) return table.Put(key, "old");
      if (kind == 1) return table.Delete(key);
      if (kind == 2) return table.DeleteRange(key, key + '\0');
      if (kind == 3)
        return store->Transact([&](Transaction& other) { return other.Put(key, "new"), Status(); });
      BulkLoad load = table.NewBulkLoad();
      const Status added = load.Add(key, "new");
      return added.ok() ? load.Commit() : added;
    };
  }
};

TEST_CASE_METHOD(TransactionRig, "any write to what was read is a conflict, and no other is") {
  const int kind = GENERATE(range(0, 5));
  const auto check = [&](const std::function<void(Transaction&)>& read, const char* spared,
                         const char* touched) {
    CAPTURE(kind, spared, touched);
    CHECK(OutcomeAfter(read, WriteOf(kind, spared)) == StatusCode::kOk);
    CHECK(OutcomeAfter(read, WriteOf(kind, touched)) == StatusCode::kConflict);
    REQUIRE_OK(table.DeleteRange("a", "z"));
    for (const char* key : {"b", "d", "f"}) REQUIRE_OK(table.Put(key, "old"));
  };
  check([](Transaction& reader) { CHECK_OK(reader.Get("d")); }, "b", "d");
  check([](Transaction& reader) { CHECK(reader.Get("c").not_found()); }, "cc", "c");
  check(
      [](Transaction& reader) {
        reader.MultiGet(std::vector<std::string_view>{"a", "b"});
      },
      "c", "a");
  check([](Transaction& reader) { reader.NewCursor().Seek("c"); }, "e", "cc");
  check([](Transaction& reader) { reader.NewCursor().Seek("c"); }, "bb", "d");
  check([](Transaction& reader) { reader.NewCursor({.upper_bound = "g"}).SeekToLast(); }, "g",
        "ff");
  check([](Transaction& reader) { reader.NewCursor().SeekForPrev("e"); }, "c", "e");
  check([](Transaction& reader) { CHECK(RowsOf(reader.NewCursor({"g", "k"})).empty()); }, "k", "g");
  CHECK(store->GetStatistics().transactions.conflicts == 8);
}

TEST_CASE_METHOD(TransactionRig,
                 "the same key in another table, or a blind write, is no conflict") {
  const Table other = Unwrap(store->CreateTable("other"));
  CHECK(OutcomeAfter([&](Transaction& reader) { RowsOf(reader.NewCursor(other)); },
                     WriteOf(0, "b")) == StatusCode::kOk);
  CHECK(OutcomeAfter([](Transaction& writer) { writer.Put("b", "ours"); }, WriteOf(0, "b")) ==
        StatusCode::kOk);
  CHECK(Unwrap(table.Get("b")) == "ours");
}

TEST_CASE_METHOD(TransactionRig, "an erase waits for a transaction that has read its range") {
  Transaction transaction = store->NewTransaction();
  transaction.Put("copy", Unwrap(transaction.Get("d")));
  CHECK_CONTAINS(MessageOf(table.Erase({"c", "e"})), "a transaction");
  CHECK(CodeOf(transaction.Commit()) == StatusCode::kConflict);
  CHECK_OK(table.Erase({"c", "e"}));
}

TEST_CASE_METHOD(TransactionRig, "a transaction shows one moment, the latest that it can") {
  Transaction transaction = store->NewTransaction();
  Cursor cursor = transaction.NewCursor();
  cursor.SeekToFirst();
  // Past the number of writes that a cursor keeps track of.
  for (int writes = GENERATE(1, 50); writes > 0; --writes)
    REQUIRE_OK(table.Put("x" + std::to_string(writes), ""));
  REQUIRE_OK(table.Put("c", "ahead"));
  cursor.Next();
  CHECK(cursor.value() == "ahead");

  Batch batch;
  for (const char* key : {"b", "d", "e", "f"}) batch.Put(key, "new");
  REQUIRE_OK(store->Write(batch));
  REQUIRE_OK(table.Get("f"));  // Now it is cached.
  CHECK(Unwrap(transaction.Get("f")) == "old");
  CHECK(transaction.Get("e").not_found());
  cursor.Next();
  CHECK(cursor.value() == "old");
  CHECK_OK(transaction.Commit());
  CHECK(CodeOf(cursor.status()) == StatusCode::kInvalidArgument);
  CHECK(store->GetStatistics().database.snapshots == 0);
}

TEST_CASE_METHOD(TransactionRig, "reads and cursors see the transaction's own writes") {
  std::mt19937_64 random(TestSeed());
  const auto any_key = [&] {
    return std::string(random() % 3, static_cast<char>("\0abcde\xff"[random() % 7]));
  };
  Rows model = RowsOf(table.NewCursor());
  for (int round = 0; round < 60; ++round) {
    Transaction transaction = store->NewTransaction();
    CursorOptions bounds;
    if (random() % 2 == 0) bounds.lower_bound = any_key();
    if (random() % 2 == 0)
      bounds.upper_bound = std::max(any_key(), bounds.lower_bound.value_or(""));
    Cursor cursor = transaction.NewCursor(bounds);
    for (int step = 0; step < 60; ++step) {
      const std::string key = any_key();
      const uint64_t choice = random() % 16;
      if (choice < 4) transaction.Put(key, model[key] = std::to_string(random()));
      if (choice == 4) transaction.Delete(key), model.erase(key);
      if (choice == 5) {
        const std::string end = std::max(key, any_key());
        transaction.DeleteRange(key, end);
        model.erase(model.lower_bound(key), model.lower_bound(end));
      }
      REQUIRE(transaction.Get(key).value_or("none") == (model.contains(key) ? model[key] : "none"));

      const Rows visible(model.lower_bound(bounds.lower_bound.value_or("")),
                         bounds.upper_bound ? model.lower_bound(*bounds.upper_bound) : model.end());
      const auto before = [&](auto row) {
        return row == visible.begin() ? visible.end() : std::prev(row);
      };
      const std::string at(cursor.key());
      auto expected = visible.end();
      switch (random() % (cursor.valid() ? 12 : 4)) {
        case 0: cursor.SeekToFirst(), expected = visible.begin(); break;
        case 1: cursor.SeekToLast(), expected = before(visible.end()); break;
        case 2: cursor.Seek(key), expected = visible.lower_bound(key); break;
        case 3: cursor.SeekForPrev(key), expected = before(visible.upper_bound(key)); break;
        case 4:
        case 5:
        case 6:
        case 7: cursor.Prev(), expected = before(visible.lower_bound(at)); break;
        default: cursor.Next(), expected = visible.upper_bound(at);
      }
      REQUIRE(cursor.valid() == (expected != visible.end()));
      if (cursor.valid())
        REQUIRE((cursor.key() == expected->first && cursor.value() == expected->second));
    }
    REQUIRE_OK(transaction.Commit());
    REQUIRE(RowsOf(table.NewCursor()) == model);
  }
}

TEST_CASE_METHOD(TransactionRig, "a transaction that fails, or is not committed, writes nothing") {
  const Rows before = RowsOf(table.NewCursor());
  const auto outcome = [&](const std::function<void(Transaction&)>& spoil) {
    return store
        ->Transact([&](Transaction& transaction) {
          transaction.Put("b", "new");
          spoil(transaction);
          return Status();
        })
        .message();
  };
  const Table dropped = Unwrap(store->CreateTable("dropped"));
  const Store stranger = Unwrap(Store::Open(scratch / "stranger"));
  const std::string long_key(kMaxKeyBytes, 'k');
  CHECK_CONTAINS(outcome([&](Transaction& one) { CHECK(!one.Get(long_key + "k").ok()); }), "a key");
  CHECK_CONTAINS(outcome([&](Transaction& one) { one.Put(stranger.default_table(), "", ""); }),
                 "another store");
  CHECK_CONTAINS(outcome([&](Transaction& one) { one.Delete(Table(), ""); }), "empty");
  CHECK_CONTAINS(outcome([&](Transaction& one) { one.DeleteRange("b", "a"); }), "ends before");
  CHECK_CONTAINS(outcome([&](Transaction& one) { one.NewCursor({"b", "a"}); }), "below");
  CHECK_CONTAINS(outcome([&](Transaction& one) { CHECK(!one.Commit().ok()); }),
                 "commits by itself");
  CHECK_CONTAINS(outcome([&](Transaction& one) {
                   one.Put(dropped, "", "");
                   CHECK_OK(store->DropTable("dropped"));
                 }),
                 "has been dropped");
  CHECK_CONTAINS(outcome([&](Transaction& one) {
                   const std::string value(kMiB, 'v');
                   for (int row = 0; row < 64; ++row) one.Put(Key(row), value);
                 }),
                 "64 MiB");
  CHECK_CONTAINS(outcome([&](Transaction& one) {
                   for (int row = 0; row < 1100; ++row)
                     static_cast<void>(one.Get(long_key.substr(10) + Key(row)));
                 }),
                 "64 MiB");
  CHECK_THROWS_AS(outcome([](Transaction& /*one*/) { throw std::runtime_error("ours"); }),
                  std::runtime_error);
  CHECK(CodeOf(store->Transact([](Transaction& one) {
          one.Put("b", "new");
          return Status(StatusCode::kCancelled, "");
        })) == StatusCode::kCancelled);
  store->NewTransaction().Put("b", "new");
  CHECK(RowsOf(table.NewCursor()) == before);
}

TEST_CASE_METHOD(TransactionRig,
                 "a transaction may outlive its store, and a follower's only reads") {
  Store follower = Unwrap(Store::Open(path, FollowerOptions()));
  Transaction following = follower.NewTransaction();
  Transaction overtaken = store->NewTransaction();
  Cursor cursor = overtaken.NewCursor();
  cursor.SeekToFirst();
  REQUIRE_OK(table.Put("b", "new"));
  REQUIRE_OK(follower.CatchUp());
  CHECK(Unwrap(following.Get("b")) == "old");
  CHECK(RowsOf(following.NewCursor()).at("b") == "old");
  CHECK_OK(following.Commit());
  CHECK(CodeOf(follower.Transact([](Transaction& one) { return one.Delete("b"), Status(); })) ==
        StatusCode::kNotSupported);

  REQUIRE_OK(store->Close());
  CHECK(CodeOf(store->NewTransaction().Commit()) == StatusCode::kClosed);
  store.reset();
  CHECK(!cursor.valid());
  CHECK(CodeOf(overtaken.Get("d")) == StatusCode::kClosed);
  CHECK(CodeOf(overtaken.Commit()) == StatusCode::kClosed);
}

}  // namespace
}  // namespace warmstone
