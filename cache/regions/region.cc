#include "cache/regions/region.h"

namespace warmstone {

void Regions::Hold(Location location) {
  Region& region = Of(location);
  if (region.items++ == 0) region.usable_bytes = region_bytes() - region_bytes() % location.bytes();
}

void Regions::AddLive(Location location, int64_t live_bytes, int64_t hot_bytes) {
  Region& region = Of(location);
  if (live_bytes != 0) region.live_bytes += static_cast<uint32_t>(live_bytes);
  if (hot_bytes != 0) region.hot_bytes += static_cast<uint32_t>(hot_bytes);
}

std::optional<Sighting> Regions::Sight(Location location) {
  const Region& region = Of(location);
  if (region.lost) return std::nullopt;
  return Sighting{location, region.stamp, region.queue, region.in_tail};
}

std::optional<ReadRequest> Regions::PrepareRead(const Sighting& sighting, std::string& bytes) {
  const Region& region = Of(sighting.location);
  const uint32_t offset = OffsetOf(sighting.location);
  bytes.assign(sighting.location.bytes(), '\0');
  if (WriteBuffer* const buffer = region.buffer) {
    const MutexLock lock(buffer->mutex);
    if (region.buffer == buffer) {
      if (region.stamp == sighting.stamp) bytes.assign(&buffer->bytes[offset], bytes.size());
      return std::nullopt;
    }
  }
  const uint32_t slot = region.slot;
  if (slot == kNoSlot) return std::nullopt;
  return ReadRequest{volume_.layout().SlotOffset(slot) + offset, bytes, {}};
}

bool Regions::IsOnFlash(Location location) {
  const Region& region = Of(location);
  const WriteBuffer* const buffer = region.buffer;
  return region.slot != kNoSlot &&
         (buffer == nullptr || OffsetOf(location) < buffer->written_bytes);
}

void Regions::AppendSaved(std::string& record, Location location) {
  const Region& region = Of(location);
  AppendFixed(record, Location(uint64_t{region.slot} << offset_bits_ | OffsetOf(location),
                               location.size(), location.count()));
  AppendFixed(record, region.stamp.load());
}

Location Regions::TakeSaved(ByteReader& record) {
  const auto location = std::bit_cast<Location>(record.Fixed<uint64_t>());
  const auto stamp = record.Fixed<uint32_t>();
  const uint64_t slot = location.address() >> offset_bits_;
  const bool is_past_device =
      volume_.layout().SlotOffset(0) + ((slot + 1) << offset_bits_) > volume_.layout().size_bytes();
  if (is_past_device || stamp == 0 || location.bytes() <= kItemHeaderBytes ||
      uint64_t{OffsetOf(location)} + location.bytes() > region_bytes()) {
    return {};
  }
  Region& region = Of(location);
  if (region.stamp == 0) {
    region.slot = static_cast<uint32_t>(slot);
    region.stamp = stamp;
  }
  return region.stamp == stamp ? location : Location();
}

}  // namespace warmstone
