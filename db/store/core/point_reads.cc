#include "db/store/core/point_reads.h"

#include <utility>

#include "db/rocks/status.h"
#include "db/store/core/store_state.h"
#include "util/errors.h"

namespace warmstone::internal {
namespace {

Result<std::string> GetFromDatabase(const ReadSource& source, std::string_view key) {
  if (source.family == nullptr) return Absent();
  std::string value;
  const rocksdb::Status status =
      source.db->Get(source.ToReadOptions(), source.family->get(), ToSlice(key), &value);
  if (!status.ok()) return FromFailedGet(status);
  return value;
}

}  // namespace

Result<std::string> GetRow(const TableState& table, std::string_view key,
                           const ReadOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  const Result<ReadSource> source = SourceOf(table, options.snapshot);
  if (!source.ok()) return source.status();
  // Cached rows are the present, so a snapshot's reads go past them.
  if (RowTier* const rows = table.store.rows.get(); rows && source->snapshot == nullptr) {
    return rows->Get(table.ForRows(), key,
                     [&source, &key] { return GetFromDatabase(*source, key); });
  }
  Result<std::string> value = GetFromDatabase(*source, key);
  table.store.caches->NoteGet(table.id, key);
  return value;
}

std::vector<Result<std::string>> GetRows(const TableState& table,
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
  StoreState& store = table.store;
  const auto read_database = [&](const rocksdb::Snapshot* moment, std::span<const size_t> indexes) {
    ReadSource at_moment = *source;
    at_moment.snapshot = moment;
    store.multi_getter.Read(at_moment, /*has_snapshots=*/store.writer() != nullptr, keys, indexes,
                            results);
  };
  if (store.rows != nullptr && source->snapshot == nullptr) {
    store.rows->MultiGet(table.ForRows(), keys, wanted, results, read_database);
    return results;
  }
  read_database(source->snapshot, wanted);
  for (const size_t index : wanted) store.caches->NoteGet(table.id, keys[index]);
  return results;
}

}  // namespace warmstone::internal
