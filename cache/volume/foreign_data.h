// Whether a block device holds somebody else's data. Both checks only read, and fail with
// kAlreadyExists if it may.
#pragma once

#include <cstdint>

#include "cache/format/layout.h"
#include "device/device.h"

namespace warmstone {

// File systems, partition tables and RAID members all sign a device this near to one of its ends.
inline constexpr uint64_t kSignedEndBytes = kMiB;

// Passes if both ends are zeros.
Status CheckBlank(Device& device);

// Passes if the device has our header, which is `header`, and nobody has signed it since. Many
// formats leave the first bytes of a device alone, so the header by itself proves nothing. Fails
// with kCorruption for stray bytes after the header, which may be damage or an unknown signature.
Status CheckClaimed(Device& device, const DeviceHeader& header);

}  // namespace warmstone
