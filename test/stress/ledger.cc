#include "test/stress/ledger.h"

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace warmstone::stress {
namespace {

using std::to_string;
using Rows = std::map<std::string, std::string>;

constexpr int kAccounts = 6;
constexpr int kLeases = 8;
constexpr int kMostSeats = 3;

std::string AccountKey(int number) { return "account" + to_string(number); }
std::string LeaseKey(int number) { return "lease" + to_string(number); }
CursorOptions Seats() { return {.lower_bound = "seat", .upper_bound = "seau"}; }

// Reads through a transaction, or else from a snapshot, in all the ways that there are.
class Auditor {
 public:
  Auditor(Shared& shared, Store& store, Dice& dice) : shared_(shared), dice_(dice) {
    if (dice.OneIn(2)) {
      transaction_ = store.NewTransaction();
    } else {
      const Result<Snapshot> taken = store.NewSnapshot();
      shared.Require(taken.status(), "NewSnapshot");
      snapshot_ = *taken;
    }
  }

  // Those of `keys`, which are sorted, that are there.
  Rows Read(const Table& table, const std::vector<std::string>& keys) {
    std::this_thread::yield();
    if (dice_.OneIn(3)) return Scan(table, {keys.front(), keys.back() + '\0'});
    const std::vector<std::string_view> views(keys.begin(), keys.end());
    std::vector<Result<std::string>> values;
    if (dice_.OneIn(2)) {
      values =
          transaction_ ? transaction_->MultiGet(table, views) : table.MultiGet(views, {snapshot_});
    }
    Rows rows;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i == values.size())
        values.push_back(transaction_ ? transaction_->Get(table, keys[i])
                                      : table.Get(keys[i], {snapshot_}));
      if (values[i].not_found()) continue;
      shared_.Require(values[i].status(), "an audit's read");
      rows[keys[i]] = *values[i];
    }
    return rows;
  }

  Rows Scan(const Table& table, CursorOptions range) {
    range.snapshot = snapshot_;
    Cursor cursor = transaction_ ? transaction_->NewCursor(table, range) : table.NewCursor(range);
    const bool forward = dice_.OneIn(2);
    Rows rows;
    for (forward ? cursor.SeekToFirst() : cursor.SeekToLast(); cursor.valid();
         forward ? cursor.Next() : cursor.Prev()) {
      rows.emplace(cursor.key(), cursor.value());
      if (dice_.OneIn(4)) std::this_thread::yield();
    }
    shared_.Require(cursor.status(), "an audit's cursor");
    return rows;
  }

  void Expect(bool holds, std::string_view fault) const {
    if (!holds)
      shared_.Fail(std::string(transaction_ ? "a transaction" : "a snapshot") + " shows " +
                   std::string(fault));
  }

 private:
  Shared& shared_;
  Dice& dice_;
  std::optional<Transaction> transaction_;
  Snapshot snapshot_;
};

std::vector<std::string> KeysOf(std::string (*key)(int), int count) {
  std::vector<std::string> keys(count);
  for (int number = 0; number < count; ++number) keys[number] = key(number);
  return keys;
}

int64_t CountIn(Rows& rows, const std::string& key) { return DecodeCounter(rows[key]).value_or(0); }

}  // namespace

Ledger::Ledger(Shared& shared, Store& store, int durable_one_in)
    : shared_(shared), store_(store), durable_one_in_(durable_one_in) {
  const auto provide = [&](std::string_view name, const TableOptions& options) {
    Result<Table> table = store.OpenTable(name);
    if (table.not_found()) table = store.CreateTable(name, options);
    shared.Require(table.status(), "a table of the ledger");
    return *table;
  };
  rows_ = provide("ledger", {});
  counters_ = provide("counters", {.counters = true});
  leases_ = provide("leases", {.expire_after = std::chrono::seconds(5)});
  const Result<int64_t> additions = counters_.GetCounter("additions");
  shared.Require(additions.status(), "GetCounter");
  Recover(record_.additions, *additions);
  Recover(record_.increments, NumberIn(rows_.Get("increments")));
  record_.power_lost = false;
  Dice dice(shared.run);
  Audit(store, dice);
}

