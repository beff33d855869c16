// Every point read of a store passes through here.

#include <rocksdb/db.h>

#include <utility>

#include "db/rocksdb_status.h"
#include "db/store/snapshot.h"
#include "db/store/store_state.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

// With no message, which would cost an allocation.
Status Absent() { return {StatusCode::kNotFound, {}}; }

Status FailureOf(const rocksdb::Status& status) {
  const bool absent = status.IsNotFound() && !status.IsPathNotFound();
  return absent ? Absent() : FromRocksDb(status);
}

rocksdb::ReadOptions ReadOptionsOf(const ReadSource& source) {
  rocksdb::ReadOptions options;
  options.snapshot = source.snapshot;
  options.fill_cache = source.fill_cache;
  return options;
}

Result<std::string> GetFromDatabase(const ReadSource& source, std::string_view key) {
  if (source.family == nullptr) return Absent();
  std::string value;
  const rocksdb::Status status =
      source.db->Get(ReadOptionsOf(source), source.family->get(), ToSlice(key), &value);
  if (!status.ok()) return FailureOf(status);
  return value;
}

// Sets results[i] for each i in `wanted`.
void MultiGetFromDatabase(const ReadSource& source, std::span<const std::string_view> keys,
                          std::span<const size_t> wanted, std::span<Result<std::string>> results) {
  if (source.family == nullptr || wanted.empty()) return;
  std::vector<rocksdb::Slice> slices;
  slices.reserve(wanted.size());
  for (const size_t index : wanted) slices.push_back(ToSlice(keys[index]));
  std::vector<rocksdb::PinnableSlice> values(wanted.size());
  std::vector<rocksdb::Status> statuses(wanted.size());
  source.db->MultiGet(ReadOptionsOf(source), source.family->get(), wanted.size(), slices.data(),
                      values.data(), statuses.data());
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (statuses[i].ok()) {
      results[wanted[i]] = values[i].ToString();
    } else {
      results[wanted[i]] = FailureOf(statuses[i]);
    }
  }
}

}  // namespace

Result<std::string> StoreState::Get(const TableState& table, std::string_view key,
                                    const ReadOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  const Result<ReadSource> source = SourceOf(table, options.snapshot);
  if (!source.ok()) return source.status();
  if (rows_ != nullptr && source->snapshot == nullptr) {
    return rows_->Get(table.ForRows(), key,
                      [&source, &key] { return GetFromDatabase(*source, key); });
  }
  Result<std::string> value = GetFromDatabase(*source, key);
  blocks_->NoteGet(table.id, key);
  return value;
}

std::vector<Result<std::string>> StoreState::MultiGet(const TableState& table,
                                                      std::span<const std::string_view> keys,
                                                      const ReadOptions& options) {
  const Result<ReadSource> source = SourceOf(table, options.snapshot);
  std::vector<Result<std::string>> results(keys.size(), source.ok() ? Absent() : source.status());
  if (!source.ok()) return results;
  std::vector<size_t> wanted;
  wanted.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (Status status = CheckKey(keys[i]); status.ok()) {
      wanted.push_back(i);
    } else {
      results[i] = std::move(status);
    }
  }
  if (rows_ != nullptr && source->snapshot == nullptr) {
    rows_->MultiGet(
        table.ForRows(), keys, wanted, results,
        [&](const rocksdb::Snapshot* moment, std::span<const size_t> uncached) {
          MultiGetFromDatabase({source->db, source->family, moment}, keys, uncached, results);
        });
    return results;
  }
  MultiGetFromDatabase(*source, keys, wanted, results);
  for (const size_t index : wanted) blocks_->NoteGet(table.id, keys[index]);
  return results;
}

}  // namespace warmstone::internal
