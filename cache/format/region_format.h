// The bytes of a region: entries from the front; from the back a footer, then one summary record
// for each entry. Both ends only grow, so a region can be written out again as it fills.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cache/common/entry.h"

namespace warmstone {

// Regions are evicted oldest first within their queue.
enum class Queue : uint8_t {
  kProbation,  // Read once. Small, so that what is never read again leaves soon.
  kMain,       // Read again.
  kKeep,       // Priority::kKeep.
};
inline constexpr size_t kQueueCount = 3;

// The bits of a key's hash that are stored and indexed.
inline constexpr uint64_t kKeyHashMask = (uint64_t{1} << 48) - 1;
uint64_t HashKey(const EntryKey& key);

// An entry's size in 13 bits, as a tiny float: exact below 1 KiB, padded by under 0.2% above.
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

// Borrows its bytes.
struct StoredEntry {
  EntryKey key;
  std::string_view value;
  bool compressed = false;
};

// Where an entry was written. It seeds the checksum, so an entry that is left over from the slot's
// earlier use, or that a device put in the wrong place, fails like a damaged one.
struct EntryPlace {
  uint64_t stamp = 0;  // Random, for each filling of a region.
  uint32_t offset = 0;
};

SizeCode EncodedSize(const StoredEntry& entry);
// Fills SizeOfCode(EncodedSize(entry)) bytes.
void EncodeEntry(const StoredEntry& entry, EntryPlace place, char* to);
// Nothing if the bytes are damaged.
std::optional<StoredEntry> DecodeEntry(std::string_view bytes, EntryPlace place);

struct SummaryRecord {
  uint64_t hash = 0;
  SizeCode size = 0;
  EntryKind kind = EntryKind::kBlock;
  uint32_t group = 0;  // See HasGroup().
};

// Ordinary rows are too small and too many to carry a group, and age out instead.
constexpr bool HasGroup(EntryKind kind, Queue queue) {
  return kind == EntryKind::kBlock || queue == Queue::kKeep;
}
constexpr uint32_t SummaryRecordBytes(EntryKind kind, Queue queue) {
  return HasGroup(kind, queue) ? 12 : 8;
}
void EncodeSummaryRecord(const SummaryRecord& record, Queue queue, char* to);

struct RegionFooter {
  uint64_t stamp = 0;
  uint64_t sequence = 0;  // Rises with every region that is opened.
  Queue queue = Queue::kProbation;
  uint32_t entry_count = 0;
  uint32_t summary_bytes = 0;
  uint64_t summary_checksum = 0;
};

inline constexpr uint32_t kFooterBytes = 48;

// A footer is valid only in the slot, and with the region size, that it was written for.
void EncodeFooter(const RegionFooter& footer, uint32_t slot, uint32_t region_bytes, char* to);
std::optional<RegionFooter> DecodeFooter(std::string_view bytes, uint32_t slot,
                                         uint32_t region_bytes);

// In the order of the entries. Nothing unless `summary` is the one that `footer` describes and the
// entries fit the region.
std::optional<std::vector<SummaryRecord>> DecodeSummary(std::string_view summary,
                                                        const RegionFooter& footer,
                                                        uint32_t region_bytes);

}  // namespace warmstone
