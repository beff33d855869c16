#include "db/rocks/database.h"

#include <algorithm>
#include <set>
#include <utility>

#include "db/rocks/status.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/random.h"

namespace warmstone {
namespace {

rocksdb::Status CompactFamily(rocksdb::DB& db, const Family& family, const KeyRange& range) {
  const auto& [lower, upper] = range;
  std::set<uint64_t> before;
  for (const auto& file : TableFilesOf(db, family)) {
    if ((!lower || file.largestkey >= *lower) && (!upper || file.smallestkey < *upper)) {
      before.insert(file.file_number);
    }
  }
  const auto compact = [&] {
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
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

Result<uint64_t> BytesInRange(rocksdb::DB& db, const Family& family, std::string_view begin,
                              std::string_view end, Storage storage) {
  using Properties = rocksdb::DB::Properties;
  if (begin >= end) return uint64_t{0};
  const rocksdb::Range range(ToSlice(begin), ToSlice(end));
  const auto estimate = [&](bool of_files) -> Result<uint64_t> {
    rocksdb::SizeApproximationOptions options;
    options.include_files = of_files;
    options.include_memtables = !of_files;
    uint64_t bytes = 0;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(db.GetApproximateSizes(options, family.get(), &range, 1, &bytes)));
    return bytes;
  };
  WARMSTONE_ASSIGN_OR_RETURN(uint64_t bytes, estimate(/*of_files=*/true));
  // Nothing says whose the blobs are, so the range gets its share of them.
  if (const uint64_t blob_bytes = PropertyOf(db, family, Properties::kLiveBlobFileSize)) {
    const uint64_t all_bytes = PropertyOf(db, family, Properties::kLiveSstFilesSize);
    const double share = static_cast<double>(bytes) / static_cast<double>(all_bytes + 1);
    bytes += static_cast<uint64_t>(share * static_cast<double>(blob_bytes));
  }
  if (storage == Storage::kFiles) return bytes;
  WARMSTONE_ASSIGN_OR_RETURN(const uint64_t buffered_bytes, estimate(/*of_files=*/false));
  return bytes + buffered_bytes;
}

std::string NewAbsentKey() {
  std::string key;
  AppendFixed(key, UniqueId64());
  AppendFixed(key, UniqueId64());
  return key;
}

Status FlushDatabase(const Database& database) {
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  handles.reserve(database.families.size());
  for (const Family& family : database.families) handles.push_back(family.get());
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;  // Or it would wait for compactions first.
  return FromRocksDb(database.db->Flush(options, handles));
}

Status CompactDatabase(const Database& database, const KeyRange& range) {
  for (const Family& family : database.families) {
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(CompactFamily(*database.db, family, range)));
  }
  return {};
}

}  // namespace warmstone
