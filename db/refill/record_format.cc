#include "db/refill/record_format.h"

#include <algorithm>
#include <span>
#include <utility>

#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr std::string_view kHotPartMagic = "WSTNHOT1";
// With less, a refill would put back more rows by mistake than on purpose.
constexpr int kLeastPrecision = 5;

// A table file's blocks have hashes that unmix to its offsets plus a constant, so gaps are short.
std::string EncodeBlocks(std::vector<ListedBlock> blocks) {
  std::ranges::sort(blocks, {}, [](const ListedBlock& block) {
    return std::pair(block.group, Unmix64(block.hash));
  });
  std::string bytes;
  for (std::span<const ListedBlock> rest = blocks; !rest.empty();) {
    const auto count = static_cast<size_t>(
        std::ranges::upper_bound(rest, rest[0].group, {}, &ListedBlock::group) - rest.begin());
    AppendFixed(bytes, rest[0].group);
    AppendVarint(bytes, count);
    uint64_t last = 0;
    for (const ListedBlock& block : rest.first(count)) {
      AppendVarint(bytes, Unmix64(block.hash) - last);
      last = Unmix64(block.hash);
      AppendVarint(bytes, uint64_t{block.most_value_bytes} << 1 | (block.is_kept ? 1 : 0));
    }
    rest = rest.subspan(count);
  }
  return bytes;
}

bool DecodeBlocks(std::string_view bytes, std::vector<ListedBlock>& blocks) {
  ByteReader reader(bytes);
  while (!reader.rest().empty()) {
    const auto group = reader.Fixed<uint32_t>();
    uint64_t unmixed = 0;
    for (uint64_t left = reader.Varint(); left > 0 && reader.ok(); --left) {
      unmixed += reader.Varint();
      const uint64_t size_and_kept = reader.Varint();
      blocks.push_back({.group = group,
                        .hash = Mix64(unmixed),
                        .most_value_bytes = static_cast<uint32_t>(size_and_kept >> 1),
                        .is_kept = (size_and_kept & 1) != 0});
    }
  }
  return reader.ok();
}

template <typename Listed>
void KeepHottest(std::vector<Listed>& entries, size_t count) {
  if (count >= entries.size()) return;
  std::partition(entries.begin(), entries.end(), [](const Listed& one) { return one.has_credit; });
  entries.resize(count);
}

}  // namespace

std::optional<HotPartName> HotPartName::Parse(std::string_view file_name) {
  if (!file_name.starts_with(kHotPartStem)) return std::nullopt;
  const std::vector<std::string_view> words = Split(file_name, '-');
  if (words.size() != 4) return std::nullopt;
  const auto number = [&](size_t i) { return ParseUnsigned(words[i]).value_or(0); };
  const HotPartName name{number(1), number(2), number(3)};
  return name.FileName() == file_name ? std::optional(name) : std::nullopt;
}

std::string HotPartName::FileName() const {
  return std::string(kHotPartStem) + "-" + std::to_string(generation) + "-" +
         std::to_string(number) + "-" + std::to_string(admitted_bytes);
}

uint64_t HotPart::memory_bytes() const {
  uint64_t bytes = blocks.size() * sizeof(ListedBlock);
  for (const auto& [shard_number, set] : rows) bytes += set.memory_bytes();
  return bytes;
}

HotPartEncoder::HotPartEncoder(uint64_t most_bytes, std::vector<ListedBlock> blocks,
                               std::string_view blinding, uint32_t row_shards, uint64_t row_count)
    : most_bytes_(most_bytes), bytes_(kHotPartMagic) {
  constexpr size_t kMostSizeBytes = 5;
  AppendSized(bytes_, blinding);
  AppendVarint(bytes_, row_shards);
  std::string encoded = EncodeBlocks(blocks);
  while (!blocks.empty() && encoded.size() + kMostSizeBytes > SpareBytes()) {
    KeepHottest(blocks, blocks.size() * 3 / 4);
    encoded = EncodeBlocks(blocks);
  }
  AppendSized(bytes_, encoded);
  bits_per_row_ = static_cast<double>(SpareBytes()) * 8 / static_cast<double>(row_count + 1);
}

void HotPartEncoder::AddRows(uint32_t shard_number, std::vector<ListedRow> rows) {
  constexpr uint64_t kMostHeadBytes = 20;
  const int precision = static_cast<int>(std::clamp<double>(
      bits_per_row_ - ShortHashSet::kOverheadBits, kLeastPrecision, ShortHashSet::kMostPrecision));
  const double bits =
      std::min(bits_per_row_ * static_cast<double>(rows.size()),
               8 * static_cast<double>(SpareBytes() - std::min(SpareBytes(), kMostHeadBytes)));
  KeepHottest(rows, static_cast<size_t>(bits / (precision + ShortHashSet::kOverheadBits)));
  if (rows.empty()) return;
  std::vector<uint32_t> hashes;
  hashes.reserve(rows.size());
  for (const ListedRow& row : rows) hashes.push_back(row.short_hash);
  AppendVarint(bytes_, shard_number);
  ShortHashSet::Append(bytes_, std::move(hashes), precision);
}

std::string HotPartEncoder::Finish() && {
  AppendFixed(bytes_, Hash64(bytes_));
  return std::move(bytes_);
}

uint64_t HotPartEncoder::SpareBytes() const {
  return most_bytes_ - std::min<uint64_t>(most_bytes_, bytes_.size() + sizeof(uint64_t));
}

std::optional<HotPart> DecodeHotPart(std::string_view bytes) {
  if (bytes.size() < sizeof(uint64_t)) return std::nullopt;
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  ByteReader reader(body);
  if (reader.Bytes(kHotPartMagic.size()) != kHotPartMagic ||
      LoadFixed<uint64_t>(&bytes[body.size()]) != Hash64(body)) {
    return std::nullopt;
  }
  HotPart part;
  part.blinding = reader.Sized();
  part.row_shards = static_cast<uint32_t>(reader.Varint());
  if (!DecodeBlocks(reader.Sized(), part.blocks)) return std::nullopt;
  while (!reader.rest().empty()) {
    const uint64_t shard_number = reader.Varint();
    std::optional<ShortHashSet> set = ShortHashSet::Take(reader);
    if (!set || shard_number >= part.row_shards) return std::nullopt;
    part.rows.emplace(static_cast<uint32_t>(shard_number), *std::move(set));
  }
  return reader.ok() ? std::optional(std::move(part)) : std::nullopt;
}

}  // namespace warmstone
