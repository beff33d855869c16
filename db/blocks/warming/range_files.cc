#include "db/blocks/warming/range_files.h"

#include <rocksdb/comparator.h>
#include <rocksdb/metadata.h>

#include <algorithm>
#include <optional>

#include "db/blocks/warming/block_locator.h"

namespace warmstone {
namespace {

// A cursor learns that the range has ended from the next key, which may be in the next block.
constexpr uint64_t kMarginBlocks = 2;
// RocksDB's readahead doubles with every read, up to this.
constexpr uint64_t kUsualReadaheadBytes = 256 * kKiB;

BoundPlace PlaceOfBound(const std::optional<std::string>& bound, BoundPlace if_open,
                        const rocksdb::SstFileMetaData& file,
                        const rocksdb::Comparator& comparator) {
  if (!bound) return if_open;
  if (comparator.Compare(*bound, file.smallestkey) <= 0) return BoundPlace::kBeforeAll;
  return comparator.Compare(*bound, file.largestkey) > 0 ? BoundPlace::kAfterAll
                                                         : BoundPlace::kWithin;
}

}  // namespace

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

ByteRange DataOfRange(const std::shared_ptr<TableFile>& file, const RangeFile& place,
                      const rocksdb::Comparator& comparator, const WarmOptions& range) {
  const TableLayout& layout = file->layout();
  ByteRange data{place.lower == BoundPlace::kAfterAll ? layout.data_bytes : 0,
                 place.upper == BoundPlace::kBeforeAll ? 0 : layout.data_bytes};
  const bool cut = place.lower == BoundPlace::kWithin || place.upper == BoundPlace::kWithin;
  // Without the index, the range may be anywhere in the file.
  if (const auto locator = cut ? BlockLocator::Open(file, comparator) : nullptr) {
    const auto block_of = [&](const std::optional<std::string>& bound, BoundPlace where) {
      return bound && where == BoundPlace::kWithin ? BlockLocator::Cursor(locator).Locate(*bound)
                                                   : std::nullopt;
    };
    if (const auto first = block_of(range.lower_bound, place.lower)) data.begin = first->offset;
    if (const auto last = block_of(range.upper_bound, place.upper)) {
      data.end = last->offset + last->bytes;
    }
  }
  const uint64_t margin_bytes = kMarginBlocks * layout.mean_block_bytes;
  const uint64_t readahead_bytes = std::min(2 * (data.end - data.begin), kUsualReadaheadBytes);
  // Readahead does not stop where the data blocks do.
  const uint64_t end = AlignUp(data.end + margin_bytes + readahead_bytes, kExtentBytes);
  return {AlignDown(data.begin - std::min(data.begin, margin_bytes), kExtentBytes),
          std::min(end, layout.file_bytes)};
}

}  // namespace warmstone
