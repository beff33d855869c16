#include "bench/run/configuration.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

Result<Configuration> ParseEntry(std::string_view entry, Configuration configuration) {
  const size_t plus = entry.find('+');
  const std::string_view data_name = Trim(entry.substr(0, plus));
  configuration.data_on_flash = ToLowerAscii(data_name) == "flash";
  Result<DeviceProfile> data =
      configuration.data_on_flash ? configuration.flash_device : DeviceProfile::Parse(data_name);
  if (!data.ok()) return data.status();
  configuration.data = *std::move(data);
  if (plus == std::string_view::npos) {
    configuration.flash = {};
  } else if (!configuration.has_flash()) {
    return InvalidArgument(Quote(entry) + " needs --flash_size");
  }
  configuration.name = DeriveName(configuration);

  const std::string cache = ToLowerAscii(Trim(entry.substr(plus + 1)));
  if (plus == std::string_view::npos || cache == "flash") return configuration;
  Result<DeviceProfile> device = DeviceProfile::Parse(Trim(entry.substr(plus + 1)));
  if (!device.ok()) {
    constexpr std::array<std::string_view, 4> kUsualCaches = {"flash", "ssd", "nvme", "real"};
    const bool one_word = cache.find_first_of(":=") == std::string::npos;
    return one_word ? UnknownWord("cache", cache, kUsualCaches) : device.status();
  }
  configuration.flash_device = *std::move(device);
  configuration.name = configuration.data.name + "+" + configuration.flash_device.name;
  return configuration;
}

std::string DescribeDevice(const DeviceProfile& device) {
  return device.emulated() ? device.Description() : "the real device";
}

}  // namespace

bool Configuration::emulated() const {
  return data.emulated() || (wal && wal->emulated()) || (has_flash() && flash_device.emulated()) ||
         placed.device.emulated() || backup.device.emulated();
}

std::string Configuration::Description() const {
  std::string text = "data on " + DescribeDevice(data);
  if (wal) text += ", log on " + DescribeDevice(*wal);
  if (!placed.path.empty()) text += ", placed tables on " + DescribeDevice(placed.device);
  if (!backup.path.empty()) text += ", backup on " + DescribeDevice(backup.device);
  if (has_flash()) {
    text += ", " + FormatSize(TotalFlashBytes(flash)) + " of flash on ";
    if (flash.devices.size() > 1) text += std::to_string(flash.devices.size()) + " paths, each ";
    text += DescribeDevice(flash_device);
  }
  return text;
}

std::string DeriveName(const Configuration& configuration) {
  const std::string data = configuration.data_on_flash ? "flash" : configuration.data.name;
  return data + (configuration.placed_tables.empty() ? "" : "+placed") +
         (configuration.has_flash() ? "+flash" : "");
}

std::vector<std::string> SplitComparison(std::string_view list) {
  const char separator = list.find(';') == std::string_view::npos ? ',' : ';';
  std::vector<std::string> entries;
  for (const std::string_view piece : Split(list, separator)) {
    if (Trim(piece).empty()) continue;
    // In "ssd:8,channel=2G/s+flash", the second piece belongs to the first.
    if (separator == ',' && !entries.empty() && piece.find('=') < piece.find('+')) {
      entries.back().append(",").append(piece);
    } else {
      entries.emplace_back(Trim(piece));
    }
  }
  return entries;
}

Result<std::vector<Configuration>> ParseComparison(std::string_view list,
                                                   const Configuration& base) {
  std::vector<Configuration> configurations;
  for (const std::string& entry : SplitComparison(list)) {
    Result<Configuration> configuration = ParseEntry(entry, base);
    if (!configuration.ok()) return configuration.status();
    if (std::ranges::count(configurations, configuration->name, &Configuration::name) > 0) {
      return InvalidArgument(Quote(configuration->name) + " is given twice; see --repeats");
    }
    configurations.push_back(*std::move(configuration));
  }
  if (configurations.empty()) return InvalidArgument("expected a list such as hdd,hdd+flash,ssd");
  return configurations;
}

}  // namespace warmstone
