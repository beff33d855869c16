#include "db/store/api/batch.h"

#include <array>
#include <cstddef>
#include <new>
#include <string>
#include <utility>

#include "db/rocks/counters.h"
#include "db/rocks/status.h"
#include "db/store/api/calls.h"
#include "db/store/core/access.h"
#include "util/errors.h"
#include "util/headroom.h"
#include "util/text.h"

namespace warmstone {
namespace internal {

Status Change::Check(const TableState* table) const {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  if (kind == Kind::kDelete) return {};
  if (kind == Kind::kAdd) return CheckHasCounters(*table);
  if (kind == Kind::kDeleteRange) {
    // RocksDB would find out only after logging it, and stop the database.
    return value_or_end < key ? InvalidArgument("the range ends before it begins")
                              : CheckKey(value_or_end);
  }
  WARMSTONE_RETURN_IF_ERROR(CheckValue(value_or_end));
  if (table == nullptr) return {};
  if (expires_at) {
    return table->expires()
               ? table->expiry_clock->CheckCanKeepUntil(*expires_at)
               : InvalidArgument("table " + Quote(table->name) + " was not made with expire_after");
  }
  if (!table->has_counters || value_or_end.size() == kCounterBytes) return {};
  return InvalidArgument(
      "table " + Quote(table->name) +
      " holds counters: add to one, or put 8 bytes as EncodeCounter() makes them");
}

ExpiryTime Change::ExpiryIn(const TableState* table) const {
  if (table == nullptr || !table->expires()) return kNeverExpires;
  return expires_at ? *expires_at : table->expiry_clock->After(table->expire_after);
}

Status Change::AppendTo(rocksdb::WriteBatch& batch, const TableState* table) const {
  return Contained([&]() -> Status {
    WARMSTONE_RETURN_IF_ERROR(Check(table));
    // A batch asserts that no exception interrupts a change, and has no call that makes room.
    constexpr size_t kFramingBytes = 32;
    const_cast<std::string&>(batch.Data())
        .reserve(batch.GetDataSize() + key.size() + value_or_end.size() + kFramingBytes);
    rocksdb::ColumnFamilyHandle* const family = table != nullptr ? table->family.get() : nullptr;
    const rocksdb::Slice row = ToSlice(key);
    switch (kind) {
      case Kind::kAdd: return FromRocksDb(batch.Merge(family, row, EncodeCounter(amount)));
      case Kind::kDelete: return FromRocksDb(batch.Delete(family, row));
      case Kind::kDeleteRange:
        return FromRocksDb(batch.DeleteRange(family, row, ToSlice(value_or_end)));
      case Kind::kPut: break;
    }
    if (table == nullptr || !table->expires())
      return FromRocksDb(batch.Put(family, row, ToSlice(value_or_end)));
    const std::string time = EncodeExpiry(ExpiryIn(table));
    const std::array<rocksdb::Slice, 2> stored = {ToSlice(value_or_end), time};
    return FromRocksDb(batch.Put(family, {&row, 1}, {stored.data(), stored.size()}));
  });
}

Status CheckHeadroomFor(const rocksdb::WriteBatch& batch) {
  constexpr size_t kBytesPerEntry = 64;  // What a write buffer adds to each.
  return SampleHeadroom(batch.GetDataSize() + batch.Count() * kBytesPerEntry);
}

BatchState* BatchState::Unallocated() {
  alignas(BatchState) static std::array<std::byte, sizeof(BatchState)> room;
  static BatchState* const state = [] {
    auto* const made = new (room.data()) BatchState;
    made->Record(OutOfMemory());
    return made;
  }();
  return state;
}

void BatchState::Add(const Change& change) { Record(change.AppendTo(changes_, nullptr)); }

void BatchState::Add(const std::shared_ptr<TableState>& table, const Change& change) {
  Record(WithTable(table.get(), [&] {
    return Contained([&] {
      tables_.insert(table);
      return change.AppendTo(changes_, table.get());
    });
  }));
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
    WARMSTONE_RETURN_IF_ERROR(CheckIsTableOf(store_id, *table));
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
using internal::BatchState;
using internal::Change;
using Kind = Change::Kind;

// A new or moved-from batch has no state, and is empty. A lack of memory for the state is kept in
// the pointer, because a second member would change the size that built programs give a Batch.
template <typename... Arguments>
void AddTo(std::unique_ptr<BatchState>& state, const Arguments&... arguments) {
  if (state == nullptr) {
    state.reset(new (std::nothrow) BatchState);
    if (state == nullptr) state.reset(BatchState::Unallocated());
  }
  if (state.get() != BatchState::Unallocated()) state->Add(arguments...);
}

void DropIfUnallocated(std::unique_ptr<BatchState>& state) {
  if (state.get() == BatchState::Unallocated()) static_cast<void>(state.release());
}

}  // namespace

Batch::Batch() = default;
Batch::Batch(Batch&& other) noexcept = default;
Batch::~Batch() { DropIfUnallocated(state_); }

Batch& Batch::operator=(Batch&& other) noexcept {
  Batch former(std::move(other));
  state_.swap(former.state_);
  return *this;
}

void Batch::Put(const Table& table, std::string_view key, std::string_view value) {
  AddTo(state_, Access::StateOf(table), Change{Kind::kPut, key, value});
}

void Batch::PutUntil(const Table& table, std::string_view key, std::string_view value,
                     ExpiryTime expires_at) {
  AddTo(state_, Access::StateOf(table), Change{Kind::kPut, key, value, expires_at});
}

void Batch::Add(const Table& table, std::string_view key, int64_t amount) {
  AddTo(state_, Access::StateOf(table), Change{.kind = Kind::kAdd, .key = key, .amount = amount});
}

void Batch::Delete(const Table& table, std::string_view key) {
  AddTo(state_, Access::StateOf(table), Change{Kind::kDelete, key, {}});
}

void Batch::DeleteRange(const Table& table, std::string_view begin, std::string_view end) {
  AddTo(state_, Access::StateOf(table), Change{Kind::kDeleteRange, begin, end});
}

void Batch::Put(std::string_view key, std::string_view value) {
  AddTo(state_, Change{Kind::kPut, key, value});
}

void Batch::Delete(std::string_view key) { AddTo(state_, Change{Kind::kDelete, key, {}}); }

void Batch::DeleteRange(std::string_view begin, std::string_view end) {
  AddTo(state_, Change{Kind::kDeleteRange, begin, end});
}

size_t Batch::count() const { return state_ == nullptr ? 0 : state_->count(); }

void Batch::Clear() {
  DropIfUnallocated(state_);
  if (state_ != nullptr) state_->Clear();
}

}  // namespace warmstone
