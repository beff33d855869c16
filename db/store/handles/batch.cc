#include "db/store/handles/batch.h"

#include <utility>

#include "db/rocksdb_status.h"
#include "db/store/handles/access.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace internal {

Status Change::AppendTo(rocksdb::WriteBatch& batch, rocksdb::ColumnFamilyHandle* family) const {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  if (kind == Kind::kDelete) return FromRocksDb(batch.Delete(family, ToSlice(key)));
  if (kind == Kind::kPut) {
    WARMSTONE_RETURN_IF_ERROR(CheckValue(value_or_end));
    return FromRocksDb(batch.Put(family, ToSlice(key), ToSlice(value_or_end)));
  }
  WARMSTONE_RETURN_IF_ERROR(CheckKey(value_or_end));
  // RocksDB would find out only after logging it, and stop the database.
  if (value_or_end < key) return InvalidArgument("the range ends before it begins");
  return FromRocksDb(batch.DeleteRange(family, ToSlice(key), ToSlice(value_or_end)));
}

void BatchState::Add(const Change& change) { Record(change.AppendTo(changes_, nullptr)); }

void BatchState::Add(const std::shared_ptr<TableState>& table, const Change& change) {
  if (table == nullptr) return Record(EmptyHandle());
  const Gate::Pass pass = table->gate.Enter();
  if (!pass) return Record(table->Refusal());
  tables_.insert(table);
  Record(change.AppendTo(changes_, table->family.get()));
}

void BatchState::Clear() {
  changes_.Clear();
  tables_.clear();
  count_ = 0;
  first_error_ = {};
}

Status BatchState::Check(uint64_t store_id) const {
  WARMSTONE_RETURN_IF_ERROR(first_error_);
  for (const std::shared_ptr<TableState>& table : tables_) {
    if (table->store_id != store_id) {
      return InvalidArgument("table " + Quote(table->name) + " is of another store");
    }
    if (table->dropped) return table->Refusal();
  }
  return {};
}

void BatchState::Record(Status outcome) {
  ++count_;
  if (first_error_.ok()) first_error_ = std::move(outcome);
}

}  // namespace internal

namespace {

using internal::Access;
using Kind = internal::Change::Kind;

// A new or moved-from batch has no state, and is empty.
internal::BatchState& Ready(std::unique_ptr<internal::BatchState>& state) {
  if (state == nullptr) state = std::make_unique<internal::BatchState>();
  return *state;
}

}  // namespace

Batch::Batch() = default;
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

void Batch::Put(const Table& table, std::string_view key, std::string_view value) {
  Ready(state_).Add(Access::StateOf(table), {Kind::kPut, key, value});
}

void Batch::Delete(const Table& table, std::string_view key) {
  Ready(state_).Add(Access::StateOf(table), {Kind::kDelete, key, {}});
}

void Batch::DeleteRange(const Table& table, std::string_view begin, std::string_view end) {
  Ready(state_).Add(Access::StateOf(table), {Kind::kDeleteRange, begin, end});
}

void Batch::Put(std::string_view key, std::string_view value) {
  Ready(state_).Add({Kind::kPut, key, value});
}

void Batch::Delete(std::string_view key) { Ready(state_).Add({Kind::kDelete, key, {}}); }

void Batch::DeleteRange(std::string_view begin, std::string_view end) {
  Ready(state_).Add({Kind::kDeleteRange, begin, end});
}

size_t Batch::count() const { return state_ == nullptr ? 0 : state_->count(); }

void Batch::Clear() {
  if (state_ != nullptr) state_->Clear();
}

}  // namespace warmstone
