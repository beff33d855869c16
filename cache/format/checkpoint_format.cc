#include "cache/format/checkpoint_format.h"

#include "cache/format/layout.h"
#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr std::string_view kCheckpointMagic = "WsCm";
// Magic, version, the body's length and its checksum.
constexpr uint64_t kPrefixBytes = 24;

}  // namespace

std::string EncodeCheckpoint(const Checkpoint& checkpoint) {
  std::string bytes(kCheckpointMagic);
  AppendFixed<uint32_t>(bytes, kFlashFormatVersion);
  bytes.resize(kPrefixBytes);
  AppendFixed(bytes, checkpoint.id);
  AppendFixed(bytes, checkpoint.sequence);
  AppendFixed(bytes, checkpoint.region_horizon);
  AppendSized(bytes, checkpoint.tag);
  for (const RegionStates& region : checkpoint.regions) {
    AppendFixed(bytes, region.stamp);
    AppendFixed(bytes, region.count);
    bytes.append(region.packed);
  }
  const std::string_view body = std::string_view(bytes).substr(kPrefixBytes);
  StoreFixed<uint64_t>(&bytes[8], body.size());
  StoreFixed<uint64_t>(&bytes[16], Hash64(body));
  bytes.resize(RoundUpToPage(bytes.size()));
  return bytes;
}

std::optional<uint64_t> CheckpointBytes(std::string_view first_page) {
  ByteReader reader(first_page);
  if (reader.Bytes(kCheckpointMagic.size()) != kCheckpointMagic) return std::nullopt;
  if (reader.Fixed<uint32_t>() != kFlashFormatVersion) return std::nullopt;
  const auto body_bytes = reader.Fixed<uint64_t>();
  if (!reader.ok() || body_bytes > kTiB) return std::nullopt;
  return kPrefixBytes + body_bytes;
}

std::optional<Checkpoint> DecodeCheckpoint(std::string_view bytes) {
  const std::optional<uint64_t> total_bytes = CheckpointBytes(bytes);
  if (!total_bytes || *total_bytes > bytes.size()) return std::nullopt;
  const std::string_view body = bytes.substr(kPrefixBytes, *total_bytes - kPrefixBytes);
  if (LoadFixed<uint64_t>(&bytes[16]) != Hash64(body)) return std::nullopt;

  ByteReader reader(body);
  Checkpoint checkpoint;
  checkpoint.id = reader.Fixed<uint64_t>();
  checkpoint.sequence = reader.Fixed<uint64_t>();
  checkpoint.region_horizon = reader.Fixed<uint64_t>();
  checkpoint.tag = reader.Sized();
  while (!reader.rest().empty()) {
    RegionStates& region = checkpoint.regions.emplace_back();
    region.stamp = reader.Fixed<uint64_t>();
    region.count = reader.Fixed<uint32_t>();
    region.packed = reader.Bytes((uint64_t{region.count} + 3) / 4);
  }
  if (!reader.ok()) return std::nullopt;
  return checkpoint;
}

}  // namespace warmstone
