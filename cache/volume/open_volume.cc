#include "cache/volume/open_volume.h"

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

// Flash of an earlier format was not encrypted, and a damaged header does not tell which it is.
bool MayHoldPlaintext(const Claim& claim, const Layout& layout) {
  constexpr uint32_t kSampledSlots = 16;
  if (claim.header.layout) return false;
  if (claim.header.ours && claim.header.version != kFlashFormatVersion) return true;
  for (uint32_t sample = 0; sample < kSampledSlots; ++sample) {
    const uint32_t slot = layout.slot_count() / kSampledSlots * sample;
    if (ReadRegionHeader(*claim.device, layout, slot)) return false;
  }
  return true;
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

// The present region size stays if the device's does, or else while it suits and the index can
// afford so many regions.
uint32_t RegionBytesFor(const Claim& claim, uint64_t most_regions) {
  const std::optional<Layout>& present = claim.header.layout;
  if (!present || claim.size_bytes / present->region_bytes() > most_regions) {
    return ChooseRegionBytes(claim.size_bytes);
  }
  return present->size_bytes() == RoundDownToPage(claim.size_bytes)
             ? present->region_bytes()
             : ChooseRegionBytes(claim.size_bytes, present->region_bytes());
}

// Reads the checkpoints, and gives the device its new size and header.
Result<OpenedVolume> PutInService(Claim& claim, const Services& services, uint64_t most_regions) {
  const Layout layout(claim.size_bytes, RegionBytesFor(claim, most_regions));
  OpenedVolume opened;
  FileDevice& file = *claim.file;
  if (file.size_bytes() > 0) {
    opened.remark = RemarkOn(claim.header, layout, file.size_bytes());
    const Layout old = claim.header.layout.value_or(layout);
    if (MayHoldPlaintext(claim, layout)) {
      WARMSTONE_RETURN_IF_ERROR(WipeFlash(file));
      WARMSTONE_RETURN_IF_ERROR(claim.device->Sync());
    } else if (old.region_bytes() == layout.region_bytes()) {
      opened.checkpoints = ReadCheckpoints(*claim.device, old);
      opened.old_slot_count = old.slot_count();
    }
  }
  if (!file.is_block_device()) {
    const uint64_t size_bytes = layout.size_bytes();
    WARMSTONE_RETURN_IF_ERROR(file.size_bytes() < size_bytes
                                  ? file.Resize(size_bytes)
                                  : CheckFileSizeLimit(file.name(), size_bytes));
    if (file.size_bytes() > size_bytes)
      opened.shrink = [&file, size_bytes] { return file.Resize(size_bytes); };
  }
  if (claim.header.layout != layout) {
    services.budget.CountUnreserved(kPageBytes);
    WARMSTONE_RETURN_IF_ERROR(claim.device->Write(0, EncodeHeader(layout)));
    services.monitor.NoteWritten(claim.path, kPageBytes);
  }
  opened.volume = std::make_unique<Volume>(claim.path, std::move(claim.device), layout, services);
  return opened;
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

}  // namespace

Checkpoints ReadCheckpoints(Device& device, const Layout& layout) {
  Checkpoints checkpoints;
  std::string bytes(kCheckpointAreaBytes, '\0');
  for (size_t area = 0; area < kCheckpointAreas; ++area) {
    if (device.size_bytes() < layout.SlotOffset(0) ||
        !device.Read(Layout::CheckpointOffset(area), bytes).ok()) {
      continue;
    }
    checkpoints[area] = DecodeCheckpoint(bytes, layout.region_bytes());
  }
  return checkpoints;
}

size_t NewestOf(const Checkpoints& checkpoints) {
  const auto& [first, second] = checkpoints;
  return second && (!first || second->sequence > first->sequence) ? 1 : 0;
}

std::optional<RegionHeader> ReadRegionHeader(Device& device, const Layout& layout, uint32_t slot) {
  std::string bytes(kRegionHeaderBytes, '\0');
  if (layout.SlotOffset(slot) + kPageBytes > device.size_bytes() ||
      !device.Read(layout.SlotOffset(slot), bytes).ok()) {
    return std::nullopt;
  }
  return DecodeRegionHeader(bytes, slot, layout.region_bytes());
}

Result<std::vector<OpenedVolume>> OpenVolumes(const FlashOptions& options, size_t first_device,
                                              const FlashEnvironment& environment,
                                              const Services& services, uint64_t most_regions) {
  for (const FlashDevice& device : std::span(options.devices).subspan(first_device)) {
    if (!environment.existing_only) WARMSTONE_RETURN_IF_ERROR(CheckFlashPath(device.path));
  }
  std::vector<Claim> claims;
  for (size_t index = first_device; index < options.devices.size(); ++index) {
    Result<Claim> claim = ClaimDevice(options, index, environment);
    if (claim.ok()) {
      claims.push_back(*std::move(claim));
      continue;
    }
    WARMSTONE_RETURN_IF_ERROR(GoOnWithout(options, environment, options.devices[index].path,
                                          claim.status(), services.monitor));
  }
  std::vector<OpenedVolume> volumes;
  for (Claim& claim : claims) {
    Result<OpenedVolume> opened = PutInService(claim, services, most_regions);
    if (opened.ok()) {
      volumes.push_back(*std::move(opened));
      continue;
    }
    WARMSTONE_RETURN_IF_ERROR(
        GoOnWithout(options, environment, claim.path, opened.status(), services.monitor));
  }
  return volumes;
}

}  // namespace warmstone
