#include <algorithm>
#include <string_view>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/read_paths.h"
#include "db/blocks/readahead.h"
#include "util/counter.h"
#include "util/errors.h"
#include "util/hash.h"

namespace warmstone {
namespace {

bool MayHaveExtent(const TableFile& file, uint64_t offset) {
  const PieceKey key = file.Key(Piece::kExtent, AlignDown(offset, kExtentBytes));
  return file.cache().flash().MayContain(key.entry());
}

// The whole extents around a range, put together from flash and the disk.
class Extents {
 public:
  Extents(const TableFile& file, const FileRead& read) : file_(file) {
    window_.offset = AlignDown(read.offset, kExtentBytes);
    const uint64_t end = std::min(AlignUp(read.end(), kExtentBytes), file.layout().file_bytes);
    window_.bytes.resize(end - window_.offset);
  }

  const FileWindow& window() const { return window_; }

  // Returns whether it had them all.
  bool ReadFlash() {
    std::vector<PieceKey> keys;
    std::vector<uint64_t> offsets;
    for (uint64_t offset = window_.offset; offset < window_.end(); offset += kExtentBytes) {
      if (MayHaveExtent(file_, offset)) {
        keys.push_back(file_.Key(Piece::kExtent, offset));
        offsets.push_back(offset);
      } else {
        missed_.push_back(offset);
      }
    }
    std::vector<LookupRequest> lookups;
    lookups.reserve(keys.size());
    for (const PieceKey& key : keys) lookups.push_back({.key = key.entry(), .scanning = true});
    if (!lookups.empty()) file_.cache().flash().LookupBatch(lookups);
    for (size_t i = 0; i < lookups.size(); ++i) {
      const std::string& value = lookups[i].value;
      if (lookups[i].found && value.size() == At(offsets[i]).size()) {
        value.copy(Address(offsets[i]), value.size());
        file_.NoteFlashHit(Piece::kExtent, offsets[i], value);
        ++hits_;
      } else {
        missed_.push_back(offsets[i]);
      }
    }
    std::ranges::sort(missed_);
    return missed_.empty();
  }

  // One disk read at most: going round the extents that flash has would cost seeks.
  Status Read(const ReadIntent& intent) {
    Readahead* const cursor = ThisThreadReads().readahead;
    const FileRead all{window_.offset, window_.bytes, intent};
    const bool may_be_ahead = cursor != nullptr && all.offset < file_.layout().data_bytes &&
                              file_.MayHaveExtents(all.offset, all.end());
    if (may_be_ahead ? ReadFlashThrough(*cursor, all) : ReadFlash()) return {};
    return file_.ReadDisk({missed_.front(), {Address(missed_.front()), MissedSpanBytes()}, intent});
  }

  void OfferMissed(const OfferOptions& offer) const {
    if (missed_.empty()) return;
    const uint64_t begin = missed_.front();
    if (!file_.CanTrustUnchecked(begin, window_.View(begin, MissedSpanBytes()))) return;
    for (const uint64_t offset : missed_) file_.Offer(Piece::kExtent, offset, At(offset), offer);
  }

  void OfferIfRepeated(ReadStream& stream) const {
    ScanFilter& filter = file_.cache().scan_filter();
    filter.NoteHits(hits_);
    stream.NoteRepeated(hits_);
    if (missed_.empty()) return;
    filter.SetWindow(file_.cache().usable_bytes() / kExtentBytes);
    filter.NoteRent(file_.cache().flash().rent());
    for (const uint64_t offset : missed_) {
      // The bytes are part of the name, so only what the disk returned twice is admitted.
      const uint64_t name = Hash64(file_.Key(Piece::kExtent, offset).entry().bytes);
      if (!filter.ShouldAdmit({.extent_hash = Hash64(At(offset), name),
                               .reader = static_cast<uint32_t>(ThreadSlot()),
                               .position = stream.passed_bytes() / kExtentBytes})) {
        stream.NoteUnrepeated();
        continue;
      }
      stream.NoteRepeated(1);
      // Threads that share a scan drift apart, so part of one that does not fit comes round early.
      if (stream.MostlyRepeats()) {
        file_.Offer(Piece::kExtent, offset, At(offset), {.skip_admission = true});
      }
    }
  }

