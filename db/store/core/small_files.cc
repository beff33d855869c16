#include "db/store/core/small_files.h"

#include <algorithm>
#include <span>

#include "db/rocks/status.h"

namespace warmstone::internal {
namespace {

using FileRun = std::span<const rocksdb::SstFileMetaData>;

// The longest that `files` begin with. Empty if there is none.
FileRun RunToMerge(FileRun files, uint64_t file_bytes) {
  constexpr size_t kMostMergedFiles = 256;
  size_t length = 0;
  uint64_t total_bytes = 0;
  uint64_t largest_bytes = 0;
  for (size_t i = 0; i < std::min(files.size(), kMostMergedFiles); ++i) {
    total_bytes += files[i].size;
    largest_bytes = std::max(largest_bytes, files[i].size);
    if (total_bytes > file_bytes) break;
    if (3 * largest_bytes <= total_bytes) length = i + 1;
  }
  return files.first(length);
}

// Of all levels, for a compaction takes every file between the run's ends.
uint64_t BytesAround(FileRun run, const rocksdb::ColumnFamilyMetaData& files) {
  const KeyRange range{run.front().smallestkey, run.back().largestkey + '\0'};
  uint64_t bytes = 0;
  for (const rocksdb::LevelMetaData& level : files.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files)
      bytes += Overlaps(range, file) ? file.size : 0;
  }
  return bytes;
}

}  // namespace

Status MergeSmallFiles(const Database& database, uint64_t file_bytes,
                       std::atomic<bool>& cancelled) {
  const rocksdb::ColumnFamilyMetaData files = FilesOfOnlyFamily(database);
  FileRun longest;
  for (const rocksdb::LevelMetaData& level : files.levels) {
    for (size_t first = 0; level.level > 0 && first < level.files.size(); ++first) {
      const FileRun run = RunToMerge(FileRun(level.files).subspan(first), file_bytes);
      if (run.size() > longest.size() && BytesAround(run, files) <= 2 * file_bytes) longest = run;
    }
  }
  if (longest.empty()) return {};
  const rocksdb::Slice first(longest.front().smallestkey);
  const rocksdb::Slice last(longest.back().largestkey);
  return FromRocksDb(database.db->CompactRange(BackgroundCompaction(cancelled),
                                               database.families[0].get(), &first, &last));
}

}  // namespace warmstone::internal
