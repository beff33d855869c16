#include "cache/memory_shares.h"

#include <algorithm>

#include "cache/flash_settings.h"
#include "cache/regions/write_buffers.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

// Two bits for a small row, and a few keys for a block.
constexpr uint64_t kFlashBytesPerSketchByte = 512;
constexpr uint64_t kMemoryPerRegionBytes = 4 * sizeof(Region);

}  // namespace

MemoryShare ShareOfMemory(const FlashOptions& options, uint64_t device_bytes, uint64_t cache_bytes,
                          std::optional<uint64_t> all_sketch_bytes) {
  const uint64_t limit_bytes = IndexMemoryBytes(options);
  const uint64_t sketch_bytes = std::min(cache_bytes / kFlashBytesPerSketchByte, limit_bytes / 8);
  const uint64_t index_bytes =
      limit_bytes - std::min(all_sketch_bytes.value_or(sketch_bytes), limit_bytes / 2);
  const auto share = [&](uint64_t bytes) {
    return static_cast<uint64_t>(static_cast<__uint128_t>(bytes) * device_bytes / cache_bytes);
  };
  return {share(index_bytes), share(sketch_bytes)};
}

uint64_t MostRegionsPerDevice(const FlashOptions& options) {
  return IndexMemoryBytes(options) / kMemoryPerRegionBytes /
         std::max<size_t>(options.devices.size(), 1);
}

uint64_t FlashBufferBytes(const FlashOptions& options) {
  constexpr uint64_t kFlashBytesPerOpenPageByte = 500;
  constexpr uint64_t kBacklogBytes = 512 * kKiB;
  const uint64_t flash_bytes = TotalFlashBytes(options);
  const uint64_t scan_bytes = std::min(flash_bytes / 1024, 32 * kMiB);
  uint64_t bytes = flash_bytes / kFlashBytesPerOpenPageByte + kBacklogBytes + scan_bytes;
  for (const FlashDevice& device : options.devices) {
    const uint32_t region_bytes = ChooseRegionBytes(device.size_bytes);
    bytes += uint64_t{region_bytes} * (WriteBuffers::CountFor(region_bytes) + 1);
  }
  return bytes;
}

Status CheckIndexMemory(const FlashOptions& options) {
  uint64_t least_bytes = 0;
  for (const FlashDevice& device : options.devices) {
    const uint32_t region_bytes = ChooseRegionBytes(device.size_bytes);
    least_bytes += (device.size_bytes / region_bytes + WriteBuffers::CountFor(region_bytes)) *
                   kMemoryPerRegionBytes;
  }
  if (IndexMemoryBytes(options) >= least_bytes) return {};
  return InvalidArgument("flash index_memory must be at least " + FormatSize(least_bytes) +
                         " for " + FormatSize(TotalFlashBytes(options)) + " of flash");
}

}  // namespace warmstone
