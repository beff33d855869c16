#include "db/rocks/adapter/readahead.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>

#include "db/blocks/read_pool.h"
#include "db/blocks/table_file.h"
#include "db/metrics/meter.h"
#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"
#include "device/device.h"

namespace warmstone {

// An open table file.
struct Readahead::Source {
  // 0 until the file has been identified.
  uint64_t rows_end() const {
    return metered->table() != nullptr ? metered->layout().data_bytes : 0;
  }

  std::unique_ptr<rocksdb::FSRandomAccessFile> file;
  std::shared_ptr<const MeteredFile> metered;
  std::shared_ptr<ReadPool> pool;
};

namespace {

// Memory that starts on a page. It is no AlignedBuffer, because glibc before 2.38 often cannot
// reuse a large aligned block for the next of its size, and the heap would grow with every scan.
struct PieceMemory {
  explicit PieceMemory(size_t wanted_bytes)
      : bytes(wanted_bytes), block(std::make_unique_for_overwrite<char[]>(bytes + kPageBytes)) {}

  char* data() const {
    const auto address = reinterpret_cast<uintptr_t>(block.get());
    return &block[AlignUp(address, kPageBytes) - address];
  }

  size_t bytes;
  std::unique_ptr<char[]> block;
};

// A part of a file, which is read by whoever comes to it first: the pool or the cursor.
class AheadPiece {
 public:
  // It may take over the memory of `spent`, which has been awaited and is needed no more.
  AheadPiece(const rocksdb::FSRandomAccessFile& file, uint64_t offset, size_t size,
             rocksdb::IOOptions options, AheadPiece* spent)
      : file_(file),
        offset_(offset),
        size_(size),
        options_(std::move(options)),
        buffer_(spent != nullptr && spent->buffer_.bytes >= size ? std::move(spent->buffer_)
                                                                 : PieceMemory(size)) {}

  void Read() {
    std::call_once(settled_, [this] {
      const TimePoint start = SystemClock().Now();
      rocksdb::Slice result;
      // The cursor reads what is missing for itself, and so meets any error where it matters.
      if (file_.Read(offset_, size_, options_, &result, buffer_.data(), nullptr).ok() &&
          result.size() == size_) {
        bytes_ = result.ToStringView();
      }
      read_time_ = SystemClock().Now() - start;
    });
  }

  // For the cursor's thread. After either, the piece no longer uses the file.
  void Await() {
    const TimePoint start = SystemClock().Now();
    Read();
    ThisThreadReads().overlapped +=
        std::max(read_time_ - (SystemClock().Now() - start), Duration::zero());
  }
  void Cancel() {
    std::call_once(settled_, [] {});
  }

  uint64_t offset() const { return offset_; }
  // These two are for after Await().
  std::string_view From(uint64_t offset) const {
    return offset >= offset_ && offset - offset_ < bytes_.size() ? bytes_.substr(offset - offset_)
                                                                 : std::string_view();
  }
  bool failed() const { return bytes_.empty(); }

 private:
  const rocksdb::FSRandomAccessFile& file_;
  const uint64_t offset_;
  const size_t size_;
  const rocksdb::IOOptions options_;
  PieceMemory buffer_;
  std::once_flag settled_;
  std::string_view bytes_;
  Duration read_time_{};
};

class ReadaheadFile final : public rocksdb::FSRandomAccessFileWrapper {
 public:
  explicit ReadaheadFile(std::shared_ptr<Readahead::Source> source)
      : FSRandomAccessFileWrapper(source->file.get()), source_(std::move(source)) {}

  rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& options,
                         rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext* debug) const override {
    Readahead* const readahead = ThisThreadReads().readahead;
    if (readahead == nullptr || offset >= source_->rows_end()) {
      return target()->Read(offset, size, options, result, scratch, debug);
    }
    return readahead->Read(source_, offset, {scratch, size}, options, *result);
  }

 private:
  const std::shared_ptr<Readahead::Source> source_;
};

class ReadaheadFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  ReadaheadFileSystem(const std::shared_ptr<FileSystem>& base, std::shared_ptr<Meter> meter)
      : FileSystemWrapper(base), meter_(std::move(meter)) {}

