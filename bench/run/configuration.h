#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/emulation/device_profile.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

struct DirectoryOnDevice {
  std::string path;  // Empty if it is not used.
  DeviceProfile device;
};

// Stock RocksDB in the place of a Store, named after the cache that it has beside --cache_size, or
// its kind of transactions.
enum class Peer {
  kNone,
  kPlain,
  kBlockCache,
  kRowCache,
  kCompressedCache,
  kPersistentCache,
  kTransactionDb,
  kOptimisticTransactionDb
};

// The storage under a run: one side of a comparison.
struct Configuration {
  // Such as "hdd", "hdd:12+flash" or "real".
  std::string name;
  DeviceProfile data;
  std::optional<DeviceProfile> wal;  // None shares the data device.
  DeviceProfile temp;
  DeviceProfile flash_device;  // Each flash path gets one of its own.
  FlashOptions flash;
  std::string flash_directory;  // The first --flash_path, even without a cache. It may be empty.
  bool data_on_flash = false;   // The database belongs in that directory.
  std::vector<std::string> placed_tables;
  DirectoryOnDevice placed;
  DirectoryOnDevice backup;
  Peer peer = Peer::kNone;
  uint64_t peer_dram_bytes = 0;  // Of a peer's cache, unless that is on `flash`.

  bool has_flash() const { return !flash.devices.empty(); }
  // Whether a result rests on an emulated device.
  bool emulated() const;
  // Such as "data on emulated hdd:12, 32 MiB of flash on emulated ssd".
  std::string Description() const;
};

// The name that follows from the devices.
std::string DeriveName(const Configuration& configuration);

// Fails with kNotSupported if the configuration's peer cannot work with its flash.
Status CheckPeerFlash(const Configuration& configuration);

// The entries of a --compare. Semicolons can separate them instead of commas, since a data sheet
// has commas of its own.
std::vector<std::string> SplitComparison(std::string_view list);

// Reads a list such as "hdd:12,hdd:12+flash,hdd:12+nvme,ssd". Each entry is a data device, and then
// maybe "+flash" for the flash cache of `base`, or "+DEVICE" for that cache on another device.
// The entry "flash" has all data on the flash device. "+rocksdb", "+row_cache" and so on name a
// peer, whose cache is as large as that flash.
Result<std::vector<Configuration>> ParseComparison(std::string_view list,
                                                   const Configuration& base);

}  // namespace warmstone
