#include "db/store/api/own_writes.h"

#include "util/errors.h"

namespace warmstone::internal {
namespace {

int64_t WrappingSum(int64_t one, int64_t other) {
  return static_cast<int64_t>(static_cast<uint64_t>(one) + static_cast<uint64_t>(other));
}

std::string CounterPlus(std::string_view counter, int64_t amount) {
  return EncodeCounter(WrappingSum(DecodeCounter(counter).value_or(0), amount));
}

}  // namespace

void OwnWrites::Add(const Change& change) {
  using enum Change::Kind;
  if (change.kind == kDeleteRange) return DeleteRange(change.key, change.value_or_end);
  const bool is_known = change.kind == kAdd && Hides(change.key);
  const auto [entry, is_new] = rows_.try_emplace(std::string(change.key));
  Row& row = entry->second;
  row_bytes_ += (is_new ? change.key.size() : 0) - row.value.size();
  if (change.kind != kAdd) {
    row = {change.kind, std::string(change.value_or_end), change.ExpiryIn(table_.get())};
  } else if (is_known) {
    row = {kPut, CounterPlus(row.value, change.amount)};
  } else {
    row.amount = WrappingSum(row.amount, change.amount);
  }
  row_bytes_ += row.value.size();
}

void OwnWrites::DeleteRange(std::string_view begin, std::string_view end) {
  for (auto row = rows_.lower_bound(begin); row != rows_.end() && row->first < end;) {
    row_bytes_ -= row->first.size() + row->second.value.size();
    row = rows_.erase(row);
  }
  deleted_ranges_.Add({std::string(begin), std::string(end)});
}

bool OwnWrites::Hides(std::string_view key) const {
  const auto row = rows_.find(key);
  return row != rows_.end() ? row->second.kind != Change::Kind::kAdd
                            : deleted_ranges_.Find(key) != nullptr;
}

std::optional<std::string> OwnWrites::ValueOf(std::string_view key,
                                              std::optional<std::string> stored) const {
  const auto found = rows_.find(key);
  if (found == rows_.end()) return deleted_ranges_.Find(key) ? std::nullopt : std::move(stored);
  const Row& row = found->second;
  if (row.kind == Change::Kind::kAdd) return CounterPlus(stored.value_or(""), row.amount);
  const bool has_expired = table_->expires() && row.expires_at <= table_->expiry_clock->Now();
  if (row.kind == Change::Kind::kDelete || has_expired) return std::nullopt;
  return row.value;
}

uint64_t OwnWrites::memory_bytes() const {
  constexpr uint64_t kBytesPerEntry = 128;
  return row_bytes_ + deleted_ranges_.key_bytes() +
         (rows_.size() + deleted_ranges_.spans().size()) * kBytesPerEntry;
}

Status OwnWrites::AppendTo(rocksdb::WriteBatch& batch) const {
  for (const auto& [begin, end] : deleted_ranges_.spans()) {
    const Change change{Change::Kind::kDeleteRange, begin, end};
    WARMSTONE_RETURN_IF_ERROR(change.AppendTo(batch, table_.get()));
  }
  for (const auto& [key, row] : rows_) {
    Change change{.kind = row.kind, .key = key, .value_or_end = row.value, .amount = row.amount};
    if (table_->expires()) change.expires_at = row.expires_at;
    WARMSTONE_RETURN_IF_ERROR(change.AppendTo(batch, table_.get()));
  }
  return {};
}

}  // namespace warmstone::internal
