#include "db/refill/recorder.h"

#include <algorithm>
#include <utility>

#include "db/refill/record_files.h"

namespace warmstone {
namespace {

constexpr uint64_t kFlashBytesPerPart = 256 * kMiB;
constexpr uint64_t kFlashBytesPerRecordByte = 50;
constexpr uint64_t kLeastChangeBytes = 64 * kKiB;
constexpr uint64_t kMostBytesListedAtClose = 32 * kMiB;

uint64_t PartCountOf(const DeviceCensus& device) {
  return device.capacity_bytes / kFlashBytesPerPart + 1;
}

// How much is admitted between two writes, as a divisor of what a part holds. A full cache swaps
// entries that barely earn their place, so its record can lag further than that of a filling one.
uint64_t ChangeDivisor(const DeviceCensus& device, Recorder::Moment moment) {
  if (moment == Recorder::Moment::kClosing) return 16;
  return device.has_room ? 8 : 4;
}

}  // namespace

Recorder::Recorder(const RefillHost& host) : host_(host), parts_(ListHotParts(host.directory)) {}

std::vector<HotPartName> Recorder::Bequeathed(Devices devices) const {
  std::vector<HotPartName> parts = parts_;
  std::erase_if(parts, [&](const HotPartName& part) {
    return std::ranges::count(devices, part.generation, &DeviceCensus::generation) > 0;
  });
  return parts;
}

bool Recorder::HasPartsOf(const DeviceCensus& device) const {
  return std::ranges::count(parts_, device.generation, &HotPartName::generation) > 0;
}

bool Recorder::WriteWhatIsDue(Devices devices, Moment moment, const std::atomic<bool>& stop) {
  std::vector<HotPartName> bequeathed = Bequeathed(devices);
  const bool was_complete = IsComplete(devices);
  bool wrote = false;
  for (const DeviceCensus& device : devices) {
    const std::optional<uint64_t> number = DuePart(device, moment, !bequeathed.empty());
    if (!number || !Write(device, *number, stop)) continue;
    wrote = true;
    // Flash may be lost again before all parts are written, and generations must not pile up.
    if (!was_complete) {
      std::vector<HotPartName> succeeded = Bequeathed(devices);
      std::erase_if(succeeded, [&](const HotPartName& part) { return part.number != *number; });
      Delete(succeeded);
    }
  }
  bequeathed = Bequeathed(devices);
  if (!wrote || bequeathed.empty() || !IsComplete(devices)) return wrote;
  // A device that was only dropped, or is missing, may yet be replaced. So its parts go slowly.
  if (was_complete) bequeathed.resize(1);
  if (!was_complete || devices.size() == host_.flash().devices().size()) Delete(bequeathed);
  return true;
}

// The oldest. `succeeds` says that bequeathed parts wait for the missing ones.
std::optional<uint64_t> Recorder::DuePart(const DeviceCensus& device, Moment moment,
                                          bool succeeds) const {
  const uint64_t part_bytes = device.used_bytes / PartCountOf(device);
  if (!device.working || device.loading ||
      (moment == Moment::kClosing && part_bytes > kMostBytesListedAtClose)) {
    return std::nullopt;
  }
  // A crash may have set the device's count back.
  const auto age_bytes = [&](uint64_t then_bytes) {
    return std::max(then_bytes, device.admitted_bytes) -
           std::min(then_bytes, device.admitted_bytes);
  };
  constexpr uint64_t kMissing = UINT64_MAX;
  std::vector<uint64_t> ages(PartCountOf(device), kMissing);
  for (const HotPartName& part : parts_) {
    if (part.generation == device.generation && part.number < ages.size())
      ages[part.number] = std::min(ages[part.number], age_bytes(part.admitted_bytes));
  }
  const auto oldest = std::ranges::max_element(ages);
  const uint64_t change_bytes = std::min(std::ranges::min(ages), device.admitted_bytes);
  const bool due =
      change_bytes >= std::max(part_bytes / ChangeDivisor(device, moment), kLeastChangeBytes) ||
      (succeeds && *oldest == kMissing);
  return due ? std::optional(static_cast<uint64_t>(oldest - ages.begin())) : std::nullopt;
}

// A device among several fills only a range of its row shards, so a part takes every so many.
std::optional<std::string> Recorder::Encode(const DeviceCensus& device, uint64_t number,
                                            const std::atomic<bool>& stop) const {
  const uint64_t count = PartCountOf(device);
  const auto list = [&](uint64_t shard_number) {
    return stop ? std::nullopt
                : host_.flash().ListShard(device.generation, static_cast<uint32_t>(shard_number));
  };
  std::vector<ListedBlock> blocks;
  for (uint64_t shard = number; shard < device.block_shards; shard += count) {
    const std::optional<ShardListing> listing = list(device.row_shards + shard);
    if (!listing) return std::nullopt;
    // Other databases may share the flash.
    std::optional<std::pair<uint32_t, bool>> last_group;
    for (const ListedBlock& block : listing->blocks) {
      if (!last_group || last_group->first != block.group) {
        last_group = {block.group, host_.blocks.cache->registry().HasGroupUnder(
                                       block.group, host_.table_prefix)};
      }
      if (last_group->second) blocks.push_back(block);
    }
  }
  // Parts differ a little, and the cache goes on filling.
  const uint64_t expected_rows = device.rows / count * 33 / 32;
  const bool has_rows = device.rows > 0 && !host_.row_blinding.empty();
  HotPartEncoder encoder(device.capacity_bytes / count / kFlashBytesPerRecordByte,
                         std::move(blocks), has_rows ? host_.row_blinding : "", device.row_shards,
                         expected_rows);
  for (uint64_t shard = number; has_rows && shard < device.row_shards; shard += count) {
    std::optional<ShardListing> listing = list(shard);
    if (!listing) return std::nullopt;
    encoder.AddRows(static_cast<uint32_t>(shard), std::move(listing->rows));
  }
  return std::move(encoder).Finish();
}

bool Recorder::Write(const DeviceCensus& device, uint64_t number, const std::atomic<bool>& stop) {
  if (!host_.is_in_place()) return false;
  const std::optional<std::string> bytes = Encode(device, number, stop);
  if (!bytes || !host_.is_in_place()) return false;
  const HotPartName name{device.generation, number, device.admitted_bytes};
  const Status status = WriteHotPart(host_.directory, name, *bytes);
  if (!std::exchange(failing_, !status.ok()) && !status.ok()) {
    host_.log(LogLevel::kWarning, "the record of what is hot was not saved: " + status.message());
  }
  if (!status.ok()) return false;
  std::erase(parts_, name);
  std::vector<HotPartName> replaced = parts_;
  std::erase_if(replaced, [&](const HotPartName& part) {
    return part.generation != device.generation ||
           (part.number != number && part.number < PartCountOf(device));
  });
  parts_.push_back(name);
  Delete(replaced);
  return true;
}

bool Recorder::IsComplete(Devices devices) const {
  return std::ranges::all_of(devices, [this](const DeviceCensus& device) {
    std::vector<bool> present(PartCountOf(device));
    for (const HotPartName& part : parts_) {
      if (part.generation == device.generation && part.number < present.size())
        present[part.number] = true;
    }
    return std::find(present.begin(), present.end(), false) == present.end();
  });
}

void Recorder::Delete(const std::vector<HotPartName>& doomed) {
  for (const HotPartName& name : doomed) {
    DeleteHotPart(host_.directory, name);
    std::erase(parts_, name);
  }
}

}  // namespace warmstone