  const char* Name() const override { return "WarmstoneReadaheadFileSystem"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (status.ok() && path.ends_with(".sst") &&
        (*file)->GetRequiredBufferAlignment() <= kPageBytes) {
      *file = std::make_unique<ReadaheadFile>(std::make_shared<Readahead::Source>(
          Readahead::Source{std::move(*file), meter_->File(path), pool_}));
    }
    return status;
  }

 private:
  const std::shared_ptr<Meter> meter_;
  const std::shared_ptr<ReadPool> pool_ = std::make_shared<ReadPool>();
};

}  // namespace

// The cursor's reads of one file, for as long as each follows on from the last.
class Readahead::Stream {
 public:
  static constexpr size_t kLargeReadBytes = 128 * kKiB;

  Stream(const Readahead& cursor, std::shared_ptr<Source> source, uint64_t offset, bool announced)
      : cursor_(cursor),
        source_(std::move(source)),
        announced_(announced),
        begin_(offset),
        position_(offset) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (next_ != nullptr) next_->Cancel();
  }

  const std::shared_ptr<Source>& source() const { return source_; }
  uint64_t position() const { return position_; }
  bool ready_to_start() const { return ready_to_start_; }

  // Direct reads overlap by part of a page, and blocks that are in DRAM are skipped.
  bool Continues(uint64_t offset) const {
    const AheadPiece* const first = held_ != nullptr ? held_.get() : next_.get();
    return offset + kPageBytes >= position_ && offset <= position_ + kLargeReadBytes / 2 &&
           (first == nullptr || offset >= first->offset());
  }

  void Start(uint64_t bytes_left) {
    ready_to_start_ = false;
    // The last read ends with a block, or if it goes through the flash tier, with an extent.
    const uint64_t last_block = 2 * source_->metered->layout().mean_block_bytes;
    const uint64_t end = last_offset_ + std::min(bytes_left, source_->rows_end()) + last_block;
    limit_ = std::min(AlignUp(std::min(end, source_->rows_end()), kExtentBytes),
                      AlignDown(source_->metered->layout().file_bytes, kPageBytes));
    requested_end_ = AlignDown(position_ - 1, kPageBytes);
    if (limit_ > position_) RequestNext(nullptr);
  }

  rocksdb::IOStatus Read(uint64_t offset, std::span<char> out, const rocksdb::IOOptions& options,
                         rocksdb::Slice& result) {
    last_offset_ = offset;
    position_ = offset + out.size();
    largest_read_bytes_ = std::max(largest_read_bytes_, out.size());
    const size_t taken = Take(offset, out);
    result = {out.data(), taken};
    if (taken == out.size()) return rocksdb::IOStatus::OK();

    const TimePoint start = SystemClock().Now();
    rocksdb::Slice rest;
    rocksdb::IOStatus status = source_->file->Read(offset + taken, out.size() - taken, options,
                                                   &rest, &out[taken], nullptr);
    if (!status.ok()) return status;
    if (rest.data() != &out[taken]) rest.ToStringView().copy(&out[taken], rest.size());
    result = {out.data(), taken + rest.size()};

    // What the page cache has is not worth a thread.
    if (limit_ == 0 && (announced_ || position_ - begin_ >= kLongScanBytes + out.size()) &&
        SystemClock().Now() - start >= ReadPool::kSlowDisk) {
      ready_to_start_ = true;
      options_ = options;
    }
    return status;
  }

 private:
  static constexpr uint64_t kLongScanBytes = 512 * kKiB;
  // Enough that a hard disk loses little to seeking between the files of several levels.
  static constexpr uint64_t kGrownPieceBytes = 2 * kMiB;

  // Fills as much of `out` as has been asked for ahead, and returns how much that is.
  size_t Take(uint64_t offset, std::span<char> out) {
    size_t taken = 0;
    while (taken < out.size()) {
      const std::string_view held =
          held_ != nullptr ? held_->From(offset + taken) : std::string_view();
      if (!held.empty()) {
        taken += held.copy(&out[taken], out.size() - taken);
        continue;
      }
      if (next_ == nullptr) break;
      next_->Await();
      const std::shared_ptr<AheadPiece> spent = std::exchange(held_, std::move(next_));
      if (held_->failed()) break;
      RequestNext(spent.get());
    }
    return taken;
  }

  // A cursor may stop at any time, so a piece stays a small part of what it has used.
  void RequestNext(AheadPiece* spent) {
    if (requested_end_ >= limit_) return;
    const uint64_t grown = std::min(cursor_.passed_bytes_ / 4, kGrownPieceBytes);
    const uint64_t wanted = std::clamp<uint64_t>(largest_read_bytes_, grown, kMostBytes);
    const uint64_t size = std::min(AlignUp(wanted, kPageBytes), limit_ - requested_end_);
    next_ = std::make_shared<AheadPiece>(*source_->file, requested_end_, size, options_, spent);
    requested_end_ += size;
    source_->pool->RunLater([unless_dropped = std::weak_ptr(next_)] {
      if (const std::shared_ptr<AheadPiece> piece = unless_dropped.lock()) piece->Read();
    });
  }

  const Readahead& cursor_;
  const std::shared_ptr<Source> source_;
  const bool announced_;
  const uint64_t begin_;
  uint64_t position_;  // Where the last read ended.
  uint64_t last_offset_ = 0;
  size_t largest_read_bytes_ = 0;
  bool ready_to_start_ = false;

  rocksdb::IOOptions options_;
  uint64_t limit_ = 0;  // Of reading ahead; 0 before it starts.
  uint64_t requested_end_ = 0;
  std::shared_ptr<AheadPiece> held_;
  std::shared_ptr<AheadPiece> next_;
};

