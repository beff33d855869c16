// What ties a checkpoint on flash to one history of the database.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/common/secret.h"
#include "db/rows/cache/deleted_ranges.h"
#include "warmstone/options.h"

namespace warmstone {

// Covers the tag, the markers, and the keys and values of rows on flash.
inline constexpr uint8_t kRowFormatVersion = 2;

// Written to the log before a change that the log will not hold. It voids every earlier checkpoint.
inline constexpr std::string_view kUnloggedChangeMarker = "warmstone: unlogged change";

struct CheckpointTag {
  // Two records for the write-ahead log that no other history holds. The checkpoint's rows were
  // listed between them.
  enum class Marker : char { kOpening = '(', kClosing = ')' };
  std::string MarkerText(Marker marker) const;

  uint64_t token_high = 0;
  uint64_t token_low = 0;
  // Changes whenever anybody opens the database for writing.
  std::string opening_mark;
  // RowCodec::version(), once the rows were listed.
  uint64_t dictionaries_version = 0;
  // The latest time by which the store had judged a row's expiry. 1970 if it never had.
  ExpiryTime expired_until{};
};

std::string EncodeCheckpointTag(const CheckpointTag& tag, const DeletedRanges& ranges);
// Also fills `ranges`, which is empty.
std::optional<CheckpointTag> DecodeCheckpointTag(std::string_view bytes, DeletedRanges& ranges);

// A tag has keys in its deleted ranges, so flash gets it encrypted.
std::string SealCheckpointTag(std::string_view encoded, const Secret& secret);
// Empty unless it was sealed with that secret.
std::string OpenCheckpointTag(std::string_view sealed, const Secret& secret);

}  // namespace warmstone
