#include "db/store/core/blob_collection.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "db/rocks/status.h"
#include "db/store/integrity/log_format.h"
#include "db/store/placement/blob_file.h"
#include "util/errors.h"
#include "warmstone/flash_options.h"

namespace warmstone::internal {
namespace {

constexpr uint64_t kLeastCollectedBytes = kMiB;

// The old files go only once all their values have moved.
bool HasRoomFor(uint64_t bytes, const rocksdb::BlobMetaData& beside) {
  std::error_code unknown;
  return std::filesystem::space(beside.blob_file_path + "/" + beside.blob_file_name, unknown)
                 .available /
             2 >=
         bytes;
}

std::optional<uint64_t> ChooseNewestToEmpty(const rocksdb::ColumnFamilyMetaData& files) {
  std::map<uint64_t, uint64_t> table_bytes;  // By the oldest blob file that they refer to.
  for (const rocksdb::LevelMetaData& level : files.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files)
      table_bytes[file.oldest_blob_file_number] += file.size;
  }
  uint64_t freed_bytes = 0;
  uint64_t rewritten_bytes = 0;
  for (const rocksdb::BlobMetaData& file : files.blob_files) {
    freed_bytes += file.garbage_blob_bytes;
    rewritten_bytes +=
        file.total_blob_bytes - file.garbage_blob_bytes + table_bytes[file.blob_file_number];
    if (freed_bytes < std::max(rewritten_bytes / 2, kLeastCollectedBytes)) continue;
    return HasRoomFor(rewritten_bytes, file) ? std::optional(file.blob_file_number) : std::nullopt;
  }
  return std::nullopt;
}

// The lowest, so that its compaction takes few others along.
const rocksdb::SstFileMetaData* FindReferringFile(const rocksdb::ColumnFamilyMetaData& files,
                                                  uint64_t newest_blob_file) {
  const rocksdb::SstFileMetaData* found = nullptr;
  for (const rocksdb::LevelMetaData& level : files.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) {
      if (file.oldest_blob_file_number != 0 && file.oldest_blob_file_number <= newest_blob_file)
        found = &file;
    }
  }
  return found;
}

// Listing takes as long as the table has files.
rocksdb::ColumnFamilyMetaData FilesIfAnyBlobs(const Database& database) {
  const bool has_any = std::ranges::any_of(database.families, [&](const Family& family) {
    return PropertyOf(*database.db, family, rocksdb::DB::Properties::kNumBlobFiles) > 0;
  });
  return has_any ? FilesOfOnlyFamily(database) : rocksdb::ColumnFamilyMetaData();
}

}  // namespace

bool HasBlobGarbage(const Database& database) {
  const rocksdb::ColumnFamilyMetaData files = FilesIfAnyBlobs(database);
  uint64_t garbage_bytes = 0;
  for (const rocksdb::BlobMetaData& file : files.blob_files)
    garbage_bytes += file.garbage_blob_bytes;
  return garbage_bytes > files.blob_file_size / 16;
}

bool HasBlobsOfFormerFormat(const Database& database) {
  const rocksdb::ColumnFamilyMetaData files = FilesIfAnyBlobs(database);
  if (files.blob_files.empty()) return false;
  const rocksdb::Options options = database.db->GetOptions(database.families[0].get());
  return std::ranges::any_of(files.blob_files, [&](const rocksdb::BlobMetaData& listed) {
    Result<BlobFile> file = BlobFile::Open(
        *database.db->GetFileSystem(),
        NumberedFileName(database.db->GetName() + "/", listed.blob_file_number, ".blob"));
    const Result<BlobHeader> header = file.ok() ? file->ReadHeader() : file.status();
    // Moving the values of a damaged file would only fail the compaction.
    return header.ok() && header->compression != options.blob_compression_type;
  });
}

Result<bool> BlobCollection::Step(const Database& database, std::atomic<bool>& cancelled) {
  const rocksdb::ColumnFamilyMetaData files = FilesOfOnlyFamily(database);
  const rocksdb::SstFileMetaData* table_file =
      newest_blob_file_ ? FindReferringFile(files, *newest_blob_file_) : nullptr;
  if (table_file == nullptr) {
    const std::optional<uint64_t> next = ChooseNewestToEmpty(files);
    if (!next || next <= newest_blob_file_) return false;
    newest_blob_file_ = next;
    return true;
  }
  // A step may only move it down. Some styles of compaction never rewrite it.
  constexpr int kMostStepsOnFile = 3;
  steps_on_it_ = table_file->file_number == last_table_file_ ? steps_on_it_ + 1 : 1;
  last_table_file_ = table_file->file_number;
  if (steps_on_it_ > kMostStepsOnFile) return false;

  // RocksDB takes the age as a share of the number of files.
  const auto old_files = std::ranges::count_if(files.blob_files, [this](const auto& file) {
    return file.blob_file_number <= newest_blob_file_;
  });
  rocksdb::CompactRangeOptions options = BackgroundCompaction(cancelled);
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
  options.blob_garbage_collection_age_cutoff = std::min(
      (static_cast<double>(old_files) + 0.5) / static_cast<double>(files.blob_files.size()), 1.0);
  const rocksdb::Slice first(table_file->smallestkey);
  const rocksdb::Slice last(table_file->largestkey);
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(database.db->CompactRange(options, database.families[0].get(), &first, &last)));
  return true;
}

}  // namespace warmstone::internal
