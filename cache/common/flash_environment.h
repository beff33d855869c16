#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "device/device.h"
#include "util/clock.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// What the flash cache takes from its surroundings. Tests and the benchmark replace parts of it.
struct FlashEnvironment {
  LogFunction log;
  // Not owned; outlives the cache.
  const Clock* clock = &SystemClock();
  // Stacks timing or faults on the device that was opened for FlashOptions::devices[index].
  std::function<std::unique_ptr<Device>(std::unique_ptr<Device> device, size_t index)> wrap_device;
  // A call that takes longer marks its device as failed.
  Duration io_timeout = std::chrono::seconds(2);
  // False starts no thread: the owner calls FlashCache::RunBackgroundWork(), and the same calls
  // then always have the same outcome.
  bool background_thread = true;
  // How much of each device's index is read before Open() returns. The rest loads in the
  // background.
  uint64_t load_at_open_bytes = 4 * kMiB;
  // The owner caches rows: it decides on the recovered ones and makes the checkpoints. Otherwise
  // rows are dropped at open, and the cache takes checkpoints by itself.
  bool owner_caches_rows = false;
  // The paths are remembered, and nobody has just named them. So one that holds no sound cache, or
  // is in use, is left as it is: with a warning, or an error if FlashOptions::required.
  bool existing_only = false;
  // Tests narrow the hash of a key with this, to force collisions.
  uint64_t hash_mask = ~uint64_t{0};
};

}  // namespace warmstone
