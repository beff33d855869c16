// How FlashOptions::index_memory_bytes is divided among the devices, and between index and
// admission.
#pragma once

#include <cstdint>
#include <optional>

#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

struct MemoryShare {
  uint64_t index_bytes = 0;
  uint64_t sketch_bytes = 0;
};

// Of a device with `device_bytes` of the cache's flash. A sketch keeps its size when devices
// change, so `all_sketch_bytes` says what they take together, if they exist already.
MemoryShare ShareOfMemory(const FlashOptions& options, uint64_t device_bytes, uint64_t cache_bytes,
                          std::optional<uint64_t> all_sketch_bytes = std::nullopt);

// So many take a quarter of the memory of a device of the mean size.
uint64_t MostRegionsPerDevice(const FlashOptions& options);
// The most DRAM beside that: for regions and rows that wait to be written, and to follow scans.
uint64_t FlashBufferBytes(const FlashOptions& options);
// Fails if the memory would go to keeping track of empty regions.
Status CheckIndexMemory(const FlashOptions& options);

}  // namespace warmstone