// In an order that a kill may interrupt.
void Ledger::Recover(RisingCount& count, int64_t found) const {
  const int64_t least = record_.power_lost ? count.durable : count.acknowledged;
  if (found < least || found > count.begun) {
    shared_.Fail("after opening, a count is " + to_string(found) + ", and not from " +
                 to_string(least) + " to " + to_string(count.begun));
  }
  count.acknowledged = found;
  count.begun = found;
}

WriteOptions Ledger::AnyDurability(Dice& dice) const {
  return {dice.OneIn(durable_one_in_) ? Durability::kDurable : Durability::kBuffered};
}

int64_t Ledger::NumberIn(const Result<std::string>& row) const {
  if (row.not_found()) return 0;
  shared_.Require(row.status(), "a read of the ledger");
  return std::stoll(*row);
}

void Ledger::Run(const WriteOptions& options, const std::function<void(Transaction&)>& function) {
  int runs = 0;
  const auto run = [&](Transaction& transaction) {
    function(transaction);
    std::this_thread::yield();  // For others to come between.
    ++runs;
    return Status();
  };
  shared_.Require(store_.Transact(run, options), "Transact");
  ++shared_.tally.transactions;
  shared_.tally.conflicts += runs - 1;
}

void Ledger::Increment(Dice& dice) {
  const WriteOptions options = AnyDurability(dice);
  const int64_t least = record_.increments.acknowledged + 1;
  ++record_.increments.begun;
  int64_t written = 0;
  Run(options, [&](Transaction& transaction) {
    written = NumberIn(transaction.Get(rows_, "increments")) + 1;
    transaction.Put(rows_, "increments", to_string(written));
    transaction.Add(counters_, "increments", 1);
  });
  if (written < least) shared_.Fail("a transaction has missed one that ended before it");
  RaiseTo(record_.increments.acknowledged, written);
  if (options.durability == Durability::kDurable) RaiseTo(record_.increments.durable, written);
}

void Ledger::Transact(Dice& dice) {
  const auto transfer = [&](Transaction& transaction) {
    const int amount = dice.Between(1, 100);
    for (const int change : {-amount, amount}) {
      const std::string key = AccountKey(dice.Below(kAccounts));
      transaction.Put(rows_, key, to_string(NumberIn(transaction.Get(rows_, key)) + change));
    }
  };
  const auto leave_or_return = [&](Transaction& transaction) {
    const bool is_ann = dice.OneIn(2);
    const bool ann_left = NumberIn(transaction.Get(rows_, "left/ann")) > 0;
    const bool bob_left = NumberIn(transaction.Get(rows_, "left/bob")) > 0;
    if (ann_left && bob_left) shared_.Fail("a transaction shows write skew");
    if (ann_left || bob_left) return transaction.Delete(rows_, ann_left ? "left/ann" : "left/bob");
    transaction.Put(rows_, is_ann ? "left/ann" : "left/bob", "1");
  };
  const auto take_seat = [&](Transaction& transaction) {
    Cursor seat = transaction.NewCursor(rows_, Seats());
    int taken = 0;
    for (seat.SeekToFirst(); seat.valid(); seat.Next()) ++taken;
    if (taken > kMostSeats) shared_.Fail("a transaction shows a phantom");
    if (taken < kMostSeats) return transaction.Put(rows_, "seat" + to_string(dice.Below(1000)), "");
    if (dice.OneIn(20)) return transaction.DeleteRange(rows_, "seat", "seau");
    seat.SeekToLast();
    transaction.Delete(rows_, seat.key());
  };
  const auto copy_source = [&](Transaction& transaction) {
    transaction.Put(rows_, "mirror", to_string(NumberIn(transaction.Get(rows_, "mirror/source"))));
  };
  switch (dice.Below(5)) {
    case 0: return Increment(dice);
    case 1: return Run(AnyDurability(dice), transfer);
    case 2: return Run(AnyDurability(dice), leave_or_return);
    case 3: return Run(AnyDurability(dice), take_seat);
    default: return Run(AnyDurability(dice), copy_source);
  }
}

