#include "db/placement/file_copy.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <memory>

#include "db/rocksdb_status.h"
#include "util/errors.h"
#include "util/hash.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

// Each piece is hashed with the hash so far as its seed, so stored checksums depend on this.
constexpr uint64_t kCopyPieceBytes = kMiB;

}  // namespace

Result<uint64_t> CopyFile(rocksdb::FileSystem& file_system, const std::string& from,
                          const std::string& to, uint64_t bytes, const Interruption& interruption) {
  rocksdb::FileOptions options;
  options.use_mmap_writes = false;
  std::unique_ptr<rocksdb::FSSequentialFile> source;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(file_system.NewSequentialFile(from, options, &source, nullptr)));
  std::unique_ptr<rocksdb::FSWritableFile> copy;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system.NewWritableFile(to, options, &copy, nullptr)));

  std::string buffer(std::min(bytes, kCopyPieceBytes), '\0');
  uint64_t checksum = 0;
  for (uint64_t offset = 0; offset < bytes; offset += buffer.size()) {
    if (interruption) WARMSTONE_RETURN_IF_ERROR(interruption());
    const size_t wanted = std::min(bytes - offset, kCopyPieceBytes);
    rocksdb::Slice piece;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(source->Read(wanted, {}, &piece, buffer.data(), nullptr)));
    if (piece.size() < wanted) {
      return Status(StatusCode::kCorruption,
                    from + " is shorter than " + std::to_string(bytes) + " bytes");
    }
    checksum = Hash64(piece.ToStringView(), checksum);
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->Append(piece, {}, nullptr)));
    // Starts the writing, so that the last sync does not hold up the log's.
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->RangeSync(offset, wanted, {}, nullptr)));
  }
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->Sync({}, nullptr)));
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->Close({}, nullptr)));
  return checksum;
}

uint64_t ChecksumOf(std::string_view contents) {
  uint64_t checksum = 0;
  for (size_t offset = 0; offset < contents.size(); offset += kCopyPieceBytes) {
    checksum = Hash64(contents.substr(offset, kCopyPieceBytes), checksum);
  }
  return checksum;
}

}  // namespace warmstone
