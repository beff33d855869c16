// The bytes of a region: a header, and then items. An item is one block, or a page of rows.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/common/entry.h"
#include "util/coding.h"

namespace warmstone {

// Regions are evicted oldest first within their queue.
enum class Queue : uint8_t {
  kProbation,  // Read once. Small, so that what is never read again leaves soon.
  kMain,       // Read again.
  kKeep,       // Priority::kKeep.
};
inline constexpr size_t kQueueCount = 3;

struct RegionHeader {
  uint32_t stamp = 0;     // Random and never 0, for each filling of a region.
  uint64_t sequence = 0;  // Rises with every region that is opened.
  Queue queue = Queue::kProbation;
};

inline constexpr uint32_t kRegionHeaderBytes = 24;

// A header is valid only in the slot, and with the region size, that it was written for.
void EncodeRegionHeader(const RegionHeader& header, uint32_t slot, uint32_t region_bytes, char* to);
std::optional<RegionHeader> DecodeRegionHeader(std::string_view bytes, uint32_t slot,
                                               uint32_t region_bytes);

// An item's size in 13 bits, as a tiny float: exact below 1 KiB, padded by under 0.2% above.
using SizeCode = uint16_t;
inline constexpr int kSizeCodeBits = 13;

constexpr uint32_t SizeOfCode(SizeCode code) {
  const uint32_t exponent = code >> 9;
  return exponent == 0 ? code : ((code & 511U) | 512U) << (exponent - 1);
}

// The smallest code that holds `bytes`, which is below 16 MiB.
constexpr SizeCode CodeOfSize(uint32_t bytes) {
  if (bytes < 1024) return static_cast<SizeCode>(bytes);
  const auto shift = static_cast<uint32_t>(std::bit_width(bytes)) - 10;
  return static_cast<SizeCode>((shift << 9) + ((bytes + (1U << shift) - 1) >> shift));
}

inline constexpr uint32_t kItemHeaderBytes = 20;

// Borrows its body.
struct Item {
  static SizeCode SizeFor(size_t body_bytes) {
    return CodeOfSize(static_cast<uint32_t>(kItemHeaderBytes + body_bytes));
  }
  SizeCode size() const { return SizeFor(body.size()); }

  EntryKind kind = EntryKind::kBlock;
  uint32_t owner = 0;     // A block's group, or a page's shard.
  uint64_t id = 0;        // A block's hash, or a page's number in its shard.
  std::string_view body;  // A block's sealed value, or a page's rows.
};

// Where an item was written. It seeds the checksum, so an item that is left over from the slot's
// earlier use, or that a device put in the wrong place, fails like a damaged one.
struct ItemPlace {
  uint32_t stamp = 0;
  uint32_t offset = 0;
};

// Fills SizeOfCode(item.size()) bytes.
void EncodeItem(const Item& item, ItemPlace place, char* to);
// The one that `bytes` begin with. Nothing if it is damaged.
std::optional<Item> DecodeItem(std::string_view bytes, ItemPlace place);
// How far on the next item would begin, or 0 if `bytes` cannot begin with one.
uint32_t ClaimedItemBytes(std::string_view bytes);

// Calls visit(item, offset) for each sound item of a region, from the one at `from.offset`.
template <typename Visit>
void ForEachItem(std::string_view region, ItemPlace from, const Visit& visit) {
  while (from.offset < region.size()) {
    const std::string_view rest = region.substr(from.offset);
    const uint32_t bytes = ClaimedItemBytes(rest);
    if (bytes == 0) return;
    if (const std::optional<Item> item = DecodeItem(rest, from)) visit(*item, from.offset);
    from.offset += bytes;
  }
}

// A row of a page. Its key is not stored: the seal shows whose value it is. Borrows its bytes.
struct PageRow {
  static constexpr size_t kUsualOverheadBytes = 5;

  uint32_t hash = 0;
  std::string_view sealed;
};

// What a page keeps of a row's hash. The high bits have picked its shard.
constexpr uint32_t ShortHash(uint64_t hash) { return static_cast<uint32_t>(hash); }

void AppendRow(std::string& page, const PageRow& row);

// Takes the next row off the body of a page.
inline std::optional<PageRow> TakeRow(ByteReader& page) {
  const PageRow row{page.Fixed<uint32_t>(), page.Bytes(page.Varint() + Secret::kSealBytes)};
  return page.ok() ? std::optional(row) : std::nullopt;
}

}  // namespace warmstone
