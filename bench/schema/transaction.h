// Transactions on the rows of bench/schema/row.h, written much as their SQL would be:
//
//   Transaction sql(database);
//   const Item item = sql.Get<Item>({id});
//   sql.Update<Stock>({warehouse, id}, [](Stock& row) { --row.quantity; });
//   sql.Insert(Sale{.item = id, .cents = item.cents});
//   return sql.Commit();
#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/run/workload.h"
#include "bench/schema/database.h"
#include "bench/schema/row.h"

namespace warmstone {

template <typename Row>
class Selection;

// Changes stay in the transaction until Commit(), which applies them all or none. One
// that ends without a commit is rolled back. Locks are held to the end.
//
// After the first failure, reads give empty rows and nothing is written, so only Commit() or
// status() has to be checked. One thread at a time; the database must outlive it.
class Transaction {
 public:
  enum class View {
    kLatest,    // Each read sees all that was committed before it.
    kSnapshot,  // Each sees the moment of the start. Such a transaction takes no locks.
  };

  explicit Transaction(SchemaDatabase& database, View view = View::kLatest);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { ReleaseLocks(); }

  // These two see the transaction's own changes. For Get(), an absent row is a failure.
  template <typename Row>
  std::optional<Row> Find(const Key& key) {
    const std::optional<std::string> value = Read(Row::kTable.name, key);
    if (Row row; value && Decode(key.bytes(), *value, row)) return row;
    return std::nullopt;
  }
  template <typename Row>
  Row Get(const Key& key) {
    std::optional<Row> row = Find<Row>(key);
    if (!row) FailOnRow(Row::kTable.name, key.bytes(), "is missing");
    return std::move(row).value_or(Row{});
  }

  // These see committed rows only, in key order. A key may be just its leading columns, and both
  // ends are included.
  template <typename Row>
  Selection<Row> Select(const Key& first, const Key& last) {
    return Selection<Row>(*this, NewCursor(Row::kTable.name, first, last));
  }
  template <typename Row>
  Selection<Row> Select(const Key& prefix = {}) {
    return Select<Row>(prefix, prefix);
  }

  // Waits for a row's lock, or for that of any other key that the transactions agree on. So that
  // nobody can deadlock, it is a failure to go against the order of the tables, and then the keys.
  template <typename Row>
  void Lock(const Key& key) {
    TakeLock(Row::kTable.name, key);
  }

  // Locks and reads a row, lets `change` alter anything but its key, and returns the new row.
  template <typename Row, typename Change>
  Row Update(const Key& key, const Change& change) {
    Lock<Row>(key);
    Row row = Get<Row>(key);
    Rewrite(row, change);
    return row;
  }

  // The next three keep the indexes in step, but neither lock nor read: some other lock, or a
  // sequence, must make the row this transaction's alone.
  template <typename Row, typename Change>
  void Rewrite(Row& row, const Change& change) {
    const Row before = row;
    change(row);
    Write(Row::kTable.name, KeyOf(row), ValueOf(row));
    if constexpr (requires { row.IndexEntries(); }) {
      std::apply(
          [&](const auto&... old) {
            std::apply([&](const auto&... now) { (MoveEntry(old, now), ...); }, row.IndexEntries());
          },
          before.IndexEntries());
    }
  }
  template <typename Row>
  void Insert(const Row& row) {
    Write(Row::kTable.name, KeyOf(row), ValueOf(row));
    ForEachIndexEntry(row, [this](const auto& entry) { this->Insert(entry); });
  }
  template <typename Row>
  void Delete(const Row& row) {
    Write(Row::kTable.name, KeyOf(row), std::nullopt);
    ForEachIndexEntry(row, [this](const auto& entry) { this->Delete(entry); });
  }

  // Ends the transaction, with its first failure if there was one. Without changes it is free.
  Status Commit();

  // For data that breaks a rule of the schema. Only the first failure is kept.
  void Fail(Status failure);
  const Status& status() const { return status_; }
  // One operation, with the lookups and the bytes so far.
  const Tally& tally() const { return tally_; }

 private:
  template <typename Row>
  friend class Selection;

  template <typename Row>
  bool Decode(std::string_view key, std::string_view value, Row& row) {
    tally_.bytes += key.size() + value.size();
    if (!DecodeRow(key, value, row)) FailOnRow(Row::kTable.name, key, "is malformed");
    return status_.ok();
  }

  template <typename Entry>
  void MoveEntry(const Entry& old, const Entry& now) {
    if (KeyOf(old).bytes() == KeyOf(now).bytes() && ValueOf(old) == ValueOf(now)) return;
    Delete(old);
    Insert(now);
  }

  std::optional<std::string> Read(std::string_view table, const Key& key);
  void Write(std::string_view table, const Key& key, std::optional<std::string> value);
  Cursor NewCursor(std::string_view table, const Key& first, const Key& last);
  void TakeLock(std::string_view table, const Key& key);
  void ReleaseLocks();
  void FailOnRow(std::string_view table, std::string_view key, std::string_view complaint);

  SchemaDatabase& database_;
  const View view_;
  Snapshot snapshot_;
  // By table position and key. No value means deleted.
  std::map<std::pair<size_t, std::string>, std::optional<std::string>> changes_;
  std::vector<std::string> locks_;  // In ascending order.
  Status status_;
  Tally tally_ = {.ops = 1};
};

// The rows of a Select(), read as they are needed. A failure ends them, and goes to the
// transaction, which must outlive this.
template <typename Row>
class Selection {
 public:
  struct Iterator {
    Row& operator*() const { return rows->row_; }
    void operator++() {
      rows->cursor_.Next();
      rows->Load();
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return !rows->on_row_; }

    Selection* rows;
  };

  Selection(Transaction& transaction, Cursor cursor)
      : transaction_(transaction), cursor_(std::move(cursor)) {}

  Iterator begin() {
    cursor_.SeekToFirst();
    Load();
    return {this};
  }
  std::default_sentinel_t end() const { return {}; }

  std::optional<Row> First() { return begin() == end() ? std::nullopt : std::optional(row_); }
  std::optional<Row> Last() {
    cursor_.SeekToLast();
    Load();
    return on_row_ ? std::optional(row_) : std::nullopt;
  }
  std::vector<Row> ToVector() {
    std::vector<Row> rows;
    for (Row& row : *this) rows.push_back(std::move(row));
    return rows;
  }

 private:
  void Load() {
    on_row_ = cursor_.valid() && transaction_.Decode(cursor_.key(), cursor_.value(), row_);
    if (!on_row_) transaction_.Fail(cursor_.status());
  }

  Transaction& transaction_;
  Cursor cursor_;
  Row row_;
  bool on_row_ = false;
};

}  // namespace warmstone
