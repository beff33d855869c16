#include "db/refill/refiller.h"

#include <algorithm>
#include <chrono>
#include <span>
#include <string>
#include <utility>

#include "db/refill/block_refill.h"
#include "db/refill/hot_rows.h"
#include "db/refill/record_files.h"
#include "util/guard.h"

namespace warmstone {
namespace {

constexpr Duration kRefillerPeriod = std::chrono::milliseconds(100);
// So the record takes at most a twentieth of the time of the disk, the flash or a processor.
constexpr int kRestsPerRecordWrite = 19;
constexpr uint64_t kLeastPassBytes = kMiB;

// The entries that come back need about five bytes of index for every three of the record.
uint64_t MemoryForPass(const FlashCache& flash) {
  uint64_t free_bytes = 0;
  for (const DeviceCensus& device : flash.Census()) free_bytes += device.free_index_bytes;
  return std::max(free_bytes / 8 * 3, kLeastPassBytes);
}

// Loads as many of the parts as memory allows, and puts their entries back. Returns the others.
std::span<const HotPartName> RefillSomeParts(const RefillHost& host,
                                             std::span<const HotPartName> parts,
                                             uint64_t most_bytes, RefillRun& run) {
  std::vector<ListedBlock> blocks;
  HotRows rows;
  for (uint64_t bytes = 0; !parts.empty() && bytes < most_bytes && run.going();
       parts = parts.subspan(1)) {
    std::optional<HotPart> part = DecodeHotPart(ReadHotPart(host.directory, parts[0]).value_or(""));
    if (!part) {
      host.log(LogLevel::kWarning, host.directory + "/" + parts[0].FileName() +
                                       " cannot be read, so that part of the flash stays cold");
      continue;
    }
    if (!host.refill_rows) part->rows.clear();
    bytes += part->memory_bytes();
    blocks.insert(blocks.end(), part->blocks.begin(), part->blocks.end());
    rows.Add(*part);
  }
  run.NoteListed(blocks.size(), rows.size());
  RefillBlocks(host, std::move(blocks), run);
  if (rows.size() > 0 && run.going()) host.refill_rows(rows, run);
  return parts;
}

}  // namespace

Refiller::Refiller(RefillHost host) : host_(std::move(host)) {
  const bool is_due = !EmptyDevices(host_.flash().Census()).empty();
  ShowRunning(is_due);
  const Status started = Contained(
      [&] { return task_->Start("warmstone:hot", kRefillerPeriod, [this] { return Work(); }); });
  if (!started.ok()) {
    ShowRunning(false);
    host_.log(LogLevel::kWarning, "flash is neither recorded nor refilled: " + started.message());
  } else if (is_due) {
    task_->Wake();
  }
}

Refiller::~Refiller() {
  if (stamp_.inherited()) static_cast<void>(task_.release());  // Its thread is not here to join.
  Stop();
}

void Refiller::Stop() {
  if (stamp_.inherited()) return;
  stopping_ = true;
  const MutexLock lock(stop_mutex_);
  task_->Stop();
  ShowRunning(false);
}

void Refiller::Finish() {
  if (stamp_.inherited()) return;
  Stop();
  IgnoringExceptions([this] {
    const std::vector<DeviceCensus> devices = host_.flash().Census();
    const std::atomic<bool> never = false;
    if (EmptyDevices(devices).empty())
      recorder_.WriteWhatIsDue(devices, Recorder::Moment::kClosing, never);
  });
}

// A device's first part says that it needs no refill. So nothing is written while one is due.
bool Refiller::Work() {
  std::vector<DeviceCensus> devices = host_.flash().Census();
  const std::vector<uint64_t> empty = EmptyDevices(devices);
  ShowRunning(!empty.empty());
  if (!empty.empty()) {
    if (std::ranges::any_of(devices, &DeviceCensus::loading) || !Refill(devices, empty))
      return false;
    refilled_generations_.insert(refilled_generations_.end(), empty.begin(), empty.end());
    devices = host_.flash().Census();
    next_write_ = {};
  }
  const TimePoint start = SystemClock().Now();
  if (start >= next_write_) {
    recorder_.WriteWhatIsDue(devices, Recorder::Moment::kRoutine, stopping_);
    next_write_ = start + (SystemClock().Now() - start) * (kRestsPerRecordWrite + 1);
  }
  ShowRunning(false);
  return false;
}

std::vector<uint64_t> Refiller::EmptyDevices(Devices devices) const {
  std::vector<uint64_t> generations;
  for (const DeviceCensus& device : devices) {
    if (device.working && !recorder_.HasPartsOf(device) &&
        std::ranges::count(refilled_generations_, device.generation) == 0) {
      generations.push_back(device.generation);
    }
  }
  if (!generations.empty() && recorder_.Bequeathed(devices).empty()) generations.clear();
  return generations;
}

bool Refiller::Refill(Devices devices, const std::vector<uint64_t>& generations) {
  const ScopedValue in_background(ThisThreadReads().caller.bypasses_flash, true);
  const std::vector<HotPartName> parts = recorder_.Bequeathed(devices);
  RefillRun run(host_, stopping_, generations);
  if (run.going()) host_.log(LogLevel::kInfo, "refilling the flash of " + host_.directory);
  // Once for all, or misses that fill the index meanwhile would make ever more passes.
  const uint64_t pass_bytes = MemoryForPass(host_.flash());
  for (std::span<const HotPartName> rest = parts; !rest.empty() && run.going();) {
    rest = RefillSomeParts(host_, rest, pass_bytes, run);
  }
  if (run.state() == RefillRun::State::kInterrupted) return false;
  host_.log(LogLevel::kInfo, "the flash of " + host_.directory + " has been refilled with " +
                                 std::to_string(run.restored_entries()) + " entries");
  return true;
}

void Refiller::ShowRunning(bool running) {
  if (std::exchange(shows_running_, running) == running) return;
  std::atomic<uint64_t>& count = host_.flash().refill_progress().running;
  running ? ++count : --count;
}

}  // namespace warmstone
