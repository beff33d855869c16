// Where things lie on one flash device, and its header. docs/internals/flash-format.md has the
// picture.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cache/format/region_format.h"
#include "device/device.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Covers the header, regions and checkpoints. Flash of any other version is dropped.
inline constexpr uint32_t kFlashFormatVersion = 1;

inline constexpr uint32_t kMinRegionBytes = 64 * kKiB;
inline constexpr uint32_t kMaxRegionBytes = 16 * kMiB;
// A region holds at most one entry for so many bytes, which bounds entry numbers and checkpoints.
inline constexpr uint32_t kRegionBytesPerEntry = 48;
// The most that the owner of the rows can store with a checkpoint.
inline constexpr uint32_t kMaxCheckpointTagBytes = 8 * kKiB;
// A checkpoint overwrites the older of two, so that a torn write leaves the other.
inline constexpr size_t kCheckpointAreas = 2;

constexpr uint64_t RoundDownToPage(uint64_t bytes) { return bytes / kPageBytes * kPageBytes; }
constexpr uint64_t RoundUpToPage(uint64_t bytes) { return RoundDownToPage(bytes + kPageBytes - 1); }

// A header page, then slots of one region each, then the checkpoint areas. Slots do not move
// when the size changes.
class Layout {
 public:
  Layout(uint64_t size_bytes, uint32_t region_bytes);

  uint64_t size_bytes() const { return size_bytes_; }
  uint32_t region_bytes() const { return region_bytes_; }
  uint32_t slot_count() const { return slot_count_; }
  uint64_t checkpoint_area_bytes() const { return checkpoint_area_bytes_; }

  uint64_t SlotOffset(uint32_t slot) const { return kPageBytes + uint64_t{slot} * region_bytes_; }
  uint64_t FooterOffset(uint32_t slot) const { return SlotOffset(slot + 1) - kFooterBytes; }
  uint64_t CheckpointOffset(size_t area) const {
    return SlotOffset(slot_count_) + area * checkpoint_area_bytes_;
  }

  bool operator==(const Layout&) const = default;

 private:
  uint64_t size_bytes_;
  uint32_t region_bytes_;
  uint64_t checkpoint_area_bytes_;
  uint32_t slot_count_;
};

// One region size for all the devices. It stays `current_bytes`, and with it the cached data,
// unless that has become a poor fit.
uint32_t ChooseRegionBytes(std::span<const FlashDevice> devices,
                           std::optional<uint32_t> current_bytes);

struct DeviceHeader {
  bool ours = false;  // It starts with our magic, whatever else is wrong.
  uint32_t version = 0;
  std::optional<Layout> layout;  // If it is sound and of this version.
};

// One page.
std::string EncodeHeader(const Layout& layout);
DeviceHeader DecodeHeader(std::string_view page);

}  // namespace warmstone
