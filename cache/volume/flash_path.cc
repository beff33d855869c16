#include "cache/volume/flash_path.h"

#include <sys/stat.h>

#include <filesystem>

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
    if (name != "lost+found") return Foreign(path, "holds " + Quote(name));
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
  std::string page(kPageBytes, '\0');
  WARMSTONE_RETURN_IF_ERROR(device.Read(0, page));
  return DecodeHeader(page);
}

}  // namespace warmstone
