#include "cache/volume/open_volumes.h"

#include <algorithm>

#include "cache/common/limits.h"
#include "cache/volume/flash_path.h"
#include "device/file_io.h"
#include "device/watchdog_device.h"
#include "util/errors.h"
#include "util/units.h"

namespace warmstone {
namespace {

// A device that is locked and still unchanged.
struct Claim {
  std::string path;
  std::unique_ptr<Device> device;
  FileDevice* file = nullptr;  // At the bottom of `device`.
  DeviceHeader header;
  uint64_t size_bytes = 0;
};

Result<Claim> ClaimDevice(const FlashOptions& options, size_t index,
                          const FlashEnvironment& environment) {
  const FlashDevice& wanted = options.devices[index];
  const FileDeviceOptions how{.create = !environment.existing_only,
                              .io_timeout = environment.io_timeout};
  WARMSTONE_ASSIGN_OR_RETURN(auto file, OpenFlashPath(wanted.path, how));
  FileDevice* const bottom = file.get();
  Claim claim{wanted.path, std::move(file), bottom, {}, wanted.size_bytes};
  if (environment.wrap_device) {
    claim.device = environment.wrap_device(std::move(claim.device), index);
  }
  claim.device = WithWatchdog(std::move(claim.device), environment.io_timeout);
  WARMSTONE_ASSIGN_OR_RETURN(claim.header, ReadHeader(*claim.device));
  if (claim.file->is_block_device()) {
    WARMSTONE_RETURN_IF_ERROR(CheckClaimed(*claim.device, claim.header));
    claim.size_bytes = std::min(claim.size_bytes, claim.file->size_bytes());
    if (claim.size_bytes < kMinFlashDeviceBytes) return ErrnoStatus(wanted.path, ENOSPC);
  }
  if (environment.existing_only && !claim.header.layout) {
    return Status(StatusCode::kNotFound, wanted.path + " holds no sound flash cache");
  }
  return claim;
}

std::optional<Checkpoint> ReadCheckpoint(Device& device, const Layout& layout, size_t area) {
  constexpr uint64_t kPieceBytes = 4 * kMiB;  // So that no call runs into the time limit.
  const uint64_t offset = layout.CheckpointOffset(area);
  std::string bytes(kPageBytes, '\0');
  if (!device.Read(offset, bytes).ok()) return std::nullopt;
  const std::optional<uint64_t> total_bytes = CheckpointBytes(bytes);
  if (!total_bytes || *total_bytes > layout.checkpoint_area_bytes()) return std::nullopt;
  while (bytes.size() < *total_bytes) {
    const size_t done = bytes.size();
    bytes.resize(std::min(*total_bytes, done + kPieceBytes));
    if (!device.Read(offset + done, std::span(bytes).subspan(done)).ok()) return std::nullopt;
  }
  return DecodeCheckpoint(bytes);
}

std::string RemarkOn(const DeviceHeader& header, const Layout& layout, uint64_t found_bytes) {
  if (header.ours && header.version != kFlashFormatVersion) {
    return "it had format version " + std::to_string(header.version);
  }
  if (!header.layout) return "its header was damaged";
  if (header.layout->region_bytes() != layout.region_bytes()) {
    return "its size was " + FormatSize(header.layout->size_bytes()) + " in regions of " +
           FormatSize(header.layout->region_bytes()) + ", which no longer suit";
  }
  if (*header.layout != layout) return "its size was " + FormatSize(header.layout->size_bytes());
  return found_bytes < layout.size_bytes() ? "it had been truncated" : "";
}

// Reads the checkpoints where the old size put them, gives the device its new size and header, and
// adds it to `opened`.
Status PutInService(Claim& claim, const Services& services, OpenedVolumes& opened) {
  const Layout layout(claim.size_bytes, opened.region_bytes);
  VolumeHistory history;
  const uint64_t found_bytes = claim.file->size_bytes();
  if (found_bytes > 0) {
    history.remark = RemarkOn(claim.header, layout, found_bytes);
    const Layout old = claim.header.layout.value_or(layout);
    for (size_t area = 0; area < kCheckpointAreas; ++area) {
      history.checkpoints[area] = ReadCheckpoint(*claim.device, old, area);
    }
    if (old.region_bytes() == layout.region_bytes()) {
      history.old_slot_count = std::min(old.slot_count(), layout.slot_count());
    }
  }
  if (!claim.file->is_block_device()) {
    WARMSTONE_RETURN_IF_ERROR(found_bytes == layout.size_bytes()
                                  ? CheckFileSizeLimit(claim.file->name(), found_bytes)
                                  : claim.file->Resize(layout.size_bytes()));
  }
  if (claim.header.layout != layout) {
    services.budget.CountUnreserved(kPageBytes);
    WARMSTONE_RETURN_IF_ERROR(claim.device->Write(0, EncodeHeader(layout)));
    services.monitor.NoteWritten(claim.path, kPageBytes);
  }
  opened.volumes.push_back(
      std::make_shared<Volume>(claim.path, std::move(claim.device), layout, services));
  opened.histories.push_back(std::move(history));
  return {};
}

// A path that is in use or foreign is the user's mistake. Anything else is the device's fault, and
// must not keep the data from being served.
Status GoOnWithout(const FlashOptions& options, const FlashEnvironment& environment,
                   const std::string& path, const Status& cause, Monitor& monitor) {
  if (options.required) return cause;
  if (environment.existing_only) {
    monitor.Log(LogLevel::kWarning, "going on without flash " + path + ": " + cause.message());
    return {};
  }
  if (cause.code() == StatusCode::kBusy || cause.code() == StatusCode::kAlreadyExists) return cause;
  monitor.io_errors.Add();
  monitor.LogError("flash " + path + " is unusable; RUNNING WITHOUT IT: " + cause.ToString());
  return {};
}

// The region size of the first device that has a sound header, unless it is too small to keep.
std::optional<uint32_t> CurrentRegionBytes(std::span<const Claim> claims, uint32_t least_bytes) {
  for (const Claim& claim : claims) {
    if (!claim.header.layout) continue;
    const uint32_t bytes = claim.header.layout->region_bytes();
    return bytes >= least_bytes ? std::optional(bytes) : std::nullopt;
  }
  return std::nullopt;
}

// Whether each device was last used at this size and in such regions. They then stay as they are,
// even if they were chosen for a larger device that has been dropped since.
bool AreUnchanged(const std::vector<Claim>& claims, uint32_t region_bytes) {
  return std::ranges::all_of(claims, [&](const Claim& claim) {
    const std::optional<Layout>& layout = claim.header.layout;
    return layout && layout->region_bytes() == region_bytes &&
           layout->size_bytes() == RoundDownToPage(claim.size_bytes);
  });
}

Status CheckRegionsSuit(const std::vector<FlashDevice>& devices, const OpenedVolumes& opened,
                        uint32_t least_region_bytes) {
  if (opened.volumes.empty()) return {};
  const uint32_t region_bytes = opened.region_bytes;
  const FlashDevice& added = devices.back();
  const bool too_small = added.size_bytes / 4 < region_bytes;
  if (!too_small && region_bytes >= least_region_bytes &&
      ChooseRegionBytes(devices, region_bytes) <= region_bytes) {
    return {};
  }
  return InvalidArgument("flash " + added.path + " cannot join flash that is in regions of " +
                         FormatSize(region_bytes) + ": it " +
                         (too_small ? "needs at least " + FormatSize(uint64_t{region_bytes} * 4)
                                    : std::string("would make too many of them for the index")) +
                         ". Reopening with it starts all flash afresh");
}

}  // namespace

Result<OpenedVolumes> OpenVolumes(const FlashOptions& options, const FlashEnvironment& environment,
                                  const Services& services, uint32_t least_region_bytes) {
  for (const FlashDevice& device : options.devices) {
    if (!environment.existing_only) WARMSTONE_RETURN_IF_ERROR(CheckFlashPath(device.path));
  }
  std::vector<Claim> claims;
  std::vector<FlashDevice> sizes = options.devices;
  for (size_t index = 0; index < options.devices.size(); ++index) {
    Result<Claim> claim = ClaimDevice(options, index, environment);
    if (!claim.ok()) {
      WARMSTONE_RETURN_IF_ERROR(
          GoOnWithout(options, environment, sizes[index].path, claim.status(), services.monitor));
      continue;
    }
    sizes[index].size_bytes = claim->size_bytes;
    claims.push_back(*std::move(claim));
  }

  const auto current_region_bytes = CurrentRegionBytes(claims, least_region_bytes);
  OpenedVolumes opened;
  opened.region_bytes = current_region_bytes && AreUnchanged(claims, *current_region_bytes)
                            ? *current_region_bytes
                            : ChooseRegionBytes(sizes, current_region_bytes);
  for (Claim& claim : claims) {
    const Status status = PutInService(claim, services, opened);
    if (status.ok()) continue;
    WARMSTONE_RETURN_IF_ERROR(
        GoOnWithout(options, environment, claim.path, status, services.monitor));
  }
  return opened;
}

Status OpenLastVolume(const FlashOptions& options, const FlashEnvironment& environment,
                      const Services& services, uint32_t least_region_bytes,
                      OpenedVolumes& opened) {
  std::vector<FlashDevice> sizes = options.devices;
  WARMSTONE_RETURN_IF_ERROR(CheckFlashPath(sizes.back().path));
  WARMSTONE_RETURN_IF_ERROR(CheckRegionsSuit(sizes, opened, least_region_bytes));
  WARMSTONE_ASSIGN_OR_RETURN(Claim claim, ClaimDevice(options, sizes.size() - 1, environment));
  sizes.back().size_bytes = claim.size_bytes;  // A block device may be smaller.
  WARMSTONE_RETURN_IF_ERROR(CheckRegionsSuit(sizes, opened, least_region_bytes));

  if (opened.volumes.empty()) {
    opened.region_bytes =
        ChooseRegionBytes(sizes, CurrentRegionBytes({&claim, 1}, least_region_bytes));
  }
  return PutInService(claim, services, opened);
}

}  // namespace warmstone
