// The record of what is hot: one file in the database's directory for each part of a flash device.
// docs/internals/refill.md has the design, and formats.md the bytes.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/common/census.h"
#include "db/refill/short_hash_set.h"

namespace warmstone {

// What a file's name says, so that no file is read until a refill needs it.
struct HotPartName {
  static std::optional<HotPartName> Parse(std::string_view file_name);
  std::string FileName() const;
  auto operator<=>(const HotPartName&) const = default;

  uint64_t generation = 0;      // Of its device.
  uint64_t number = 0;          // It has the shards that leave this, divided by the count of parts.
  uint64_t admitted_bytes = 0;  // The device's, when it was written.
};

// Begins every part's name. One that is being written has only ".new" after it.
inline constexpr std::string_view kHotPartStem = "WARMSTONE.hot";

struct HotPart {
  uint64_t memory_bytes() const;

  std::vector<ListedBlock> blocks;  // Without their credits.
  // From Secret::ExportBlinding(). Empty if there are no rows.
  std::string blinding;
  uint32_t row_shards = 0;
  std::map<uint32_t, ShortHashSet> rows;  // By shard.
};

// Encodes a part within `most_bytes`. Where that is too little, entries with credits go first.
class HotPartEncoder {
 public:
  // Rows are expected to number `row_count` in all.
  HotPartEncoder(uint64_t most_bytes, std::vector<ListedBlock> blocks, std::string_view blinding,
                 uint32_t row_shards, uint64_t row_count);

  void AddRows(uint32_t shard_number, std::vector<ListedRow> rows);
  std::string Finish() &&;

 private:
  uint64_t SpareBytes() const;

  const uint64_t most_bytes_;
  std::string bytes_;
  double bits_per_row_ = 0;
};

// Nothing if it is damaged, or of another version.
std::optional<HotPart> DecodeHotPart(std::string_view bytes);

}  // namespace warmstone
