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

struct PeerName {
  Peer peer;
  std::string_view name;
  std::string_view cache_in_dram;
};

constexpr std::array<PeerName, 7> kPeerNames = {{
    {Peer::kPlain, "rocksdb"},
    {Peer::kBlockCache, "block_cache", "more block cache"},
    {Peer::kRowCache, "row_cache", "of row cache"},
    {Peer::kCompressedCache, "compressed_cache", "of compressed secondary cache"},
    {Peer::kPersistentCache, "persistent_cache"},
    {Peer::kTransactionDb, "transaction_db"},
    {Peer::kOptimisticTransactionDb, "optimistic_transaction_db"},
}};

Configuration WithPeer(const PeerName& peer, Configuration configuration) {
  configuration.peer = peer.peer;
  if (!peer.cache_in_dram.empty()) {
    configuration.peer_dram_bytes = TotalFlashBytes(configuration.flash);
  }
  const FlashOptions flash = std::exchange(configuration.flash, {});
  configuration.name = DeriveName(configuration) + "+" + std::string(peer.name);
  if (peer.peer == Peer::kPersistentCache) configuration.flash = flash;
  return configuration;
}

Result<Configuration> ParseEntry(std::string_view entry, Configuration configuration) {
  const size_t plus = entry.find('+');
  const std::string_view data_name = Trim(entry.substr(0, plus));
  configuration.data_on_flash = ToLowerAscii(data_name) == "flash";
  WARMSTONE_ASSIGN_OR_RETURN(configuration.data, configuration.data_on_flash
                                                     ? configuration.flash_device
                                                     : DeviceProfile::Parse(data_name));
  const std::string cache = ToLowerAscii(Trim(entry.substr(plus + 1)));
  if (plus == std::string_view::npos) {
    configuration.flash = {};
  } else if (!configuration.has_flash() && cache != "rocksdb" &&
             !cache.ends_with("transaction_db")) {
    return InvalidArgument(Quote(entry) + " needs --flash_size");
  }
  configuration.name = DeriveName(configuration);

  if (plus == std::string_view::npos || cache == "flash") return configuration;
  std::vector<std::string_view> usual_caches = {"flash", "ssd", "nvme", "real"};
  for (const PeerName& peer : kPeerNames) {
    if (peer.name == cache) return WithPeer(peer, std::move(configuration));
    usual_caches.push_back(peer.name);
  }
  Result<DeviceProfile> device = DeviceProfile::Parse(Trim(entry.substr(plus + 1)));
  if (!device.ok()) {
    const bool one_word = cache.find_first_of(":=") == std::string::npos;
    return one_word ? UnknownWord("cache", cache, usual_caches) : device.status();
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
         temp.emulated() || placed.device.emulated() || backup.device.emulated();
}

std::string Configuration::Description() const {
  std::string text = peer == Peer::kNone ? "" : "stock RocksDB, ";
  text += "data on " + DescribeDevice(data);
  if (peer_dram_bytes > 0) {
    const PeerName& named = *std::ranges::find(kPeerNames, peer, &PeerName::peer);
    text +=
        ", " + FormatSize(peer_dram_bytes) + " " + std::string(named.cache_in_dram) + " in DRAM";
  }
  if (wal) text += ", log on " + DescribeDevice(*wal);
  if (temp.emulated()) text += ", spills on " + DescribeDevice(temp);
  if (!placed.path.empty()) text += ", placed tables on " + DescribeDevice(placed.device);
  if (!backup.path.empty()) text += ", backup on " + DescribeDevice(backup.device);
  if (has_flash()) {
    text += ", " + FormatSize(TotalFlashBytes(flash));
    text += peer == Peer::kNone ? " of flash on " : " of PersistentCache on ";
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

Status CheckPeerFlash(const Configuration& configuration) {
  // Its files have 100 MiB, which no public option changes. Two may be open, and so not evictable,
  // when it wants to free a tenth of its space.
  constexpr uint64_t kLeastBytes = 256 * kMiB;
  if (configuration.peer != Peer::kPersistentCache) return {};
  if (configuration.flash.devices.size() > 1) {
    return {StatusCode::kNotSupported, "PersistentCache takes only one --flash_path"};
  }
  if (TotalFlashBytes(configuration.flash) >= kLeastBytes) return {};
  return {StatusCode::kNotSupported,
          "PersistentCache needs a --flash_size of at least " + FormatSize(kLeastBytes) +
              ", since its files have 100 MiB each and it aborts or hangs with too few"};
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
    WARMSTONE_ASSIGN_OR_RETURN(Configuration configuration, ParseEntry(entry, base));
    if (std::ranges::count(configurations, configuration.name, &Configuration::name) > 0) {
      return InvalidArgument(Quote(configuration.name) + " is given twice; see --repeats");
    }
    configurations.push_back(std::move(configuration));
  }
  if (configurations.empty()) return InvalidArgument("expected a list such as hdd,hdd+flash,ssd");
  return configurations;
}

}  // namespace warmstone
