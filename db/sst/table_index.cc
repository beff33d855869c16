#include "db/sst/table_index.h"

#include <algorithm>
#include <utility>

#include "db/sst/block_compression.h"
#include "db/sst/index_format.h"
#include "util/coding.h"

namespace warmstone {
namespace {

constexpr size_t kSequenceAndTypeBytes = 8;

// An index block without its restart points, which only a search needs.
std::optional<std::string_view> EntriesOfIndexBlock(std::string_view block) {
  // A hint for searches. Any other flag changes the layout, and makes the count too large.
  constexpr uint32_t kUniformKeysFlag = 1U << 29;
  if (block.size() < 4) return std::nullopt;
  const uint64_t restarts = LoadFixed<uint32_t>(&block[block.size() - 4]) & ~kUniformKeysFlag;
  if (4 + 4 * restarts > block.size()) return std::nullopt;
  return block.substr(0, block.size() - 4 - 4 * restarts);
}

uint64_t EndWithTrailer(const BlockHandle& block) {
  return block.offset + block.bytes + kBlockTrailerBytes;
}

bool LiesBetween(const BlockHandle& block, uint64_t begin, uint64_t end) {
  return block.offset >= begin && block.offset <= end && block.bytes <= end &&
         EndWithTrailer(block) <= end;
}

}  // namespace

class TableIndex::Parser {
 public:
  Parser(const TableLayout& layout, const IndexFormat& format, const ReadFunction& read,
         size_t most_bytes)
      : layout_(layout),
        format_(format),
        read_(read),
        most_bytes_(std::min<size_t>(most_bytes, UINT32_MAX)) {}

  std::optional<TableIndex> Parse() && {
    if (format_.kind > IndexFormat::kWithFirstKeys) return std::nullopt;
    std::vector<BlockHandle> leaves = {format_.block};
    if (format_.kind == IndexFormat::kPartitioned) {
      const auto add_leaf = [&](std::string_view /*key*/, const BlockHandle& leaf) {
        leaves.push_back(leaf);
        return leaves.size() * sizeof leaf <= most_bytes_;
      };
      if (!VisitBlocks(std::exchange(leaves, {}), add_leaf)) return std::nullopt;
    }
    if (!VisitBlocks(leaves, std::bind_front(&Parser::Add, this)) || index_.size() == 0) {
      return std::nullopt;
    }
    index_.blocks_.shrink_to_fit();
    index_.keys_.shrink_to_fit();
    return std::move(index_);
  }

 private:
  // Returns whether to go on.
  using Visitor = std::function<bool(std::string_view key, const BlockHandle& block)>;

  // Partitions lie side by side, so one read gets them all.
  bool VisitBlocks(const std::vector<BlockHandle>& blocks, const Visitor& visit) const {
    uint64_t end = 0;
    for (const BlockHandle& block : blocks) {
      if (!LiesBetween(block, end, layout_.file_bytes)) return false;
      end = EndWithTrailer(block);
    }
    if (blocks.empty() || end - blocks.front().offset > most_bytes_) return false;
    const uint64_t begin = blocks.front().offset;
    std::string bytes(end - begin, '\0');
    if (!read_(begin, bytes)) return false;
    size_t bytes_left = most_bytes_;
    for (const BlockHandle& block : blocks) {
      const auto stored =
          std::string_view(bytes).substr(block.offset - begin, block.bytes + kBlockTrailerBytes);
      if (!layout_.checker.IsBlock(block.offset, stored)) return false;
      const auto contents = DecompressBlock(static_cast<BlockCompression>(stored[block.bytes]),
                                            stored.substr(0, block.bytes), bytes_left);
      const auto entries = contents ? EntriesOfIndexBlock(*contents) : std::nullopt;
      if (!contents || !entries || !VisitEntries(ByteReader(*entries), visit)) return false;
      bytes_left -= contents->size();
    }
    return true;
  }

  bool VisitEntries(ByteReader entries, const Visitor& visit) const {
    std::string key;
    BlockHandle block;
    while (!entries.rest().empty()) {
      const uint64_t shared_key_bytes = entries.Varint();
      const uint64_t own_key_bytes = entries.Varint();
      if (!format_.has_delta_values) entries.Varint();  // The value's length, which it shows too.
      if (shared_key_bytes > key.size()) return false;
      key.resize(shared_key_bytes);
      key += entries.Bytes(own_key_bytes);
      if (format_.has_delta_values && shared_key_bytes > 0) {
        const uint64_t zigzag = entries.Varint();
        block = {EndWithTrailer(block), block.bytes + ((zigzag >> 1) ^ (0 - (zigzag & 1)))};
      } else {
        block = {entries.Varint(), entries.Varint()};
      }
      if (format_.kind == IndexFormat::kWithFirstKeys) entries.Sized();
      if (!entries.ok() || !visit(key, block)) return false;
    }
    return true;
  }

  bool Add(std::string_view key, const BlockHandle& block) {
    const size_t suffix_bytes = format_.has_user_keys ? 0 : kSequenceAndTypeBytes;
    if (key.size() < suffix_bytes || !LiesBetween(block, data_end_, layout_.data_bytes) ||
        block.bytes > UINT32_MAX - kBlockTrailerBytes ||
        index_.memory_bytes() + key.size() + sizeof(Block) > most_bytes_) {
      return false;
    }
    data_end_ = EndWithTrailer(block);
    index_.keys_ += key.substr(0, key.size() - suffix_bytes);
    index_.blocks_.push_back({block.offset, static_cast<uint32_t>(data_end_ - block.offset),
                              static_cast<uint32_t>(index_.keys_.size())});
    return true;
  }

  const TableLayout& layout_;
  const IndexFormat format_;
  const ReadFunction& read_;
  const size_t most_bytes_;
  TableIndex index_;
  uint64_t data_end_ = 0;
};

std::optional<TableIndex> TableIndex::Read(const TableLayout& layout, const ReadFunction& read,
                                           size_t most_bytes) {
  constexpr uint32_t kOldestFormatVersion = 2;  // Compressed blocks were framed otherwise before.
  std::string tail;
  const auto found = ReadTableLayout(layout.file_bytes, TableSecret::kOmit, tail,
                                     [&](uint64_t offset) { return read(offset, tail); });
  if (!found || found->hash != layout.hash || found->format_version < kOldestFormatVersion) {
    return std::nullopt;
  }
  const std::optional<IndexFormat> format = ParseIndexFormat(tail, layout.file_bytes);
  return format ? Parser(*found, *format, read, most_bytes).Parse() : std::nullopt;
}

}  // namespace warmstone
