#include "db/blocks/table_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "db/blocks/block_context.h"
#include "db/blocks/point_reads.h"
#include "db/blocks/read_stream.h"
#include "db/blocks/scan_reads.h"
#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"
#include "util/guard.h"
#include "util/per_thread.h"

namespace warmstone {
namespace {

using rocksdb::FSReadRequest;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// Opening a table reads its index and filter, their partitions, a dictionary and range deletions.
constexpr int kMaxMetadataReadsAtOpen = 8;

// The end of the table that this thread opened last. It belongs to the thread so that thousands of
// idle tables do not keep one each.
struct OpeningTail {
  uint64_t file_serial = 0;
  FileWindow window;
};

OpeningTail& ThisThreadTail() { return OfThisThread<OpeningTail>(); }

// It claims buffered I/O whatever the disk does, so that RocksDB asks for exact blocks. The base
// class runs asynchronous reads through Read().
class TableReader final : public rocksdb::FSRandomAccessFile {
 public:
  TableReader(std::shared_ptr<BlockContext> context, std::shared_ptr<TableFile> file)
      : context_(std::move(context)), file_(std::move(file)) {
    const TableRegistry::Opening opening = context_->registry.NoteOpened(file_);
    often_reopened_ = opening.closings >= 2;
    // Older RocksDB verifies a table through a second handle, and gives no other sign of it.
    const std::shared_ptr<TableFile> earlier = opening.earlier.lock();
    if (!kAnnouncesVerification<> && earlier != nullptr && earlier->path() == file_->path() &&
        &earlier->disk() == &file_->disk()) {
      first_handle_ = earlier;
    }
  }

  // A follower learns only here that the writer has deleted a file.
  ~TableReader() override {
    IgnoringExceptions([this] {
      if (!file_->record().gone &&
          file_->disk().FileExists(file_->path(), {}, nullptr).IsNotFound()) {
        context_->registry.Remove(file_->path());
      }
    });
  }

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* /*debug*/) const override {
    const uint64_t file_bytes = file_->layout().file_bytes;
    const std::span<char> out(scratch, std::min(size, file_bytes - std::min(offset, file_bytes)));
    IOStatus status;
    if (offset < file_->layout().data_bytes && IsTailAtOpen(offset, size)) {
      status = file_->ReadDisk(offset, out, options);
    } else if (!out.empty()) {
      status = Fill(offset, out, options);
    }
    *result = {scratch, status.ok() ? out.size() : 0};
    return status;
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    const ReadPurpose purpose = Classify(options);
    const bool gets = (purpose == ReadPurpose::kGet || purpose == ReadPurpose::kUnknown) &&
                      !IsRetryAfterCorruption(options);
    const uint64_t data_bytes = file_->layout().data_bytes;
    std::vector<FSReadRequest*> batch;
    for (FSReadRequest& request : std::span(requests, count)) {
      if (gets && request.offset < data_bytes && request.len > 0 &&
          request.len <= data_bytes - request.offset) {
        batch.push_back(&request);
      } else {
        request.status =
            Read(request.offset, request.len, options, &request.result, request.scratch, debug);
      }
    }
    if (!batch.empty()) {
      NoteOpeningOver();
      ReadDataBlockBatch(*file_, batch, options);
    }
    return IOStatus::OK();
  }

  // Accepting makes RocksDB go on reading block by block; refusing makes it issue large reads.
  IOStatus Prefetch(uint64_t offset, size_t size, const IOOptions& options,
                    IODebugContext* debug) override {
    if (IsTailAtOpen(offset, size)) return IOStatus::OK();
    if (Classify(options) == ReadPurpose::kMaintenance) {
      if (file_->alignment() > 1) return IOStatus::NotSupported();
      return file_->disk_file().Prefetch(offset, size, options, debug);
    }
    return ReadStream::ForHint(*file_, offset, size).IsLong() ? IOStatus::NotSupported()
                                                              : IOStatus::OK();
  }

  // Or RocksDB would round its large reads to pages, even with buffered I/O.
  size_t GetRequiredBufferAlignment() const override { return 1; }

  size_t GetUniqueId(char* id, size_t max_size) const override {
    return file_->disk_file().GetUniqueId(id, max_size);
  }
  void Hint(AccessPattern pattern) override { file_->disk_file().Hint(pattern); }
  IOStatus InvalidateCache(size_t offset, size_t size) override {
    return file_->disk_file().InvalidateCache(offset, size);
  }
  rocksdb::Temperature GetTemperature() const override {
    return file_->disk_file().GetTemperature();
  }

