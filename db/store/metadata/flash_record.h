// The flash that a store's last writer had, so that the tool can keep it warm without being told:
//
//   warmstone flash 1
//   store /data/store 1835011
//   device /mnt/nvme/cache 68719476736
//   setting mode auto
//   end
//
// The path and inode of the store's directory tell it from a copy. The settings are those of
// cache/flash_settings.h. The file is a hint: no answer depends on it, and no Open() reads it.
#pragma once

#include "db/store/metadata/directory.h"
#include "warmstone/flash_options.h"

namespace warmstone {

// Writes only if something has changed, and deletes the file if there are no devices. Their paths
// are absolute. The caller is the store's writer.
Status WriteFlashRecord(const Directory& home, const FlashOptions& flash);

// Fails with kNotFound if there is no record, with kCorruption, with kNotSupported for a newer
// version, and with kInvalidArgument if `home` is a copy of the directory that it was written in.
Result<FlashOptions> ReadFlashRecord(const Directory& home);

}  // namespace warmstone
