#include "db/sst/table_format.h"

#include <xxhash.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "db/sst/crc32c.h"
#include "db/sst/index_format.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr size_t kFooterBytes = 53;
constexpr uint64_t kBlockBasedMagic = 0x88e241b785f4cff7;
constexpr uint32_t kNewestFormatVersion = 7;

enum ChecksumType : uint8_t { kNone, kCrc32c, kXxHash32, kXxHash64, kXxh3, kOfBlobRecords };
enum CompressionType : uint8_t { kUncompressed = 0, kZstd = 7 };

uint32_t Checksum(uint8_t type, std::string_view bytes) {
  switch (type) {
    case kCrc32c: return MaskedCrc32c(bytes);
    case kXxHash32: return XXH32(bytes.data(), bytes.size(), 0);
    case kXxHash64: return static_cast<uint32_t>(XXH64(bytes.data(), bytes.size(), 0));
    default:
      return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size() - 1)) ^
             (static_cast<uint8_t>(bytes.back()) * 0x6b9083d9U);
  }
}

// An uncompressed block ends in the count of its restart points, with flags in the top bits.
bool EndsLikePlainBlock(std::string_view contents) {
  const uint32_t restarts = LoadFixed<uint32_t>(&contents[contents.size() - 4]) & 0x0fffffff;
  return restarts > 0 && restarts <= contents.size() / 8;
}

struct BlockEntry {
  uint64_t shared_key_bytes = 0;  // With the entry before.
  std::string_view rest_of_key;
  std::string_view value;
};

BlockEntry TakeEntry(ByteReader& reader) {
  const uint64_t shared_key_bytes = reader.Varint();
  const uint64_t own_key_bytes = reader.Varint();
  const uint64_t value_bytes = reader.Varint();
  return {shared_key_bytes, reader.Bytes(own_key_bytes), reader.Bytes(value_bytes)};
}

// Where the rows of an uncompressed data block end, or 0 if `bytes` do not begin with such. The
// first row shares no prefix, whereas a compressed block begins with its size. After the last comes
// the first restart point, which is 0, and no row can begin like that.
size_t EndOfPlainRows(std::string_view bytes) {
  constexpr std::string_view kFirstRestart("\0\0\0\0", 4);
  if (!bytes.starts_with('\0')) return 0;
  ByteReader rows(bytes);
  while (rows.ok() && !rows.rest().starts_with(kFirstRestart)) TakeEntry(rows);
  return rows.ok() ? bytes.size() - rows.rest().size() : 0;
}

BlockHandle TakeHandle(ByteReader& reader) { return {reader.Varint(), reader.Varint()}; }

// Visits the entries of an uncompressed metadata block, and returns whether it is well formed.
bool ForEachEntry(std::string_view block,
                  const std::function<void(std::string_view, std::string_view)>& visit) {
  if (block.size() < 4) return false;
  const uint64_t restart_bytes = 4 + 4 * uint64_t{LoadFixed<uint32_t>(&block[block.size() - 4])};
  if (restart_bytes > block.size()) return false;
  ByteReader reader(block.substr(0, block.size() - restart_bytes));
  std::string key;
  while (!reader.rest().empty()) {
    const BlockEntry entry = TakeEntry(reader);
    if (entry.shared_key_bytes > key.size()) return false;
    key.resize(entry.shared_key_bytes);
    key += entry.rest_of_key;
    if (reader.ok()) visit(key, entry.value);
  }
  return reader.ok();
}

class TailParser {
 public:
  TailParser(std::string_view tail, uint64_t file_bytes) : tail_(tail) {
    layout_.file_bytes = file_bytes;
  }

  ParsedTail Parse(TableSecret secret) && {
    if (!ParseFooter() || !ParseMetaindex() || !ParseProperties()) return {{}, wanted_bytes_};
    const std::string_view material = From(properties_.offset);
    layout_.hash = Hash64(material, layout_.file_bytes);
    if (secret == TableSecret::kDerive) {
      layout_.secret = Secret(material, "table file of " + std::to_string(layout_.file_bytes));
      layout_.identity = layout_.secret.name();
    }
    return {std::move(layout_), 0};
  }

  std::optional<IndexFormat> ParseIndex() && {
    if (!ParseFooter() || !ParseMetaindex() || !ParseProperties()) return std::nullopt;
    return index_;
  }

