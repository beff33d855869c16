#include "db/blocks/scan_reads.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "db/blocks/block_context.h"
#include "util/counter.h"
#include "util/hash.h"

namespace warmstone {
namespace {

using rocksdb::IOOptions;
using rocksdb::IOStatus;

// The whole extents around a range, put together from flash and the disk.
class Extents {
 public:
  Extents(const TableFile& file, uint64_t offset, size_t size) : file_(file) {
    window_.offset = AlignDown(offset, kExtentBytes);
    const uint64_t end = std::min(AlignUp(offset + size, kExtentBytes), file.layout().file_bytes);
    window_.bytes.resize(end - window_.offset);
  }

  const FileWindow& window() const { return window_; }
  uint64_t hits() const { return hits_; }
  const std::vector<uint64_t>& missed() const { return missed_; }
  std::string_view At(uint64_t offset) const { return window_.View(offset, kExtentBytes); }

  void ReadFlash() {
    FlashCache& flash = *file_.context().flash;
    std::vector<PieceKey> keys;
    std::vector<uint64_t> offsets;
    for (uint64_t offset = window_.offset; offset < window_.end(); offset += kExtentBytes) {
      const PieceKey key = file_.Key(Piece::kExtent, offset);
      if (flash.MayContain(key.entry())) {
        keys.push_back(key);
        offsets.push_back(offset);
      } else {
        missed_.push_back(offset);
      }
    }
    std::vector<LookupRequest> lookups;
    lookups.reserve(keys.size());
    for (const PieceKey& key : keys) lookups.push_back({.key = key.entry(), .scanning = true});
    if (!lookups.empty()) flash.LookupBatch(lookups);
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
    std::sort(missed_.begin(), missed_.end());
  }

  // One disk read at most: going round the extents that flash has would cost seeks.
  IOStatus Read(const IOOptions& options) {
    ReadFlash();
    if (missed_.empty()) return IOStatus::OK();
    return file_.ReadDisk(missed_.front(), {Address(missed_.front()), MissedSpanBytes()}, options);
  }

  void OfferMissed(const OfferOptions& offer) const {
    if (missed_.empty()) return;
    const uint64_t begin = missed_.front();
    if (!file_.CanTrustUnchecked(begin, window_.View(begin, MissedSpanBytes()))) return;
    for (const uint64_t offset : missed_) file_.Offer(Piece::kExtent, offset, At(offset), offer);
  }

 private:
  size_t MissedSpanBytes() const {
    return missed_.back() + At(missed_.back()).size() - missed_.front();
  }
  char* Address(uint64_t offset) { return &window_.bytes[offset - window_.offset]; }

  const TableFile& file_;
  FileWindow window_;
  std::vector<uint64_t> missed_;
  uint64_t hits_ = 0;
};

void OfferIfRepeated(const TableFile& file, ReadStream& stream, const Extents& extents) {
  ScanFilter& filter = file.context().scan_filter;
  filter.NoteHits(extents.hits());
  stream.NoteRepeated(extents.hits());
  if (!extents.missed().empty()) filter.SetWindow(file.context().usable_bytes() / kExtentBytes);
  for (const uint64_t offset : extents.missed()) {
    // The bytes are part of the name, so only what the disk returned twice is admitted.
    const uint64_t name = Hash64(file.Key(Piece::kExtent, offset).entry().bytes);
    if (!filter.ShouldAdmit({.extent_hash = Hash64(extents.At(offset), name),
                             .reader = static_cast<uint32_t>(ThreadSlot()),
                             .position = stream.passed_bytes() / kExtentBytes})) {
      stream.NoteUnrepeated();
      continue;
    }
    stream.NoteRepeated(1);
    // Threads that share a scan drift apart, so part of one that does not fit comes round early.
    if (stream.MostlyRepeats()) {
      file.Offer(Piece::kExtent, offset, extents.At(offset), {.skip_admission = true});
    }
  }
}

bool MayHaveExtent(const TableFile& file, uint64_t offset) {
  const PieceKey key = file.Key(Piece::kExtent, AlignDown(offset, kExtentBytes));
  return file.context().flash->MayContain(key.entry());
}

void CopyOut(const FileWindow& window, uint64_t offset, std::span<char> out) {
  window.View(offset, out.size()).copy(out.data(), out.size());
}

}  // namespace

IOStatus ReadScan(const TableFile& file, ReadStream& stream, uint64_t offset, std::span<char> out,
                  const IOOptions& options) {
  const ScanPolicy scans = file.context().flash->options().scans;
  const CachePolicy policy = file.policy();
  // Scans that are never admitted still use what has been warmed.
  if (policy == CachePolicy::kNone ||
      (scans == ScanPolicy::kNever && !MayHaveExtent(file, offset))) {
    return ReadPastFlash(file, stream, offset, out, options);
  }
  stream.TakeSpare(offset, out);
  if (out.empty()) return IOStatus::OK();

  Extents extents(file, offset, out.size());
  IOStatus status = extents.Read(options);
  if (!status.ok()) return status;
  CopyOut(extents.window(), offset, out);
  stream.KeepSpare(extents.window(), offset, offset + out.size());
  if (scans == ScanPolicy::kNever) return status;
  if (scans == ScanPolicy::kAlways || policy == CachePolicy::kKeep) {
    extents.OfferMissed({.skip_admission = true});
  } else {
    OfferIfRepeated(file, stream, extents);
  }
  return status;
}

bool ReadFromExtents(const TableFile& file, uint64_t offset, std::span<char> out) {
  if (!MayHaveExtent(file, offset)) return false;
  Extents extents(file, offset, out.size());
  extents.ReadFlash();
  if (!extents.missed().empty()) return false;
  CopyOut(extents.window(), offset, out);
  return true;
}

IOStatus ReadLargeMetadataBlock(const TableFile& file, uint64_t offset, std::span<char> out,
                                const IOOptions& options, bool on_demand) {
  Extents extents(file, offset, out.size());
  IOStatus status = extents.Read(options);
  if (!status.ok()) return status;
  CopyOut(extents.window(), offset, out);
  if (on_demand && file.layout().checker.IsBlock(offset, {out.data(), out.size()})) {
    extents.OfferMissed({.priority = Priority::kKeep});
  }
  return status;
}

IOStatus ReadPastFlash(const TableFile& file, ReadStream& stream, uint64_t offset,
                       std::span<char> out, const IOOptions& options) {
  stream.TakeSpare(offset, out);
  if (out.empty()) return IOStatus::OK();
  if (file.alignment() == 1) return file.ReadDisk(offset, out, options);

  const uint64_t end = offset + out.size();
  FileWindow window;
  IOStatus status = file.ReadDisk(AlignDown(offset, file.alignment()),
                                  AlignUp(end, file.alignment()), options, window);
  if (!status.ok()) return status;
  CopyOut(window, offset, out);
  stream.KeepSpare(window, offset, end);
  return status;
}

}  // namespace warmstone
