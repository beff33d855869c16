#include "db/blocks/warming/index_order.h"

#include <optional>
#include <utility>

namespace warmstone {

std::shared_ptr<const TableIndex> ReadTableIndex(const DiskFile& file, const TableLayout& layout) {
  constexpr size_t kMaxIndexBytes = 64 * kMiB;  // About a million blocks.
  const auto read = [&](uint64_t offset, std::span<char> out) {
    return file.ReadExactly({offset, out, kBackgroundRead}).ok();
  };
  std::optional<TableIndex> index = TableIndex::Read(layout, read, kMaxIndexBytes);
  return index ? std::make_shared<const TableIndex>(*std::move(index)) : nullptr;
}

bool IndexOrder::Fits(const TableIndex& index) const {
  for (size_t block = 1; block < index.size(); ++block) {
    if (Compare(index.separator(block - 1), index.separator(block)) > 0) return false;
  }
  return true;
}

BlockIndex IndexOrder::Search(std::shared_ptr<const TableIndex> index) const {
  const BlockLocator locate =
      [order = *this, index = std::move(index)](std::string_view key) -> std::optional<BlockRange> {
    size_t low = 0;
    for (size_t high = index->size(); low < high;) {
      const size_t middle = low + (high - low) / 2;
      if (order.Compare(index->separator(middle), key) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == index->size()) return std::nullopt;
    return BlockRange{index->block(low).offset, index->block(low).bytes};
  };
  return [locate] { return locate; };
}

BlockIndex IndexOrder::ReadIndex(std::shared_ptr<TableFile> file) const {
  std::shared_ptr<const TableIndex> index = ReadTableIndex(file->disk_file(), file->layout());
  return index != nullptr && Fits(*index) ? Search(std::move(index)) : nullptr;
}

}  // namespace warmstone
