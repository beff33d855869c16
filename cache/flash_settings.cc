#include "cache/flash_settings.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "util/errors.h"
#include "util/guard.h"
#include "util/path.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

using Words = std::span<const std::string_view>;

// Each in the order of its enumeration.
constexpr std::array<std::string_view, 3> kModeNames = {"auto", "blocks", "victim"};
constexpr std::array<std::string_view, 3> kAdmissionNames = {"auto", "all", "second_hit"};
constexpr std::array<std::string_view, 3> kScanPolicyNames = {"auto", "never", "always"};
constexpr std::array<std::string_view, 3> kCachePolicyNames = {"default", "keep", "none"};

constexpr uint64_t kSecondsPerDay = 86400;

template <typename Enum>
std::string_view NameIn(Words names, Enum value) {
  const auto index = static_cast<size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

template <typename Enum>
Result<Enum> FindName(std::string_view kind, Words names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), ToLowerAscii(Trim(name)));
  if (found == names.end()) return UnknownWord(kind, name, names);
  return static_cast<Enum>(found - names.begin());
}

Status BadSetting(std::string_view name, const std::string& problem) {
  return InvalidArgument("flash setting " + std::string(name) + ": " + problem);
}

Result<bool> ParseBool(std::string_view text) {
  constexpr std::array<std::string_view, 8> kNames = {"false", "true", "no", "yes",
                                                      "off",   "on",   "0",  "1"};
  WARMSTONE_ASSIGN_OR_RETURN(const size_t index, FindName<size_t>("value", kNames, text));
  return index % 2 == 1;
}

Result<uint64_t> ParsePeriodSeconds(std::string_view text) {
  const std::string period = ToLowerAscii(Trim(text));
  if (period == "s" || period == "sec" || period == "second") return uint64_t{1};
  if (period == "min" || period == "minute") return uint64_t{60};
  if (period == "h" || period == "hour") return uint64_t{3600};
  if (period == "d" || period == "day") return kSecondsPerDay;
  return UnknownWord("period", text, std::array<std::string_view, 4>{"s", "min", "hour", "day"});
}

Result<uint64_t> ParseBytesPerSecond(std::string_view text, uint64_t flash_bytes) {
  constexpr std::string_view kDriveWritesPerDay = "dwpd";
  const std::vector<std::string_view> parts = Split(text, '/');
  if (parts.size() == 2) {
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, ParseSize(parts[0]));
    WARMSTONE_ASSIGN_OR_RETURN(const uint64_t seconds, ParsePeriodSeconds(parts[1]));
    return bytes / seconds;
  }
  if (ToLowerAscii(text).ends_with(kDriveWritesPerDay)) {
    const std::string_view count = Trim(text.substr(0, text.size() - kDriveWritesPerDay.size()));
    if (const auto bytes = MultiplyByDecimal(flash_bytes, count)) return *bytes / kSecondsPerDay;
  }
  return InvalidArgument(Quote(text) + " is not a rate such as 20M/s, 500G/day or 3dwpd");
}

Result<uint64_t> ParseWriteBudget(std::string_view text, uint64_t flash_bytes) {
  if (ToLowerAscii(text) == "unlimited") return uint64_t{0};
  Result<uint64_t> rate = ParseBytesPerSecond(text, flash_bytes);
  // Stored as 0, it would mean the opposite.
  if (rate.ok() && *rate == 0 && flash_bytes != 0) {
    return InvalidArgument(Quote(text) + " is under a byte a second; for no limit, say unlimited");
  }
  return rate;
}

// Without `paths`, it is `devices` that get the sizes.
Result<std::vector<FlashDevice>> ParseDevices(std::string_view paths, std::string_view sizes,
                                              std::vector<FlashDevice> devices) {
  if (paths.empty() && sizes.empty()) return devices;
  if (sizes.empty())
    return BadSetting("size", "missing; say how much to use, as in path=DIRECTORY;size=64G");
  if (!paths.empty()) {
    devices.clear();
    for (const std::string_view path : Split(paths, ','))
      devices.push_back({std::string(Trim(path))});
  }
  if (devices.empty()) return BadSetting("path", "missing, though a size is given");
  const std::vector<std::string_view> size_list = Split(sizes, ',');
  if (size_list.size() != 1 && size_list.size() != devices.size()) {
    return BadSetting("size", Quote(sizes) + " must be one size, or one for each path");
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    const Result<uint64_t> size = ParseSize(size_list[i % size_list.size()]);
    if (!size.ok()) return BadSetting("size", size.status().message());
    devices[i].size_bytes = *size;
  }
  return devices;
}

// The value of each setting, by name.
using Values = std::map<std::string_view, std::string_view>;

Result<Values> CollectValues(const FlashSettings& settings) {
  std::vector<std::string_view> names;
  names.reserve(kFlashSettings.size());
  for (const FlashSettingInfo& setting : kFlashSettings) names.push_back(setting.name);
  Values values;
  for (const auto& [name, value] : settings) {
    if (name == "id") {
      if (value != "warmstone") return BadSetting(name, Quote(value) + " is not 'warmstone'");
    } else if (std::find(names.begin(), names.end(), name) == names.end()) {
      return UnknownWord("flash setting", name, names);
    }
    values[name] = Trim(value);
  }
  return values;
}

}  // namespace

