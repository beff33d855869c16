#include "db/rocks/database.h"

#include <rocksdb/perf_context.h>
#include <rocksdb/perf_level.h>

#include <algorithm>
#include <set>
#include <utility>

#include "db/rocks/status.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/random.h"
#include "util/text.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

rocksdb::Status CompactFamily(rocksdb::DB& db, const Family& family, const KeyRange& range,
                              bool moves_blobs) {
  std::set<uint64_t> before;
  for (const auto& file : TableFilesOf(db, family)) {
    if (Overlaps(range, file)) before.insert(file.file_number);
  }
  const auto compact = [&] {
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    options.blob_garbage_collection_policy = moves_blobs
                                                 ? rocksdb::BlobGarbageCollectionPolicy::kForce
                                                 : rocksdb::BlobGarbageCollectionPolicy::kDisable;
    options.blob_garbage_collection_age_cutoff = 1;
    const rocksdb::Slice first = range.lower_bound ? *range.lower_bound : rocksdb::Slice();
    const rocksdb::Slice last = range.upper_bound ? *range.upper_bound : rocksdb::Slice();
    return db.CompactRange(options, family.get(), range.lower_bound ? &first : nullptr,
                           range.upper_bound ? &last : nullptr);
  };
  rocksdb::Status status = compact();
  if (!status.ok()) return status;
  // When all files are in level 0 and none overlap, RocksDB only moves them down.
  const bool only_moved = std::ranges::any_of(TableFilesOf(db, family), [&](const auto& file) {
    return before.contains(file.file_number);
  });
  return only_moved ? compact() : status;
}

}  // namespace

Family OwnFamily(std::shared_ptr<rocksdb::DB> db, rocksdb::ColumnFamilyHandle* handle) {
  return {handle, [db = std::move(db)](rocksdb::ColumnFamilyHandle* owned) mutable {
            db->DestroyColumnFamilyHandle(owned).PermitUncheckedError();
            db.reset();
          }};
}

uint64_t PropertyOf(rocksdb::DB& db, const Family& family, const std::string& property) {
  uint64_t value = 0;
  return db.GetIntProperty(family.get(), property, &value) ? value : 0;
}

std::vector<rocksdb::SstFileMetaData> TableFilesOf(rocksdb::DB& db, const Family& family) {
  rocksdb::ColumnFamilyMetaData metadata;
  db.GetColumnFamilyMetaData(family.get(), &metadata);
  std::vector<rocksdb::SstFileMetaData> files;
  for (const rocksdb::LevelMetaData& level : metadata.levels) {
    files.insert(files.end(), level.files.begin(), level.files.end());
  }
  return files;
}

uint64_t CountTableFiles(rocksdb::DB& db, const Family& family) {
  uint64_t files = 0;
  std::string count;
  for (int level = 0; db.GetProperty(
           family.get(), rocksdb::DB::Properties::kNumFilesAtLevelPrefix + std::to_string(level),
           &count);
       ++level) {
    files += ParseUnsigned(count).value_or(0);
  }
  return files;
}

rocksdb::ColumnFamilyMetaData FilesOfOnlyFamily(const Database& database) {
  rocksdb::ColumnFamilyMetaData files;
  for (const Family& family : database.families)
    database.db->GetColumnFamilyMetaData(family.get(), &files);
  return files;
}

Result<uint64_t> BytesInRange(rocksdb::DB& db, const Family& family, std::string_view begin,
                              std::string_view end, Storage storage) {
  if (begin >= end) return uint64_t{0};
  const rocksdb::Range range(ToSlice(begin), ToSlice(end));
  rocksdb::SizeApproximationOptions options;
  options.include_files = storage == Storage::kTableFiles;
  options.include_memtables = storage == Storage::kWriteBuffers;
  uint64_t bytes = 0;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(db.GetApproximateSizes(options, family.get(), &range, 1, &bytes)));
  return bytes;
}

