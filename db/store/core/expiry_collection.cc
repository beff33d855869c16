#include "db/store/core/expiry_collection.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/integrity/log_format.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone::internal {

bool ExpiryCollection::WantsFlush(const TableState& table, const Database& database) {
  if (database.families.empty()) return false;
  const uint64_t bytes = PropertyOf(*database.db, database.families[0],
                                    rocksdb::DB::Properties::kCurSizeActiveMemTable);
  const bool has_flushed = bytes < std::exchange(buffered_bytes_, bytes);
  if (has_flushed || bytes < kMiB) {
    buffer_expires_at_.reset();
    return false;
  }
  // A row may have a shorter time of its own.
  constexpr std::chrono::seconds kLongestWait = std::chrono::minutes(10);
  if (!buffer_expires_at_)
    buffer_expires_at_ = table.expiry_clock->After(std::min(table.expire_after, kLongestWait));
  return table.expiry_clock->Now() >= *buffer_expires_at_;
}

Result<bool> ExpiryCollection::Step(const TableState& table, const Database& database,
                                    std::atomic<bool>& cancelled) {
  if (database.families.empty() || cancelled) return false;
  if (SystemClock().Now() >= next_listing_) ListFiles(database);
  if (SystemClock().Now() >= next_learning_) LearnHalfLives(database);

  // The filter sees only a key's newest version, so a file would stay due with the older ones.
  using Properties = rocksdb::DB::Properties;
  const Family& family = database.families[0];
  const uint64_t oldest_snapshot =
      PropertyOf(*database.db, family, Properties::kNumSnapshots) > 0
          ? PropertyOf(*database.db, family, Properties::kOldestSnapshotSequence)
          : UINT64_MAX;
  const ExpiryTime now = table.expiry_clock->Now();
  const auto due = std::ranges::find_if(files_, [&](const auto& entry) {
    const File& file = entry.second;
    return !file.has_had_its_turn && file.half_life.value_or(kNeverExpires) <= now &&
           file.newest_sequence <= oldest_snapshot;
  });
  if (due == files_.end()) return false;
  due->second.has_had_its_turn = true;
  WARMSTONE_RETURN_IF_ERROR(Compact(database, due->first, cancelled));
  // The files of level 0 overlap, so that has taken the others along.
  if (due->second.level == 0)
    std::erase_if(files_, [](const auto& entry) { return entry.second.level == 0; });
  return true;
}

void ExpiryCollection::ListFiles(const Database& database) {
  const rocksdb::ColumnFamilyMetaData listed = FilesOfOnlyFamily(database);
  // It takes as long as the table has files.
  next_listing_ = SystemClock().Now() + std::chrono::milliseconds(500 + listed.file_count);
  std::map<uint64_t, File> former = std::exchange(files_, {});
  for (const rocksdb::LevelMetaData& level : listed.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) {
      last_level_ = level.level;
      files_[file.file_number] = {level.level, file.smallestkey, file.largest_seqno,
                                  former[file.file_number].half_life, file.being_compacted};
    }
  }
}

// After an open that may take a seek for each file, so it asks about ten a second, oldest first.
void ExpiryCollection::LearnHalfLives(const Database& database) {
  int questions_left = 10;
  for (auto& [number, file] : files_) {
    if (file.half_life) continue;
    if (questions_left-- == 0) break;
    const std::string next_key = file.first_key + '\0';
    const rocksdb::Range first_key(file.first_key, next_key);
    rocksdb::TablePropertiesCollection found;
    // A damaged file is for a read or a check to report.
    database.db->GetPropertiesOfTablesInRange(database.families[0].get(), &first_key, 1, &found)
        .PermitUncheckedError();
    for (const auto& [path, properties] : found) {
      const auto listed = files_.find(FileNumberOf(LeafOf(path)));
      if (listed != files_.end()) listed->second.half_life = HalfLifeOf(*properties);
    }
  }
  next_learning_ = SystemClock().Now() + std::chrono::milliseconds(900);
}

// Above the last level, dropping a row leaves a delete, so the file is marked to go down. A range
// of the last level would take all that lies above it along, so that file is rewritten by itself.
Status ExpiryCollection::Compact(const Database& database, uint64_t file_number,
                                 std::atomic<bool>& cancelled) const {
  rocksdb::DB& db = *database.db;
  rocksdb::ColumnFamilyHandle* const family = database.families[0].get();
  const File& file = files_.at(file_number);
  const rocksdb::Slice first(file.first_key);
  if (file.level < last_level_) return FromRocksDb(db.SuggestCompactRange(family, &first, &first));
  if (file.level == 0)
    return FromRocksDb(db.CompactRange(BackgroundCompaction(cancelled), family, nullptr, nullptr));
  rocksdb::CompactionOptions as_configured;
  as_configured.compression = rocksdb::kDisableCompressionOption;
  const rocksdb::Status status = db.CompactFiles(
      as_configured, family, {NumberedFileName("", file_number, ".sst")}, file.level);
  // Another compaction has got there first.
  return status.IsAborted() || status.IsInvalidArgument() ? Status() : FromRocksDb(status);
}

}  // namespace warmstone::internal
