#include "cache/volume/flash_path.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "device/watchdog_device.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

Status Foreign(const std::string& path, const std::string& what) {
  return {StatusCode::kAlreadyExists, "flash path " + Quote(path) + " " + what +
                                          "; give the flash cache a directory of its own"};
}

// From here on the header's page is zeros, in every version.
constexpr size_t kMostHeaderBytes = 256;

struct Signature {
  std::string_view owner;
  std::string_view magic;
  std::vector<uint64_t> offsets;
};

// Of the formats that may leave the header alone. An offset may lie past a tiny device.
std::vector<Signature> SignaturesFor(uint64_t size_bytes) {
  using namespace std::string_view_literals;
  const uint64_t end = RoundDownToPage(size_bytes);
  const uint64_t old_raid_offset = (size_bytes / (64 * kKiB) - 1) * 64 * kKiB;
  return {
      {"a partition table", "\x55\xaa", {510}},
      {"a partition table", "EFI PART", {512, 4 * kKiB}},
      {"an LVM volume", "LABELONE", {512, 1024, 1536}},
      {"F2FS", "\x10\x20\xf5\xf2", {1024}},
      {"EROFS", "\xe2\xe1\xf5\xe0", {1024}},
      {"HFS+", "H+", {1024}},
      {"NILFS", "44", {1030}},
      {"ext2, ext3 or ext4", "\x53\xef", {1080}},
      {"OCFS2", "OCFSV2", {1024, 2048, 4 * kKiB, 8 * kKiB}},
      // At the end of the first page, whose size is that of the machine's.
      {"swap space", "SWAPSPACE2", {4 * kKiB - 10, 16 * kKiB - 10, 64 * kKiB - 10}},
      {"a RAID member", "\xfc\x4e\x2b\xa9", {4 * kKiB, end - 8 * kKiB, old_raid_offset}},
      {"a RAID member", "\xa9\x2b\x4e\xfc", {old_raid_offset}},
      {"a RAID member", "\xde\x11\xde\x11", {size_bytes - 512}},
      {"a RAID member", "Intel Raid ISM Cfg Sig. ", {size_bytes - 1024}},
      {"a DRBD device", "\x83\x74\x02\x6b", {end - 4 * kKiB + 60}},
      {"a DRBD device", "\x83\x74\x02\x6c", {end - 4 * kKiB + 60}},
      {"a DRBD device", "\x83\x74\x02\x6d", {end - 4 * kKiB + 60}},
      {"bcache or bcachefs", "\xc6\x85\x73\xf6", {4 * kKiB + 24}},
      {"UFS", "\x54\x19\x01\x00"sv, {8 * kKiB + 1372}},
      {"UFS", "\x19\x01\x54\x19", {64 * kKiB + 1372}},
      {"JFS", "JFS1", {32 * kKiB}},
      {"ISO 9660", "CD001", {32 * kKiB + 1}},
      {"UDF", "BEA01", {32 * kKiB + 1}},
      {"GFS2", "\x01\x16\x19\x70", {64 * kKiB}},
      {"ReiserFS", "ReIsEr", {64 * kKiB, 64 * kKiB + 52}},
      {"Btrfs", "_BHRfS_M", {64 * kKiB + 64}},
      // The trailer of its first label's settings, and the first of its uberblocks.
      {"ZFS", "\x11\x7a\x0c\xb1\x7a\xda\x10\x02", {128 * kKiB - 40}},
      {"ZFS", "\x0c\xb1\xba\x00\x00\x00\x00\x00"sv, {128 * kKiB}},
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

// A hung call keeps its device locked, but that is the device's fault and no second user.
Result<std::unique_ptr<FileDevice>> OpenUnlessHung(const std::string& path,
                                                   const FileDeviceOptions& options) {
  if (!IsLeftBehind(path)) return FileDevice::Open(path, options);
  return Status(StatusCode::kTimedOut, path + ": the device is still not responding");
}

}  // namespace

Status CheckFlashPath(const std::string& path) {
  std::error_code error;  // What cannot be looked at cannot be opened either, and fails there.
  const fs::file_status status = fs::status(path, error);
  if (!fs::exists(status) || fs::is_block_file(status)) return {};
  if (!fs::is_directory(status)) return Foreign(path, "is neither a directory nor a block device");

  const fs::file_status ours = fs::symlink_status(fs::path(path) / kFlashFileName, error);
  if (fs::is_regular_file(ours)) return {};
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    // Another process may have created the flash file just now.
    if (name == kFlashFileName && fs::is_regular_file(entry->symlink_status(error))) return {};
    if (name != "lost+found" && name != kFlashLabelName)
      return Foreign(path, "holds " + Quote(name));
  }
  return {};
}

Result<std::unique_ptr<FileDevice>> OpenFlashPath(const std::string& path,
                                                  const FileDeviceOptions& options) {
  WARMSTONE_RETURN_IF_ERROR(CheckFlashPath(path));
  std::error_code error;
  if (fs::is_block_file(path, error)) return OpenUnlessHung(path, options);
  if (options.create && mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) {
    return ErrnoStatus(path, errno);
  }
  return OpenUnlessHung((fs::path(path) / kFlashFileName).string(), options);
}

Result<DeviceHeader> ReadHeader(Device& device) {
  if (device.size_bytes() < kPageBytes) return DeviceHeader{};
  WARMSTONE_ASSIGN_OR_RETURN(const std::string page, ReadBytesAt(device, 0, kPageBytes));
  return DecodeHeader(page);
}

Status WipeFlash(FileDevice& file) {
  return file.is_block_device() ? file.Zero(kPageBytes, file.size_bytes() - kPageBytes)
                                : file.Resize(0);
}

Status CheckBlank(Device& device) {
  for (const uint64_t offset : {uint64_t{0}, device.size_bytes() - kSignedEndBytes}) {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string bytes,
                               ReadBytesAt(device, offset, kSignedEndBytes));
    if (bytes.find_first_not_of('\0') != std::string::npos) {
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
  for (const auto& [owner, magic, offsets] : SignaturesFor(device.size_bytes())) {
    for (const uint64_t offset : offsets) {
      if (offset < kMostHeaderBytes || offset > device.size_bytes() - magic.size()) continue;
      WARMSTONE_ASSIGN_OR_RETURN(const std::string found,
                                 ReadBytesAt(device, offset, magic.size()));
      if (found == magic) {
        return HoldsForeignData(
            device, "was a flash cache, but has since been signed as " + std::string(owner));
      }
    }
  }
  WARMSTONE_ASSIGN_OR_RETURN(const std::string padding,
                             ReadBytesAt(device, kMostHeaderBytes, kPageBytes - kMostHeaderBytes));
  // One byte is damage: no signature is shorter than two.
  if (std::ranges::count_if(padding, [](char byte) { return byte != '\0'; }) <= 1) return {};
  return {StatusCode::kCorruption,
          "the first page of block device " + Quote(device.name()) +
              " is damaged, or signed by an unknown owner; `warmstone flash format --force` "
              "claims it again"};
}

}  // namespace warmstone
