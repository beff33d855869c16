// Random work on a store, checked against maps; and many threads at once.

#include <atomic>
#include <iterator>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "test/db/store_helpers.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using Tables = std::map<std::string, Rows>;

class ModelCheck {
 public:
  ModelCheck(std::string path, Options options)
      : path_(std::move(path)), options_(std::move(options)) {}

  void Step() {
    const uint64_t dice = Below(1000);
    if (dice < 500) return WriteBatch();
    if (dice < 750) return ReadKeys();
    if (dice < 950) return Walk();
    if (dice < 970) return TakeSnapshot();
    if (dice < 980) return CreateOrDropTable();
    if (dice < 993) {
      REQUIRE_OK(store_.Flush());
    } else if (dice < 997) {
      REQUIRE_OK(store_.Compact());
    } else {
      Reopen();
    }
  }

  void Reopen() {
    REQUIRE_OK(store_.Close());
    store_ = Unwrap(Store::Open(path_, options_));
    moments_.clear();
    Tables found;
    for (const std::string& name : store_.TableNames())
      found[name] = RowsOf(Open(name).NewCursor());
    REQUIRE((found == now_));
  }

 private:
  struct Moment {
    Snapshot snapshot;
    Tables tables;
  };

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  std::string AnyKey() { return Below(200) == 0 ? "" : std::to_string(Below(300)); }
  std::string AnyTable() { return std::next(now_.begin(), Below(now_.size()))->first; }
  Table Open(const std::string& name) const { return Unwrap(store_.OpenTable(name)); }

  // The present, or one of the snapshots.
  std::pair<Snapshot, const Rows*> AnyViewOf(const std::string& table) {
    if (moments_.empty() || Below(2) == 0) return {{}, &now_[table]};
    Moment& moment = moments_[Below(moments_.size())];
    return {moment.snapshot, &moment.tables[table]};
  }

  void WriteBatch() {
    Batch batch;
    for (uint64_t changes = 1 + Below(5); changes > 0; --changes) {
      const std::string table = AnyTable();
      Rows& rows = now_[table];
      const std::string key = AnyKey();
      const uint64_t dice = Below(100);
      if (dice < 80) {
        rows[key] = std::to_string(random_()) + std::string(Below(300), 'v');
        batch.Put(Open(table), key, rows[key]);
      } else if (dice < 97) {
        rows.erase(key);
        batch.Delete(Open(table), key);
      } else {
        const std::string end = std::max(key, AnyKey());
        rows.erase(rows.lower_bound(key), rows.lower_bound(end));
        batch.DeleteRange(Open(table), key, end);
      }
    }
    REQUIRE_OK(store_.Write(batch, Below(20) == 0 ? kUnloggedWrite : WriteOptions()));
  }

  void ReadKeys() {
    const std::string table = AnyTable();
    const auto [snapshot, rows] = AnyViewOf(table);
    std::vector<std::string> keys(1 + Below(40));
    for (std::string& key : keys) key = AnyKey();
    const auto results =
        Open(table).MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()), {snapshot});
    const auto text = [](const auto& result) {
      return result.value_or(result.status().ToString());
    };
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::string expected = rows->contains(keys[i]) ? rows->at(keys[i]) : "Not found";
      REQUIRE(text(results.at(i)) == expected);
      if (i < 4) REQUIRE(text(Open(table).Get(keys[i], {snapshot})) == expected);
    }
  }

  void Walk() {
    const std::string table = AnyTable();
    const auto [snapshot, all_rows] = AnyViewOf(table);
    CursorOptions options{.snapshot = snapshot};
    if (Below(2) == 0) options.lower_bound = AnyKey();
    if (Below(2) == 0) options.upper_bound = std::max(options.lower_bound.value_or(""), AnyKey());
    const Rows rows(all_rows->lower_bound(options.lower_bound.value_or("")),
                    all_rows->lower_bound(options.upper_bound.value_or("past every key")));
    Cursor cursor = Open(table).NewCursor(options);
    WriteBatch();  // The cursor must not see it.
    auto at = rows.end();
    for (int moves = 0; moves < 20; ++moves) {
      at = MoveBoth(cursor, rows, at);
      REQUIRE(cursor.valid() == (at != rows.end()));
      if (cursor.valid()) REQUIRE((cursor.key() == at->first && cursor.value() == at->second));
    }
    REQUIRE_OK(cursor.status());
  }

  Rows::const_iterator MoveBoth(Cursor& cursor, const Rows& rows, Rows::const_iterator at) {
    const auto before = [&](auto row) { return row == rows.begin() ? rows.end() : std::prev(row); };
    const std::string key = AnyKey();
    switch (Below(12)) {
      case 0: cursor.SeekToFirst(); return rows.begin();
      case 1: cursor.SeekToLast(); return before(rows.end());
      case 2: cursor.Seek(key); return rows.lower_bound(key);
      case 3: cursor.SeekForPrev(key); return before(rows.upper_bound(key));
      case 4:
      case 5:
      case 6:
      case 7: cursor.Next(); return at == rows.end() ? at : std::next(at);
      default: cursor.Prev(); return at == rows.end() ? at : before(at);
    }
  }

  void TakeSnapshot() {
    if (moments_.size() == 3) moments_.erase(moments_.begin());
    moments_.push_back({Unwrap(store_.NewSnapshot()), now_});
  }

  void CreateOrDropTable() {
    const std::string name = "table " + std::to_string(Below(3));
    if (now_.erase(name) == 0) {
      REQUIRE_OK(store_.CreateTable(name, {static_cast<CachePolicy>(Below(3))}));
      now_[name] = {};
    } else {
      REQUIRE_OK(store_.DropTable(name));
      for (Moment& moment : moments_) moment.tables.erase(name);
    }
  }

  const std::string path_;
  const Options options_;
  std::mt19937_64 random_{TestSeed()};
  Store store_ = Unwrap(Store::Open(path_, options_));
  Tables now_ = {{"default", {}}};
  std::vector<Moment> moments_;
};

