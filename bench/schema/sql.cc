#include "bench/schema/sql.h"

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {

Status Sql::Transact(SchemaDatabase& database, Tally& tally,
                     const std::function<void(Sql&)>& function) {
  Tally last;
  const auto run = [&](Transaction& transaction) {
    Sql sql(database, transaction);
    function(sql);
    last = sql.tally();
    return sql.status();
  };
  Status status = database.store().Transact(run, {database.commits()});
  last.ops = 0;
  tally += last;
  return status;
}

Sql::Sql(SchemaDatabase& database, View view) : database_(database) {
  if (view == View::kTransaction) transaction_ = &owned_.emplace(database.store().NewTransaction());
  if (view != View::kSnapshot) return;
  const Result<Snapshot> snapshot = database.store().NewSnapshot();
  status_ = snapshot.status();
  if (snapshot.ok()) snapshot_ = *snapshot;
}

void Sql::Fail(Status failure) {
  if (status_.ok()) status_ = std::move(failure);
}

void Sql::FailOnRow(std::string_view table, std::string_view key, std::string_view complaint) {
  Fail({StatusCode::kCorruption,
        "row " + Quote(key) + " of " + std::string(table) + " " + std::string(complaint)});
}

std::optional<std::string> Sql::Read(std::string_view table, const Key& key) {
  if (!status_.ok()) return std::nullopt;
  ++tally_.lookups;
  const Table& rows = database_.table(table);
  Result<std::string> value = transaction_ != nullptr ? transaction_->Get(rows, key.bytes())
                                                      : rows.Get(key.bytes(), {snapshot_});
  if (!value.ok()) {
    if (!value.not_found()) Fail(value.status());
    return std::nullopt;
  }
  ++tally_.found;
  return *std::move(value);
}

void Sql::Write(std::string_view table, const Key& key, std::optional<std::string> value) {
  tally_.bytes += key.bytes().size() + (value ? value->size() : 0);
  if (transaction_ == nullptr) return Fail(InvalidArgument("only a transaction takes writes"));
  has_written_ = true;
  if (value) {
    transaction_->Put(database_.table(table), key.bytes(), *value);
  } else {
    transaction_->Delete(database_.table(table), key.bytes());
  }
}

Cursor Sql::NewCursor(std::string_view table, const Key& first, const Key& last) {
  CursorOptions options = {.lower_bound = first.bytes(), .snapshot = snapshot_};
  if (!last.bytes().empty()) options.upper_bound = last.End();
  const Table& rows = database_.table(table);
  return transaction_ != nullptr ? transaction_->NewCursor(rows, options) : rows.NewCursor(options);
}

Status Sql::Commit() {
  if (status_.ok() && owned_)
    status_ = owned_->Commit({has_written_ ? database_.commits() : Durability::kBuffered});
  return status_;
}

}  // namespace warmstone