uint64_t WithBlobBytes(rocksdb::DB& db, const Family& family, uint64_t table_bytes) {
  const uint64_t blob_bytes = PropertyOf(db, family, rocksdb::DB::Properties::kLiveBlobFileSize);
  if (blob_bytes == 0) return table_bytes;
  const uint64_t all_bytes = PropertyOf(db, family, rocksdb::DB::Properties::kLiveSstFilesSize);
  const double share = static_cast<double>(table_bytes) / static_cast<double>(all_bytes + 1);
  return table_bytes +
         static_cast<uint64_t>(std::min(share, 1.0) * static_cast<double>(blob_bytes));
}

std::string EndOf(const KeyRange& range) {
  return range.upper_bound ? *range.upper_bound : std::string(kMaxKeyBytes + 1, '\xff');
}

std::string NewAbsentKey() {
  std::string key;
  AppendFixed(key, UniqueId64());
  AppendFixed(key, UniqueId64());
  return key;
}

rocksdb::CompactRangeOptions BackgroundCompaction(std::atomic<bool>& cancelled) {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.allow_write_stall = true;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.canceled = &cancelled;
  return options;
}

Status FlushDatabase(const Database& database) {
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  handles.reserve(database.families.size());
  for (const Family& family : database.families) handles.push_back(family.get());
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;  // Or it would wait for compactions first.
  return FromRocksDb(database.db->Flush(options, handles));
}

Status CompactDatabase(const Database& database, const KeyRange& range, bool moves_blobs) {
  for (const Family& family : database.families) {
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(CompactFamily(*database.db, family, range, moves_blobs)));
  }
  return {};
}

Result<bool> MayHaveRangeDeletes(const Database& database, const KeyRange& range) {
  const std::string first = range.lower_bound.value_or("");
  const std::string last = EndOf(range);
  const rocksdb::Range keys(first, last);
  rocksdb::TablePropertiesCollection found;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
      database.db->GetPropertiesOfTablesInRange(database.families[0].get(), &keys, 1, &found)));
  return std::ranges::any_of(found,
                             [](const auto& file) { return file.second->num_range_deletions > 0; });
}

bool MeetsAnyVersion(rocksdb::Iterator& iterator, std::string_view begin) {
  const rocksdb::PerfLevel level = rocksdb::GetPerfLevel();
  rocksdb::SetPerfLevel(rocksdb::kEnableCount);
  const uint64_t deletes = rocksdb::get_perf_context()->internal_delete_skipped_count;
  iterator.Seek(ToSlice(begin));
  rocksdb::SetPerfLevel(level);
  return iterator.Valid() || !iterator.status().ok() ||
         rocksdb::get_perf_context()->internal_delete_skipped_count != deletes;
}

// A compaction passes over the outputs of one that ran beside it, which may have had an older
// snapshot. And older RocksDB stops at the last level that has a key of the range, though only the
// last of all drops a delete.
Status DropRangeDeletes(const Database& database, const KeyRange& range) {
  const rocksdb::ColumnFamilyMetaData files = FilesOfOnlyFamily(database);
  const auto last_level =
      std::ranges::find_if(files.levels.rbegin(), files.levels.rend(),
                           [](const auto& level) { return !level.files.empty(); });
  if (last_level == files.levels.rend()) return {};
  std::string first = range.lower_bound.value_or("");
  std::string last = EndOf(range);
  WARMSTONE_ASSIGN_OR_RETURN(const bool has_deletes, MayHaveRangeDeletes(database, range));
  if (!has_deletes) return {};

  const auto next = std::ranges::find_if(
      last_level->files, [&](const auto& file) { return file.largestkey >= first; });
  const std::string& deepest_key =
      next != last_level->files.end() ? next->smallestkey : last_level->files.back().largestkey;
  first = std::min(first, deepest_key);
  last = std::max(last, deepest_key);
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kDisable;
  const rocksdb::Slice begin(first);
  const rocksdb::Slice end(last);
  return FromRocksDb(database.db->CompactRange(options, database.families[0].get(), &begin, &end));
}

}  // namespace warmstone
