#include "cache/format/region_format.h"

#include <algorithm>
#include <string>

#include "cache/format/layout.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr size_t kChecksumBytes = sizeof(uint32_t);
constexpr uint64_t kRowFlag = 1;
constexpr uint64_t kCompressedFlag = 2;
constexpr int kFlagBits = 2;
constexpr uint64_t kSummaryRowFlag = uint64_t{1} << kSizeCodeBits;

// At most eight bytes, which a std::string holds without allocating.
std::string EncodeLengths(const StoredEntry& entry) {
  std::string lengths;
  AppendVarint(lengths, entry.key.bytes.size() << kFlagBits |
                            (entry.key.kind == EntryKind::kRow ? kRowFlag : 0) |
                            (entry.compressed ? kCompressedFlag : 0));
  AppendVarint(lengths, entry.value.size());
  return lengths;
}

uint32_t EntryChecksum(std::string_view body, EntryPlace place) {
  return static_cast<uint32_t>(Hash64(body, place.stamp + place.offset));
}

uint64_t FooterChecksum(std::string_view body, uint32_t slot, uint32_t region_bytes) {
  return Hash64(body, uint64_t{slot} << 32 | region_bytes);
}

}  // namespace

uint64_t HashKey(const EntryKey& key) {
  return Hash64(key.bytes, static_cast<uint64_t>(key.kind)) & kKeyHashMask;
}

SizeCode EncodedSize(const StoredEntry& entry) {
  return CodeOfSize(static_cast<uint32_t>(kChecksumBytes + EncodeLengths(entry).size() +
                                          entry.key.bytes.size() + entry.value.size()));
}

void EncodeEntry(const StoredEntry& entry, EntryPlace place, char* to) {
  const std::string lengths = EncodeLengths(entry);
  char* const body = to + kChecksumBytes;
  char* end = std::copy(lengths.begin(), lengths.end(), body);
  end = std::copy(entry.key.bytes.begin(), entry.key.bytes.end(), end);
  end = std::copy(entry.value.begin(), entry.value.end(), end);
  StoreFixed(to, EntryChecksum({body, static_cast<size_t>(end - body)}, place));
  std::fill(end, to + SizeOfCode(CodeOfSize(static_cast<uint32_t>(end - to))), '\0');
}

std::optional<StoredEntry> DecodeEntry(std::string_view bytes, EntryPlace place) {
  ByteReader reader(bytes);
  const auto checksum = reader.Fixed<uint32_t>();
  std::string_view body = reader.rest();
  const uint64_t key_and_flags = reader.Varint();
  const uint64_t value_bytes = reader.Varint();
  StoredEntry entry;
  entry.key.kind = (key_and_flags & kRowFlag) != 0 ? EntryKind::kRow : EntryKind::kBlock;
  entry.compressed = (key_and_flags & kCompressedFlag) != 0;
  entry.key.bytes = reader.Bytes(key_and_flags >> kFlagBits);
  entry.value = reader.Bytes(value_bytes);
  body.remove_suffix(reader.rest().size());
  if (!reader.ok() || checksum != EntryChecksum(body, place)) return std::nullopt;
  return entry;
}

void EncodeSummaryRecord(const SummaryRecord& record, Queue queue, char* to) {
  const bool row = record.kind == EntryKind::kRow;
  if (HasGroup(record.kind, queue)) {
    StoreFixed(to, record.group);
    to += sizeof record.group;
  }
  StoreFixed<uint64_t>(to, record.hash << 16 | (row ? kSummaryRowFlag : 0) | record.size);
}

void EncodeFooter(const RegionFooter& footer, uint32_t slot, uint32_t region_bytes, char* to) {
  std::string bytes;
  AppendFixed<uint32_t>(bytes, kFlashFormatVersion);
  AppendFixed<uint32_t>(bytes, static_cast<uint32_t>(footer.queue));
  AppendFixed(bytes, footer.stamp);
  AppendFixed(bytes, footer.sequence);
  AppendFixed(bytes, footer.entry_count);
  AppendFixed(bytes, footer.summary_bytes);
  AppendFixed(bytes, footer.summary_checksum);
  AppendFixed(bytes, FooterChecksum(bytes, slot, region_bytes));
  std::copy(bytes.begin(), bytes.end(), to);
}

std::optional<RegionFooter> DecodeFooter(std::string_view bytes, uint32_t slot,
                                         uint32_t region_bytes) {
  ByteReader reader(bytes);
  const auto version = reader.Fixed<uint32_t>();
  const auto queue = reader.Fixed<uint32_t>();
  RegionFooter footer;
  footer.queue = static_cast<Queue>(queue);
  footer.stamp = reader.Fixed<uint64_t>();
  footer.sequence = reader.Fixed<uint64_t>();
  footer.entry_count = reader.Fixed<uint32_t>();
  footer.summary_bytes = reader.Fixed<uint32_t>();
  footer.summary_checksum = reader.Fixed<uint64_t>();
  const std::string_view body = bytes.substr(0, kFooterBytes - sizeof(uint64_t));
  const bool intact = reader.Fixed<uint64_t>() == FooterChecksum(body, slot, region_bytes);
  const bool sensible = version == kFlashFormatVersion && queue < kQueueCount &&
                        footer.entry_count <= region_bytes / kRegionBytesPerEntry &&
                        footer.summary_bytes <= region_bytes - kFooterBytes;
  if (!reader.ok() || !intact || !sensible) return std::nullopt;
  return footer;
}

std::optional<std::vector<SummaryRecord>> DecodeSummary(std::string_view summary,
                                                        const RegionFooter& footer,
                                                        uint32_t region_bytes) {
  if (summary.size() != footer.summary_bytes || Hash64(summary) != footer.summary_checksum) {
    return std::nullopt;
  }
  std::vector<SummaryRecord> records(footer.entry_count);
  uint64_t used_bytes = kFooterBytes + summary.size();
  for (SummaryRecord& record : records) {
    if (summary.size() < sizeof(uint64_t)) return std::nullopt;
    const auto word = LoadFixed<uint64_t>(summary.data() + summary.size() - sizeof(uint64_t));
    record.hash = word >> 16;
    record.size = static_cast<SizeCode>(word & (kSummaryRowFlag - 1));
    record.kind = (word & kSummaryRowFlag) != 0 ? EntryKind::kRow : EntryKind::kBlock;
    if (summary.size() < SummaryRecordBytes(record.kind, footer.queue)) return std::nullopt;
    summary.remove_suffix(SummaryRecordBytes(record.kind, footer.queue));
    if (HasGroup(record.kind, footer.queue)) {
      record.group = LoadFixed<uint32_t>(summary.data() + summary.size());
    }
    used_bytes += SizeOfCode(record.size);
  }
  if (!summary.empty() || used_bytes > region_bytes) return std::nullopt;
  return records;
}

}  // namespace warmstone
