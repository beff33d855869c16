#include "db/blocks/block_cache.h"

#include <utility>

namespace warmstone {

std::shared_ptr<TableFile> BlockCache::Identify(std::shared_ptr<DiskFile> file, FileWindow& tail) {
  std::optional<TableLayout> layout = file->Identify(tail, TableSecret::kDerive);
  // The secret of an encrypted file would be made of ids that its database's LOG prints.
  if (!layout || file->disk().Transforms(file->path(), tail)) return nullptr;
  auto record = registry_.Add(file->path(), *std::move(layout));
  return std::make_shared<TableFile>(*this, std::move(file), std::move(record));
}

std::shared_ptr<TableFile> BlockCache::Open(Disk& disk, const std::string& path, bool direct) {
  std::shared_ptr<DiskFile> file = disk.Open(path, direct);
  FileWindow tail;
  return file != nullptr ? Identify(std::move(file), tail) : nullptr;
}

std::shared_ptr<TableFile> BlockCache::FindOrOpen(Disk& disk, const std::string& path,
                                                  bool direct) {
  if (const auto record = registry_.Find(path)) {
    if (auto file = registry_.FindOpen(record->layout.identity)) return file;
  }
  return Open(disk, path, direct);
}

void BlockCache::Delete(Disk& disk, const std::string& path, const std::function<bool()>& unlink) {
  // An earlier process may have cached a file that this one never opened. One with other links,
  // as in a checkpoint, lives on.
  if (registry_.MayBeOnFlashUnseen(path) && !disk.HasOtherLinks(path)) {
    Open(disk, path, /*direct=*/false);
  }
  const std::shared_ptr<FileRecord> record = registry_.Find(path);
  if (!unlink()) return;
  registry_.Remove(path);
  if (record == nullptr) return;
  for (const std::string& other : registry_.PathsOf(record->layout.identity)) {
    if (disk.IsMissing(other)) registry_.Remove(other);
  }
}

void BlockCache::Rename(const std::string& from, const std::string& to,
                        const std::function<bool()>& rename) {
  const std::shared_ptr<FileRecord> record = registry_.Find(from);
  if (!rename() || record == nullptr || from == to) return;
  registry_.Add(to, record->layout);
  registry_.Remove(from);
}

void BlockCache::NoteGet(uint32_t column_family_id, std::string_view key) {
  // A block that DRAM has served this often is worth a disk read to have it on flash as well.
  constexpr int kHeatWorthCopying = 8;

  const uint64_t key_hash = HotKeys::Hash(column_family_id, key);
  const BlockAddress read = std::exchange(ThisThreadReads().last_block, {});
  const BlockAddress block = hot_keys_.NoteGet(key_hash, read);
  if (read.bytes > 0 || block.bytes == 0) return;

  // DRAM served it, which flash would never have heard of.
  const PieceKey piece(block.file, Piece::kBlock, block.offset);
  if (flash_->Touch(piece.entry()) || flash_->Heat(piece.entry()) < kHeatWorthCopying ||
      !hot_keys_.TakeTurnToCopy(key_hash)) {
    return;
  }
  std::shared_ptr<TableFile> file = registry_.FindOpen(block.file);
  if (file == nullptr || file->policy() == CachePolicy::kNone) return;
  pool_.RunLater([file = std::move(file), block] {
    FileWindow copy;
    if (file->ReadDisk(block.offset, block.offset + block.bytes, kBackgroundRead, copy).ok() &&
        file->layout().checker.IsBlock(block.offset, copy.bytes)) {
      file->Offer(Piece::kBlock, block.offset, copy.bytes);
    }
  });
}

}  // namespace warmstone
