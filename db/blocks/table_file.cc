#include "db/blocks/table_file.h"

#include <fcntl.h>
#include <rocksdb/env_encryption.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "db/blocks/block_context.h"
#include "db/metrics/read_context.h"
#include "db/rocks/adapter/metered_file_system.h"
#include "db/rocks/compat.h"

namespace warmstone {
namespace {

using rocksdb::FSRandomAccessFile;
using rocksdb::IOStatus;

constexpr uint64_t kTailBytes = 32 * kKiB;
constexpr uint64_t kMaxTailBytes = 4 * kMiB;    // Users' own table properties can be large.
constexpr uint64_t kMaxFileBytes = 128 * kTiB;  // What a PieceKey can address.

size_t AlignmentOf(const FSRandomAccessFile& file) {
  return file.use_direct_io() ? std::max<size_t>(file.GetRequiredBufferAlignment(), 1) : 1;
}

IOStatus ReadExactly(const FSRandomAccessFile& file, size_t alignment, const std::string& path,
                     uint64_t offset, std::span<char> out, const rocksdb::IOOptions& options) {
  const uint64_t begin = AlignDown(offset, alignment);
  const size_t size = AlignUp(offset + out.size(), alignment) - begin;
  std::unique_ptr<char[]> bounce;
  void* scratch = out.data();
  if (alignment > 1) {
    size_t room = size + alignment;
    bounce = std::make_unique_for_overwrite<char[]>(room);
    scratch = bounce.get();
    std::align(alignment, size, scratch, room);
  }
  rocksdb::Slice result;
  IOStatus status = file.Read(begin, size, options, &result, static_cast<char*>(scratch), nullptr);
  if (!status.ok()) return status;
  if (result.size() < offset - begin + out.size()) {
    return IOStatus::Corruption("table file has become shorter", path);
  }
  const char* wanted = result.data() + (offset - begin);
  if (wanted != out.data()) std::memmove(out.data(), wanted, out.size());
  return status;
}

// Whether `disk` shows other bytes than it stores, as encryption does. Flash would hold them in
// the clear. Not every such file system says so, so the stored bytes get a look if they are local.
bool IsTransformed(const rocksdb::FileSystem& disk, const std::string& path,
                   const FileWindow& tail) {
  if (disk.Inner() == rocksdb::FileSystem::Default().get()) return false;
  if (disk.CheckedCast<rocksdb::EncryptedFileSystem>() != nullptr) return true;
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  std::array<char, 32> stored{};
  const uint64_t offset = tail.end() - stored.size();
  const bool same =
      ::pread(descriptor, stored.data(), stored.size(), static_cast<off_t>(offset)) > 0 &&
      tail.View(offset, stored.size()) == std::string_view(stored.data(), stored.size());
  ::close(descriptor);
  return !same;
}

}  // namespace

std::optional<TableLayout> ReadTableLayout(rocksdb::FileSystem& disk, const std::string& path,
                                           const FSRandomAccessFile& file, FileWindow& tail) {
  uint64_t file_bytes = 0;
  if (!disk.GetFileSize(path, {}, &file_bytes, nullptr).ok() || file_bytes >= kMaxFileBytes) {
    return std::nullopt;
  }
  ParsedTail parsed{.wanted_bytes = std::min(kTailBytes, file_bytes)};
  while (parsed.wanted_bytes > 0 && parsed.wanted_bytes <= kMaxTailBytes) {
    tail.offset = file_bytes - parsed.wanted_bytes;
    tail.bytes.resize(parsed.wanted_bytes);
    if (!ReadExactly(file, AlignmentOf(file), path, tail.offset, tail.bytes, BackgroundRead())
             .ok()) {
      break;
    }
    parsed = ParseTableTail(tail.bytes, file_bytes);
  }
  return std::move(parsed.layout);
}

PieceKey::PieceKey(const FileIdentity& file, Piece piece, uint64_t offset) {
  const uint64_t place = offset * 2 + static_cast<uint64_t>(piece);
  std::memcpy(bytes_.data(), file.data(), sizeof file);
  std::memcpy(&bytes_[sizeof file], &place, bytes_.size() - sizeof file);
}

std::shared_ptr<TableFile> TableFile::Identify(BlockContext& context,
                                               std::shared_ptr<rocksdb::FileSystem> disk,
                                               const std::string& path,
                                               std::unique_ptr<FSRandomAccessFile>& file,
                                               FileWindow& tail) {
  std::optional<TableLayout> layout = ReadTableLayout(*disk, path, *file, tail);
  if (!layout) return nullptr;
  context.meter->Identify(path, *layout);
  if (IsTransformed(*disk, path, tail)) return nullptr;
  auto record = context.registry.Add(path, *std::move(layout));
  return std::make_shared<TableFile>(context, std::move(disk), path, std::move(file),
                                     std::move(record));
}

std::shared_ptr<TableFile> TableFile::Open(BlockContext& context,
                                           const std::shared_ptr<rocksdb::FileSystem>& disk,
                                           const std::string& path, bool direct) {
  rocksdb::FileOptions options;
  options.use_direct_reads = direct;
  std::unique_ptr<FSRandomAccessFile> file;
  if (!disk->NewRandomAccessFile(path, options, &file, nullptr).ok()) return nullptr;
  FileWindow tail;
  return Identify(context, disk, path, file, tail);
}

TableFile::TableFile(BlockContext& context, std::shared_ptr<rocksdb::FileSystem> disk,
                     std::string path, std::unique_ptr<FSRandomAccessFile> file,
                     std::shared_ptr<TableRecord> record)
    : context_(context),
      disk_(std::move(disk)),
      path_(std::move(path)),
      file_(std::move(file)),
      record_(std::move(record)),
      meter_(context.meter->Identify(path_, record_->layout)),
      serial_([] {
        static std::atomic<uint64_t> handles = 0;
        return ++handles;
      }()),
      alignment_(AlignmentOf(*file_)) {}

IOStatus TableFile::ReadDisk(uint64_t offset, std::span<char> out,
                             const rocksdb::IOOptions& options) const {
  return ReadExactly(*file_, alignment_, path_, offset, out, options);
}

IOStatus TableFile::ReadDisk(uint64_t offset, uint64_t end, const rocksdb::IOOptions& options,
                             FileWindow& window) const {
  window.offset = offset;
  window.bytes.resize(std::min(end, layout().file_bytes) - offset);
  IOStatus status = ReadDisk(offset, window.bytes, options);
  if (!status.ok()) window.bytes.clear();
  return status;
}

bool TableFile::CanTrustUnchecked(uint64_t offset, std::string_view bytes) const {
  FileWindow again;
  return kRetriesCorruptReads<> ||
         (ReadDisk(offset, offset + bytes.size(), {}, again).ok() && again.bytes == bytes);
}

bool TableFile::Offer(Piece piece, uint64_t offset, std::string_view bytes,
                      OfferOptions options) const {
  const auto unwanted = [&] { return record_->gone || record_->policy == CachePolicy::kNone; };
  if (unwanted()) return false;
  if (policy() == CachePolicy::kKeep) options.priority = Priority::kKeep;
  options.group = record_->group();
  options.account = &meter_->offers;
  const PieceKey key = Key(piece, offset);
  if (!context_.flash->Offer(key.entry(), bytes, options)) return false;
  if (!record_->may_be_on_flash) record_->may_be_on_flash = true;
  if (!unwanted()) return true;
  context_.flash->Erase(key.entry());  // The file's entries were freed meanwhile.
  return false;
}

void TableFile::NoteFlashHit(Piece piece, uint64_t offset, std::string_view bytes) const {
  if (policy() == CachePolicy::kKeep) Offer(piece, offset, bytes, {});
  ++ThisThreadReads().flash_block_hits;
  TableMeter::Add(meter_->slot().flash_hits);
  if (!record_->may_be_on_flash) record_->may_be_on_flash = true;
}

}  // namespace warmstone