 private:
  bool ParseFooter() {
    if (tail_.size() < kFooterBytes || tail_.size() > layout_.file_bytes) return false;
    ByteReader end(tail_.substr(tail_.size() - 12));
    const auto version = end.Fixed<uint32_t>();
    if (end.Fixed<uint64_t>() != kBlockBasedMagic || version > kNewestFormatVersion) return false;

    ByteReader footer(tail_.substr(tail_.size() - kFooterBytes));
    const auto checksum_type = footer.Fixed<uint8_t>();
    uint32_t context = 0;
    if (version < 6) {
      metaindex_ = TakeHandle(footer);
      index_.block = TakeHandle(footer);
    } else {
      footer.Bytes(8);  // More magic, and the footer's own checksum.
      context = footer.Fixed<uint32_t>();
      metaindex_.bytes = footer.Fixed<uint32_t>();
      metaindex_.offset = layout_.file_bytes - kFooterBytes - kBlockTrailerBytes - metaindex_.bytes;
    }
    layout_.checker = BlockChecker(checksum_type, context);
    layout_.format_version = version;
    return footer.ok() && checksum_type <= kXxh3;
  }

  bool ParseMetaindex() {
    if (!IsInTail(metaindex_)) return false;
    const std::string_view block = From(metaindex_.offset);
    if (!layout_.checker.IsBlock(metaindex_.offset,
                                 block.substr(0, metaindex_.bytes + kBlockTrailerBytes))) {
      return false;
    }
    return ForEachEntry(block.substr(0, metaindex_.bytes), [&](auto name, auto value) {
      ByteReader reader(value);
      if (name == "rocksdb.properties") properties_ = TakeHandle(reader);
      if (name == "rocksdb.index") index_.block = TakeHandle(reader);
    });
  }

  // Their checksum is no use: ingestion patches a sequence number into them and leaves it stale.
  bool ParseProperties() {
    if (!IsInTail(properties_)) return false;
    uint64_t file_number = 0;
    uint64_t data_blocks = 0;
    uint64_t rows = 0;
    const std::string_view block = From(properties_.offset).substr(0, properties_.bytes);
    const bool well_formed = ForEachEntry(block, [&](auto name, auto value) {
      const uint64_t number = ByteReader(value).Varint();
      if (name == "rocksdb.creating.session.identity") layout_.session_id = value;
      if (name == "rocksdb.creating.db.identity") layout_.database_id = value;
      if (name == "rocksdb.original.file.number") file_number = number;
      if (name == "rocksdb.data.size") layout_.data_bytes = number;
      if (name == "rocksdb.index.size" || name == "rocksdb.filter.size")
        layout_.index_bytes += number;
      if (name == "rocksdb.index.partitions") layout_.is_partitioned = number > 0;
      if (name == "rocksdb.column.family.id")
        layout_.column_family_id = static_cast<uint32_t>(number);
      if (name == "rocksdb.num.data.blocks") data_blocks = number;
      if (name == "rocksdb.num.entries") rows = number;
      if (name == "rocksdb.column.family.name") layout_.column_family = value;
      if (name == "rocksdb.comparator") layout_.comparator = value;
      if (name == "rocksdb.block.based.table.index.type")
        index_.kind = ByteReader(value).Fixed<uint32_t>();
      if (name == "rocksdb.index.key.is.user.key") index_.has_user_keys = number != 0;
      if (name == "rocksdb.index.value.is.delta.encoded") index_.has_delta_values = number != 0;
    });
    layout_.mean_block_bytes = layout_.data_bytes / std::max<uint64_t>(data_blocks, 1);
    layout_.rows_per_block = static_cast<uint32_t>(rows / std::max<uint64_t>(data_blocks, 1));
    return well_formed && !layout_.session_id.empty() && file_number != 0 &&
           layout_.data_bytes <= properties_.offset;
  }

  bool IsInTail(const BlockHandle& block) {
    const uint64_t end = layout_.file_bytes - kFooterBytes;
    if (block.bytes == 0 || block.offset > end || block.bytes > end - block.offset ||
        end - block.offset - block.bytes < kBlockTrailerBytes) {
      return false;
    }
    if (layout_.file_bytes - block.offset <= tail_.size()) return true;
    wanted_bytes_ = layout_.file_bytes - block.offset;
    return false;
  }

  std::string_view From(uint64_t offset) const {
    return tail_.substr(tail_.size() - (layout_.file_bytes - offset));
  }

  std::string_view tail_;
  TableLayout layout_;
  BlockHandle metaindex_;
  BlockHandle properties_;
  IndexFormat index_;
  uint64_t wanted_bytes_ = 0;
};

}  // namespace

BlockChecker BlockChecker::OfBlobs() { return {kOfBlobRecords, 0}; }

