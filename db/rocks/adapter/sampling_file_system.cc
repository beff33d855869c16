#include "db/rocks/adapter/sampling_file_system.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string>
#include <utility>

#include "db/advisor/sampler.h"
#include "db/blocks/table_file.h"
#include "db/metrics/meter.h"
#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"

namespace warmstone {
namespace {

using rocksdb::FSReadRequest;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr uint64_t kLongestRangeReadBytes = 64 * kKiB;
constexpr size_t kLeastBlockBytes = 256;

// Reads of one file by one thread that follow on from each other, as ReadStream would see them.
struct ReadRun {
  uint64_t file_hash = 0;
  uint64_t last_offset = 0;
  uint64_t end = 0;
  uint64_t passed_bytes = 0;
  uint64_t last_extent = UINT64_MAX;
  bool reads_ahead = false;  // Gets in key order are sequential too, but do not.
};

// The run that a read or a hint continues, or else a new one in place of the shortest.
ReadRun& FindRun(uint64_t file_hash, uint64_t offset, size_t size) {
  thread_local std::array<ReadRun, 4> runs;
  for (ReadRun& run : runs) {
    const bool onward = offset >= run.last_offset && offset <= run.end;
    const bool backward = offset < run.last_offset && offset + size >= run.last_offset;
    if (run.file_hash == file_hash && (onward || backward)) return run;
  }
  ReadRun& shortest = *std::min_element(runs.begin(), runs.end(), [](const auto& a, const auto& b) {
    return a.passed_bytes < b.passed_bytes;
  });
  for (ReadRun& run : runs) run.passed_bytes -= run.passed_bytes / 64;  // Or ended ones would stay.
  return shortest = {file_hash, offset, offset};
}

class SampledFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  SampledFile(std::unique_ptr<FSRandomAccessFile> file, std::shared_ptr<Sampler> sampler,
              std::shared_ptr<const MeteredFile> metered)
      : FSRandomAccessFileOwnerWrapper(std::move(file)),
        sampler_(std::move(sampler)),
        metered_(std::move(metered)),
        padding_bytes_(target()->use_direct_io() ? target()->GetRequiredBufferAlignment() : 0) {}

  ~SampledFile() override {
    if (compacted_bytes_ > 0) sampler_->NoteCompacted(layout().column_family, compacted_bytes_);
  }

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    Note(offset, size, options);
    return target()->Read(offset, size, options, result, scratch, debug);
  }

  IOStatus MultiRead(FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    for (const FSReadRequest& request : std::span(requests, count)) {
      Note(request.offset, request.len, options);
    }
    return target()->MultiRead(requests, count, options, debug);
  }

  IOStatus ReadAsync(FSReadRequest& request, const IOOptions& options, ReadAsyncCallback callback,
                     void* argument, void** handle, rocksdb::IOHandleDeleter* deleter,
                     IODebugContext* debug) override {
    Note(request.offset, request.len, options);
    return target()->ReadAsync(request, options, std::move(callback), argument, handle, deleter,
                               debug);
  }

#if WARMSTONE_HAS_SUBMIT_READ_ASYNC
  bool SubmitReadAsync(FSReadRequest& request, const IOOptions& options,
                       std::function<void(FSReadRequest&)> callback,
                       IODebugContext* debug) override {
    Note(request.offset, request.len, options);
    return target()->SubmitReadAsync(request, options, std::move(callback), debug);
  }
#endif

  IOStatus Prefetch(uint64_t offset, size_t size, const IOOptions& options,
                    IODebugContext* debug) override {
    if (identified() && offset < layout().data_bytes)
      FindRun(hash(), offset, size).reads_ahead = true;
    return target()->Prefetch(offset, size, options, debug);
  }

 private:
  // Once the table's end has been read. The other two require it.
  bool identified() const { return metered_->table() != nullptr; }
  const TableLayout& layout() const { return metered_->layout(); }
  uint64_t hash() const { return layout().identity[0]; }

  void Note(uint64_t offset, size_t size, const IOOptions& options) const {
    const ReadPurpose purpose = PurposeOf(options);
    if (!identified() || ThisThreadReads().caller.bypasses_flash ||
        purpose == ReadPurpose::kTableOpen)
      return;
    if (purpose == ReadPurpose::kMaintenance) {
      compacted_bytes_.fetch_add(size, std::memory_order_relaxed);
      return;
    }
    if (!open_.load(std::memory_order_relaxed)) {
      if (offset >= layout().data_bytes || offset + size >= layout().file_bytes) return;
      open_.store(true, std::memory_order_relaxed);
    }
    const bool may_scan = offset < layout().data_bytes && purpose != ReadPurpose::kGet &&
                          ThisThreadReads().caller.row_fetch == nullptr;
    if (may_scan && NoteIfScan(offset, size, purpose)) return;
    // A direct read is rounded out to pages, which adds one on average.
    const size_t bytes = std::max(size - std::min(size, padding_bytes_), kLeastBlockBytes);
    sampler_->NoteBlock(layout().column_family, Mix64(hash() + Mix64(offset) + size), bytes);
  }

  bool NoteIfScan(uint64_t offset, size_t size, ReadPurpose purpose) const {
    ReadRun& run = FindRun(hash(), offset, size);
    const bool backward = offset < run.last_offset;
    if (backward || offset + size > run.end) run.passed_bytes += size;
    run.last_offset = offset;
    run.end = offset + size;
    if (size > kLongestRangeReadBytes && run.passed_bytes > size) run.reads_ahead = true;
    const bool scans = run.reads_ahead || backward || purpose == ReadPurpose::kIteration;
    if (!scans || run.passed_bytes <= kLongestRangeReadBytes) return false;

    const uint64_t seen = run.last_extent;
    const uint64_t first = offset / kExtentBytes;
    const uint64_t last = (std::min(run.end, layout().data_bytes) - 1) / kExtentBytes;
    for (uint64_t extent = first; extent <= last; ++extent) {
      if (extent != seen)
        sampler_->NoteScanExtent(layout().column_family, Mix64(~hash() + extent), kExtentBytes);
    }
    run.last_extent = backward ? first : last;
    return true;
  }

  const std::shared_ptr<Sampler> sampler_;
  const std::shared_ptr<const MeteredFile> metered_;
  const size_t padding_bytes_;
  mutable std::atomic<bool> open_ = false;  // Data has been read, so the table is open.
  mutable std::atomic<uint64_t> compacted_bytes_ = 0;
};

class SamplingFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  SamplingFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<Sampler> sampler,
                     std::shared_ptr<Meter> meter)
      : FileSystemWrapper(base), sampler_(std::move(sampler)), meter_(std::move(meter)) {}

  const char* Name() const override { return "WarmstoneSamplingFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target_->NewRandomAccessFile(path, options, file, debug);
    if (status.ok() && path.ends_with(".sst")) {
      *file = std::make_unique<SampledFile>(std::move(*file), sampler_, meter_->File(path));
    }
    return status;
  }

 private:
  const std::shared_ptr<Sampler> sampler_;
  const std::shared_ptr<Meter> meter_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewSamplingFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Sampler> sampler,
    std::shared_ptr<Meter> meter) {
  return std::make_shared<SamplingFileSystem>(base, std::move(sampler), std::move(meter));
}

}  // namespace warmstone
