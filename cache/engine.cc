#include "cache/engine.h"

#include <cassert>
#include <unordered_map>

#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr Duration kIdlePeriod = std::chrono::milliseconds(100);
constexpr Duration kLongestWaitForBuffer = std::chrono::milliseconds(200);

// Of index_memory, admission has a third and the index the rest.
uint64_t SketchLimitBytes(const FlashOptions& options) { return IndexMemoryBytes(options) / 3; }

// A region may also be in a write buffer with no slot yet, or orphaned with none any more.
uint32_t RegionCount(uint64_t slot_count, uint32_t region_bytes) {
  return static_cast<uint32_t>(slot_count) + WriteBuffers::CountFor(region_bytes) +
         Evictor::MaxOrphansFor(slot_count);
}

uint64_t LeastIndexMemoryBytes(const FlashOptions& options, uint32_t region_bytes) {
  const uint64_t slot_count = TotalFlashBytes(options) / region_bytes;
  return Index::FixedBytes(RegionCount(slot_count, region_bytes)) * 2;
}

// Flash that has grown keeps its small regions only while the index can afford so many.
uint32_t LeastRegionBytes(const FlashOptions& options) {
  uint32_t bytes = kMinRegionBytes;
  while (bytes < kMaxRegionBytes &&
         LeastIndexMemoryBytes(options, bytes) > IndexMemoryBytes(options))
    bytes *= 2;
  return bytes;
}

// Judged before any device is touched.
Status CheckIndexMemory(const FlashOptions& options) {
  const uint64_t least_bytes =
      LeastIndexMemoryBytes(options, ChooseRegionBytes(options.devices, std::nullopt));
  if (IndexMemoryBytes(options) >= least_bytes) return {};
  return InvalidArgument("flash index_memory must be at least " + FormatSize(least_bytes) +
                         " for " + FormatSize(TotalFlashBytes(options)) + " of flash");
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::Open(const FlashOptions& options,
                                             const FlashEnvironment& environment,
                                             const Services& services) {
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  WARMSTONE_RETURN_IF_ERROR(CheckIndexMemory(options));
  WARMSTONE_ASSIGN_OR_RETURN(
      auto opened, OpenVolumes(options, environment, services, LeastRegionBytes(options)));
  std::unique_ptr<Engine> engine(new Engine(options, environment, services, std::move(opened)));
  WARMSTONE_RETURN_IF_ERROR(engine->StartThread());
  return engine;
}

Engine::Engine(const FlashOptions& options, const FlashEnvironment& environment,
               const Services& services, OpenedVolumes opened)
    : options_(options),
      environment_(environment),
      services_(services),
      opened_(std::move(opened)),
      slot_count_(SlotCount(opened_.volumes)),
      capacity_bytes_(slot_count_ * opened_.region_bytes),
      index_(RegionCount(slot_count_, opened_.region_bytes), opened_.region_bytes,
             IndexMemoryBytes(options) - SketchLimitBytes(options)),
      recovered_(Recover(opened_, environment.owner_caches_rows, index_, services.monitor)),
      appraiser_({capacity_bytes_, index_.max_entries(), SketchLimitBytes(options)},
                 index_.contents()),
      // The clock starts late enough that recovered regions, opened at 0, count as old.
      buffers_(index_, recovered_, opened_.region_bytes, capacity_bytes_, [this] { WakeWriter(); }),
      writer_(opened_, recovered_, index_, buffers_, services, Evictor::MaxOrphansFor(slot_count_)),
      checkpointer_(opened_.volumes, recovered_, writer_, buffers_, services, capacity_bytes_),
      reader_(opened_.volumes, index_, buffers_, appraiser_, services),
      intake_({opened_.volumes, index_, buffers_, writer_, appraiser_, options.admission,
               [this] { return WaitForBuffer(); }},
              services, opened_.region_bytes) {
  // Both may be large, and have served.
  opened_.histories = std::vector<VolumeHistory>(opened_.volumes.size());
  recovered_.free_slots = std::vector<SlotAddress>();
  assert(index_.TotalsMatchRegions());
}

Engine::~Engine() {
  background_.Stop();
  assert(index_.TotalsMatchRegions());
  if (handed_over_) return;
  // Without the memory for this, the next open finds the flash as after a crash.
  IgnoringExceptions(
      [this] { environment_.owner_caches_rows ? writer_.Flush() : CheckpointWithoutRows(); });
}

Result<EnginePlan> Engine::PlanToAddDevice(const FlashDevice& device) const {
  EnginePlan plan{options_, opened_};
  plan.options.devices.push_back(device);
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(plan.options));
  WARMSTONE_RETURN_IF_ERROR(CheckIndexMemory(plan.options));
  WARMSTONE_RETURN_IF_ERROR(OpenLastVolume(plan.options, environment_, services_,
                                           LeastRegionBytes(plan.options), plan.opened));
  return plan;
}