Result<FlashOptions> FlashOptions::Parse(std::string_view settings) try {
  FlashSettings pairs;
  std::set<std::string_view> seen;
  for (const std::string_view setting : Split(settings, ';')) {
    if (Trim(setting).empty()) continue;
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos) {
      return InvalidArgument("flash setting " + Quote(setting) +
                             " is not of the form name=value, as in path=DIRECTORY;size=64G");
    }
    const std::string_view name = Trim(setting.substr(0, equals));
    if (!seen.insert(name).second) return BadSetting(EscapeForTerminal(name), "given twice");
    pairs.emplace_back(name, Trim(setting.substr(equals + 1)));
  }
  return ParseFlashSettings(pairs);
} catch (...) {
  return StatusOfException();
}

Result<FlashOptions> ParseFlashSettings(const FlashSettings& settings,
                                        const FlashOptions& defaults) {
  WARMSTONE_ASSIGN_OR_RETURN(Values values, CollectValues(settings));
  FlashOptions options = defaults;
  WARMSTONE_ASSIGN_OR_RETURN(options.devices,
                             ParseDevices(values["path"], values["size"], defaults.devices));

  const auto read = [&values](std::string_view name, auto parse, auto& field) -> Status {
    if (values[name].empty()) return {};
    const auto parsed = parse(values[name]);
    if (!parsed.ok()) return BadSetting(name, parsed.status().message());
    field = *parsed;
    return {};
  };
  const auto parse_budget = [&options](std::string_view text) {
    return ParseWriteBudget(text, TotalFlashBytes(options));
  };
  WARMSTONE_RETURN_IF_ERROR(read("index_memory", ParseSize, options.index_memory_bytes));
  WARMSTONE_RETURN_IF_ERROR(read("mode", ParseFlashMode, options.mode));
  WARMSTONE_RETURN_IF_ERROR(read("admission", ParseAdmission, options.admission));
  WARMSTONE_RETURN_IF_ERROR(read("scans", ParseScanPolicy, options.scans));
  WARMSTONE_RETURN_IF_ERROR(read("required", ParseBool, options.required));
  // First, because the budget depends on the sizes.
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  WARMSTONE_RETURN_IF_ERROR(
      read("write_budget", parse_budget, options.write_budget_bytes_per_second));
  return options;
}

Status ValidateFlashOptions(const FlashOptions& options) {
  if (options.devices.size() > kMaxFlashDevices) {
    return BadSetting("path", std::to_string(options.devices.size()) +
                                  " devices are past the limit of " +
                                  std::to_string(kMaxFlashDevices));
  }
  std::set<std::string> seen;
  for (const FlashDevice& device : options.devices) {
    if (device.path.empty() || device.path.find('\0') != std::string::npos) {
      return BadSetting("path", Quote(device.path) + " is not a path");
    }
    if (!seen.insert(CanonicalPath(device.path)).second) {
      return BadSetting("path", Quote(device.path) + " is given twice");
    }
    if (device.size_bytes < kMinFlashDeviceBytes || device.size_bytes > kMaxFlashDeviceBytes) {
      return BadSetting("size", std::to_string(device.size_bytes) + " bytes for " +
                                    Quote(device.path) + " is outside the limits of " +
                                    FormatSize(kMinFlashDeviceBytes) + " to " +
                                    FormatSize(kMaxFlashDeviceBytes));
    }
  }
  if (options.index_memory_bytes != 0 && options.index_memory_bytes < kMinIndexMemoryBytes) {
    return BadSetting("index_memory", std::to_string(options.index_memory_bytes) +
                                          " bytes is under the limit of " +
                                          FormatSize(kMinIndexMemoryBytes));
  }
  return {};
}

uint64_t TotalFlashBytes(const FlashOptions& options) {
  uint64_t total_bytes = 0;
  for (const FlashDevice& device : options.devices) total_bytes += device.size_bytes;
  return total_bytes;
}

uint64_t IndexMemoryBytes(const FlashOptions& options) {
  if (options.index_memory_bytes != 0) return options.index_memory_bytes;
  const uint64_t flash_bytes = TotalFlashBytes(options);
  return std::max(std::clamp(flash_bytes / 16, 4 * kMiB, 256 * kMiB), flash_bytes / 128);
}

std::string_view NameOf(FlashMode mode) { return NameIn(kModeNames, mode); }
std::string_view NameOf(Admission admission) { return NameIn(kAdmissionNames, admission); }
std::string_view NameOf(ScanPolicy policy) { return NameIn(kScanPolicyNames, policy); }
std::string_view NameOf(CachePolicy policy) { return NameIn(kCachePolicyNames, policy); }

Result<FlashMode> ParseFlashMode(std::string_view name) {
  return FindName<FlashMode>("mode", kModeNames, name);
}

Result<Admission> ParseAdmission(std::string_view name) {
  return FindName<Admission>("admission policy", kAdmissionNames, name);
}

Result<ScanPolicy> ParseScanPolicy(std::string_view name) {
  return FindName<ScanPolicy>("scan policy", kScanPolicyNames, name);
}

Result<CachePolicy> ParseCachePolicy(std::string_view name) {
  return FindName<CachePolicy>("cache policy", kCachePolicyNames, name);
}

}  // namespace warmstone
