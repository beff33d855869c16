#include "db/rocks/workarounds/held_ends.h"

#include <algorithm>
#include <utility>

namespace warmstone {
namespace {

class HeldEndsFile final : public FSRandomAccessFile {
 public:
  explicit HeldEndsFile(std::unique_ptr<FSRandomAccessFile> file) : file_(std::move(file)) {}

  IOStatus Hold(const FileEnds& ends, uint64_t file_bytes) {
    tail_offset_ = std::min(ends.tail_offset, file_bytes);
    IOStatus status = ReadExactly(0, ends.head_bytes, head_);
    return status.ok() ? ReadExactly(tail_offset_, file_bytes - tail_offset_, tail_) : status;
  }

  IOStatus Read(uint64_t offset, size_t bytes, const IOOptions& options, rocksdb::Slice* result,
                char* scratch, IODebugContext* debug) const override {
    if (offset >= tail_offset_) {
      const size_t start = std::min<uint64_t>(offset - tail_offset_, tail_.size());
      *result = {scratch, tail_.copy(scratch, bytes, start)};
    } else if (offset + bytes <= head_.size()) {
      *result = {scratch, head_.copy(scratch, bytes, offset)};
    } else {
      return file_->Read(offset, bytes, options, result, scratch, debug);
    }
    return IOStatus::OK();
  }

 private:
  IOStatus ReadExactly(uint64_t offset, size_t bytes, std::string& held) const {
    if (bytes == 0) return IOStatus::OK();
    held.resize(bytes);
    rocksdb::Slice read;
    IOStatus status = file_->Read(offset, bytes, {}, &read, held.data(), nullptr);
    if (!status.ok()) return status;
    if (read.size() != bytes) return IOStatus::Corruption("a loaded file is cut short");
    if (read.data() != held.data()) held = read.ToString();
    return status;
  }

  const std::unique_ptr<FSRandomAccessFile> file_;
  std::string head_;
  uint64_t tail_offset_ = 0;
  std::string tail_;
};

}  // namespace

IOStatus OpenWithHeldEnds(rocksdb::FileSystem& file_system, const std::string& path,
                          const FileEnds& ends, std::unique_ptr<FSRandomAccessFile>* file) {
  uint64_t file_bytes = 0;
  std::unique_ptr<FSRandomAccessFile> opened;
  IOStatus status = file_system.GetFileSize(path, {}, &file_bytes, nullptr);
  if (status.ok()) status = file_system.NewRandomAccessFile(path, {}, &opened, nullptr);
  if (!status.ok()) return status;
  auto held = std::make_unique<HeldEndsFile>(std::move(opened));
  status = held->Hold(ends, file_bytes);
  if (status.ok()) *file = std::move(held);
  return status;
}

}  // namespace warmstone
