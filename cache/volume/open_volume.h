#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/common/flash_environment.h"
#include "cache/format/checkpoint_format.h"
#include "cache/volume/volume.h"

namespace warmstone {

// By area. Nothing where there is none that is sound.
using Checkpoints = std::array<std::optional<Checkpoint>, kCheckpointAreas>;

Checkpoints ReadCheckpoints(Device& device, const Layout& layout);
size_t NewestOf(const Checkpoints& checkpoints);
std::optional<RegionHeader> ReadRegionHeader(Device& device, const Layout& layout, uint32_t slot);

// A device in service, and what it held when it was opened.
struct OpenedVolume {
  std::unique_ptr<Volume> volume;
  Checkpoints checkpoints;
  uint32_t old_slot_count = 0;  // The slots that may hold something.
  std::string remark;           // Why it is not as it was left, if it is not.
  // Cuts a file that is to be smaller, once the index has been read from beyond its new end.
  std::function<Status()> shrink;
};

// Locks each of the devices from `first_device` on, gives it its size and header, and returns the
// usable ones. A device that has grown keeps its small regions only if it gets no more than
// `most_regions` of them. Errors are as for FlashCache::Open().
Result<std::vector<OpenedVolume>> OpenVolumes(const FlashOptions& options, size_t first_device,
                                              const FlashEnvironment& environment,
                                              const Services& services, uint64_t most_regions);

}  // namespace warmstone
