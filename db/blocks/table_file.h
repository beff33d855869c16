#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "cache/common/entry.h"
#include "db/blocks/disk.h"
#include "db/blocks/file_registry.h"

namespace warmstone {

class BlockCache;

// Scans are cached in aligned pieces of this size, whatever blocks they cut through. Regions are
// powers of two, and with their keys, pieces that were too would leave much of a small one empty.
inline constexpr uint64_t kExtentBytes = 28 * kKiB;

// A block is one that RocksDB wrote, with its trailer.
enum class Piece : uint8_t { kBlock, kExtent };

// The name on flash of the piece of a file that starts at `offset`.
class PieceKey {
 public:
  // Without the file's secret, which it borrows, the piece cannot be looked up or offered.
  PieceKey(const FileIdentity& file, Piece piece, uint64_t offset, const Secret* secret = nullptr);

  // What a key was made of, from the hash of its entry. For another file's, the offset is huge.
  static std::pair<Piece, uint64_t> PlaceOf(const FileIdentity& file, uint64_t hash);

  // Borrows from this object.
  EntryKey entry() const {
    return {EntryKind::kBlock, {bytes_.data(), bytes_.size()}, secret_, group_, hash_};
  }

 private:
  std::array<char, sizeof(FileIdentity) + 6> bytes_;
  uint32_t group_;
  uint64_t hash_;
  const Secret* secret_;
};

// An open table file whose identity is known: its bytes on disk, and its pieces on flash. Safe
// from many threads.
class TableFile final : public FileSource {
 public:
  TableFile(BlockCache& cache, std::shared_ptr<DiskFile> file, std::shared_ptr<FileRecord> record)
      : cache_(cache), file_(std::move(file)), record_(std::move(record)) {}

  BlockCache& cache() const { return cache_; }
  const DiskFile& disk_file() const override { return *file_; }
  size_t alignment() const { return file_->alignment(); }
  // What the host's reads come rounded out to.
  size_t rounding_bytes() const { return file_->disk().host().is_interposed ? alignment() : 1; }
  const std::shared_ptr<FileRecord>& record() const { return record_; }
  const TableLayout& layout() const { return record_->layout; }
  CachePolicy policy() const { return record_->policy.load(std::memory_order_relaxed); }

  // From the extents on flash, or not at all. In scan_reads.cc.
  Result<std::string_view> ReadNow(const FileRead& read) const override;
  // Whether flash seems to have all the extents of a range. In scan_reads.cc.
  bool MayHaveExtents(uint64_t offset, uint64_t end) const;
  // See DiskFile::ReadExactly().
  Status ReadDisk(const FileRead& read) const { return file_->ReadExactly(read); }
  Status ReadDisk(uint64_t offset, uint64_t end, const ReadIntent& intent,
                  FileWindow& window) const;

  // Whether `bytes` from the disk may go to flash though no checksum covers them as a whole. Where
  // RocksDB would not report a bad block later, they must be read again and be the same.
  bool CanTrustUnchecked(uint64_t offset, std::string_view bytes) const;

  PieceKey Key(Piece piece, uint64_t offset) const {
    return {layout().identity, piece, offset, &layout().secret};
  }
  // Adds the file's policy to `options`, and whether to compress.
  bool Offer(Piece piece, uint64_t offset, std::string_view bytes, OfferOptions options = {}) const;
  // Also raises a piece that was cached before its table was kept.
  void NoteFlashHit(Piece piece, uint64_t offset, std::string_view bytes) const;

 private:
  bool IsDataBlock(Piece piece, uint64_t offset) const {
    return piece == Piece::kBlock && offset < layout().data_bytes;
  }

  BlockCache& cache_;
  const std::shared_ptr<DiskFile> file_;
  const std::shared_ptr<FileRecord> record_;
  const std::shared_ptr<TableMeter> meter_ =
      file_->disk().meter().Identify(file_->path(), layout());
};

}  // namespace warmstone
