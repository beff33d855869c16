#include "db/durability/torn_logs.h"

#include <rocksdb/file_checksum.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>
#include <utility>

#include "util/coding.h"

namespace warmstone {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// RocksDB's log format: no record crosses a block, and each starts with a checksum (4 bytes), its
// length (2) and its type (1). The types of recycled logs add the log's number (4).
constexpr size_t kLogBlockBytes = 32768;
constexpr size_t kLogHeaderBytes = 7;

// `bytes` start with a whole header.
size_t LogRecordBytes(std::string_view bytes) {
  const auto type = static_cast<uint8_t>(bytes[6]);
  const bool recyclable = (type >= 5 && type <= 8) || (type >= 10 && type % 2 == 1);
  return kLogHeaderBytes + (recyclable ? 4 : 0) + LoadFixed<uint16_t>(&bytes[4]);
}

bool HasLogChecksum(std::string_view record) {
  const auto crc = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  crc->Update(&record[6], record.size() - 6);
  crc->Finalize();
  const uint32_t plain = __builtin_bswap32(LoadFixed<uint32_t>(crc->GetChecksum().data()));
  return LoadFixed<uint32_t>(record.data()) == std::rotr(plain, 15) + 0xa282ead8U;  // As masked.
}

// Where the whole and untorn records end, from `offset` on, in what there is so far of a block.
size_t EndOfWholeRecords(std::string_view block, size_t offset) {
  const size_t zeros_from = block.find_last_not_of('\0') + 1;
  while (block.size() - offset >= kLogHeaderBytes) {
    const size_t end = offset + LogRecordBytes(block.substr(offset));
    if (end > kLogBlockBytes) return block.size();
    if (end > block.size()) return offset;
    const bool padding = kLogBlockBytes - offset < kLogHeaderBytes + 4 && offset >= zeros_from;
    if (end > zeros_from && !padding && !HasLogChecksum(block.substr(offset, end - offset))) {
      return offset;
    }
    offset = end;
  }
  return block.size() == kLogBlockBytes ? kLogBlockBytes : offset;
}

class UntornLog final : public rocksdb::FSSequentialFile {
 public:
  explicit UntornLog(std::unique_ptr<FSSequentialFile> file) : file_(std::move(file)) {}

  IOStatus Read(size_t wanted, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* dbg) override {
    size_t filled = 0;
    IOStatus status;
    while (filled < wanted) {
      if (given_ == cleared_) status = ReadOn(options, dbg);
      if (given_ == cleared_) break;
      const size_t bytes =
          block_.copy(scratch + filled, std::min(wanted - filled, cleared_ - given_), given_);
      given_ += bytes;
      filled += bytes;
    }
    *result = {scratch, filled};
    return status;
  }

  IOStatus Skip(uint64_t /*bytes*/) override { return IOStatus::NotSupported("skipping in a log"); }

 private:
  IOStatus ReadOn(const IOOptions& options, IODebugContext* dbg) {
    if (given_ == kLogBlockBytes) {
      block_.clear();
      given_ = cleared_ = 0;
    }
    std::string scratch(kLogBlockBytes - block_.size(), '\0');
    rocksdb::Slice more;
    IOStatus status = file_->Read(scratch.size(), options, &more, scratch.data(), dbg);
    if (!status.ok()) return status;
    block_.append(more.data(), more.size());
    cleared_ = EndOfWholeRecords(block_, cleared_);
    return status;
  }

  const std::unique_ptr<FSSequentialFile> file_;
  std::string block_;   // As much of the current one as the file had.
  size_t cleared_ = 0;  // This much of it may be read,
  size_t given_ = 0;    // and this much has been.
};

class UntornLogFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;
  const char* Name() const override { return "WarmstoneUntornLogFileSystem"; }

  IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* dbg) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, dbg);
    if (status.ok() && path.ends_with(".log"))
      *file = std::make_unique<UntornLog>(std::move(*file));
    return status;
  }
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> WithoutTornLogTails(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<UntornLogFileSystem>(base);
}

}  // namespace warmstone
