#include "cache/format/layout.h"

#include <algorithm>
#include <bit>

#include "util/coding.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr std::string_view kMagic = "Warmstone flash\n";
constexpr size_t kChecksummedBytes = kMagic.size() + 4 + 4 + 8;

// Few enough that metadata is negligible, and enough that evicting one loses little.
constexpr uint64_t kWantedRegions = 256;
// Larger regions gain no write speed and cost DRAM for buffers, so they wait for huge devices.
constexpr uint64_t kUsualMaxRegionBytes = 4 * kMiB;
constexpr uint64_t kFewestRegions = 16;
constexpr uint64_t kManyRegions = uint64_t{1} << 18;

}  // namespace

uint32_t ChooseRegionBytes(uint64_t size_bytes, std::optional<uint32_t> current_bytes) {
  const uint64_t wanted_bytes = std::max(
      std::min(size_bytes / kWantedRegions, kUsualMaxRegionBytes), size_bytes / kManyRegions);
  const uint64_t best_bytes =
      std::bit_floor(std::clamp<uint64_t>(wanted_bytes, kMinRegionBytes, kMaxRegionBytes));
  const bool current_fits = current_bytes && *current_bytes >= best_bytes / 64 &&
                            *current_bytes <= std::min(best_bytes * 8, size_bytes / kFewestRegions);
  return current_fits ? *current_bytes : static_cast<uint32_t>(best_bytes);
}

std::string EncodeHeader(const Layout& layout) {
  std::string page(kMagic);
  AppendFixed<uint32_t>(page, kFlashFormatVersion);
  AppendFixed<uint32_t>(page, layout.region_bytes());
  AppendFixed<uint64_t>(page, layout.size_bytes());
  AppendFixed<uint64_t>(page, Hash64(page));
  page.resize(kPageBytes);
  return page;
}

DeviceHeader DecodeHeader(std::string_view page) {
  ByteReader reader(page);
  DeviceHeader header;
  header.ours = reader.Bytes(kMagic.size()) == kMagic;
  if (!header.ours) return header;
  header.version = reader.Fixed<uint32_t>();
  const auto region_bytes = reader.Fixed<uint32_t>();
  const auto size_bytes = reader.Fixed<uint64_t>();
  const bool intact = reader.Fixed<uint64_t>() == Hash64(page.substr(0, kChecksummedBytes));
  const bool sensible = std::has_single_bit(region_bytes) && region_bytes >= kMinRegionBytes &&
                        region_bytes <= kMaxRegionBytes &&
                        size_bytes / kFewestRegions >= region_bytes && size_bytes <= 16 * kTiB;
  if (intact && sensible && header.version == kFlashFormatVersion) {
    header.layout.emplace(size_bytes, region_bytes);
  }
  return header;
}

}  // namespace warmstone
