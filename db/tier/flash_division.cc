#include "db/tier/flash_division.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "cache/flash_settings.h"
#include "cache/volume/flash_path.h"
#include "util/errors.h"

namespace warmstone {
namespace {

std::string ShareSuffix(uint64_t count) { return "-of-" + std::to_string(count); }

void DeleteIdleCache(const std::filesystem::path& directory) {
  const Result<std::unique_ptr<FileDevice>> locked = OpenFlashPath(directory, {.io_uring = false});
  if (!locked.ok() && locked.status().code() != StatusCode::kNotFound) return;
  std::error_code stays;
  std::filesystem::remove(directory / kFlashLabelName, stays);
  if (locked.ok()) std::filesystem::remove(directory / kFlashFileName, stays);
}

}  // namespace

Result<FlashOptions> ShareOfFlash(FlashOptions whole, uint64_t index, uint64_t count) {
  if (whole.mode == FlashMode::kVictim) {
    return InvalidArgument("flash setting mode: an unmodified program can only cache blocks");
  }
  whole.mode = FlashMode::kBlocks;
  if (count == 1) return whole;
  // 0 means the default, so a limit must not become that.
  const auto divide = [count](uint64_t& limit) {
    limit = limit == 0 ? 0 : std::max<uint64_t>(limit / count, 1);
  };
  divide(whole.index_memory_bytes);
  divide(whole.write_budget_bytes_per_second);
  const std::string name = "share-" + std::to_string(index + 1) + ShareSuffix(count);
  for (FlashDevice& device : whole.devices) {
    device = {device.path + "/" + name, device.size_bytes / count};
  }
  const Status valid = ValidateFlashOptions(whole);
  if (valid.ok()) return whole;
  return InvalidArgument("in each of " + std::to_string(count) + " processes: " + valid.message());
}

std::vector<std::string> ListSharesIn(const std::string& path) {
  namespace fs = std::filesystem;
  std::vector<std::string> shares;
  std::error_code unlisted;
  for (fs::directory_iterator entry(path, unlisted); !unlisted && entry != fs::directory_iterator();
       entry.increment(unlisted)) {
    std::error_code unknown;
    if (::fnmatch("share-[1-9]*-of-[1-9]*", entry->path().filename().c_str(), 0) == 0 &&
        fs::exists(entry->path() / kFlashFileName, unknown)) {
      shares.push_back(entry->path());
    }
  }
  std::ranges::sort(shares);
  return shares;
}

void DeleteOtherDivisions(const FlashOptions& whole, uint64_t count) {
  for (const FlashDevice& device : whole.devices) {
    std::error_code unknown;
    const auto undivided = std::filesystem::path(device.path) / kFlashFileName;
    if (count > 1 && std::filesystem::exists(undivided, unknown)) DeleteIdleCache(device.path);
    for (const std::string& share : ListSharesIn(device.path)) {
      if (share.ends_with(ShareSuffix(count))) continue;
      DeleteIdleCache(share);
      ::rmdir(share.c_str());
    }
  }
}

}  // namespace warmstone
