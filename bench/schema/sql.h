// Transactions on the rows of bench/schema/row.h, written much as their SQL would be:
//
//   return Sql::Transact(database, tally, [&](Sql& sql) {
//     const Item item = sql.Get<Item>({id});
//     sql.Update<Stock>({warehouse, id}, [](Stock& row) { --row.quantity; });
//     sql.Insert(Sale{.item = id, .cents = item.cents});
//   });
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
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

// One Transaction of the store, or reads without one. After the first failure, reads give empty
// rows and nothing is written, so only Commit() or status() has to be checked. One thread at a
// time; the database must outlive it.
class Sql {
 public:
  enum class View {
    kTransaction,
    // These two take no writes.
    kSnapshot,
    kLatest,  // Each read sees all that was committed before it.
  };

  // As Store::Transact(). Adds the lookups and the bytes of the last run to `tally`.
  static Status Transact(SchemaDatabase& database, Tally& tally,
                         const std::function<void(Sql&)>& function);

  // For one that cannot conflict.
  explicit Sql(SchemaDatabase& database, View view = View::kTransaction);
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;

  // For Get(), an absent row is a failure.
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

  // As Get(), but outside the transaction, so that changes to the row are no conflict. For columns
  // that never change.
  template <typename Row>
  Row Peek(const Key& key) {
    Transaction* const transaction = std::exchange(transaction_, nullptr);
    Row row = Get<Row>(key);
    transaction_ = transaction;
    return row;
  }

  // In key order. A key may be just its leading columns, and both
  // ends are included.
  template <typename Row>
  Selection<Row> Select(const Key& first, const Key& last) {
    return Selection<Row>(*this, NewCursor(Row::kTable.name, first, last));
  }
  template <typename Row>
  Selection<Row> Select(const Key& prefix = {}) {
    return Select<Row>(prefix, prefix);
  }

  // Reads a row, lets `change` alter anything but its key, and returns the new row.
  template <typename Row, typename Change>
  Row Update(const Key& key, const Change& change) {
    Row row = Get<Row>(key);
    Rewrite(row, change);
    return row;
  }

  // The next three keep the indexes in step, and read nothing.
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

  Sql(SchemaDatabase& database, Transaction& transaction)
      : database_(database), transaction_(&transaction) {}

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
  void FailOnRow(std::string_view table, std::string_view key, std::string_view complaint);

  SchemaDatabase& database_;
  std::optional<Transaction> owned_;
  Transaction* transaction_ = nullptr;  // Null for the other views.
  Snapshot snapshot_;
  bool has_written_ = false;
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

  Selection(Sql& sql, Cursor cursor) : sql_(sql), cursor_(std::move(cursor)) {}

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
    on_row_ = cursor_.valid() && sql_.Decode(cursor_.key(), cursor_.value(), row_);
    if (!on_row_) sql_.Fail(cursor_.status());
  }

  Sql& sql_;
  Cursor cursor_;
  Row row_;
  bool on_row_ = false;
};

}  // namespace warmstone
