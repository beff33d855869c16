#include "db/store/core/point_reads.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/hash.h"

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

// In mode=blocks, flash should hold the blocks of the hottest rows for the next start. Telling it
// takes locks, so it hears of one in 16 of the Gets that rows in DRAM serve.
void NoteRowHit(const TableState& table, std::string_view key) {
  const CacheStack& caches = *table.store.caches;
  if (caches.options().mode != FlashMode::kBlocks) return;
  static constinit thread_local uint64_t draws = 0;
  if (Mix64(++draws) % 16 != 0) return;
  ThisThreadReads().last_block = {};  // It is that of another key.
  caches.NoteGet(table.id, key);
}

void HideExpiry(ExpiryTime now, Result<std::string>& value) {
  if (!value.ok()) return;
  std::string_view stored = *value;
  const ExpiryTime expires_at = TakeExpiry(stored);
  if (expires_at <= now) {
    value = Absent();
  } else {
    ExpiryTime& first = ThisThreadReads().first_expiry;
    first = std::min(first, expires_at);
    value->resize(stored.size());
  }
}

// Tells whether this thread has summed a counter from many additions while it existed.
class MergeProbe {
 public:
  explicit MergeProbe(const TableState& table)
      : table_(table), writer_(table.has_counters ? table.store.writer() : nullptr) {
    if (writer_ != nullptr) ThisThreadReads().longest_merge = 0;
  }

  void FoldIfLong(std::string_view key) const {
    if (writer_ != nullptr && ThisThreadReads().longest_merge >= CounterFolder::kLongMerge)
      writer_->counter_folder.Note(table_.id, key);
  }

 private:
  const TableState& table_;
  Writer* const writer_;
};

}  // namespace

Result<std::string> GetRow(const TableState& table, std::string_view key,
                           const ReadOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckKey(key));
  const Result<ReadSource> source = SourceOf(table, options.snapshot);
  if (!source.ok()) return source.status();
  bool is_row_hit = true;
  const auto read_database = [&] {
    is_row_hit = false;
    const MergeProbe merges(table);
    Result<std::string> value = GetFromDatabase(*source, key);
    merges.FoldIfLong(key);
    table.store.caches->NoteGet(table.id, key);
    return value;
  };
  RowTier* const rows = table.store.rows.get();
  Result<std::string> value =
      rows != nullptr ? rows->Get(table.ForRows(), source->past, key, std::cref(read_database))
                      : read_database();
  if (table.expires()) HideExpiry(table.expiry_clock->Now(), value);
  if (is_row_hit) NoteRowHit(table, key);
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
  std::vector<bool> is_row_hit(keys.size(), true);
  const auto read_database = [&](const rocksdb::Snapshot* moment, std::span<const size_t> indexes) {
    ReadSource at_moment = *source;
    if (moment != nullptr) at_moment.snapshot = moment;
    const MergeProbe merges(table);
    store.multi_getter.Read(at_moment, /*has_snapshots=*/store.writer() != nullptr, keys, indexes,
                            results);
    for (const size_t index : indexes) {
      is_row_hit[index] = false;
      merges.FoldIfLong(keys[index]);
      store.caches->NoteGet(table.id, keys[index]);
    }
  };
  if (store.rows != nullptr) {
    store.rows->MultiGet(table.ForRows(), source->past, keys, wanted, results, read_database);
  } else {
    read_database(source->snapshot, wanted);
  }
  const ExpiryTime now = table.expires() ? table.expiry_clock->Now() : ExpiryTime();
  for (const size_t index : wanted) {
    if (table.expires()) HideExpiry(now, results[index]);
    if (is_row_hit[index]) NoteRowHit(table, keys[index]);
  }
  return results;
}

bool IsUnchangedSince(const TableState& table, std::string_view key, const Snapshot& snapshot) {
  const Result<ReadSource> source = SourceOf(table, snapshot);
  return source.ok() && source->past != nullptr &&
         table.store.rows->BeginRead(table.ForRows(), source->past, key);
}

}  // namespace warmstone::internal