bool BlockChecker::IsBlock(uint64_t offset, std::string_view bytes) const {
  if (bytes.size() <= kBlockTrailerBytes) return false;
  if (type_ == kOfBlobRecords) return SoundBlobRecordBytes(bytes) == bytes.size();
  if (type_ == kNone) return true;
  return ChecksumAt(offset, bytes.substr(0, bytes.size() - 4)) ==
         LoadFixed<uint32_t>(&bytes[bytes.size() - 4]);
}

// Zeros say: no restart points, and no compression.
std::string BlockChecker::EmptyBlock(uint64_t offset, size_t bytes) const {
  std::string block(bytes - 4, '\0');
  AppendFixed(block, type_ == kNone ? 0 : ChecksumAt(offset, block));
  return block;
}

uint32_t BlockChecker::ChecksumAt(uint64_t offset, std::string_view bytes) const {
  // From format 6 on, a checksum also says where its block belongs.
  const uint32_t place =
      context_ == 0 ? 0 : context_ ^ static_cast<uint32_t>(offset + (offset >> 32));
  return Checksum(type_, bytes) + place;
}

size_t BlockChecker::FirstBlockBytes(uint64_t offset, std::string_view bytes) const {
  if (type_ == kOfBlobRecords) return SoundBlobRecordBytes(bytes);
  if (type_ == kNone) return 0;
  // Only the index knows where blocks end, so try each place that looks like a trailer, as long as
  // that stays cheap beside a disk read.
  constexpr size_t kSmallestBlockBytes = 8;
  constexpr size_t kMaxHashedBytes = size_t{2} << 20;
  size_t hashed_bytes = 0;
  const size_t least_bytes = std::max(EndOfPlainRows(bytes), kSmallestBlockBytes);
  for (size_t end = least_bytes; end + kBlockTrailerBytes <= bytes.size(); ++end) {
    const auto compression = static_cast<uint8_t>(bytes[end]);
    const bool plausible = compression == kUncompressed ? EndsLikePlainBlock(bytes.substr(0, end))
                                                        : compression <= kZstd;
    if (!plausible) continue;
    if (IsBlock(offset, bytes.substr(0, end + kBlockTrailerBytes))) return end + kBlockTrailerBytes;
    hashed_bytes += end;
    if (hashed_bytes > kMaxHashedBytes) break;
  }
  return 0;
}

ParsedTail ParseTableTail(std::string_view tail, uint64_t file_bytes, TableSecret secret) {
  return TailParser(tail, file_bytes).Parse(secret);
}

std::optional<IndexFormat> ParseIndexFormat(std::string_view tail, uint64_t file_bytes) {
  return TailParser(tail, file_bytes).ParseIndex();
}

std::optional<TableLayout> ParseBlobFileHead(std::string_view head, uint64_t file_bytes,
                                             std::string_view name, TableSecret secret) {
  const std::optional<BlobHeader> header = BlobHeader::Parse(head);
  const auto first = header ? BlobHead::Parse(head.substr(kBlobHeaderBytes)) : std::nullopt;
  if (!header || !first || file_bytes < kBlobFileHeadBytes + kBlobFooterBytes) return std::nullopt;
  const std::string material = std::string(head).append(name);
  TableLayout layout;
  layout.hash = Hash64(material, file_bytes);
  if (secret == TableSecret::kDerive) {
    layout.secret = Secret(material, "blob file of " + std::to_string(file_bytes));
    layout.identity = layout.secret.name();
  }
  layout.file_bytes = file_bytes;
  layout.data_offset = kBlobHeaderBytes;
  layout.data_bytes = file_bytes - kBlobFooterBytes;
  layout.mean_block_bytes = std::min<uint64_t>(first->record_bytes(), 64 << 10);  // A guess.
  layout.rows_per_block = 1;
  layout.column_family_id = header->table_id;
  layout.checker = BlockChecker::OfBlobs();
  return layout;
}

std::optional<TableLayout> ReadTableLayout(uint64_t file_bytes, TableSecret secret,
                                           std::string& tail,
                                           const std::function<bool(uint64_t offset)>& fill) {
  constexpr uint64_t kUsualTailBytes = 32 << 10;
  constexpr uint64_t kMaxTailBytes = 4 << 20;  // Users' own table properties can be large.
  ParsedTail parsed{.wanted_bytes = std::min(kUsualTailBytes, file_bytes)};
  while (parsed.wanted_bytes > 0 && parsed.wanted_bytes <= kMaxTailBytes) {
    tail.resize(parsed.wanted_bytes);
    if (!fill(file_bytes - tail.size())) break;
    parsed = ParseTableTail(tail, file_bytes, secret);
  }
  return std::move(parsed.layout);
}

}  // namespace warmstone
