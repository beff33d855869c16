// The one parser of flash settings, behind FlashOptions::Parse, the programs' --flash_NAME flags
// and RocksDB URIs. Every error is kInvalidArgument and names the setting at fault.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/common/limits.h"
#include "warmstone/flash_options.h"
#include "warmstone/status.h"

namespace warmstone {

struct FlashSettingInfo {
  std::string_view name;
  std::string_view value;  // A placeholder for help texts, such as "SIZE".
  std::string_view help;
};

inline constexpr std::array<FlashSettingInfo, 8> kFlashSettings = {{
    {"path", "PATH[,...]", "Directories or formatted block devices that hold the flash cache"},
    {"size", "SIZE[,...]", "The most bytes used on flash: one size for each path, or one for all"},
    {"index_memory", "SIZE", "The most DRAM for the flash index (default: from the size)"},
    {"mode", "MODE", "What is cached: auto (rows and blocks; the default), blocks or victim"},
    {"admission", "POLICY", "Which misses are cached: auto (the default), all or second_hit"},
    {"write_budget", "RATE", "Limit on flash writes: 20M/s, 500G/day, 3dwpd (default: unlimited)"},
    {"scans", "POLICY", "Which scans are cached: auto (the default), never or always"},
    {"required", "BOOL", "Fail to open if a flash device is unusable (default: false)"},
}};

// Names from kFlashSettings, with values as they were typed.
using FlashSettings = std::vector<std::pair<std::string, std::string>>;

// Returns validated options. An empty value means the default, of two values for a name the later
// counts, and the pair ("id", "warmstone") is ignored. `defaults` supplies what is not set.
Result<FlashOptions> ParseFlashSettings(const FlashSettings& settings,
                                        const FlashOptions& defaults = {});

// Checks the limits in limits.h, and that no path is empty or given twice.
Status ValidateFlashOptions(const FlashOptions& options);

// Of all devices together.
uint64_t TotalFlashBytes(const FlashOptions& options);

// options.index_memory_bytes, or the default if that is 0.
uint64_t IndexMemoryBytes(const FlashOptions& options);

std::string_view NameOf(FlashMode mode);
std::string_view NameOf(Admission admission);
std::string_view NameOf(ScanPolicy policy);
std::string_view NameOf(CachePolicy policy);

// These ignore case.
Result<FlashMode> ParseFlashMode(std::string_view name);
Result<Admission> ParseAdmission(std::string_view name);
Result<ScanPolicy> ParseScanPolicy(std::string_view name);
Result<CachePolicy> ParseCachePolicy(std::string_view name);

}  // namespace warmstone
