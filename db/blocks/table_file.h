#pragma once

#include <rocksdb/file_system.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cache/common/entry.h"
#include "db/blocks/table_registry.h"

namespace warmstone {

struct BlockContext;
struct TableMeter;

// Scans are cached in aligned pieces of this size, whatever blocks they cut through. Regions are
// powers of two, and with their keys, pieces that were too would leave much of a small one empty.
inline constexpr uint64_t kExtentBytes = 28 * kKiB;

// A block is one that RocksDB wrote, with its trailer.
enum class Piece : uint8_t { kBlock, kExtent };

// The name on flash of the piece of a file that starts at `offset`.
class PieceKey {
 public:
  PieceKey(const FileIdentity& file, Piece piece, uint64_t offset);

  // Borrows from this object.
  EntryKey entry() const { return {EntryKind::kBlock, {bytes_.data(), bytes_.size()}}; }

 private:
  std::array<char, sizeof(FileIdentity) + 6> bytes_;
};

// Some of a file's bytes, in memory.
struct FileWindow {
  uint64_t end() const { return offset + bytes.size(); }
  bool Contains(uint64_t position) const { return position >= offset && position < end(); }
  // As much of that range as there is. `from` must not lie outside [offset, end()].
  std::string_view View(uint64_t from, size_t size) const {
    return std::string_view(bytes).substr(from - offset, size);
  }

  uint64_t offset = 0;
  std::string bytes;
};

// Reads the end of `file`, which is open at `path`, into `tail`. None unless that identifies it.
std::optional<TableLayout> ReadTableLayout(rocksdb::FileSystem& disk, const std::string& path,
                                           const rocksdb::FSRandomAccessFile& file,
                                           FileWindow& tail);

// An open table file whose identity is known: its bytes on disk, and its pieces on flash. Safe
// from many threads.
class TableFile {
 public:
  // Reads the end of `file`, which is open at `path`, into `tail`. If that identifies it, takes
  // `file` and adds it to the registry; otherwise returns null. `context` must outlive the result.
  static std::shared_ptr<TableFile> Identify(BlockContext& context,
                                             std::shared_ptr<rocksdb::FileSystem> disk,
                                             const std::string& path,
                                             std::unique_ptr<rocksdb::FSRandomAccessFile>& file,
                                             FileWindow& tail);
  // Null if the file cannot be opened or identified.
  static std::shared_ptr<TableFile> Open(BlockContext& context,
                                         const std::shared_ptr<rocksdb::FileSystem>& disk,
                                         const std::string& path, bool direct);

  TableFile(BlockContext& context, std::shared_ptr<rocksdb::FileSystem> disk, std::string path,
            std::unique_ptr<rocksdb::FSRandomAccessFile> file, std::shared_ptr<TableRecord> record);

  BlockContext& context() const { return context_; }
  rocksdb::FileSystem& disk() const { return *disk_; }
  rocksdb::FSRandomAccessFile& disk_file() const { return *file_; }
  const std::string& path() const { return path_; }
  const TableLayout& layout() const { return record_->layout; }
  TableRecord& record() const { return *record_; }
  const std::shared_ptr<TableRecord>& shared_record() const { return record_; }
  CachePolicy policy() const { return record_->policy.load(std::memory_order_relaxed); }
  // Unique among all handles, and never 0.
  uint64_t serial() const { return serial_; }
  // What the disk's reads are rounded to: 1 unless they are direct.
  size_t alignment() const { return alignment_; }

  // One read, at any alignment. A file that has become shorter is an error.
  rocksdb::IOStatus ReadDisk(uint64_t offset, std::span<char> out,
                             const rocksdb::IOOptions& options) const;
  rocksdb::IOStatus ReadDisk(uint64_t offset, uint64_t end, const rocksdb::IOOptions& options,
                             FileWindow& window) const;

  // Whether `bytes` from the disk may go to flash though no checksum covers them as a whole. Where
  // RocksDB would not report a bad block later, they must be read again and be the same.
  bool CanTrustUnchecked(uint64_t offset, std::string_view bytes) const;

  PieceKey Key(Piece piece, uint64_t offset) const { return {layout().identity, piece, offset}; }
  // Adds the file's group and policy to `options`.
  bool Offer(Piece piece, uint64_t offset, std::string_view bytes, OfferOptions options) const;
  // Also raises a piece that was cached before its table was kept.
  void NoteFlashHit(Piece piece, uint64_t offset, std::string_view bytes) const;

 private:
  BlockContext& context_;
  const std::shared_ptr<rocksdb::FileSystem> disk_;
  const std::string path_;
  const std::unique_ptr<rocksdb::FSRandomAccessFile> file_;
  const std::shared_ptr<TableRecord> record_;
  const std::shared_ptr<TableMeter> meter_;
  const uint64_t serial_;
  const size_t alignment_;
};

constexpr uint64_t AlignDown(uint64_t value, uint64_t unit) { return value - value % unit; }
constexpr uint64_t AlignUp(uint64_t value, uint64_t unit) {
  return AlignDown(value + unit - 1, unit);
}

}  // namespace warmstone
