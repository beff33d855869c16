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

rocksdb::Status CompactFamily(rocksdb::DB& db, const Family& family) {
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  std::set<uint64_t> before;
  for (const auto& file : TableFilesOf(db, family)) before.insert(file.file_number);
  rocksdb::Status status = db.CompactRange(options, family.get(), nullptr, nullptr);
  if (!status.ok()) return status;
  // When all files are in level 0 and none overlap, RocksDB only moves them down.
  const bool only_moved = std::ranges::any_of(TableFilesOf(db, family), [&](const auto& file) {
    return before.contains(file.file_number);
  });
  return only_moved ? db.CompactRange(options, family.get(), nullptr, nullptr) : status;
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

Status CompactDatabase(const Database& database) {
  for (const Family& family : database.families) {
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(CompactFamily(*database.db, family)));
  }
  return {};
}

}  // namespace warmstone
