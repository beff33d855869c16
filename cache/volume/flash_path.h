// From the path that a user gives to the file or block device behind it, unless that is
// somebody else's.
#pragma once

#include <memory>
#include <string>

#include "cache/format/layout.h"
#include "device/file_device.h"
#include "warmstone/status.h"

namespace warmstone {

// The cache in a flash directory. Under this name even garbage is taken to be ours, damaged.
inline constexpr std::string_view kFlashFileName = "warmstone.flash";
// Beside it, a link that may tell which database it served last.
inline constexpr std::string_view kFlashLabelName = "warmstone.serves";

// Changes nothing. Fails with kAlreadyExists if the path is a file, or a directory that holds
// something else and no flash file.
Status CheckFlashPath(const std::string& path);

// Checks the path and opens it. With `options.create`, makes its last component and the flash file
// if they are missing. Writes nothing.
Result<std::unique_ptr<FileDevice>> OpenFlashPath(const std::string& path,
                                                  const FileDeviceOptions& options);

// A device too short for a header has none.
Result<DeviceHeader> ReadHeader(Device& device);

// Empties a file, or zeroes all of a block device but its header, since the cache may once have
// been larger.
Status WipeFlash(FileDevice& file);

// File systems, partition tables and RAID members all sign a device this near to one of its ends.
inline constexpr uint64_t kSignedEndBytes = kMiB;

// These two only read a block device, and fail with kAlreadyExists if it may hold somebody else's
// data. This one passes if both ends are zeros.
Status CheckBlank(Device& device);
// Passes if the device has our header, which is `header`, and nobody has signed it since. Many
// formats leave the first bytes of a device alone, so the header by itself proves nothing. Fails
// with kCorruption for stray bytes after the header, which may be damage or an unknown signature.
Status CheckClaimed(Device& device, const DeviceHeader& header);

}  // namespace warmstone
