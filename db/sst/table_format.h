// The little that the block cache reads of RocksDB's table files: their ends, and block trailers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cache/common/secret.h"
#include "db/sst/blob_format.h"

namespace warmstone {

// RocksDB's files of rows, which never change once they are complete.
inline bool IsTableOrBlobFile(std::string_view name) {
  return name.ends_with(".sst") || name.ends_with(".blob");
}

// Checks blocks of one file against the checksum in their trailers.
class BlockChecker {
 public:
  BlockChecker() = default;
  // Both come from the file's footer.
  BlockChecker(uint8_t checksum_type, uint32_t context) : type_(checksum_type), context_(context) {}
  // Takes the records of a blob file for its blocks.
  static BlockChecker OfBlobs();

  // Whether `bytes`, read at `offset`, are exactly one sound block with its trailer. In a file
  // without checksums, anything that could be one is.
  bool IsBlock(uint64_t offset, std::string_view bytes) const;
  // The length of the sound data block that `bytes` begin with, or 0 if none is found.
  size_t FirstBlockBytes(uint64_t offset, std::string_view bytes) const;
  // A sound block without rows, of `bytes` with its trailer.
  std::string EmptyBlock(uint64_t offset, size_t bytes) const;

 private:
  uint32_t ChecksumAt(uint64_t offset, std::string_view bytes) const;

  uint8_t type_ = 0;
  uint32_t context_ = 0;
};

// The same for copies of a table file, and different for any other.
using FileIdentity = std::array<uint64_t, 2>;

struct BlockAddress {
  FileIdentity file{};
  uint64_t offset = 0;
  uint32_t bytes = 0;  // 0 for no block.
};

struct TableLayout {
  // Made from the random ids in the file, so it can be had only while the file can be read. These
  // two are set only with TableSecret::kDerive.
  Secret secret;
  FileIdentity identity{};  // The secret's name.
  uint64_t hash = 0;        // Of the same bytes. It must not reach flash.
  uint64_t file_bytes = 0;
  uint64_t data_bytes = 0;   // Index, filter and other metadata blocks lie behind the data blocks.
  uint64_t data_offset = 0;  // Only a blob file has anything before them.
  uint64_t index_bytes = 0;  // Of the index and the filter, uncompressed.
  bool is_partitioned = false;  // Those two can be read in small parts.
  uint64_t mean_block_bytes = 0;
  uint32_t rows_per_block = 0;
  uint32_t format_version = 0;
  std::string session_id;
  std::string database_id;
  uint32_t column_family_id = 0;
  std::string column_family;
  std::string comparator;
  BlockChecker checker;
};

struct ParsedTail {
  // Absent for anything but a sound block-based table file that names the session that wrote it.
  std::optional<TableLayout> layout;
  // Not 0 if a longer tail, of this many bytes, would tell more.
  uint64_t wanted_bytes = 0;
};

// Only a file that may go to flash needs one.
enum class TableSecret { kDerive, kOmit };

// `tail` is the end of a file of `file_bytes`, and may hold anything.
ParsedTail ParseTableTail(std::string_view tail, uint64_t file_bytes,
                          TableSecret secret = TableSecret::kDerive);

// A blob file is cached as a table file with one row in each block. `head` is its first bytes, and
// `name` what is unique to it and cannot be guessed. Its table's name is left to the caller.
inline constexpr uint64_t kBlobFileHeadBytes = kBlobHeaderBytes + kBlobHeadBytes;
std::optional<TableLayout> ParseBlobFileHead(std::string_view head, uint64_t file_bytes,
                                             std::string_view name, TableSecret secret);

// Reads as much of a file's end into `tail` as parsing takes, up to a limit. `fill` reads all of
// `tail` from that offset, and returns whether it could.
std::optional<TableLayout> ReadTableLayout(uint64_t file_bytes, TableSecret secret,
                                           std::string& tail,
                                           const std::function<bool(uint64_t offset)>& fill);

}  // namespace warmstone
