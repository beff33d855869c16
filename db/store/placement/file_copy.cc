#include "db/store/placement/file_copy.h"

#include <fcntl.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <memory>

#include "db/rocks/file_types.h"
#include "db/rocks/status.h"
#include "db/store/placement/blob_file.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/path.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

using PieceHandler = std::function<IOStatus(uint64_t offset, const rocksdb::Slice& piece)>;

// Returns the checksum.
Result<uint64_t> ReadPieces(rocksdb::FileSystem& file_system, const std::string& path,
                            uint64_t bytes, const Interruption& interruption,
                            const PieceHandler& handle) {
  std::unique_ptr<FSRandomAccessFile> file;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file_system.NewRandomAccessFile(path, {}, &file, nullptr)));
  IOOptions background;
  background.rate_limiter_priority = rocksdb::Env::IO_LOW;
  std::string buffer(std::min(bytes, FileChecksum::kPieceBytes), '\0');
  FileChecksum checksum;
  for (uint64_t offset = 0; offset < bytes; offset += buffer.size()) {
    const size_t wanted = std::min(bytes - offset, FileChecksum::kPieceBytes);
    if (interruption) WARMSTONE_RETURN_IF_ERROR(interruption(wanted));
    rocksdb::Slice piece;
    WARMSTONE_RETURN_IF_ERROR(
        FromRocksDb(file->Read(offset, wanted, background, &piece, buffer.data(), nullptr)));
    if (piece.size() < wanted) {
      return Status(StatusCode::kCorruption,
                    path + " is shorter than " + std::to_string(bytes) + " bytes");
    }
    checksum.Add(piece.ToStringView());
    if (handle) WARMSTONE_RETURN_IF_ERROR(FromRocksDb(handle(offset, piece)));
  }
  return checksum.value();
}

}  // namespace

void FileChecksum::Add(std::string_view bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += kPieceBytes) {
    value_ = Hash64(bytes.substr(offset, kPieceBytes), value_);
  }
}

Status VerifyTableFile(rocksdb::FileSystem& file_system, const std::string& path,
                       std::optional<uint64_t> largest_sequence, bool every_block) {
  const std::unique_ptr<rocksdb::Env> env =
      rocksdb::NewCompositeEnv(Directory(file_system, ParentOf(path)).BorrowFileSystem());
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  rocksdb::Options options;
  options.env = env.get();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::SstFileReader reader(options);
  rocksdb::ReadOptions in_long_reads;
  in_long_reads.readahead_size = 2 * kMiB;
  Status status = FromRocksDb(reader.Open(path));
  if (status.ok() && largest_sequence) {
    auto properties = reader.GetTableProperties()->user_collected_properties;
    const auto sequence =
        ByteReader(properties["rocksdb.external_sst_file.global_seqno"]).Fixed<uint64_t>();
    if (sequence != 0 && sequence != *largest_sequence) {
      status = {StatusCode::kCorruption, "its sequence number is not the MANIFEST's"};
    }
  }
  if (status.ok() && every_block) status = FromRocksDb(reader.VerifyChecksum(in_long_reads));
  return status.message().find(path) != std::string::npos ? status : NamingFile(path, status);
}

Result<uint64_t> CopyFile(const FileIn& from, const FileIn& to, uint64_t bytes,
                          const Interruption& interruption) {
  // Before the reading, so that a file that is replaced meanwhile never passes for the copy.
  struct stat original {};
  const bool keeps_time = from.path.ends_with(".blob") && ::stat(from.path.c_str(), &original) == 0;
  FileOptions options;
  options.use_mmap_writes = false;
  std::unique_ptr<FSWritableFile> copy;
  WARMSTONE_RETURN_IF_ERROR(
      FromRocksDb(to.file_system.NewWritableFile(to.path, options, &copy, nullptr)));
  const auto append = [&copy](uint64_t offset, const rocksdb::Slice& piece) {
    const IOStatus status = copy->Append(piece, {}, nullptr);
    // Starts the writing, so that the last sync does not hold up the log's.
    return status.ok() ? copy->RangeSync(offset, piece.size(), {}, nullptr) : status;
  };
  Result<uint64_t> checksum = ReadPieces(from.file_system, from.path, bytes, interruption, append);
  WARMSTONE_RETURN_IF_ERROR(checksum.status());
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->Sync({}, nullptr)));
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(copy->Close({}, nullptr)));
  const std::array<timespec, 2> times = {original.st_atim, original.st_mtim};
  if (keeps_time) ::utimensat(AT_FDCWD, to.path.c_str(), times.data(), 0);
  return checksum;
}

Result<uint64_t> CopyAndVerify(const FileIn& from, const FileIn& to, uint64_t bytes,
                               const Interruption& interruption) {
  Result<uint64_t> checksum = CopyFile(from, to, bytes, interruption);
  if (!checksum.ok()) return checksum;
  if (IsTableOrBlobFile(from.path)) {
    const Status status = from.path.ends_with(".sst") ? VerifyTableFile(to.file_system, to.path)
                                                      : BlobFile::Verify(to.file_system, to.path);
    if (status.ok()) return checksum;
    return Status(status.code(), "checking a copy of " + from.path + ": " + status.message());
  }
  Result<uint64_t> again = ReadPieces(from.file_system, from.path, bytes, interruption, {});
  if (!again.ok() || *again == *checksum) return again;
  return Status(StatusCode::kCorruption, from.path + " does not read the same twice");
}

uint64_t ChecksumOf(std::string_view contents) {
  FileChecksum checksum;
  checksum.Add(contents);
  return checksum.value();
}

}  // namespace warmstone
