// The bounds on FlashOptions.
#pragma once

#include "warmstone/flash_options.h"

namespace warmstone {

inline constexpr size_t kMaxFlashDevices = 16;
inline constexpr uint64_t kMinFlashDeviceBytes = 4 * kMiB;
inline constexpr uint64_t kMaxFlashDeviceBytes = 16 * kTiB;
inline constexpr uint64_t kMinIndexMemoryBytes = 256 * kKiB;

}  // namespace warmstone