 private:
  ReadPurpose Classify(const IOOptions& options) const {
    return ThisThreadReads().caller.bypasses_flash || !first_handle_.expired()
               ? ReadPurpose::kMaintenance
               : PurposeOf(options);
  }

  IOStatus Fill(uint64_t offset, std::span<char> out, const IOOptions& options) const {
    if (IsRetryAfterCorruption(options)) {
      ForgetCopies(offset, out.size());
      return file_->ReadDisk(offset, out, options);
    }
    const ReadPurpose purpose = Classify(options);
    if (offset >= file_->layout().data_bytes) return FillMetadata(offset, out, options, purpose);

    NoteOpeningOver();
    if (purpose == ReadPurpose::kGet && FitsOneEntry(out.size())) {
      ReadStream alone;  // Searching this thread's streams would touch 70 cache lines.
      return ReadDataBlocks(*file_, alone, offset, out, options);
    }
    const bool maintenance = purpose == ReadPurpose::kMaintenance;
    ReadStream& stream = ReadStream::ForRead(*file_, offset, out.size(), maintenance);
    if (maintenance) return ReadPastFlash(*file_, stream, offset, out, options);
    if (stream.IsScan(purpose) || !FitsOneEntry(out.size())) {
      return ReadScan(*file_, stream, offset, out, options);
    }
    return ReadDataBlocks(*file_, stream, offset, out, options);
  }

  IOStatus FillMetadata(uint64_t offset, std::span<char> out, const IOOptions& options,
                        ReadPurpose purpose) const {
    const OpeningTail& tail = ThisThreadTail();
    if (tail.file_serial == file_->serial() && tail.window.Contains(offset)) {
      tail.window.View(offset, out.size()).copy(out.data(), out.size());
      return IOStatus::OK();
    }
    if (purpose == ReadPurpose::kMaintenance || file_->policy() == CachePolicy::kNone) {
      return file_->ReadDisk(offset, out, options);
    }
    // A table that keeps being closed and opened needs its index as often as one that pages it.
    const bool on_demand = (often_reopened_ && purpose != ReadPurpose::kTableOpen) ||
                           open_.load(std::memory_order_relaxed) ||
                           ++metadata_reads_ > kMaxMetadataReadsAtOpen;
    return FitsOneEntry(out.size())
               ? ReadMetadataBlock(*file_, offset, out, options, on_demand)
               : ReadLargeMetadataBlock(*file_, offset, out, options, on_demand);
  }

  // Whoever opens a table, a backup too, fetches its end first, and may take in data blocks.
  bool IsTailAtOpen(uint64_t offset, size_t size) const {
    return offset + size == file_->layout().file_bytes && !open_.load(std::memory_order_relaxed);
  }

  bool FitsOneEntry(size_t size) const {
    return size + sizeof(PieceKey) <= context_->flash->max_entry_bytes();
  }

  void NoteOpeningOver() const {
    if (open_.load(std::memory_order_relaxed)) return;
    open_.store(true, std::memory_order_relaxed);
    DropTail();
  }

  void DropTail() const {
    if (ThisThreadTail().file_serial == file_->serial()) ThisThreadTail() = {};
  }

  void ForgetCopies(uint64_t offset, size_t size) const {
    DropTail();
    ReadStream::ForgetAll(*file_);
    context_->flash->Erase(file_->Key(Piece::kBlock, offset).entry());
    for (uint64_t extent = AlignDown(offset, kExtentBytes); extent < offset + size;
         extent += kExtentBytes) {
      context_->flash->Erase(file_->Key(Piece::kExtent, extent).entry());
    }
  }

  const std::shared_ptr<BlockContext> context_;
  const std::shared_ptr<TableFile> file_;
  std::weak_ptr<TableFile> first_handle_;
  bool often_reopened_ = false;
  mutable std::atomic<bool> open_ = false;  // Data has been read, so the table is open.
  mutable std::atomic<int64_t> metadata_reads_ = 0;
};

}  // namespace

std::unique_ptr<rocksdb::FSRandomAccessFile> NewTableReader(std::shared_ptr<BlockContext> context,
                                                            std::shared_ptr<TableFile> file,
                                                            FileWindow tail) {
  ThisThreadTail() = {file->serial(), std::move(tail)};
  return std::make_unique<TableReader>(std::move(context), std::move(file));
}

}  // namespace warmstone
