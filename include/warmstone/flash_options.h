// The flash tier's settings: plain values, the same for a Store and for an attached RocksDB.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/export.h"
#include "warmstone/status.h"

namespace warmstone {

inline constexpr uint64_t kKiB = uint64_t{1} << 10;
inline constexpr uint64_t kMiB = uint64_t{1} << 20;
inline constexpr uint64_t kGiB = uint64_t{1} << 30;
inline constexpr uint64_t kTiB = uint64_t{1} << 40;

// What goes to flash.
enum class FlashMode {
  kAuto,  // Rows or their blocks, by disk reads saved per byte. Only a writable Store caches rows.
  kBlocks,  // Blocks of table files, compressed as stored.
  kVictim,  // Blocks that RocksDB evicts from DRAM.
};

// Which misses are written to flash.
enum class Admission {
  kAuto,       // Those likely to be read again.
  kAll,        // Every one.
  kSecondHit,  // As kAuto, but only those that were read recently before.
};

// Which scans are written to flash.
enum class ScanPolicy {
  kAuto,  // A scan that repeats and fits, unless Gets make better use of the room.
  kNever,
  kAlways,
};

// One table's claim on flash.
enum class CachePolicy {
  kDefault,
  kKeep,  // Admitted on the first read, and evicted only by other kept data.
  kNone,  // Never written to flash.
};

struct FlashDevice {
  // A directory, whose last component is created if missing, or a block device that
  // `warmstone flash format` has claimed.
  std::string path;
  // The most bytes used there, metadata included: 4 MiB to 16 TiB.
  uint64_t size_bytes = 0;
};

struct WARMSTONE_EXPORT FlashOptions {
  // Reads settings such as "path=/mnt/nvme/cache;size=64G;write_budget=3dwpd". Fails with
  // kInvalidArgument, naming the setting at fault and the nearest valid word.
  static Result<FlashOptions> Parse(std::string_view settings);

  // Up to 16. None means no flash tier.
  std::vector<FlashDevice> devices{};
  // The most DRAM for the flash index and admission state. 0 means a sixteenth of the flash size,
  // kept between 4 and 256 MiB, or 1/128 of it if that is more. A small row takes about 3 bytes,
  // and a block 26.
  uint64_t index_memory_bytes = 0;
  FlashMode mode = FlashMode::kAuto;
  Admission admission = Admission::kAuto;
  // Holds over any minute, for all devices together, metadata included. 0 means unlimited.
  uint64_t write_budget_bytes_per_second = 0;
  ScanPolicy scans = ScanPolicy::kAuto;
  // Fail to open when a device is unusable, instead of logging an error and going on without it.
  bool required = false;
};

enum class LogLevel { kInfo, kWarning, kError };

// Receives one line for each rare event, such as a failing flash device. It is called from any
// thread, and must neither throw nor call back into Warmstone.
using LogFunction = std::function<void(LogLevel level, std::string_view message)>;

}  // namespace warmstone
