#include "db/blocks/warming/range_warmer.h"

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Passes after the first put back what eviction or compaction has taken meanwhile.
constexpr int kMaxWarmingPasses = 4;
constexpr uint64_t kWarmingReadBytes = AlignDown(kMiB, kExtentBytes);
constexpr Duration kNapBetweenOffers = std::chrono::milliseconds(10);
// A write budget that has had no room for over a minute never will.
constexpr Duration kLongestWaitForRoom = std::chrono::seconds(90);
// A cursor learns that the range has ended from the next key, which may be in the next block.
constexpr uint64_t kMarginBlocks = 2;
// RocksDB's readahead doubles with every read, up to this.
constexpr uint64_t kUsualReadaheadBytes = 256 * kKiB;

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// In whole extents, with what a cursor reads ahead. It may read the file's index from the disk.
ByteRange DataOfRange(const std::shared_ptr<TableFile>& file, const RangeFile& place,
                      const KeyOrder& order, const WarmOptions& range) {
  const TableLayout& layout = file->layout();
  ByteRange data{place.lower == BoundPlace::kAfterAll ? layout.data_bytes : 0,
                 place.upper == BoundPlace::kBeforeAll ? 0 : layout.data_bytes};
  const bool cut = place.lower == BoundPlace::kWithin || place.upper == BoundPlace::kWithin;
  // Without the index, the range may be anywhere in the file.
  if (const BlockIndex index = cut ? order.ReadIndex(file) : nullptr) {
    const auto block_of = [&](const std::optional<std::string>& bound, BoundPlace where) {
      return bound && where == BoundPlace::kWithin ? index()(*bound) : std::nullopt;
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

std::vector<ByteRange> ExtentsOf(const std::vector<BlobSpan>& blobs, uint64_t file_bytes) {
  std::vector<ByteRange> ranges;
  for (const BlobSpan& blob : blobs) {
    const uint64_t begin = AlignDown(blob.offset, kExtentBytes);
    if (ranges.empty() || begin > ranges.back().end) ranges.push_back({begin, begin});
    ranges.back().end =
        std::clamp(AlignUp(blob.end(), kExtentBytes), ranges.back().end, file_bytes);
  }
  return ranges;
}

class RangeWarmer {
 public:
  RangeWarmer(const BlockLayer& layer, const WarmedTable& table, const WarmOptions& options)
      : cache_(*layer.cache), disk_(*layer.disk), table_(table), options_(options) {}

  Result<WarmResult> Run() {
    WARMSTONE_RETURN_IF_ERROR(Survey());
    for (int pass = 0; pass < kMaxWarmingPasses && !stopped_; ++pass) {
      const uint64_t written_before = written_bytes_;
      WARMSTONE_RETURN_IF_ERROR(FillAll());
      if (written_bytes_ > written_before) flash().Flush();
      if (stopped_) break;
      const bool files_changed = std::exchange(met_deleted_file_, false);
      if (written_bytes_ == written_before && !files_changed) break;
      WARMSTONE_RETURN_IF_ERROR(Survey());
    }
    WARMSTONE_RETURN_IF_ERROR(CheckWanted());
    const WarmResult result{total_bytes_, BytesOnFlash(), cancelled_};
    // All is done, so there is nothing left to cancel.
    if (options_.progress && !cancelled_) {
      options_.progress(std::max(result.warmed_bytes, std::min(done_bytes_, total_bytes_)),
                        total_bytes_);
    }
    return result;
  }

 private:
  // What is wanted of one file.
  struct Part {
    std::shared_ptr<const FileRecord> record;  // Null if the file cannot be cached.
    std::vector<ByteRange> ranges;
  };

  FlashCache& flash() const { return cache_.flash(); }

  std::shared_ptr<TableFile> Open(const std::string& path) const {
    return cache_.FindOrOpen(disk_, path, table_.direct_reads);
  }

  Status CheckWanted() const {
    WARMSTONE_RETURN_IF_ERROR(table_.check_open());
    if (flash().closed()) return {StatusCode::kClosed, "the flash cache has been closed"};
    if (cache_.registry().PolicyOf(name_) != CachePolicy::kNone) return {};
    return {StatusCode::kNotSupported,
            Quote(name_) + " is never cached: its policy is none, or it is placed on the flash"};
  }

  // Sets stopped_ if the user has had enough.
  Status ReportProgress() {
    if (options_.progress && !cancelled_ &&
        !options_.progress(std::min(done_bytes_, total_bytes_), total_bytes_)) {
      stopped_ = cancelled_ = true;
    }
    return CheckWanted();
  }

  Status Survey() {
    std::vector<RangeFile> files;
    WARMSTONE_RETURN_IF_ERROR(table_.list_files(name_, files));
    std::map<std::string, Part> known(parts_.begin(), parts_.end());
    parts_.clear();
    total_bytes_ = 0;
    for (const RangeFile& file : files) {
      WARMSTONE_RETURN_IF_ERROR(CheckWanted());
      Part& part = known[file.path];
      if (part.record == nullptr) part = PartOf(file);
      for (const ByteRange& range : part.ranges) total_bytes_ += range.end - range.begin;
      parts_.emplace_back(file.path, std::move(part));
    }
    return ReportProgress();
  }

  Part PartOf(const RangeFile& place) const {
    const std::shared_ptr<TableFile> file = Open(place.path);
    if (file == nullptr) return {nullptr, {{0, place.file_bytes}}};
    if (!place.blobs.empty()) return {file->record(), ExtentsOf(place.blobs, place.file_bytes)};
    const ByteRange data = DataOfRange(file, place, table_.order, options_);
    Part part{file->record(), {data}};
    const TableLayout& layout = file->layout();
    if (table_.pages_metadata) {
      part.ranges.push_back(
          {std::max(data.end, AlignDown(layout.data_bytes, kExtentBytes)), layout.file_bytes});
    }
    return part;
  }

  bool IsOnFlash(const FileRecord& record, uint64_t offset) const {
    const Priority priority =
        record.policy == CachePolicy::kKeep ? Priority::kKeep : Priority::kNormal;
    return flash().HasBlock(PieceKey(record.layout.identity, Piece::kExtent, offset).entry(),
                            priority);
  }

  // It looks no further than flash could hold, for a table may be a thousand times that.
  uint64_t BytesOnFlash() const {
    uint64_t bytes = 0;
    uint64_t looks_left = flash().capacity_bytes() / kExtentBytes + 2 * parts_.size();
    for (const auto& [path, part] : parts_) {
      if (part.record == nullptr) continue;
      for (const ByteRange& range : part.ranges) {
        for (uint64_t offset = range.begin; offset < range.end; offset += kExtentBytes) {
          if (looks_left-- == 0) return bytes;
          if (IsOnFlash(*part.record, offset)) bytes += std::min(kExtentBytes, range.end - offset);
        }
      }
    }
    return bytes;
  }

  // Every pass wants the same beginning of a range that is too large, so none evicts another's.
  Status FillAll() {
    uint64_t passed_bytes = 0;
    for (const auto& [path, part] : parts_) {
      std::shared_ptr<TableFile> file;
      for (const ByteRange& range : part.ranges) {
        for (uint64_t offset = range.begin; offset < range.end; offset += kWarmingReadBytes) {
          const uint64_t usable_bytes = cache_.usable_bytes();
          const uint64_t room_bytes = usable_bytes - std::min(usable_bytes, passed_bytes);
          const uint64_t wanted_bytes = std::min(kWarmingReadBytes, range.end - offset);
          const uint64_t bytes =
              wanted_bytes <= room_bytes ? wanted_bytes : AlignDown(room_bytes, kExtentBytes);
          if (part.record == nullptr || part.record->gone) {
            met_deleted_file_ = true;  // Or one that cannot be cached; the next survey will tell.
            break;
          }
          WARMSTONE_RETURN_IF_ERROR(Fill(path, *part.record, {offset, offset + bytes}, file));
          passed_bytes += bytes;
          if (stopped_) return {};
          done_bytes_ = std::max(done_bytes_, passed_bytes);
          WARMSTONE_RETURN_IF_ERROR(ReportProgress());
          if (stopped_ || bytes < wanted_bytes) return {};
        }
      }
    }
    return {};
  }

  // With one disk read, or none. Opens `file` if it needs it.
  Status Fill(const std::string& path, const FileRecord& record, ByteRange range,
              std::shared_ptr<TableFile>& file) {
    std::vector<uint64_t> missing;
    for (uint64_t offset = range.begin; offset < range.end; offset += kExtentBytes) {
      if (IsOnFlash(record, offset)) {
        // So that the rest of the range does not push it out.
        flash().Touch(PieceKey(record.layout.identity, Piece::kExtent, offset).entry());
      } else {
        missing.push_back(offset);
      }
    }
    if (missing.empty()) return {};
    if (file == nullptr) file = Open(path);
    if (file == nullptr) {
      met_deleted_file_ = true;
      return {};
    }
    FileWindow window;
    WARMSTONE_RETURN_IF_ERROR(
        file->ReadDisk(missing.front(), missing.back() + kExtentBytes, kBackgroundRead, window));
    if (!file->CanTrustUnchecked(window.offset, window.bytes)) return {};
    for (const uint64_t offset : missing) {
      WARMSTONE_RETURN_IF_ERROR(OfferUntilTaken(*file, offset, window.View(offset, kExtentBytes)));
      if (stopped_) break;
    }
    return {};
  }

  Status OfferUntilTaken(const TableFile& file, uint64_t offset, std::string_view bytes) {
    stopped_ = written_bytes_ + bytes.size() > flash().capacity_bytes();
    const TimePoint deadline = SystemClock().Now() + kLongestWaitForRoom;
    while (!stopped_ && !file.record()->gone) {
      if (file.Offer(Piece::kExtent, offset, bytes,
                     {.skip_admission = true, .may_wait = true, .warming = true})) {
        written_bytes_ += bytes.size();
        return CheckWanted();
      }
      stopped_ = flash().GetStatistics().devices_working == 0 || SystemClock().Now() > deadline;
      WARMSTONE_RETURN_IF_ERROR(ReportProgress());
      std::this_thread::sleep_for(kNapBetweenOffers);
    }
    met_deleted_file_ = met_deleted_file_ || file.record()->gone;
    return {};
  }

  BlockCache& cache_;
  Disk& disk_;
  const WarmedTable& table_;
  const WarmOptions& options_;

  std::string name_;
  std::vector<std::pair<std::string, Part>> parts_;  // By path, in the order of warming.
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t written_bytes_ = 0;
  bool met_deleted_file_ = false;
  bool stopped_ = false;
  bool cancelled_ = false;
};

}  // namespace

Result<WarmResult> WarmFiles(const BlockLayer& layer, const WarmedTable& table,
                             const WarmOptions& options) {
  return RangeWarmer(layer, table, options).Run();
}

}  // namespace warmstone
