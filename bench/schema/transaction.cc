#include "bench/schema/transaction.h"

#include <algorithm>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {

Transaction::Transaction(SchemaDatabase& database, View view) : database_(database), view_(view) {
  if (view != View::kSnapshot) return;
  const Result<Snapshot> snapshot = database.store().NewSnapshot();
  status_ = snapshot.status();
  if (snapshot.ok()) snapshot_ = *snapshot;
}

void Transaction::Fail(Status failure) {
  if (status_.ok()) status_ = std::move(failure);
}

void Transaction::FailOnRow(std::string_view table, std::string_view key,
                            std::string_view complaint) {
  Fail({StatusCode::kCorruption,
        "row " + Quote(key) + " of " + std::string(table) + " " + std::string(complaint)});
}

std::optional<std::string> Transaction::Read(std::string_view table, const Key& key) {
  if (!status_.ok()) return std::nullopt;
  const size_t position = database_.PositionOf(table);
  if (!changes_.empty()) {
    const auto own = changes_.find({position, key.bytes()});
    if (own != changes_.end()) return own->second;
  }
  ++tally_.lookups;
  Result<std::string> value = database_.table(position).Get(key.bytes(), {snapshot_});
  if (!value.ok()) {
    if (!value.not_found()) Fail(value.status());
    return std::nullopt;
  }
  ++tally_.found;
  return *std::move(value);
}

void Transaction::Write(std::string_view table, const Key& key, std::optional<std::string> value) {
  tally_.bytes += key.bytes().size() + (value ? value->size() : 0);
  changes_.insert_or_assign({database_.PositionOf(table), key.bytes()}, std::move(value));
}

Cursor Transaction::NewCursor(std::string_view table, const Key& first, const Key& last) {
  CursorOptions options = {.lower_bound = first.bytes(), .snapshot = snapshot_};
  if (!last.bytes().empty()) options.upper_bound = last.End();
  return database_.table(table).NewCursor(options);
}

void Transaction::TakeLock(std::string_view table, const Key& key) {
  if (view_ == View::kSnapshot) Fail(InvalidArgument("a snapshot takes no locks"));
  if (!status_.ok()) return;
  std::string name = Key(database_.PositionOf(table)).bytes() + key.bytes();
  if (std::binary_search(locks_.begin(), locks_.end(), name)) return;
  if (!locks_.empty() && name < locks_.back()) {
    return Fail(InvalidArgument("a row of " + std::string(table) + " is locked out of order"));
  }
  database_.locks().Lock(name);
  locks_.push_back(std::move(name));
}

void Transaction::ReleaseLocks() {
  for (const std::string& name : locks_) database_.locks().Unlock(name);
  locks_.clear();
}

Status Transaction::Commit() {
  if (status_.ok() && !changes_.empty()) {
    Batch batch;
    for (const auto& [row, value] : changes_) {
      const Table& table = database_.table(row.first);
      if (value) {
        batch.Put(table, row.second, *value);
      } else {
        batch.Delete(table, row.second);
      }
    }
    status_ = database_.store().Write(batch, {database_.commits()});
  }
  changes_.clear();
  ReleaseLocks();
  return status_;
}

}  // namespace warmstone