 private:
  bool ReadFlashThrough(Readahead& cursor, const FileRead& all) {
    const bool found = cursor.Read(file_, all).ok();
    for (uint64_t offset = all.offset; offset < all.end(); offset += kExtentBytes) {
      if (found) {
        ++hits_;
      } else {
        missed_.push_back(offset);
      }
    }
    return found;
  }

  std::string_view At(uint64_t offset) const { return window_.View(offset, kExtentBytes); }
  size_t MissedSpanBytes() const {
    return missed_.back() + At(missed_.back()).size() - missed_.front();
  }
  char* Address(uint64_t offset) { return &window_.bytes[offset - window_.offset]; }

  const TableFile& file_;
  FileWindow window_;
  std::vector<uint64_t> missed_;
  uint64_t hits_ = 0;
};

}  // namespace

Status ReadScan(const TableFile& file, ReadStream& stream, FileRead read) {
  const ScanPolicy scans = file.cache().flash().options().scans;
  const CachePolicy policy = file.policy();
  // Scans that are never admitted still use what has been warmed.
  if (policy == CachePolicy::kNone ||
      (scans == ScanPolicy::kNever && !MayHaveExtent(file, read.offset))) {
    return ReadPastFlash(file, stream, read);
  }
  stream.TakeSpare(read);
  if (read.out.empty()) return {};

  Extents extents(file, read);
  WARMSTONE_RETURN_IF_ERROR(extents.Read(read.intent));
  stream.FillAndKeepSpare(extents.window(), read);
  if (scans == ScanPolicy::kNever) return {};
  if (scans == ScanPolicy::kAlways || policy == CachePolicy::kKeep) {
    extents.OfferMissed({.skip_admission = true});
  } else {
    extents.OfferIfRepeated(stream);
  }
  return {};
}

bool TableFile::MayHaveExtents(uint64_t offset, uint64_t end) const {
  for (uint64_t at = AlignDown(offset, kExtentBytes); at < end; at += kExtentBytes) {
    if (!MayHaveExtent(*this, at)) return false;
  }
  return true;
}

Result<std::string_view> TableFile::ReadNow(const FileRead& read) const {
  if (!MayHaveExtents(read.offset, read.end())) return Status(StatusCode::kNotFound, {});
  // In steps, for each byte is in three more buffers on its way.
  constexpr size_t kMostStepBytes = 64 * kExtentBytes;
  for (size_t done = 0; done < read.out.size();) {
    const uint64_t offset = read.offset + done;
    const size_t size = std::min(kMostStepBytes - offset % kExtentBytes, read.out.size() - done);
    const FileRead step{offset, read.out.subspan(done, size), read.intent};
    Extents extents(*this, step);
    if (!extents.ReadFlash()) return Status(StatusCode::kNotFound, {});
    extents.window().CopyTo(step);
    done += size;
  }
  return read.bytes();
}

Status ReadLargeMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand) {
  Extents extents(file, read);
  WARMSTONE_RETURN_IF_ERROR(extents.Read(read.intent));
  extents.window().CopyTo(read);
  if (on_demand &&
      (file.rounding_bytes() > 1 || file.layout().checker.IsBlock(read.offset, read.bytes()))) {
    extents.OfferMissed({.priority = Priority::kKeep});
  }
  return {};
}

Status ReadPastFlash(const TableFile& file, ReadStream& stream, FileRead read) {
  stream.TakeSpare(read);
  if (read.out.empty()) return {};
  if (file.alignment() == 1) return file.ReadDisk(read);

  FileWindow window;
  WARMSTONE_RETURN_IF_ERROR(file.ReadDisk(AlignDown(read.offset, file.alignment()),
                                          AlignUp(read.end(), file.alignment()), read.intent,
                                          window));
  stream.FillAndKeepSpare(window, read);
  return {};
}

}  // namespace warmstone
