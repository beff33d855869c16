// Finds the table files of a key range, for the RangeWarmer.

#include <rocksdb/comparator.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <map>

#include "db/blocks/warming/range_warmer.h"
#include "db/rocks/adapter/warming.h"
#include "db/rocks/blob_references.h"
#include "util/path.h"

namespace warmstone {
namespace {

BoundPlace PlaceOfBound(const std::optional<std::string>& bound, BoundPlace if_open,
                        const rocksdb::SstFileMetaData& file,
                        const rocksdb::Comparator& comparator) {
  if (!bound) return if_open;
  if (comparator.Compare(*bound, file.smallestkey) <= 0) return BoundPlace::kBeforeAll;
  return comparator.Compare(*bound, file.largestkey) > 0 ? BoundPlace::kAfterAll
                                                         : BoundPlace::kWithin;
}

// The files that hold keys of the range, newest level first, and those beside them that a cursor
// looks into when it seeks.
std::vector<RangeFile> FilesOfRange(const rocksdb::ColumnFamilyMetaData& family,
                                    const rocksdb::Comparator& comparator,
                                    const WarmOptions& range) {
  if (range.lower_bound && range.upper_bound &&
      comparator.Compare(*range.lower_bound, *range.upper_bound) >= 0) {
    return {};
  }
  std::vector<RangeFile> wanted;
  for (const rocksdb::LevelMetaData& level : family.levels) {
    std::vector<RangeFile> files;
    files.reserve(level.files.size());
    for (const rocksdb::SstFileMetaData& file : level.files) {
      files.push_back({file.directory + "/" + file.relative_filename, file.size,
                       PlaceOfBound(range.lower_bound, BoundPlace::kBeforeAll, file, comparator),
                       PlaceOfBound(range.upper_bound, BoundPlace::kAfterAll, file, comparator)});
    }
    // A seek looks into every file of level 0, and into one of each other level.
    for (size_t i = 0; i < files.size(); ++i) {
      const bool far_below = i + 1 < files.size() && files[i + 1].lower == BoundPlace::kAfterAll;
      const bool far_above = i > 0 && files[i - 1].upper == BoundPlace::kBeforeAll;
      if (level.level == 0 || !(far_below || far_above)) wanted.push_back(files[i]);
    }
  }
  return wanted;
}

// Adds the blob files that `files` refer to within the range. It looks no further than flash could
// hold, and passes over a table file that it cannot read: the warming will meet that too.
void AddBlobFiles(const rocksdb::ColumnFamilyMetaData& family, const rocksdb::Options& options,
                  const KeyRange& range, uint64_t flash_bytes, std::vector<RangeFile>& files) {
  std::map<uint64_t, RangeFile> blob_files;
  for (const rocksdb::BlobMetaData& file : family.blob_files) {
    blob_files[file.blob_file_number] = {file.blob_file_path + "/" + LeafOf(file.blob_file_name),
                                         file.blob_file_size};
  }
  if (blob_files.empty()) return;
  if (range.lower_bound || range.upper_bound) {
    const ScopedValue past_flash(ThisThreadReads().caller.bypasses_flash, true);
    uint64_t found_bytes = 0;
    const auto note = [&](std::string_view /*key*/, const BlobReference& reference) {
      const auto file = blob_files.find(reference.file_number);
      if (file != blob_files.end() && reference.record.end() <= file->second.file_bytes) {
        file->second.blobs.push_back(reference.record);
        found_bytes += reference.record.bytes;
      }
      return found_bytes < flash_bytes;
    };
    for (const RangeFile& file : files)
      static_cast<void>(VisitBlobReferences(options, file.path, range, note));
    std::erase_if(blob_files, [](const auto& file) { return file.second.blobs.empty(); });
  }
  for (auto& [number, file] : blob_files) {
    std::ranges::sort(file.blobs, {}, &BlobSpan::offset);
    files.push_back(std::move(file));
  }
}

bool PagesMetadata(const rocksdb::Options& options) {
  const auto* table = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  return options.max_open_files != -1 || table == nullptr || table->cache_index_and_filter_blocks ||
         table->index_type == rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
}

}  // namespace

Result<WarmResult> WarmRange(const BlockLayer& layer, const WarmedFamily& family,
                             const WarmOptions& options) {
  const rocksdb::Comparator& comparator = *family.options.comparator;
  if ((options.lower_bound || options.upper_bound) && comparator.timestamp_size() > 0) {
    return Status(StatusCode::kNotSupported, "keys with timestamps can only be warmed whole");
  }
  const auto list_files = [&](std::string& name, std::vector<RangeFile>& files) {
    rocksdb::ColumnFamilyMetaData metadata;
    Status status = family.list_files(metadata);
    name = metadata.name;
    files = FilesOfRange(metadata, comparator, options);
    AddBlobFiles(metadata, family.options, {options.lower_bound, options.upper_bound},
                 layer.cache->flash().capacity_bytes(), files);
    return status;
  };
  return WarmFiles(
      layer,
      {*NewKeyOrder(comparator), family.options.use_direct_reads,
       family.pages_indexes || PagesMetadata(family.options), list_files, family.check_open},
      options);
}

Status CannotWarm(const FlashCache* flash) {
  return {StatusCode::kNotSupported,
          flash == nullptr ? "there is no flash to warm"
                           : "mode=victim cannot be warmed: it holds only what DRAM evicts"};
}

}  // namespace warmstone
