#include "db/store/placement/blob_file.h"

#include <algorithm>

#include "db/blocks/disk.h"
#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/sst/crc32c.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr uint64_t kBlobPieceBytes = kMiB;
constexpr uint64_t kUsualHeadAndKeyBytes = 4 * kKiB;

uint32_t ChecksumOfZeros(uint64_t bytes) {
  const std::string zeros(std::min(bytes, kBlobPieceBytes), '\0');
  Crc32c crc;
  for (uint64_t done = 0; done < bytes; done += zeros.size())
    crc.Add(std::string_view(zeros).substr(0, bytes - done));
  return crc.masked();
}

Status AppendFiller(uint64_t bytes, const std::function<Status(std::string_view)>& append) {
  if (bytes < kBlobHeadBytes)
    return {StatusCode::kCorruption, "the records of a blob file overlap"};
  const uint64_t value_bytes = bytes - kBlobHeadBytes;
  WARMSTONE_RETURN_IF_ERROR(
      append(BlobHead{0, value_bytes, ChecksumOfZeros(value_bytes), true}.Format()));
  const std::string zeros(std::min(value_bytes, kBlobPieceBytes), '\0');
  for (uint64_t done = 0; done < value_bytes; done += zeros.size()) {
    WARMSTONE_RETURN_IF_ERROR(append(std::string_view(zeros).substr(0, value_bytes - done)));
  }
  return {};
}

}  // namespace

Result<BlobFile> BlobFile::Open(rocksdb::FileSystem& file_system, const std::string& path) {
  std::unique_ptr<FSRandomAccessFile> file;
  uint64_t bytes = 0;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system.NewRandomAccessFile(path, {}, &file, nullptr)));
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system.GetFileSize(path, {}, &bytes, nullptr)));
  return BlobFile(std::move(file), path, bytes);
}

Result<BlobHeader> BlobFile::ReadHeader() {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string_view bytes,
                             Read({0, kBlobHeaderBytes}, kUsualHeadAndKeyBytes));
  const std::optional<BlobHeader> header = BlobHeader::Parse(bytes);
  return header ? Result<BlobHeader>(*header) : Damage("its header is damaged");
}

Result<uint64_t> BlobFile::Verify() {
  WARMSTONE_RETURN_IF_ERROR(ReadHeader().status());
  uint64_t records = 0;
  uint64_t offset = kBlobHeaderBytes;
  for (; offset + kBlobFooterBytes < bytes_; ++records) {
    WARMSTONE_ASSIGN_OR_RETURN(const BlobHead head, ReadHead(offset, kBlobPieceBytes));
    WARMSTONE_RETURN_IF_ERROR(VerifyBody(offset, head, kBlobPieceBytes));
    offset += head.record_bytes();
  }
  WARMSTONE_RETURN_IF_ERROR(VerifyFooter(offset));
  return records;
}

Status BlobFile::Verify(rocksdb::FileSystem& file_system, const std::string& path,
                        std::optional<uint64_t> table_id) {
  WARMSTONE_ASSIGN_OR_RETURN(BlobFile file, Open(file_system, path));
  WARMSTONE_RETURN_IF_ERROR(file.Verify().status());
  return table_id ? file.VerifyEnds(*table_id) : Status();
}

Status BlobFile::VerifyEnds(uint64_t table_id) {
  WARMSTONE_ASSIGN_OR_RETURN(const BlobHeader header, ReadHeader());
  if (header.table_id != table_id) return Damage("its header names another table");
  return VerifyFooter(bytes_ - std::min(bytes_, kBlobFooterBytes));
}

Status BlobFile::VerifyFooter(uint64_t offset) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string_view footer, Read({offset, kBlobFooterBytes}, 0));
  return IsBlobFooter(footer) ? Status() : Damage("its footer is damaged");
}

Status BlobFile::VerifyRecord(std::string_view key, const BlobSpan& record) {
  WARMSTONE_ASSIGN_OR_RETURN(const BlobHead head,
                             ReadHead(record.offset, std::min(record.bytes, kBlobPieceBytes)));
  if (head.is_filler || head.key_bytes != key.size() || head.record_bytes() != record.bytes) {
    return Damage("it lacks the record at byte " + std::to_string(record.offset));
  }
  return VerifyBody(record.offset, head, 0);
}

Status BlobFile::VisitKeys(
    const std::function<void(std::string_view key, const BlobSpan& record)>& visit) {
  // A seek is worth skipping only a large value.
  uint64_t ahead_bytes = kUsualHeadAndKeyBytes;
  for (uint64_t offset = kBlobHeaderBytes; offset + kBlobFooterBytes < bytes_;) {
    WARMSTONE_ASSIGN_OR_RETURN(const BlobHead head, ReadHead(offset, ahead_bytes));
    WARMSTONE_ASSIGN_OR_RETURN(const std::string_view key,
                               Read({offset + kBlobHeadBytes, head.key_bytes}, ahead_bytes));
    if (!head.is_filler) visit(key, {offset, head.record_bytes()});
    offset += head.record_bytes();
    ahead_bytes = head.value_bytes < kBlobPieceBytes / 2 ? kBlobPieceBytes : kUsualHeadAndKeyBytes;
  }
  return {};
}

