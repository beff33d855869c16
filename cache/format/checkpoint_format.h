// A checkpoint, and the chunks of the index log, whose end it names.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

// Leads to one chunk of the index log, and has the checksum of its bytes.
struct ChunkLink {
  uint32_t slot = 0;
  uint32_t offset = 0;
  uint32_t bytes = 0;  // Whole pages, or 0 for no chunk.
  uint64_t checksum = 0;
};

// Borrows its payload.
struct Chunk {
  static constexpr uint32_t kHeaderBytes = 24;

  ChunkLink previous;
  std::string_view payload;
};

// Whole pages.
std::string EncodeChunk(const Chunk& chunk);
// Nothing unless `bytes` are those that `link` leads to.
std::optional<Chunk> DecodeChunk(std::string_view bytes, const ChunkLink& link);
// Going by the header alone, for a slot that no link leads to.
bool BeginsLikeChunk(std::string_view bytes, uint32_t region_bytes);

// A region that was still being filled, and how much of it had been written.
struct OpenRegion {
  uint32_t stamp = 0;
  uint32_t written_bytes = 0;
};

// Shards by their numbers, from `first` up to but not including `end`.
struct alignas(uint64_t) ShardRange {
  bool Contains(uint32_t number) const { return number >= first && number < end; }
  ShardRange With(uint32_t number) const {
    return {first == end ? number : std::min(first, number), std::max(end, number + 1)};
  }

  uint32_t first = 0;
  uint32_t end = 0;
};

struct IndexTotals {
  uint64_t blocks = 0;
  uint64_t block_bytes = 0;
  uint64_t rows = 0;
  uint64_t row_bytes = 0;
};

// All that opening a device has to read before it serves.
struct Checkpoint {
  static constexpr size_t kMostOpenRegions = 64;
  static constexpr size_t kMostSpareSlots = 512;

  uint64_t id = 0;  // Random, and the same on every device.
  uint64_t sequence = 0;
  // What the owner of the rows needs in order to validate them. Empty if there is none.
  std::string tag;

  // See DeviceCensus.
  uint64_t generation = 0;
  uint64_t admitted_bytes = 0;

  uint32_t row_shards = 0;
  uint32_t block_shards = 0;
  ShardRange used_row_shards;
  IndexTotals totals;

  // A position counts the bytes of payload that the index log has ever held.
  ChunkLink last_chunk;
  uint64_t log_end = 0;
  uint64_t log_start = 0;
  uint64_t rows_start = 0;            // Earlier records of rows are void.
  std::vector<uint32_t> spare_slots;  // Where the log can go on while the index loads.

  // The log knows nothing of regions from this sequence on, nor of what the open ones got later.
  uint64_t region_horizon = 0;
  std::vector<OpenRegion> open_regions;
};

// Whole pages. It is valid only with the region size that it was written for.
std::string EncodeCheckpoint(const Checkpoint& checkpoint, uint32_t region_bytes);
std::optional<Checkpoint> DecodeCheckpoint(std::string_view bytes, uint32_t region_bytes);

}  // namespace warmstone
