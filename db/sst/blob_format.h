// RocksDB's blob files, which hold large values apart from the table files that refer to them. One
// is a header, records and a footer. A record is a head, a key and a value, under two checksums.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warmstone {

inline constexpr uint64_t kBlobHeaderBytes = 30;
inline constexpr uint64_t kBlobHeadBytes = 32;
inline constexpr uint64_t kBlobFooterBytes = 32;

// Each Parse() takes bytes that begin with the thing, and may hold anything.

struct BlobHeader {
  static std::optional<BlobHeader> Parse(std::string_view bytes);
  std::string Format() const;
  bool operator==(const BlobHeader&) const = default;

  uint32_t table_id = 0;
  uint8_t compression = 0;
};

struct BlobHead {
  static std::optional<BlobHead> Parse(std::string_view bytes);
  std::string Format() const;
  uint64_t record_bytes() const { return kBlobHeadBytes + key_bytes + value_bytes; }

  uint64_t key_bytes = 0;
  uint64_t value_bytes = 0;
  uint32_t checksum = 0;   // Of the key and the value.
  bool is_filler = false;  // Ours, in the place of others. To RocksDB it has a time of expiry.
};

// The length of the sound record that `bytes` begin with, or 0.
uint64_t SoundBlobRecordBytes(std::string_view bytes);

bool IsBlobFooter(std::string_view bytes);
std::string FormatBlobFooter(uint64_t records);

// Where a record lies in its file.
struct BlobSpan {
  uint64_t end() const { return offset + bytes; }

  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// What a table file has in place of the value.
struct BlobReference {
  // A short value of a user's can look like one.
  static std::optional<BlobReference> Parse(std::string_view key, std::string_view value);

  uint64_t file_number = 0;
  BlobSpan record;
  uint8_t compression = 0;
};

}  // namespace warmstone
