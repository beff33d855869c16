#include "db/blocks/readahead.h"

#include <algorithm>
#include <mutex>
#include <string_view>
#include <utility>

#include "db/blocks/table_file.h"
#include "device/device.h"

namespace warmstone {
namespace {

// A part of a file, which is read by whoever comes to it first: the pool or the cursor.
class AheadPiece {
 public:
  // It may take over the memory of `spent`, which has been awaited and is needed no more.
  AheadPiece(const FileSource& file, uint64_t offset, size_t size, AheadPiece* spent)
      : file_(file),
        offset_(offset),
        size_(size),
        buffer_(spent != nullptr && spent->buffer_.span().size() >= size
                    ? std::move(spent->buffer_)
                    : ReadBuffer(size, kPageBytes)) {}

  void Read() {
    std::call_once(settled_, [this] {
      const TimePoint start = SystemClock().Now();
      const auto bytes =
          file_.ReadNow({offset_, buffer_.span().first(size_), {ReadPurpose::kIteration}});
      // The cursor reads what is missing for itself, and so meets any error where it matters.
      if (bytes.ok() && bytes->size() == size_) bytes_ = *bytes;
      read_time_ = SystemClock().Now() - start;
    });
  }

  // For the cursor's thread. After either, the piece no longer uses the file.
  void Await() {
    const TimePoint start = SystemClock().Now();
    Read();
    ReadContext& reads = ThisThreadReads();
    (&file_ == &file_.disk_file() ? reads.overlapped_disk : reads.overlapped_flash) +=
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
  const FileSource& file_;
  const uint64_t offset_;
  const size_t size_;
  ReadBuffer buffer_;
  std::once_flag settled_;
  std::string_view bytes_;
  Duration read_time_{};
};

}  // namespace

// The cursor's reads of one file, for as long as each follows on from the last.
class Readahead::Stream {
 public:
  static constexpr size_t kLargeReadBytes = 128 * kKiB;

  Stream(const Readahead& cursor, const FileSource& file, uint64_t offset, bool announced)
      : cursor_(cursor),
        file_(file.shared_from_this()),
        announced_(announced),
        begin_(offset),
        position_(offset) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (next_ != nullptr) next_->Cancel();
  }

  const FileSource* file() const { return file_.get(); }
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
    const TableLayout& layout = *file_->disk_file().layout();
    // The last read ends with a block, or if it goes through the flash tier, with an extent.
    const uint64_t last_block = 2 * layout.mean_block_bytes;
    const uint64_t end = last_offset_ + std::min(bytes_left, layout.data_bytes) + last_block;
    limit_ = std::min(AlignUp(std::min(end, layout.data_bytes), kExtentBytes),
                      AlignDown(layout.file_bytes, kPageBytes));
    requested_end_ = AlignDown(position_ - 1, kPageBytes);
    if (limit_ > position_) RequestNext(nullptr);
  }

  Result<std::string_view> Read(const FileRead& read) {
    last_offset_ = read.offset;
    position_ = read.end();
    largest_read_bytes_ = std::max(largest_read_bytes_, read.out.size());
    FileRead rest = read;
    TakeFromPieces(rest);
    if (rest.out.empty()) return read.bytes();

    const TimePoint start = SystemClock().Now();
    Result<std::string_view> bytes = file_->ReadNow(rest);
    if (!bytes.ok()) return bytes;
    if (bytes->data() != rest.out.data()) bytes->copy(rest.out.data(), bytes->size());

    // What the page cache has is not worth a thread.
    if (limit_ == 0 && (announced_ || position_ - begin_ >= kLongScanBytes + read.out.size()) &&
        SystemClock().Now() - start >= ReadPool::kSlowDisk) {
      ready_to_start_ = true;
    }
    return read.bytes().substr(0, rest.offset - read.offset + bytes->size());
  }

 private:
  static constexpr uint64_t kLongScanBytes = 512 * kKiB;
  // Enough that a hard disk loses little to seeking between the files of several levels.
  static constexpr uint64_t kGrownPieceBytes = 2 * kMiB;

  // Fills as much of `rest` as has been asked for ahead.
  void TakeFromPieces(FileRead& rest) {
    while (true) {
      if (held_ != nullptr) rest.Take(held_->From(rest.offset));
      if (rest.out.empty() || next_ == nullptr) return;
      next_->Await();
      const std::shared_ptr<AheadPiece> spent = std::exchange(held_, std::move(next_));
      if (held_->failed()) {
        limit_ = 0;  // It may start again further on.
        return;
      }
      RequestNext(spent.get());
    }
  }

  // A cursor may stop at any time, so a piece stays a small part of what it has used.
  void RequestNext(AheadPiece* spent) {
    if (requested_end_ >= limit_) return;
    const uint64_t grown = std::min(cursor_.passed_bytes_ / 4, kGrownPieceBytes);
    const uint64_t wanted = std::clamp<uint64_t>(largest_read_bytes_, grown, kMostBytes);
    const uint64_t end = std::min(AlignUp(requested_end_ + wanted, kExtentBytes), limit_);
    next_ = std::make_shared<AheadPiece>(*file_, requested_end_, end - requested_end_, spent);
    requested_end_ = end;
    file_->disk_file().disk().readahead_pool().RunLater([unless_dropped = std::weak_ptr(next_)] {
      if (const std::shared_ptr<AheadPiece> piece = unless_dropped.lock()) piece->Read();
    });
  }

  const Readahead& cursor_;
  const std::shared_ptr<const FileSource> file_;
  const bool announced_;
  const uint64_t begin_;
  uint64_t position_;  // Where the last read ended.
  uint64_t last_offset_ = 0;
  size_t largest_read_bytes_ = 0;
  bool ready_to_start_ = false;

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

Result<std::string_view> Readahead::Read(const FileSource& file, const FileRead& read) {
  constexpr size_t kMostStreams = 8;
  const bool ends_rows = read.end() >= file.disk_file().layout()->data_bytes;
  auto stream = std::ranges::find(streams_, &file, &Stream::file);
  if (stream == streams_.end()) {
    if (read.out.size() < Stream::kLargeReadBytes || ends_rows) return file.ReadNow(read);
    // Files that keep pushing each other out must not each waste a piece.
    const bool full = streams_.size() == kMostStreams;
    if (full) streams_.erase(streams_.begin());
    stream = streams_.insert(streams_.end(), std::make_unique<Stream>(*this, file, read.offset,
                                                                      scan_announced_ && !full));
  } else if (read.end() == (*stream)->position()) {
    // The block cache wants to know if the disk says the same twice.
    return file.ReadNow(read);
  } else if (read.intent.is_retry || !(*stream)->Continues(read.offset)) {
    // A cursor that jumps, or changes between disk and flash, must earn its readahead anew.
    *stream = std::make_unique<Stream>(*this, file, read.offset, /*announced=*/false);
    passed_bytes_ = 0;
  }
  passed_bytes_ += read.out.size();
  std::rotate(stream, stream + 1, streams_.end());
  Result<std::string_view> bytes = streams_.back()->Read(read);
  ready_to_start_ = ready_to_start_ || streams_.back()->ready_to_start();
  if (ends_rows) streams_.pop_back();
  return bytes;
}

}  // namespace warmstone
