#include "cache/format/checkpoint_format.h"

#include <algorithm>
#include <array>

#include "cache/format/layout.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr std::string_view kCheckpointMagic = "WsCm";
constexpr uint32_t kMostShards = 1 << 27;

void AppendLink(std::string& out, const ChunkLink& link) {
  for (const uint32_t field : {link.slot, link.offset, link.bytes}) AppendFixed(out, field);
  AppendFixed(out, link.checksum);
}

ChunkLink TakeLink(ByteReader& reader) {
  return {reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>(),
          reader.Fixed<uint64_t>()};
}

// In the order in which they are stored.
template <typename Saved>
auto WideFieldsOf(Saved& saved) {
  return std::array{
      &saved.id,          &saved.sequence,         &saved.totals.blocks, &saved.totals.block_bytes,
      &saved.totals.rows, &saved.totals.row_bytes, &saved.log_end,       &saved.log_start,
      &saved.rows_start,  &saved.region_horizon,   &saved.generation,    &saved.admitted_bytes};
}

}  // namespace

std::string EncodeChunk(const Chunk& chunk) {
  std::string bytes;
  AppendLink(bytes, chunk.previous);
  AppendFixed(bytes, static_cast<uint32_t>(chunk.payload.size()));
  bytes.append(chunk.payload);
  bytes.resize(RoundUpToPage(bytes.size()));
  return bytes;
}

std::optional<Chunk> DecodeChunk(std::string_view bytes, const ChunkLink& link) {
  if (Hash64(bytes) != link.checksum) return std::nullopt;
  ByteReader reader(bytes);
  const Chunk chunk{TakeLink(reader), reader.Bytes(reader.Fixed<uint32_t>())};
  return reader.ok() && !chunk.payload.empty() ? std::optional(chunk) : std::nullopt;
}

bool BeginsLikeChunk(std::string_view bytes, uint32_t region_bytes) {
  ByteReader reader(bytes);
  const ChunkLink previous = TakeLink(reader);
  const auto payload_bytes = reader.Fixed<uint32_t>();
  return reader.ok() && (previous.offset | previous.bytes) % kPageBytes == 0 &&
         uint64_t{previous.offset} + previous.bytes <= region_bytes && payload_bytes > 0 &&
         payload_bytes < region_bytes;
}

std::string EncodeCheckpoint(const Checkpoint& checkpoint, uint32_t region_bytes) {
  std::string body;
  for (const uint64_t* field : WideFieldsOf(checkpoint)) AppendFixed(body, *field);
  AppendFixed(body, checkpoint.row_shards);
  AppendFixed(body, checkpoint.block_shards);
  AppendFixed(body, checkpoint.used_row_shards);
  AppendLink(body, checkpoint.last_chunk);
  AppendVarint(body, checkpoint.spare_slots.size());
  for (const uint32_t slot : checkpoint.spare_slots) AppendFixed(body, slot);
  AppendVarint(body, checkpoint.open_regions.size());
  for (const OpenRegion& region : checkpoint.open_regions) AppendFixed(body, region);
  AppendSized(body, checkpoint.tag);

  std::string bytes(kCheckpointMagic);
  AppendFixed(bytes, kFlashFormatVersion);
  AppendFixed(bytes, Hash64(body, region_bytes));
  AppendSized(bytes, body);
  bytes.resize(RoundUpToPage(bytes.size()));
  return bytes;
}

std::optional<Checkpoint> DecodeCheckpoint(std::string_view bytes, uint32_t region_bytes) {
  ByteReader frame(bytes);
  if (frame.Bytes(kCheckpointMagic.size()) != kCheckpointMagic) return std::nullopt;
  if (frame.Fixed<uint32_t>() != kFlashFormatVersion) return std::nullopt;
  const auto checksum = frame.Fixed<uint64_t>();
  ByteReader reader(frame.Sized());
  if (checksum != Hash64(reader.rest(), region_bytes)) return std::nullopt;

  Checkpoint checkpoint;
  for (uint64_t* field : WideFieldsOf(checkpoint)) *field = reader.Fixed<uint64_t>();
  checkpoint.row_shards = reader.Fixed<uint32_t>();
  checkpoint.block_shards = reader.Fixed<uint32_t>();
  checkpoint.used_row_shards = {reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>()};
  checkpoint.last_chunk = TakeLink(reader);
  checkpoint.spare_slots.resize(std::min<uint64_t>(reader.Varint(), Checkpoint::kMostSpareSlots));
  for (uint32_t& slot : checkpoint.spare_slots) slot = reader.Fixed<uint32_t>();
  checkpoint.open_regions.resize(std::min<uint64_t>(reader.Varint(), Checkpoint::kMostOpenRegions));
  for (OpenRegion& region : checkpoint.open_regions) {
    region = {reader.Fixed<uint32_t>(), reader.Fixed<uint32_t>()};
  }
  checkpoint.tag = reader.Sized();
  const bool sensible =
      checkpoint.row_shards - 1 < kMostShards && checkpoint.block_shards - 1 < kMostShards &&
      checkpoint.used_row_shards.first <= checkpoint.used_row_shards.end &&
      checkpoint.used_row_shards.end <= checkpoint.row_shards &&
      checkpoint.log_start <= checkpoint.log_end && checkpoint.rows_start <= checkpoint.log_end;
  return reader.ok() && reader.rest().empty() && sensible ? std::optional(checkpoint)
                                                          : std::nullopt;
}

}  // namespace warmstone
