#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cache/common/flash_environment.h"
#include "cache/format/checkpoint_format.h"
#include "cache/volume/volume.h"

namespace warmstone {

// What one device held when it was opened.
struct VolumeHistory {
  std::array<std::optional<Checkpoint>, kCheckpointAreas> checkpoints;
  uint32_t old_slot_count = 0;  // The slots that may hold regions.
  std::string remark;           // Why it is not as it was left, if it is not.
};

// The usable devices, which may be none.
struct OpenedVolumes {
  uint32_t region_bytes = kMinRegionBytes;
  Volumes volumes;
  std::vector<VolumeHistory> histories;  // For each volume.
};

// Locks each device and gives it its size and header. Regions smaller than `least_region_bytes` are
// not kept. Errors are as for FlashCache::Open().
Result<OpenedVolumes> OpenVolumes(const FlashOptions& options, const FlashEnvironment& environment,
                                  const Services& services, uint32_t least_region_bytes);

// Does the same for the last device of `options`, and adds it to `opened`, whose region size stays
// if it has volumes. An unusable device is an error, and so is one that those regions do not suit.
Status OpenLastVolume(const FlashOptions& options, const FlashEnvironment& environment,
                      const Services& services, uint32_t least_region_bytes, OpenedVolumes& opened);

}  // namespace warmstone