Readahead::Readahead(bool scan_announced) : scan_announced_(scan_announced) {}

Readahead::~Readahead() = default;

void Readahead::Start(uint64_t bytes_left) {
  ready_to_start_ = false;
  for (const std::unique_ptr<Stream>& stream : streams_) {
    if (stream->ready_to_start()) stream->Start(bytes_left);
  }
}

void Readahead::Stop() {
  ready_to_start_ = false;
  streams_.clear();
}

rocksdb::IOStatus Readahead::Read(const std::shared_ptr<Source>& source, uint64_t offset,
                                  std::span<char> out, const rocksdb::IOOptions& options,
                                  rocksdb::Slice& result) {
  constexpr size_t kMostStreams = 8;
  const auto read_plainly = [&] {
    return source->file->Read(offset, out.size(), options, &result, out.data(), nullptr);
  };
  const uint64_t end = offset + out.size();
  auto stream = std::ranges::find(streams_, source, &Stream::source);
  if (stream == streams_.end()) {
    if (out.size() < Stream::kLargeReadBytes || end >= source->rows_end()) return read_plainly();
    // Files that keep pushing each other out must not each waste a piece.
    const bool full = streams_.size() == kMostStreams;
    if (full) streams_.erase(streams_.begin());
    stream = streams_.insert(
        streams_.end(), std::make_unique<Stream>(*this, source, offset, scan_announced_ && !full));
  } else if (end == (*stream)->position()) {
    return read_plainly();  // The flash tier wants to know if the disk says the same twice.
  } else if (IsRetryAfterCorruption(options) || !(*stream)->Continues(offset)) {
    // A cursor that jumps, or finds much on flash, must earn its readahead anew.
    *stream = std::make_unique<Stream>(*this, source, offset, /*announced=*/false);
    passed_bytes_ = 0;
  }
  passed_bytes_ += out.size();
  std::rotate(stream, stream + 1, streams_.end());
  rocksdb::IOStatus status = streams_.back()->Read(offset, out, options, result);
  ready_to_start_ = ready_to_start_ || streams_.back()->ready_to_start();
  if (end >= source->rows_end()) streams_.pop_back();
  return status;
}

std::shared_ptr<rocksdb::FileSystem> NewReadaheadFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter) {
  return std::make_shared<ReadaheadFileSystem>(base, std::move(meter));
}

}  // namespace warmstone
