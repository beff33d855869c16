#include "device/emulation/device_profile.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "device/device.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

using namespace std::chrono_literals;

constexpr double kMebibyte = 1 << 20;
constexpr double kMegabyte = 1e6;

constexpr uint64_t kMostDrives = 1024;
constexpr uint64_t kMostStripeBytes = uint64_t{1} << 30;
constexpr uint64_t kLeastBytesPerSecond = 1024;
constexpr Duration kLongestDelay = 60s;

AccessCosts DataSheet(Duration latency, double operations_per_second, double bytes_per_second) {
  return {.latency = latency,
          .sequential_latency = latency,
          .operations_per_second = operations_per_second,
          .bytes_per_second = bytes_per_second,
          .sequential_bytes_per_second = bytes_per_second};
}

DeviceProfile Hdd() {
  return {.read = {.seek = 3850us,
                   .elevator_gain = 0.28,
                   .bytes_per_second = 125 * kMebibyte,
                   .sequential_bytes_per_second = 100 * kMebibyte},
          .write = {.seek = 4400us,
                    .elevator_gain = 0.21,
                    .bytes_per_second = 125 * kMebibyte,
                    .sequential_bytes_per_second = 90 * kMebibyte}};
}

DeviceProfile Ssd() {
  DeviceProfile profile{.read = DataSheet(335us, 11'600, 265 * kMebibyte),
                        .write = DataSheet(220us, 10'000, 120 * kMebibyte),
                        .partial_page_write = 1800us,
                        .short_append = 850us};
  profile.read.contention = 45us;
  profile.read.most_contenders = 7;
  profile.write.sequential_latency = 90us;
  profile.write.contention = 250us;
  profile.write.most_contenders = 1;
  return profile;
}

DeviceProfile Nvme() {
  return {.read = DataSheet(80us, 900'000, 6500 * kMegabyte),
          .write = DataSheet(30us, 200'000, 3500 * kMegabyte)};
}

DeviceProfile Cloud() {
  const AccessCosts costs = DataSheet(1ms, 3000, 125 * kMebibyte);
  return {.read = costs, .write = costs};
}

DeviceProfile RaidCache() {
  DeviceProfile profile = Hdd();
  profile.write.latency = profile.write.sequential_latency = 200us;
  profile.write_cache = 500ms;
  profile.drives = 12;
  profile.channel_bytes_per_second = 400 * kMegabyte;
  return profile;
}

DeviceProfile Unlimited() { return {}; }

Status ParseTime(std::string_view text, Duration& time) {
  constexpr std::array<std::pair<std::string_view, Duration>, 4> kUnits{
      {{"ns", 1ns}, {"us", 1us}, {"ms", 1ms}, {"s", 1s}}};
  for (const auto& [suffix, unit] : kUnits) {
    if (!text.ends_with(suffix)) continue;
    const std::optional<uint64_t> nanoseconds =
        MultiplyByDecimal(unit.count(), Trim(text.substr(0, text.size() - suffix.size())));
    if (!nanoseconds || std::cmp_greater(*nanoseconds, kLongestDelay.count())) break;
    time = Duration(*nanoseconds);
    return {};
  }
  return InvalidArgument(Quote(text) + " is not a time such as 90us or 4.2ms, up to 60s");
}

Status ParseOperations(std::string_view text, AccessCosts& costs) {
  const bool thousands = text.ends_with('k');
  const std::optional<uint64_t> count =
      MultiplyByDecimal(thousands ? 1000 : 1, text.substr(0, text.size() - (thousands ? 1 : 0)));
  if (count.value_or(0) == 0) {
    return InvalidArgument(Quote(text) + " is not a positive number such as 3000 or 500k");
  }
  costs.operations_per_second = static_cast<double>(*count);
  return {};
}

Status ParseRate(std::string_view text, double& bytes_per_second) {
  const Result<uint64_t> bytes =
      ParseSize(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  if (bytes.value_or(0) < kLeastBytesPerSecond) {
    return InvalidArgument(Quote(text) + " is not a rate such as 250M/s, from 1K/s up");
  }
  bytes_per_second = static_cast<double>(*bytes);
  return {};
}

Status ParsePages(std::string_view text, uint64_t& bytes) {
  bytes = ParseSize(text).value_or(0);
  if (bytes > 0 && bytes % kPageBytes == 0 && bytes <= kMostStripeBytes) return {};
  return InvalidArgument(Quote(text) + " is not a multiple of 4K from 4K to 1G");
}

constexpr std::array<std::string_view, 13> kSettings{
    "latency",   "read_latency",   "write_latency",   "iops", "read_iops", "write_iops",
    "bandwidth", "read_bandwidth", "write_bandwidth", "sync", "stripe",    "channel",
    "align"};

Status ApplyCost(std::string_view name, std::string_view value, AccessCosts& costs) {
  if (name.ends_with("iops")) return ParseOperations(value, costs);
  if (name.ends_with("latency")) {
    WARMSTONE_RETURN_IF_ERROR(ParseTime(value, costs.latency));
    costs.sequential_latency = costs.latency;
  } else {
    WARMSTONE_RETURN_IF_ERROR(ParseRate(value, costs.bytes_per_second));
    costs.sequential_bytes_per_second = costs.bytes_per_second;
  }
  return {};
}

// `name` is one of kSettings.
Status Apply(std::string_view name, std::string_view value, DeviceProfile& profile) {
  if (name == "sync") return ParseTime(value, profile.sync);
  if (name == "stripe") return ParsePages(value, profile.stripe_bytes);
  if (name == "align") return ParsePages(value, profile.write_alignment_bytes);
  if (name == "channel") return ParseRate(value, profile.channel_bytes_per_second);
  if (!name.starts_with("write_")) WARMSTONE_RETURN_IF_ERROR(ApplyCost(name, value, profile.read));
  return name.starts_with("read_") ? Status() : ApplyCost(name, value, profile.write);
}

Status ApplySetting(std::string_view setting, DeviceProfile& profile) {
  const std::vector<std::string_view> sides = Split(setting, '=');
  const std::string name(Trim(sides[0]));
  if (std::ranges::find(kSettings, name) == kSettings.end()) {
    return UnknownWord("device setting", name, kSettings);
  }
  const Status status = sides.size() == 2 ? Apply(name, Trim(sides[1]), profile)
                                          : InvalidArgument("write " + name + "=VALUE");
  return status.ok() ? status : InvalidArgument("device setting " + name + ": " + status.message());
}

// Reads "hdd" or "hdd:12".
Result<DeviceProfile> ParseKind(std::string_view text) {
  constexpr std::array<std::string_view, 7> kNames{"real",  "hdd",        "ssd",   "nvme",
                                                   "cloud", "raid_cache", "custom"};
  constexpr std::array kProfiles{Unlimited, Hdd, Ssd, Nvme, Cloud, RaidCache, Unlimited};

  const size_t colon = text.find(':');
  const std::string_view name = Trim(text.substr(0, colon));
  const auto index = static_cast<size_t>(std::ranges::find(kNames, name) - kNames.begin());
  if (index == kNames.size()) return UnknownWord("device", name, kNames);
  DeviceProfile profile = kProfiles[index]();
  if (colon == std::string_view::npos) return profile;

  const uint64_t drives = ParseUnsigned(Trim(text.substr(colon + 1))).value_or(0);
  if (drives == 0 || drives > kMostDrives) {
    return InvalidArgument("device " + Quote(text) + ": the number of drives must be from 1 to " +
                           std::to_string(kMostDrives));
  }
  profile.drives = static_cast<uint32_t>(drives);
  return profile;
}

}  // namespace

Result<DeviceProfile> DeviceProfile::Parse(std::string_view text) {
  const std::string name = ToLowerAscii(Trim(text));
  std::vector<std::string_view> parts = Split(name, ',');
  if (parts[0].find('=') != std::string_view::npos) parts.insert(parts.begin(), "custom");

  WARMSTONE_ASSIGN_OR_RETURN(DeviceProfile profile, ParseKind(parts[0]));
  if (name.starts_with("real") && name != "real") {
    return InvalidArgument("device 'real' is not emulated, so it takes no count and no settings");
  }
  if (name.starts_with("custom") && parts.size() == 1) {
    return InvalidArgument("device 'custom' needs a latency, iops or bandwidth");
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    WARMSTONE_RETURN_IF_ERROR(ApplySetting(parts[i], profile));
  }
  profile.name = name;
  return profile;
}

}  // namespace warmstone