Status BlobFile::WriteWithOnly(BlobFile* from, std::span<const BlobSpan> kept,
                               const BlobHeader& header, uint64_t file_bytes,
                               rocksdb::FileSystem& file_system, const std::string& path) {
  FileOptions options;
  options.use_mmap_writes = false;
  std::unique_ptr<FSWritableFile> file;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(file_system.NewWritableFile(path, options, &file, nullptr)));
  uint64_t written_bytes = 0;
  uint64_t records = kept.size();
  const PieceHandler append = [&](std::string_view bytes) {
    written_bytes += bytes.size();
    return FromRocksDb(file->Append(ToSlice(bytes), {}, nullptr));
  };
  const auto fill_up_to = [&](uint64_t offset) {
    if (offset == written_bytes) return Status();
    ++records;
    return AppendFiller(offset - std::min(offset, written_bytes), append);
  };

  WARMSTONE_RETURN_IF_ERROR(append(header.Format()));
  for (const BlobSpan& record : kept) {
    WARMSTONE_RETURN_IF_ERROR(fill_up_to(record.offset));
    WARMSTONE_RETURN_IF_ERROR(from->ReadInPieces(record, 0, append));
  }
  WARMSTONE_RETURN_IF_ERROR(fill_up_to(file_bytes - kBlobFooterBytes));
  WARMSTONE_RETURN_IF_ERROR(append(FormatBlobFooter(records)));
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Sync({}, nullptr)));
  return FromRocksDb(file->Close({}, nullptr));
}

Result<std::string_view> BlobFile::Read(const BlobSpan& span, uint64_t ahead_bytes) {
  if (span.end() > bytes_) return Damage("it is cut short");
  if (span.bytes == 0) return std::string_view();
  if (span.offset < buffered_.offset || span.end() > buffered_.end()) {
    const uint64_t alignment = file_->use_direct_io() ? file_->GetRequiredBufferAlignment() : 1;
    const uint64_t begin = AlignDown(span.offset, alignment);
    const uint64_t end = std::min(span.offset + std::max(span.bytes, ahead_bytes), bytes_);
    const uint64_t wanted_bytes = AlignUp(end, alignment) - begin;
    buffered_ = {};
    buffer_.resize(std::max<size_t>(buffer_.size(), wanted_bytes + alignment));
    const auto address = reinterpret_cast<uintptr_t>(buffer_.data());
    buffered_at_ = AlignUp(address, alignment) - address;
    IOOptions background;
    background.rate_limiter_priority = rocksdb::Env::IO_LOW;
    rocksdb::Slice read;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(
        file_->Read(begin, wanted_bytes, background, &read, &buffer_[buffered_at_], nullptr)));
    if (begin + read.size() < span.end()) return Damage("it has become shorter");
    buffered_ = {begin, read.size()};
  }
  return std::string_view(buffer_).substr(buffered_at_ + span.offset - buffered_.offset,
                                          span.bytes);
}

Status BlobFile::ReadInPieces(const BlobSpan& span, uint64_t ahead_bytes,
                              const PieceHandler& handle) {
  for (uint64_t offset = span.offset; offset < span.end();) {
    const bool is_buffered = offset >= buffered_.offset && offset < buffered_.end();
    const uint64_t end =
        std::min(is_buffered ? buffered_.end() : offset + kBlobPieceBytes, span.end());
    WARMSTONE_ASSIGN_OR_RETURN(const std::string_view piece,
                               Read({offset, end - offset}, ahead_bytes));
    WARMSTONE_RETURN_IF_ERROR(handle(piece));
    offset = end;
  }
  return {};
}

Result<BlobHead> BlobFile::ReadHead(uint64_t offset, uint64_t ahead_bytes) {
  WARMSTONE_ASSIGN_OR_RETURN(const std::string_view bytes,
                             Read({offset, kBlobHeadBytes}, ahead_bytes));
  const std::optional<BlobHead> head = BlobHead::Parse(bytes);
  if (head && offset + head->record_bytes() <= bytes_) return *head;
  return Damage("the record at byte " + std::to_string(offset) + " is damaged or cut short");
}

Status BlobFile::VerifyBody(uint64_t offset, const BlobHead& head, uint64_t ahead_bytes) {
  Crc32c crc;
  const BlobSpan body{offset + kBlobHeadBytes, head.key_bytes + head.value_bytes};
  WARMSTONE_RETURN_IF_ERROR(ReadInPieces(body, ahead_bytes, [&crc](std::string_view piece) {
    crc.Add(piece);
    return Status();
  }));
  if (crc.masked() == head.checksum) return {};
  return Damage("the record at byte " + std::to_string(offset) + " fails its checksum");
}

Status BlobFile::Damage(const std::string& what) const {
  return {StatusCode::kCorruption, path_ + ": " + what};
}

}  // namespace warmstone