Result<EnginePlan> Engine::PlanToDropDevice(const std::string& path) const {
  EnginePlan plan{options_, opened_};
  const auto is_dropped = [&path](const FlashDevice& device) { return device.path == path; };
  if (std::erase_if(plan.options.devices, is_dropped) == 0) {
    return Status(StatusCode::kNotFound, Quote(path) + " is none of the flash devices");
  }
  std::erase_if(plan.opened.volumes,
                [&path](const auto& volume) { return volume->path() == path; });
  plan.opened.histories.resize(plan.opened.volumes.size());
  return plan;
}

std::unique_ptr<Engine> Engine::HandOver(EnginePlan plan) {
  background_.Stop();
  checkpointer_.HandOver(plan.opened);
  handed_over_ = true;
  services_.budget.ForgetReservations();  // Of what the flush could not write.
  return std::unique_ptr<Engine>(
      new Engine(plan.options, environment_, services_, std::move(plan.opened)));
}

void Engine::CatchUpWith(Engine& predecessor) {
  std::unordered_map<uint64_t, Region*> by_stamp;
  for (Region& region : index_.regions()) {
    if (region.slot()) by_stamp[region.identity().stamp] = &region;
  }
  for (const Region& former : predecessor.index_.regions()) {
    const RegionStates states = former.WrittenStates();
    const auto found = by_stamp.find(states.stamp);
    if (found == by_stamp.end()) continue;
    for (uint32_t ordinal = 0; ordinal < states.count; ++ordinal) {
      if (states.At(ordinal) == kDead) found->second->Kill(ordinal);
    }
  }
}

Status Engine::StartThread() {
  if (!environment_.background_thread || opened_.volumes.empty()) return {};
  return background_.Start("warmstone:flash", kIdlePeriod, [this] { return Work(); });
}

bool Engine::Work() {
  for (const auto& volume : opened_.volumes) volume->Probe();
  if (!environment_.owner_caches_rows && checkpointer_.Due()) CheckpointWithoutRows();
  const bool stepped = writer_.Step();
  writer_.Survey();
  return stepped;
}

void Engine::AddSizesTo(FlashStatistics& statistics) const {
  statistics.entries = index_.contents().entries;
  statistics.rows = index_.rows();
  statistics.used_bytes = index_.live_bytes();
  statistics.capacity_bytes = capacity_bytes_;
  statistics.index_bytes = index_.memory_bytes();
  statistics.admission_bytes = appraiser_.sketch().memory_bytes();
  statistics.buffer_bytes = buffers_.memory_bytes();
  statistics.devices = options_.devices.size();
  for (const auto& volume : opened_.volumes) {
    if (volume->writable()) ++statistics.devices_working;
    const Layout& layout = volume->layout();
    statistics.by_device.push_back(
        {.path = volume->path(),
         .working = volume->writable() ? 1U : 0U,
         .capacity_bytes = uint64_t{layout.slot_count()} * layout.region_bytes()});
  }
}

bool Engine::WaitForBuffer() {
  if (environment_.background_thread) return buffers_.WaitForBuffer(kLongestWaitForBuffer);
  while (writer_.Step()) {
  }
  return true;
}

}  // namespace warmstone
