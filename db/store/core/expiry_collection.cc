#include "db/store/core/expiry_collection.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "db/rocks/status.h"
#include "db/store/integrity/log_format.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone::internal {
namespace {

// A file of the last level goes with what lies above it. Any other may span the whole table, and so
// is only marked, to go one level down.
Status CompactDueFile(const Database& database, const rocksdb::SstFileMetaData& file,
                      bool is_in_last_level, std::atomic<bool>& cancelled) {
  rocksdb::ColumnFamilyHandle* const family = database.families[0].get();
  const rocksdb::Slice first(file.smallestkey);
  const rocksdb::Slice last(file.largestkey);
  return FromRocksDb(is_in_last_level ? database.db->CompactRange(BackgroundCompaction(cancelled),
                                                                  family, &first, &last)
                                      : database.db->SuggestCompactRange(family, &first, &first));
}

}  // namespace

bool ExpiryCollection::WantsFlush(const TableState& table, const Database& database) {
  if (database.families.empty()) return false;
  const uint64_t bytes = PropertyOf(*database.db, database.families[0],
                                    rocksdb::DB::Properties::kCurSizeActiveMemTable);
  const bool has_flushed = bytes < std::exchange(buffered_bytes_, bytes);
  if (has_flushed || bytes < kMiB) {
    buffer_expires_at_.reset();
    return false;
  }
  if (!buffer_expires_at_) buffer_expires_at_ = table.expiry_clock->After(table.expire_after);
  return table.expiry_clock->Now() >= *buffer_expires_at_;
}

Status ExpiryCollection::CompactDueFiles(const TableState& table, const Database& database,
                                         std::atomic<bool>& cancelled) {
  if (SystemClock().Now() < next_look_) return {};
  const rocksdb::ColumnFamilyMetaData files = FilesOfOnlyFamily(database);
  // Listing takes as long as the table has files.
  next_look_ = SystemClock().Now() + std::chrono::milliseconds(files.file_count);
  LearnHalfLives(database, files);

  const ExpiryTime now = table.expiry_clock->Now();
  // Dropping the table, and the thread's other work, wait meanwhile.
  const TimePoint deadline = SystemClock().Now() + std::chrono::seconds(1);
  bool is_last_level = true;
  for (auto level = files.levels.rbegin(); level != files.levels.rend(); ++level) {
    for (const rocksdb::SstFileMetaData& file : level->files) {
      const auto known = half_lives_.find(file.file_number);
      if (file.being_compacted || known == half_lives_.end() || known->second > now) continue;
      WARMSTONE_RETURN_IF_ERROR(CompactDueFile(database, file, is_last_level, cancelled));
      // The files of level 0 overlap, so that has taken the others along.
      if (level->level == 0 || SystemClock().Now() > deadline) return {};
    }
    is_last_level = is_last_level && level->files.empty();
  }
  return {};
}

// After an open that may take a seek for each file, so it asks about ten a second at most.
void ExpiryCollection::LearnHalfLives(const Database& database,
                                      const rocksdb::ColumnFamilyMetaData& files) {
  std::map<uint64_t, ExpiryTime> known = std::exchange(half_lives_, {});
  size_t questions_left = 10 + files.file_count / 100;
  for (const rocksdb::LevelMetaData& level : files.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) {
      if (!known.contains(file.file_number) && questions_left > 0) {
        --questions_left;
        const std::string next_key = file.smallestkey + '\0';
        const rocksdb::Range first_key(file.smallestkey, next_key);
        rocksdb::TablePropertiesCollection found;
        // A damaged file is for a read or a check to report.
        database.db->GetPropertiesOfTablesInRange(database.families[0].get(), &first_key, 1, &found)
            .PermitUncheckedError();
        for (const auto& [path, properties] : found)
          known[FileNumberOf(LeafOf(path))] = HalfLifeOf(*properties);
      }
      half_lives_.insert(known.extract(file.file_number));
    }
  }
}

}  // namespace warmstone::internal
