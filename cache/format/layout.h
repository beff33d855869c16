// Where things lie on one flash device, and its header. docs/internals/flash-format.md has the
// picture.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/format/region_format.h"
#include "device/device.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Covers all that a device holds. Flash of any other version is wiped.
inline constexpr uint32_t kFlashFormatVersion = 2;

inline constexpr uint32_t kMinRegionBytes = 64 * kKiB;
inline constexpr uint32_t kMaxRegionBytes = 16 * kMiB;
// The most that the owner of the rows can store with a checkpoint.
inline constexpr uint32_t kMaxCheckpointTagBytes = 8 * kKiB;
// A checkpoint overwrites the older of two, so that a torn write leaves the other.
inline constexpr size_t kCheckpointAreas = 2;
inline constexpr uint64_t kCheckpointAreaBytes = 12 * kKiB;

constexpr uint64_t RoundDownToPage(uint64_t bytes) { return bytes / kPageBytes * kPageBytes; }
constexpr uint64_t RoundUpToPage(uint64_t bytes) { return RoundDownToPage(bytes + kPageBytes - 1); }

// Of a key and its value, in regions of that size.
constexpr uint32_t MaxEntryBytes(uint32_t region_bytes) { return region_bytes / 8 * 7; }

// A header page, the checkpoint areas, and then slots. A slot holds a region, or a piece of the
// index log. Slots do not move when the size changes.
class Layout {
 public:
  Layout(uint64_t size_bytes, uint32_t region_bytes)
      : size_bytes_(RoundDownToPage(size_bytes)), region_bytes_(region_bytes) {}

  uint64_t size_bytes() const { return size_bytes_; }
  uint32_t region_bytes() const { return region_bytes_; }
  uint32_t slot_count() const {
    return static_cast<uint32_t>((size_bytes_ - SlotOffset(0)) / region_bytes_);
  }
  uint64_t capacity_bytes() const { return uint64_t{slot_count()} * region_bytes_; }

  static uint64_t CheckpointOffset(size_t area) { return kPageBytes + area * kCheckpointAreaBytes; }
  uint64_t SlotOffset(uint32_t slot) const {
    return CheckpointOffset(kCheckpointAreas) + uint64_t{slot} * region_bytes_;
  }

  bool operator==(const Layout&) const = default;

 private:
  uint64_t size_bytes_;
  uint32_t region_bytes_;
};

// For a device of that size. It stays `current_bytes`, and with it the cached data, unless that has
// become a poor fit.
uint32_t ChooseRegionBytes(uint64_t size_bytes, std::optional<uint32_t> current_bytes = {});

struct DeviceHeader {
  bool ours = false;  // It starts with our magic, whatever else is wrong.
  uint32_t version = 0;
  std::optional<Layout> layout;  // If it is sound and of this version.
};

// One page.
std::string EncodeHeader(const Layout& layout);
DeviceHeader DecodeHeader(std::string_view page);

}  // namespace warmstone
