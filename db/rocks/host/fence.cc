#include "db/rocks/host/fence.h"

#include <utility>

#include "device/file_io.h"

namespace warmstone {
namespace {

using rocksdb::DataVerificationInfo;

class FencedFile final : public rocksdb::FSWritableFileWrapper {
 public:
  FencedFile(std::unique_ptr<FSWritableFile> file, std::shared_ptr<Fence> fence, std::string path,
             uint64_t end_bytes)
      : FSWritableFileWrapper(file.get()),
        file_(std::move(file)),
        fence_(std::move(fence)),
        path_(std::move(path)),
        end_bytes_(end_bytes) {}
  // Closing a file may truncate it.
  ~FencedFile() override {
    if (fence_->is_up()) static_cast<void>(file_.release());
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    return WriteUpTo(end_bytes_ + data.size(), [&] { return file_->Append(data, options, debug); });
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const DataVerificationInfo& /*checksum*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    return WriteUpTo(offset + data.size(),
                     [&] { return file_->PositionedAppend(data, offset, options, debug); });
  }
  IOStatus PositionedAppend(const rocksdb::Slice& data, uint64_t offset, const IOOptions& options,
                            const DataVerificationInfo& /*checksum*/,
                            IODebugContext* debug) override {
    return PositionedAppend(data, offset, options, debug);
  }
  IOStatus Truncate(uint64_t bytes, const IOOptions& options, IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Truncate(bytes, options, debug); });
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return fence_->Pass([&] { return file_->Close(options, debug); });
  }

  // Some file systems, such as tmpfs, raise the signal for space that is merely reserved.
  void PrepareWrite(size_t offset, size_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    size_t step_bytes = 0;
    size_t steps_reserved = 0;
    file_->GetPreallocationStatus(&step_bytes, &steps_reserved);
    const bool reserves = step_bytes > 0 && offset + bytes > step_bytes * steps_reserved;
    if (reserves && !CheckFileSizeLimit(path_, offset + bytes + step_bytes).ok()) return;
    file_->PrepareWrite(offset, bytes, options, debug);
  }
  IOStatus Allocate(uint64_t offset, uint64_t bytes, const IOOptions& options,
                    IODebugContext* debug) override {
    if (!CheckFileSizeLimit(path_, offset + bytes).ok()) return IOStatus::OK();
    return file_->Allocate(offset, bytes, options, debug);
  }

 private:
  template <typename Write>
  IOStatus WriteUpTo(uint64_t end_bytes, const Write& write) {
    return fence_->Pass([&] {
      const Status allowed = CheckFileSizeLimit(path_, end_bytes);
      if (!allowed.ok()) return IOStatus::IOError(allowed.message());
      end_bytes_ = end_bytes;
      return write();
    });
  }

  std::unique_ptr<FSWritableFile> file_;
  const std::shared_ptr<Fence> fence_;
  const std::string path_;
  uint64_t end_bytes_;  // Never less than where the next append goes.
};

}  // namespace

void Fence::Enclose(std::unique_ptr<FSWritableFile>& file, std::string path, uint64_t bytes) {
  file = std::make_unique<FencedFile>(std::move(file), shared_from_this(), std::move(path), bytes);
}

}  // namespace warmstone
