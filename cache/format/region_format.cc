#include "cache/format/region_format.h"

#include <algorithm>

#include "cache/format/layout.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr size_t kChecksumBytes = sizeof(uint32_t);
constexpr size_t kChecksummedHeaderBytes = kRegionHeaderBytes - sizeof(uint64_t);

uint32_t ItemChecksum(std::string_view item, ItemPlace place) {
  return static_cast<uint32_t>(
      Hash64(item.substr(kChecksumBytes), uint64_t{place.stamp} << 32 | place.offset));
}

uint64_t HeaderChecksum(const char* header, uint32_t slot, uint32_t region_bytes) {
  return Hash64({header, kChecksummedHeaderBytes}, uint64_t{slot} << 32 | region_bytes);
}

}  // namespace

void EncodeRegionHeader(const RegionHeader& header, uint32_t slot, uint32_t region_bytes,
                        char* to) {
  StoreFixed(to, kFlashFormatVersion << 8 | static_cast<uint32_t>(header.queue));
  StoreFixed(to + 4, header.stamp);
  StoreFixed(to + 8, header.sequence);
  StoreFixed(to + kChecksummedHeaderBytes, HeaderChecksum(to, slot, region_bytes));
}

std::optional<RegionHeader> DecodeRegionHeader(std::string_view bytes, uint32_t slot,
                                               uint32_t region_bytes) {
  ByteReader reader(bytes);
  const uint32_t queue = reader.Fixed<uint32_t>() ^ kFlashFormatVersion << 8;
  const RegionHeader header{reader.Fixed<uint32_t>(), reader.Fixed<uint64_t>(),
                            static_cast<Queue>(queue)};
  const auto checksum = reader.Fixed<uint64_t>();
  const bool sound = reader.ok() && checksum == HeaderChecksum(bytes.data(), slot, region_bytes);
  return sound && queue < kQueueCount && header.stamp != 0 ? std::optional(header) : std::nullopt;
}

void EncodeItem(const Item& item, ItemPlace place, char* to) {
  const size_t bytes = kItemHeaderBytes + item.body.size();
  StoreFixed(to + 4, static_cast<uint32_t>(bytes << 1) | static_cast<uint32_t>(item.kind));
  StoreFixed(to + 8, item.owner);
  StoreFixed(to + 12, item.id);
  std::ranges::copy(item.body, to + kItemHeaderBytes);
  std::fill(to + bytes, to + SizeOfCode(item.size()), '\0');
  StoreFixed(to, ItemChecksum({to, bytes}, place));
}

uint32_t ClaimedItemBytes(std::string_view bytes) {
  if (bytes.size() < kItemHeaderBytes) return 0;
  const uint32_t exact_bytes = LoadFixed<uint32_t>(&bytes[4]) >> 1;
  if (exact_bytes < kItemHeaderBytes || exact_bytes > kMaxRegionBytes / 16 * 15) return 0;
  const uint32_t padded_bytes = SizeOfCode(CodeOfSize(exact_bytes));
  return padded_bytes <= bytes.size() ? padded_bytes : 0;
}

std::optional<Item> DecodeItem(std::string_view bytes, ItemPlace place) {
  if (ClaimedItemBytes(bytes) == 0) return std::nullopt;
  const auto size_and_kind = LoadFixed<uint32_t>(&bytes[4]);
  bytes = bytes.substr(0, size_and_kind >> 1);
  if (LoadFixed<uint32_t>(bytes.data()) != ItemChecksum(bytes, place)) return std::nullopt;
  return Item{static_cast<EntryKind>(size_and_kind & 1), LoadFixed<uint32_t>(&bytes[8]),
              LoadFixed<uint64_t>(&bytes[12]), bytes.substr(kItemHeaderBytes)};
}

void AppendRow(std::string& page, const PageRow& row) {
  AppendFixed(page, row.hash);
  AppendVarint(page, row.sealed.size() - Secret::kSealBytes);
  page.append(row.sealed);
}

}  // namespace warmstone