TEST_CASE("random work gives the answers of a map") {
  const ScratchDirectory scratch;
  Options options = GENERATE(false, true) ? WithFlash(scratch / "flash") : Options();
  options.write_buffer_bytes = 64 * kKiB;
  options.block_bytes = 512;
  ModelCheck check(scratch / "db", options);
  for (int step = 0; step < 4000; ++step) check.Step();
  check.Reopen();
}

// One kind of call, by number. Fails with kCorruption if it finds a batch torn.
Status UseStore(Store& store, size_t kind, int round) {
  const std::vector<std::string_view> keys = {"left", "right"};
  if (kind < 2) {
    Batch batch;
    for (const std::string_view key : keys) batch.Put(key, std::to_string(round));
    if (const Result<Table> table = store.OpenTable("brief"); table.ok())
      batch.Put(*table, "k", "");
    const Status status = store.Write(batch);
    return status.code() == StatusCode::kInvalidArgument ? Status() : status;  // Just dropped.
  }
  if (kind == 2) {
    const auto pair = store.MultiGet(keys);
    if (!pair[0].ok() || *pair[0] == pair[1].value_or("")) return pair[0].status();
    return {StatusCode::kCorruption, "torn batch"};
  }
  if (kind == 3) {
    Cursor cursor = store.NewCursor({.snapshot = store.NewSnapshot().value_or({})});
    for (cursor.SeekToLast(); cursor.valid();) cursor.Prev();
    return store.GetStatistics().writes > 0 ? cursor.status() : Status(StatusCode::kCorruption, "");
  }
  if (kind == 4) return round % 2 == 0 ? store.Flush() : store.Compact();
  if (kind == 5) {
    const Status status = store.OpenTable("brief").value_or({}).SetPolicy(
        round % 2 == 0 ? CachePolicy::kKeep : CachePolicy::kNone);
    return status.code() == StatusCode::kInvalidArgument ? store.Get("left").status() : status;
  }
  return round % 2 == 0 ? store.CreateTable("brief").status() : store.DropTable("brief");
}

TEST_CASE("closing beside every other call is safe") {
  for (int rounds_before_close = 0; rounds_before_close < 8; ++rounds_before_close) {
    const ScratchDirectory scratch;
    Store store = Unwrap(Store::Open(scratch.path()));
    REQUIRE_OK(UseStore(store, 0, 0));
    std::vector<Status> endings(7);
    std::atomic<size_t> busy_threads = 0;
    std::vector<std::thread> threads;
    threads.reserve(endings.size() + 1);
    for (size_t kind = 0; kind < endings.size(); ++kind) {
      threads.emplace_back([&, kind] {
        int round = 0;
        for (; endings[kind].ok(); ++round, std::this_thread::yield()) {
          if (round == rounds_before_close) ++busy_threads;
          endings[kind] = UseStore(store, kind, round);
        }
        if (round <= rounds_before_close) ++busy_threads;
      });
    }
    while (busy_threads < endings.size()) std::this_thread::yield();
    Status other_close;
    threads.emplace_back([&] { other_close = store.Close(); });
    const Status close = store.Close();
    for (std::thread& thread : threads) thread.join();
    CHECK_OK(close);
    CHECK_OK(other_close);
    for (const Status& ending : endings) CHECK_CONTAINS(ending.ToString(), "Closed: ");
  }
}

}  // namespace
}  // namespace warmstone
