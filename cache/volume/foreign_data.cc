#include "cache/volume/foreign_data.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "cache/format/region_format.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// From here on the header's page is zeros, in every version.
constexpr size_t kMostHeaderBytes = 256;

struct Signature {
  std::string_view owner;
  uint64_t offset = 0;
  std::string_view magic;
};

// Of the formats that may leave the header alone. An offset may lie past a tiny device.
std::vector<Signature> SignaturesFor(uint64_t size_bytes) {
  using namespace std::string_view_literals;
  constexpr std::string_view kLinuxRaid = "\xfc\x4e\x2b\xa9";
  const uint64_t end = RoundDownToPage(size_bytes);
  const uint64_t old_raid_offset = (size_bytes / (64 * kKiB) - 1) * 64 * kKiB;
  return {
      {"a partition table", 510, "\x55\xaa"},
      {"a partition table", 512, "EFI PART"},
      {"an LVM volume", 512, "LABELONE"},
      {"an LVM volume", 1024, "LABELONE"},
      {"an LVM volume", 1536, "LABELONE"},
      {"F2FS", 1024, "\x10\x20\xf5\xf2"},
      {"EROFS", 1024, "\xe2\xe1\xf5\xe0"},
      {"HFS+", 1024, "H+"},
      {"NILFS", 1030, "44"},
      {"ext2, ext3 or ext4", 1080, "\x53\xef"},
      {"OCFS2", 1024, "OCFSV2"},
      {"OCFS2", 2048, "OCFSV2"},
      // At the end of the first page, whose size is that of the machine's.
      {"swap space", 4 * kKiB - 10, "SWAPSPACE2"},
      {"swap space", 16 * kKiB - 10, "SWAPSPACE2"},
      {"swap space", 64 * kKiB - 10, "SWAPSPACE2"},
      {"a RAID member", 4 * kKiB, kLinuxRaid},
      {"a RAID member", end - 8 * kKiB, kLinuxRaid},
      {"a RAID member", old_raid_offset, kLinuxRaid},
      {"a RAID member", old_raid_offset, "\xa9\x2b\x4e\xfc"},
      {"a RAID member", size_bytes - 512, "\xde\x11\xde\x11"},
      {"a RAID member", size_bytes - 1024, "Intel Raid ISM Cfg Sig. "},
      {"a DRBD device", end - 4 * kKiB + 60, "\x83\x74\x02\x6b"},
      {"a DRBD device", end - 4 * kKiB + 60, "\x83\x74\x02\x6c"},
      {"a DRBD device", end - 4 * kKiB + 60, "\x83\x74\x02\x6d"},
      {"a partition table", 4 * kKiB, "EFI PART"},
      {"bcache or bcachefs", 4 * kKiB + 24, "\xc6\x85\x73\xf6"},
      {"OCFS2", 4 * kKiB, "OCFSV2"},
      {"OCFS2", 8 * kKiB, "OCFSV2"},
      {"UFS", 8 * kKiB + 1372, "\x54\x19\x01\x00"sv},
      {"UFS", 64 * kKiB + 1372, "\x19\x01\x54\x19"},
      {"JFS", 32 * kKiB, "JFS1"},
      {"ISO 9660", 32 * kKiB + 1, "CD001"},
      {"UDF", 32 * kKiB + 1, "BEA01"},
      {"GFS2", 64 * kKiB, "\x01\x16\x19\x70"},
      {"ReiserFS", 64 * kKiB, "ReIsEr"},
      {"ReiserFS", 64 * kKiB + 52, "ReIsEr"},
      {"Btrfs", 64 * kKiB + 64, "_BHRfS_M"},
      // The trailer of its first label's settings, and the first of its uberblocks.
      {"ZFS", 128 * kKiB - 40, "\x11\x7a\x0c\xb1\x7a\xda\x10\x02"},
      {"ZFS", 128 * kKiB, "\x0c\xb1\xba\x00\x00\x00\x00\x00"sv},
  };
}

Status HoldsForeignData(const Device& device, const std::string& what) {
  return {StatusCode::kAlreadyExists, "block device " + Quote(device.name()) + " " + what};
}

Result<std::string> ReadBytesAt(Device& device, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  WARMSTONE_RETURN_IF_ERROR(device.Read(offset, bytes));
  return bytes;
}

// A cached value may look like anything, but writing a signature over it breaks its checksum.
bool IsInSoundEntry(Device& device, const Layout& layout, uint64_t offset) {
  if (offset < layout.SlotOffset(0) || offset >= layout.SlotOffset(layout.slot_count()))
    return false;
  const uint32_t region_bytes = layout.region_bytes();
  const auto slot = static_cast<uint32_t>((offset - layout.SlotOffset(0)) / region_bytes);
  const Result<std::string> bytes = ReadBytesAt(device, layout.SlotOffset(slot), region_bytes);
  if (!bytes.ok()) return false;
  const std::string_view region = *bytes;
  const uint32_t footer_offset = region_bytes - kFooterBytes;
  const auto footer = DecodeFooter(region.substr(footer_offset), slot, region_bytes);
  if (!footer || footer->summary_bytes > footer_offset) return false;
  const auto records =
      DecodeSummary(region.substr(footer_offset - footer->summary_bytes, footer->summary_bytes),
                    *footer, region_bytes);
  if (!records) return false;
  EntryPlace place{.stamp = footer->stamp};
  for (const SummaryRecord& record : *records) {
    const uint32_t size = SizeOfCode(record.size);
    if (offset < layout.SlotOffset(slot) + place.offset + size) {
      return DecodeEntry(region.substr(place.offset, size), place).has_value();
    }
    place.offset += size;
  }
  return false;
}

}  // namespace

Status CheckBlank(Device& device) {
  for (const uint64_t offset : {uint64_t{0}, device.size_bytes() - kSignedEndBytes}) {
    const Result<std::string> bytes = ReadBytesAt(device, offset, kSignedEndBytes);
    WARMSTONE_RETURN_IF_ERROR(bytes.status());
    if (bytes->find_first_not_of('\0') != std::string::npos) {
      return HoldsForeignData(device, "holds data that is not Warmstone's");
    }
  }
  return {};
}

Status CheckClaimed(Device& device, const DeviceHeader& header) {
  if (!header.ours) {
    return HoldsForeignData(
        device, "has no Warmstone header; `warmstone flash format` claims it for the cache");
  }
  for (const auto& [owner, offset, magic] : SignaturesFor(device.size_bytes())) {
    if (offset < kMostHeaderBytes || offset > device.size_bytes() - magic.size()) continue;
    const Result<std::string> found = ReadBytesAt(device, offset, magic.size());
    WARMSTONE_RETURN_IF_ERROR(found.status());
    if (*found == magic && !(header.layout && IsInSoundEntry(device, *header.layout, offset))) {
      return HoldsForeignData(
          device, "was a flash cache, but has since been signed as " + std::string(owner));
    }
  }
  const Result<std::string> padding =
      ReadBytesAt(device, kMostHeaderBytes, kPageBytes - kMostHeaderBytes);
  WARMSTONE_RETURN_IF_ERROR(padding.status());
  // One byte is damage: no signature is shorter than two.
  if (std::ranges::count_if(*padding, [](char byte) { return byte != '\0'; }) <= 1) return {};
  return {StatusCode::kCorruption,
          "the first page of block device " + Quote(device.name()) +
              " is damaged, or signed by an unknown owner; `warmstone flash format --force` "
              "claims it again"};
}

}  // namespace warmstone
