#include "db/blocks/warming/range_warmer.h"

#include <rocksdb/comparator.h>
#include <rocksdb/metadata.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "db/blocks/block_context.h"
#include "db/blocks/warming/range_files.h"
#include "db/rocks/status.h"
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

// Whether reads go back to a file for its index and filter, instead of holding them in DRAM.
bool PagesMetadata(const rocksdb::Options& options) {
  const auto* table = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  return options.max_open_files != -1 || table == nullptr || table->cache_index_and_filter_blocks ||
         table->index_type == rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
}

class RangeWarmer {
 public:
  RangeWarmer(const BlockLayer& layer, const WarmedFamily& family, const WarmOptions& options)
      : context_(*layer.context), disk_(layer.disk), family_(family), options_(options) {}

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
    WarmResult result{.total_bytes = total_bytes_, .cancelled = cancelled_};
    result.warmed_bytes = BytesOnFlash();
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
    std::shared_ptr<const TableRecord> record;  // Null if the file cannot be cached.
    std::vector<ByteRange> ranges;
  };

  FlashCache& flash() const { return *context_.flash; }

  std::shared_ptr<TableFile> Open(const std::string& path) const {
    // A follower can still read through RocksDB's handle when the writer has deleted the file.
    if (const auto record = context_.registry.Find(path)) {
      if (auto file = context_.registry.FindOpen(record->layout.identity)) return file;
    }
    return TableFile::Open(context_, disk_, path, family_.options.use_direct_reads);
  }

  Status CheckWanted() const {
    WARMSTONE_RETURN_IF_ERROR(family_.check_open());
    if (flash().closed()) return {StatusCode::kClosed, "the flash cache has been closed"};
    if (context_.registry.PolicyOf(name_) != CachePolicy::kNone) return {};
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
    rocksdb::ColumnFamilyMetaData metadata;
    WARMSTONE_RETURN_IF_ERROR(family_.list_files(metadata));
    name_ = metadata.name;
    std::map<std::string, Part> known(parts_.begin(), parts_.end());
    parts_.clear();
    total_bytes_ = 0;
    for (const RangeFile& file : FilesOfRange(metadata, *family_.options.comparator, options_)) {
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
    const ByteRange data = DataOfRange(file, place, *family_.options.comparator, options_);
    Part part{file->shared_record(), {data}};
    const TableLayout& layout = file->layout();
    if (PagesMetadata(family_.options)) {
      part.ranges.push_back(
          {std::max(data.end, AlignDown(layout.data_bytes, kExtentBytes)), layout.file_bytes});
    }
    return part;
  }

  bool IsOnFlash(const TableRecord& record, uint64_t offset) const {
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
          const uint64_t usable_bytes = context_.usable_bytes();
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
  Status Fill(const std::string& path, const TableRecord& record, ByteRange range,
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
    rocksdb::IOOptions background;
    background.rate_limiter_priority = rocksdb::Env::IO_LOW;
    FileWindow window;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        file->ReadDisk(missing.front(), missing.back() + kExtentBytes, background, window)));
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
    while (!stopped_ && !file.record().gone) {
      if (file.Offer(Piece::kExtent, offset, bytes,
                     {.skip_admission = true, .may_wait = true, .warming = true})) {
        written_bytes_ += bytes.size();
        return CheckWanted();
      }
      stopped_ = flash().GetStatistics().devices_working == 0 || SystemClock().Now() > deadline;
      WARMSTONE_RETURN_IF_ERROR(ReportProgress());
      std::this_thread::sleep_for(kNapBetweenOffers);
    }
    met_deleted_file_ = met_deleted_file_ || file.record().gone;
    return {};
  }

  BlockContext& context_;
  const std::shared_ptr<rocksdb::FileSystem>& disk_;
  const WarmedFamily& family_;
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

Result<WarmResult> WarmRange(const BlockLayer& layer, const WarmedFamily& family,
                             const WarmOptions& options) {
  if ((options.lower_bound || options.upper_bound) &&
      family.options.comparator->timestamp_size() > 0) {
    return Status(StatusCode::kNotSupported, "keys with timestamps can only be warmed whole");
  }
  return RangeWarmer(layer, family, options).Run();
}

Status CannotWarm(const FlashCache* flash) {
  return {StatusCode::kNotSupported,
          flash == nullptr ? "there is no flash to warm"
                           : "mode=victim cannot be warmed: it holds only what DRAM evicts"};
}

}  // namespace warmstone
