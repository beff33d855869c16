// Every point read of a store passes through here.

#include <rocksdb/db.h>

#include <utility>

#include "db/rocks/status.h"
#include "db/store/api/snapshot.h"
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
    rows_->MultiGet(table.ForRows(), keys, wanted, results,
                    [&](const rocksdb::Snapshot* moment, std::span<const size_t> uncached) {
                      ReadSource at_moment = *source;
                      at_moment.snapshot = moment;
                      multi_getter_.Read(at_moment, keys, uncached, results);
                    });
    return results;
  }
  multi_getter_.Read(*source, keys, wanted, results);
  for (const size_t index : wanted) blocks_->NoteGet(table.id, keys[index]);
  return results;
}

}  // namespace warmstone::internal
