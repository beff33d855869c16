#include "db/blocks/cached_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "util/guard.h"

namespace warmstone {
namespace {

// A cursor's readahead may keep the file for longer. The registry must not take that for a handle
// that RocksDB has open, so the reader's pointer expires by itself.
std::shared_ptr<TableFile> AsHandle(const std::shared_ptr<TableFile>& file) {
  return {std::make_shared<std::shared_ptr<TableFile>>(file), file.get()};
}

}  // namespace

CachedReader::CachedReader(std::shared_ptr<BlockCache> cache,
                           const std::shared_ptr<TableFile>& file, FileWindow tail,
                           std::shared_ptr<Sampler> sampler)
    : cache_(std::move(cache)),
      file_(AsHandle(file)),
      sampler_(std::move(sampler), file_->disk_file()) {
  const DiskFile& own = file_->disk_file();
  file_->record()->rounding_bytes = file_->rounding_bytes();
  ThisThreadBuffers().opening = {own.serial(), std::move(tail)};
  const FileRegistry::Opening opening = cache_->registry().NoteOpened(file_);
  often_reopened_ = opening.closings >= 2;
  // Older RocksDB verifies a table file through a second handle, and gives no other sign of it.
  const std::shared_ptr<TableFile> earlier = opening.earlier.lock();
  if (!own.disk().host().announces_verification && earlier != nullptr &&
      earlier->disk_file().path() == own.path() && &earlier->disk_file().disk() == &own.disk()) {
    first_handle_ = earlier;
  }
}

// A follower learns only here that the writer has deleted a file.
CachedReader::~CachedReader() {
  IgnoringExceptions([this] {
    const DiskFile& own = file_->disk_file();
    if (!file_->record()->gone && own.disk().IsMissing(own.path())) {
      cache_->registry().Remove(own.path());
    }
  });
}

Status CachedReader::Read(FileRead& read) {
  const TableLayout& layout = file_->layout();
  const bool is_data = read.offset >= layout.data_offset && read.offset < layout.data_bytes;
  if (is_data && IsTailAtOpen(read.end())) return file_->ReadDisk(read);
  const uint64_t bytes_left = layout.file_bytes - std::min(read.offset, layout.file_bytes);
  read.out = read.out.first(std::min(read.out.size(), bytes_left));
  if (read.out.empty()) return {};
  if (!read.intent.is_retry) return is_data ? ReadData(read) : ReadMetadata(read);
  ForgetCopies(read);
  return file_->ReadDisk(read);
}

void CachedReader::ReadBatch(std::span<BatchedRead> reads) {
  const uint64_t data_bytes = file_->layout().data_bytes;
  std::vector<BatchedRead*> batch;
  for (BatchedRead& one : reads) {
    FileRead& read = one.read;
    const ReadPurpose purpose = Classify(read.intent);
    const bool gets = purpose == ReadPurpose::kGet || purpose == ReadPurpose::kUnknown;
    if (gets && !read.intent.is_retry && read.offset < read.end() && read.end() <= data_bytes) {
      sampler_.Note(read, purpose);
      batch.push_back(&one);
    } else {
      one.status = Read(read);
    }
  }
  if (batch.empty()) return;
  NoteOpeningOver();
  ReadDataBlockBatch(*file_, batch);
}

Status CachedReader::Prefetch(uint64_t offset, size_t size, const ReadIntent& intent) {
  if (IsTailAtOpen(offset + size)) return {};
  if (Classify(intent) != ReadPurpose::kMaintenance) {
    if (!ReadStream::ForHint(streamed_, offset, size).IsLong()) return {};
    if (streamed_.takes_all_hints) {
      const uint64_t end = std::min(offset + size, file_->layout().data_bytes);
      if (file_->MayHaveExtents(offset, end)) return {};
      return file_->disk_file().Prefetch(offset, size, intent);
    }
  } else if (file_->alignment() == 1) {
    return file_->disk_file().Prefetch(offset, size, intent);
  }
  return {StatusCode::kNotSupported, {}};
}

bool CachedReader::IsVerifying() const {
  return ThisThreadReads().caller.bypasses_flash || !first_handle_.expired();
}

ReadPurpose CachedReader::Classify(const ReadIntent& intent) const {
  return IsVerifying() ? ReadPurpose::kMaintenance : intent.purpose;
}

Status CachedReader::ReadData(const FileRead& read) {
  NoteOpeningOver();
  const ReadPurpose purpose = Classify(read.intent);
  if (purpose == ReadPurpose::kGet && FitsOneEntry(read)) {
    sampler_.Note(read, purpose);
    ReadStream alone;  // Searching this thread's streams would touch 70 cache lines.
    return ReadDataBlocks(*file_, alone, read);
  }
  const bool maintenance = purpose == ReadPurpose::kMaintenance;
  ReadStream& stream = ReadStream::ForRead(streamed_, read.offset, read.out.size(), maintenance);
  const bool scans = stream.IsScan(purpose);
  sampler_.Note(read, purpose, scans ? &stream : nullptr);
  if (maintenance) {
    // Where only the thread tells, this may be a Get of a compaction filter.
    const bool may_be_get = file_->disk_file().disk().host().is_interposed && !IsVerifying() &&
                            !stream.IsLong() && FitsOneEntry(read);
    return ReadPastFlash(*file_, stream, may_be_get ? TakeCachedBlock(*file_, read) : read);
  }
  if (scans || !FitsOneEntry(read)) return ReadScan(*file_, stream, read);
  return ReadDataBlocks(*file_, stream, read);
}

Status CachedReader::ReadMetadata(const FileRead& read) {
  // Opening reads the index and the filter, their partitions, a dictionary and range deletions.
  constexpr int kMaxReadsAtOpen = 8;

  const ReadPurpose purpose = Classify(read.intent);
  sampler_.Note(read, purpose);
  const ThreadBuffers::Opening& opening = ThisThreadBuffers().opening;
  if (opening.file_serial == streamed_.serial && opening.tail.Contains(read.offset) &&
      read.end() <= opening.tail.end()) {
    opening.tail.CopyTo(read);
    return {};
  }
  if (purpose == ReadPurpose::kMaintenance || file_->policy() == CachePolicy::kNone) {
    return file_->ReadDisk(read);
  }
  // A file that keeps being closed and opened needs its index as often as one that pages it.
  const bool on_demand = (often_reopened_ && purpose != ReadPurpose::kDatabaseOpen) ||
                         open_.load(std::memory_order_relaxed) ||
                         ++metadata_reads_ > kMaxReadsAtOpen;
  return FitsOneEntry(read) ? ReadMetadataBlock(*file_, read, on_demand)
                            : ReadLargeMetadataBlock(*file_, read, on_demand);
}

void CachedReader::NoteOpeningOver() {
  if (open_.load(std::memory_order_relaxed)) return;
  open_.store(true, std::memory_order_relaxed);
  ThisThreadBuffers().DropTail(streamed_.serial);
}

void CachedReader::ForgetCopies(const FileRead& read) const {
  ThisThreadBuffers().DropTail(streamed_.serial);
  ReadStream::ForgetAll(streamed_);
  cache_->flash().Erase(file_->Key(Piece::kBlock, read.offset).entry());
  for (uint64_t extent = AlignDown(read.offset, kExtentBytes); extent < read.end();
       extent += kExtentBytes) {
    cache_->flash().Erase(file_->Key(Piece::kExtent, extent).entry());
  }
}

}  // namespace warmstone
