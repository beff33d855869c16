#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "db/sst/blob_format.h"
#include "db/store/metadata/directory.h"

namespace warmstone {

// A blob file, read record by record in the background. Every failure names it, and is kCorruption
// for damage. One thread at a time.
class BlobFile {
 public:
  static Result<BlobFile> Open(rocksdb::FileSystem& file_system, const std::string& path);

  uint64_t bytes() const { return bytes_; }
  Result<BlobHeader> ReadHeader();
  // Reads all of it, and returns the number of its records.
  Result<uint64_t> Verify();
  // No checksum covers the header, so this also sets it against the table, if that is known.
  static Status Verify(rocksdb::FileSystem& file_system, const std::string& path,
                       std::optional<uint64_t> table_id = {});
  // Only what RocksDB reads as it opens the file.
  Status VerifyEnds(uint64_t table_id);
  Status VerifyRecord(std::string_view key, const BlobSpan& record);
  // Reads little but the keys, in order, and passes over fillers.
  Status VisitKeys(const std::function<void(std::string_view key, const BlobSpan& record)>& visit);

  // Writes and syncs a blob file of `file_bytes` that has the records `kept` of `from`, which are
  // in order, at their offsets. Fillers take the rest: records without a key, whose values are
  // zeros. So all that refers to the kept ones stays valid. `from` may be null if there are none.
  static Status WriteWithOnly(BlobFile* from, std::span<const BlobSpan> kept,
                              const BlobHeader& header, uint64_t file_bytes,
                              rocksdb::FileSystem& file_system, const std::string& path);

 private:
  using PieceHandler = std::function<Status(std::string_view piece)>;

  BlobFile(std::unique_ptr<rocksdb::FSRandomAccessFile> file, std::string path, uint64_t bytes)
      : file_(std::move(file)), path_(std::move(path)), bytes_(bytes) {}

  // The bytes last until the next call. It reads `ahead_bytes` at least, if it has to read.
  Result<std::string_view> Read(const BlobSpan& span, uint64_t ahead_bytes);
  Status ReadInPieces(const BlobSpan& span, uint64_t ahead_bytes, const PieceHandler& handle);
  Result<BlobHead> ReadHead(uint64_t offset, uint64_t ahead_bytes);
  Status VerifyBody(uint64_t offset, const BlobHead& head, uint64_t ahead_bytes);
  Status VerifyFooter(uint64_t offset);
  Status Damage(const std::string& what) const;

  std::unique_ptr<rocksdb::FSRandomAccessFile> file_;
  std::string path_;
  uint64_t bytes_;
  std::string buffer_;
  BlobSpan buffered_;
  size_t buffered_at_ = 0;  // Where those bytes begin in `buffer_`.
};

}  // namespace warmstone