void Ledger::WritePlainly(Dice& dice) {
  Batch batch;
  const int number = dice.Between(1, 1'000'000);
  if (dice.OneIn(6)) {
    batch.DeleteRange(rows_, "mirror/", "mirror0");
    batch.Put(rows_, "mirror", "0");
  } else if (dice.OneIn(2)) {
    batch.Put(rows_, "mirror/source", to_string(number));
    batch.Put(rows_, "mirror", to_string(number));
  } else {
    const std::string key = LeaseKey(dice.Below(kLeases));
    const std::chrono::seconds end(shared_.wall_seconds + dice.Between(0, 20));
    batch.PutUntil(leases_, key, to_string(end.count()), ExpiryTime(end));
    batch.Put(rows_, key, to_string(end.count()));
    if (dice.OneIn(4)) ++shared_.wall_seconds;
  }
  batch.Add(counters_, "credit", number);
  batch.Add(counters_, "debit", -number);
  shared_.Require(store_.Write(batch, AnyDurability(dice)), "a write to the ledger");
}

void Ledger::LoadMirror(Dice& dice) {
  const std::string number = to_string(dice.Between(1, 1'000'000));
  BulkLoad load = rows_.NewBulkLoad();
  for (const char* key : {"mirror", "mirror/source"}) shared_.Require(load.Add(key, number), "Add");
  shared_.Require(load.Commit(), "a bulk load of the ledger");
}

// Some bursts are long enough to be folded.
void Ledger::Count(Dice& dice) {
  RisingCount& count = record_.additions;
  for (int additions = dice.OneIn(8) ? 70 : 1; additions > 0; --additions) {
    const WriteOptions options = additions == 1 ? AnyDurability(dice) : WriteOptions();
    const int64_t with_earlier = count.acknowledged + 1;
    ++count.begun;
    shared_.Require(counters_.Add("additions", 1, options), "Add");
    ++count.acknowledged;
    if (options.durability == Durability::kDurable) RaiseTo(count.durable, with_earlier);
  }
  const int64_t least = count.acknowledged;
  const Result<int64_t> found = counters_.GetCounter("additions");
  shared_.Require(found.status(), "GetCounter");
  if (*found < least || *found > count.begun) shared_.Fail("a counter is wrong");
}

void Ledger::Audit(Store& store, Dice& dice) const {
  const auto open = [&](const Table& ours) {
    const Result<Table> table = store.OpenTable(ours.name());
    shared_.Require(table.status(), "an audit's table");
    return *table;
  };
  const Table table = open(rows_);
  Auditor auditor(shared_, store, dice);
  int64_t total = 0;
  for (const auto& [key, cents] : auditor.Read(table, KeysOf(AccountKey, kAccounts)))
    total += std::stoll(cents);
  auditor.Expect(total == 0, "another total");
  auditor.Expect(auditor.Read(table, {"left/ann", "left/bob"}).size() < 2, "write skew");
  auditor.Expect(auditor.Scan(table, Seats()).size() <= kMostSeats, "a phantom");
  const auto number = [&](const std::string& key) {
    return std::stoll("0" + auditor.Read(table, {key})[key]);
  };
  auditor.Expect(number("mirror") == number("mirror/source"), "a plain write that was lost");

  Rows counts = auditor.Read(open(counters_), {"credit", "debit", "increments"});
  auditor.Expect(CountIn(counts, "credit") == -CountIn(counts, "debit"), "half of a batch");
  auditor.Expect(CountIn(counts, "increments") == number("increments"), "a lost update");

  const int64_t before = shared_.wall_seconds;
  Rows leases = auditor.Read(open(leases_), KeysOf(LeaseKey, kLeases));
  const int64_t after = shared_.wall_seconds;
  for (const auto& [key, end] : auditor.Read(table, KeysOf(LeaseKey, kLeases))) {
    if (leases.contains(key)) {
      auditor.Expect(leases[key] == end && std::stoll(end) > before, "an expired or former lease");
    } else {
      auditor.Expect(std::stoll(end) <= after, "a lease that has ended early");
      ++shared_.tally.expired_rows;
    }
  }
  ++shared_.tally.audits;
}

}  // namespace warmstone::stress
