#include "cache/flash_admin.h"

#include <algorithm>

#include "cache/flash_settings.h"
#include "cache/volume/flash_path.h"
#include "cache/volume/open_volume.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

struct OpenedPath {
  std::unique_ptr<FileDevice> file;
  DeviceHeader header;

  // Whatever is in a flash file is ours.
  Status CheckOurs() const {
    return file->is_block_device() ? CheckClaimed(*file, header) : Status();
  }
};

Result<OpenedPath> OpenPath(const std::string& path, const FileDeviceOptions& options) {
  WARMSTONE_ASSIGN_OR_RETURN(auto file, OpenFlashPath(path, options));
  WARMSTONE_ASSIGN_OR_RETURN(const DeviceHeader header, ReadHeader(*file));
  return OpenedPath{std::move(file), header};
}

Status WriteEmpty(FileDevice& file, const DeviceHeader& found, const Layout& layout) {
  if (file.is_block_device() && found.ours) {
    WARMSTONE_RETURN_IF_ERROR(WipeFlash(file));  // An earlier format was not encrypted.
  } else if (file.is_block_device()) {
    // An earlier owner's signature would later be taken for a new one. The first page goes last.
    WARMSTONE_RETURN_IF_ERROR(file.Zero(file.size_bytes() - kSignedEndBytes, kSignedEndBytes));
    WARMSTONE_RETURN_IF_ERROR(file.Zero(kPageBytes, kSignedEndBytes - kPageBytes));
    const std::string zeros(kPageBytes, '\0');
    for (uint32_t slot = 0; slot < layout.slot_count(); ++slot) {
      WARMSTONE_RETURN_IF_ERROR(file.Write(layout.SlotOffset(slot), zeros));
    }
  } else {
    WARMSTONE_RETURN_IF_ERROR(WipeFlash(file));
    WARMSTONE_RETURN_IF_ERROR(file.Resize(layout.size_bytes()));
  }
  WARMSTONE_RETURN_IF_ERROR(file.Write(0, EncodeHeader(layout)));
  return file.Sync();
}

}  // namespace

Result<FlashInfo> InspectFlash(const std::string& path) {
  WARMSTONE_ASSIGN_OR_RETURN(const OpenedPath opened, OpenPath(path, {.read_only = true}));
  WARMSTONE_RETURN_IF_ERROR(opened.CheckOurs());
  FlashInfo info;
  info.block_device = opened.file->is_block_device();
  info.format_version = opened.header.version;
  if (!opened.header.layout) return info;

  const Layout& layout = *opened.header.layout;
  info.sound = true;
  info.size_bytes = layout.size_bytes();
  info.region_bytes = layout.region_bytes();
  info.regions = layout.slot_count();
  for (uint32_t slot = 0; slot < layout.slot_count(); ++slot) {
    if (ReadRegionHeader(*opened.file, layout, slot)) ++info.regions_used;
  }
  const Checkpoints checkpoints = ReadCheckpoints(*opened.file, layout);
  if (const std::optional<Checkpoint>& newest = checkpoints[NewestOf(checkpoints)]) {
    info.entries_written = newest->totals.rows + newest->totals.blocks;
  }
  return info;
}

Result<bool> FormatFlash(const FlashDevice& device, bool force) {
  FlashOptions options{.devices = {device}};
  if (device.size_bytes != 0) WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  const Result<OpenedPath> opened = OpenPath(device.path, {.create = device.size_bytes != 0});
  if (opened.status().not_found() && device.size_bytes == 0) {
    return InvalidArgument("flash path " + Quote(device.path) + " needs a size");
  }
  if (!opened.ok()) return opened.status();
  Status ours = opened->CheckOurs();
  const bool yields_to_force =
      ours.code() == StatusCode::kAlreadyExists || ours.code() == StatusCode::kCorruption;
  if (!ours.ok() && !yields_to_force) return ours;
  if (ours.ok() && opened->header.layout) return false;

  uint64_t& size_bytes = options.devices[0].size_bytes;
  if (opened->file->is_block_device()) {
    size_bytes =
        std::min(size_bytes == 0 ? kMaxFlashDeviceBytes : size_bytes, opened->file->size_bytes());
  }
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  if (!ours.ok() && !force) {
    WARMSTONE_RETURN_IF_ERROR(opened->header.ours ? ours : CheckBlank(*opened->file));
  }
  const Layout layout(size_bytes, ChooseRegionBytes(size_bytes));
  WARMSTONE_RETURN_IF_ERROR(WriteEmpty(*opened->file, opened->header, layout));
  return true;
}

Status ClearFlash(const std::string& path) {
  WARMSTONE_ASSIGN_OR_RETURN(const OpenedPath opened, OpenPath(path, {}));
  WARMSTONE_RETURN_IF_ERROR(opened.CheckOurs());
  FileDevice& file = *opened.file;
  if (!file.is_block_device() && opened.header.layout) {
    return WriteEmpty(file, opened.header, *opened.header.layout);
  }
  WARMSTONE_RETURN_IF_ERROR(WipeFlash(file));
  return file.Sync();
}

}  // namespace warmstone
