// What FlashCache does as a whole, and with its devices. flash_entries.cc has the rest.
#include "cache/flash_cache.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "cache/engine.h"
#include "cache/flash_settings.h"
#include "cache/memory_shares.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/random.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr Duration kSealerPeriod = std::chrono::milliseconds(100);

Status FlashClosed() { return {StatusCode::kClosed, "the flash cache has been closed"}; }

// A crash can leave the newest checkpoint on only some of the devices, so this is the newest of
// those that the most devices have.
const Checkpoint* ChooseCheckpoint(const std::vector<OpenedVolume>& volumes) {
  std::map<uint64_t, int> copies;
  const Checkpoint* best = nullptr;
  const auto rank = [&copies](const Checkpoint& checkpoint) {
    return std::pair(copies[checkpoint.id], checkpoint.sequence);
  };
  for (const OpenedVolume& opened : volumes) {
    for (const std::optional<Checkpoint>& checkpoint : opened.checkpoints) {
      if (!checkpoint) continue;
      ++copies[checkpoint->id];
      if (best == nullptr || rank(*checkpoint) > rank(*best)) best = &*checkpoint;
    }
  }
  return best;
}

}  // namespace

FlashCache::FlashCache(FlashOptions options, FlashEnvironment environment)
    : options_(std::move(options)),
      environment_(std::move(environment)),
      monitor_(environment_.log),
      budget_(options_.write_budget_bytes_per_second, *environment_.clock) {}

FlashCache::~FlashCache() { Close(); }

Result<std::shared_ptr<FlashCache>> FlashCache::Open(const FlashOptions& options,
                                                     FlashEnvironment environment) {
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  WARMSTONE_RETURN_IF_ERROR(CheckCiphers());
  const auto destroy = [](FlashCache* doomed) {
    if (!doomed->stamp_.inherited()) delete doomed;
  };
  std::shared_ptr<FlashCache> cache(new FlashCache(options, std::move(environment)), destroy);
  const MutexLock lock(cache->close_mutex_);
  WARMSTONE_RETURN_IF_ERROR(cache->AddDevices(options.devices, /*at_open=*/true));
  if (cache->environment_.background_thread) {
    WARMSTONE_RETURN_IF_ERROR(
        cache->sealer_.Start("warmstone:seal", kSealerPeriod, [&opened = *cache] {
          opened.FinishOffers();
          return false;
        }));
  }
  return cache;
}

// A device that comes later is in no checkpoint of the present ones, and so its rows may be stale.
Status FlashCache::AddDevices(const std::vector<FlashDevice>& devices, bool at_open) {
  FlashOptions all = options_;
  all.devices = devices_;
  all.required = all.required || !at_open;
  std::vector<DeviceNames::Name> names;
  for (const FlashDevice& device : devices) {
    all.devices.push_back(
        {names.emplace_back(DeviceNames::Name::Of(device.path)).resolved, device.size_bytes});
  }
  const auto explain = [&names](Status failure) {
    for (const DeviceNames::Name& name : names) failure = name.Explain(failure);
    return failure;
  };
  if (const Status status = ValidateFlashOptions(all); !status.ok()) return explain(status);
  WARMSTONE_RETURN_IF_ERROR(CheckIndexMemory(all));
  const Services services{*environment_.clock, monitor_, budget_, disk_latency_};
  auto volumes =
      OpenVolumes(all, devices_.size(), environment_, services, MostRegionsPerDevice(all));
  if (!volumes.ok()) return explain(volumes.status());

  std::optional<uint64_t> rows_from_id;
  const Checkpoint* const chosen = ChooseCheckpoint(*volumes);
  if (at_open && environment_.owner_caches_rows && chosen != nullptr && !chosen->tag.empty()) {
    recovered_tag_ = chosen->tag;
    rows_from_id = chosen->id;
  }
  uint64_t cache_bytes = capacity_bytes_;
  for (const OpenedVolume& opened : *volumes)
    cache_bytes += opened.volume->layout().capacity_bytes();
  std::vector<std::unique_ptr<Engine>> added;
  for (OpenedVolume& opened : *volumes) {
    const MemoryShare memory =
        ShareOfMemory(all, opened.volume->layout().capacity_bytes(), cache_bytes);
    const Engine::Setup setup{
        options_.admission, {cache_bytes, memory.index_bytes}, memory.sketch_bytes, rows_from_id};
    WARMSTONE_ASSIGN_OR_RETURN(added.emplace_back(),
                               Engine::Open(std::move(opened), setup, environment_, services));
  }

  for (const DeviceNames::Name& name : names) names_.Add(name);
  const WriteLock no_writing(change_mutex_);
  const Gate::Pause pause(gate_);
  std::ranges::move(added, std::back_inserter(engines_));
  Rebalance(std::move(all));
  return {};
}

void FlashCache::Rebalance(FlashOptions all) {
  uint64_t cache_bytes = 0;
  uint64_t sketch_bytes = 0;
  uint32_t region_bytes = engines_.empty() ? kMinRegionBytes : kMaxRegionBytes;
  for (const auto& engine : engines_) {
    cache_bytes += engine->volume().layout().capacity_bytes();
    sketch_bytes += engine->sketch_limit_bytes();
    region_bytes = std::min(region_bytes, engine->volume().layout().region_bytes());
  }
  for (const auto& engine : engines_) {
    const uint64_t device_bytes = engine->volume().layout().capacity_bytes();
    engine->index().SetShare(
        {cache_bytes, ShareOfMemory(all, device_bytes, cache_bytes, sketch_bytes).index_bytes});
  }
  capacity_bytes_ = cache_bytes;
  max_entry_bytes_ = MaxEntryBytes(region_bytes);
  devices_ = std::move(all.devices);
}

void FlashCache::Close() {
  if (stamp_.inherited()) return;
  const MutexLock lock(close_mutex_);
  if (gate_.closed()) return;
  sealer_.Stop();
  FinishOffers();
  gate_.Close();
  FlashStatistics sizes;
  IgnoringExceptions([&] { sizes = Sizes(); });
  sizes_at_close_ = std::move(sizes);
  engines_.clear();
}

uint32_t FlashCache::turnover() const {
  const Gate::Pass pass = Enter();
  if (!pass) return 0;
  uint32_t turnover = 0;
  for (const auto& engine : engines_) turnover = std::max(turnover, engine->intake().turnover());
  return turnover;
}

double FlashCache::rent() const {
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return 0;
  double sum = 0;
  for (const auto& engine : engines_) sum += engine->appraiser().rent();
  return sum / static_cast<double>(engines_.size());
}

template <typename Work>
void FlashCache::WorkOnEngines(const Work& work) {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  if (!pass) return;
  backlog_.FinishAll();
  for (const auto& engine : engines_) work(*engine);
}

std::vector<DeviceCensus> FlashCache::Census() const {
  std::vector<DeviceCensus> devices;
  if (const Gate::Pass pass = Enter()) {
    for (const auto& engine : engines_) devices.push_back(engine->Census());
  }
  return devices;
}

std::optional<ShardListing> FlashCache::ListShard(uint64_t generation, uint32_t shard_number) {
  std::optional<ShardListing> listing;
  WorkOnEngines([&](Engine& engine) {
    if (engine.Census().generation != generation) return;
    listing = engine.lister().List(shard_number);
    if (!engine.takes_entries()) listing.reset();
  });
  return listing;
}

void FlashCache::Flush() {
  WorkOnEngines([](Engine& engine) { engine.Flush(); });
}

void FlashCache::RunBackgroundWork(uint64_t most_steps) {
  WorkOnEngines([most_steps](Engine& engine) {
    for (uint64_t step = 0; step < most_steps && engine.Work();) ++step;
  });
}

void FlashCache::EraseAllRows() {
  WorkOnEngines([](Engine& engine) { engine.EraseAllRows(); });
}

bool FlashCache::CheckpointDue() const {
  const Gate::Pass pass = Enter();
  return pass && std::ranges::any_of(engines_, &Engine::CheckpointDue);
}

bool FlashCache::TakeCheckpoint(const std::function<std::optional<std::string>()>& make_tag,
                                CheckpointKind kind) {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  backlog_.FinishAll();
  std::vector<std::unique_lock<std::mutex>> locks;
  uint64_t sequence = 0;
  for (const auto& engine : engines_) {
    locks.emplace_back(engine->checkpoint_mutex());
    sequence = std::max(sequence, engine->next_checkpoint_sequence());
  }
  // A flush of the database may be waiting, so the devices work side by side.
  const bool at_once = environment_.background_thread;
  std::vector<std::optional<Checkpoint>> checkpoints(engines_.size());
  RunEach("warmstone:flash", engines_.size(), at_once,
          [&](size_t i) { checkpoints[i] = engines_[i]->BeginCheckpoint(kind); });
  const std::optional<std::string> tag = make_tag();
  const uint64_t id = UniqueId64();
  std::atomic<bool> any_published = false;
  RunEach("warmstone:flash", engines_.size(), at_once, [&](size_t i) {
    std::optional<Checkpoint>& checkpoint = checkpoints[i];
    bool published = false;
    if (checkpoint && tag && tag->size() <= kMaxCheckpointTagBytes) {
      checkpoint->id = id;
      checkpoint->sequence = sequence;
      checkpoint->tag = *tag;
      published = engines_[i]->Publish(*checkpoint);
    }
    if (published) any_published = true;
    engines_[i]->EndCheckpoint(checkpoint, published);
  });
  return any_published;
}

Status FlashCache::SetWriteBudget(uint64_t bytes_per_second) {
  const MutexLock lock(close_mutex_);
  if (gate_.closed()) return FlashClosed();
  if (bytes_per_second == budget_.bytes_per_second()) return {};
  FinishOffers();
  for (const auto& engine : engines_) engine->WriteBuffered();
  budget_.SetRate(bytes_per_second);
  for (const auto& engine : engines_) engine->Wake();
  monitor_.Log(LogLevel::kInfo,
               "the flash write budget is now " +
                   (bytes_per_second == 0 ? "unlimited" : FormatSize(bytes_per_second) + "/s"));
  return {};
}

Status FlashCache::AddDevice(const FlashDevice& device) {
  const MutexLock lock(close_mutex_);
  if (gate_.closed()) return FlashClosed();
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions({.devices = {device}}));
  WARMSTONE_RETURN_IF_ERROR(AddDevices({device}, /*at_open=*/false));
  monitor_.Log(LogLevel::kInfo, "flash " + device.path + " has been added");
  return {};
}

Status FlashCache::DropDevice(const std::string& path) {
  const MutexLock lock(close_mutex_);
  if (gate_.closed()) return FlashClosed();
  const DeviceNames::Name name{.given = path, .resolved = names_.Resolve(path)};
  FlashOptions rest = options_;
  rest.devices = devices_;
  if (std::erase_if(rest.devices,
                    [&](const FlashDevice& device) { return device.path == name.resolved; }) == 0) {
    return name.Explain(
        {StatusCode::kNotFound, Quote(name.resolved) + " is none of the flash devices"});
  }
  std::unique_ptr<Engine> dropped;
  {
    const WriteLock no_writing(change_mutex_);
    const Gate::Pause pause(gate_);
    for (auto& engine : engines_) {
      if (engine->volume().path() == name.resolved) dropped = std::move(engine);
    }
    std::erase(engines_, nullptr);
    Rebalance(std::move(rest));
  }
  dropped.reset();
  names_.Remove(name.resolved);
  monitor_.Log(LogLevel::kInfo, "flash " + path + " has been dropped");
  return {};
}

std::vector<FlashDevice> FlashCache::devices() const {
  const Gate::Pass pass = Enter();
  return pass ? devices_ : std::vector<FlashDevice>();
}

FlashOptions FlashCache::OptionsToReopen() const {
  const MutexLock lock(close_mutex_);
  FlashOptions options = options_;
  options.write_budget_bytes_per_second = budget_.bytes_per_second();
  options.devices = devices();
  for (FlashDevice& device : options.devices) device.path = names_.Find(device.path).lasting;
  return options;
}

uint64_t FlashCache::used_bytes() const {
  const Gate::Pass pass = Enter();
  if (!pass) return 0;
  uint64_t bytes = 0;
  for (const auto& engine : engines_) {
    const IndexTotals totals = engine->totals();
    bytes += totals.block_bytes + totals.row_bytes;
  }
  return bytes;
}

Latencies FlashCache::GetReadLatencies() const {
  Latencies latencies;
  monitor_.read_latencies.AddTo(latencies);
  return latencies;
}

FlashStatistics FlashCache::Sizes() const {
  FlashStatistics statistics;
  statistics.devices = devices_.size();
  for (const auto& engine : engines_) engine->AddSizesTo(statistics);
  return statistics;
}

FlashStatistics FlashCache::GetStatistics() const {
  FlashStatistics statistics;
  if (const Gate::Pass pass = Enter()) {
    backlog_.FinishAll();
    statistics = Sizes();
  } else if (!stamp_.inherited()) {
    const MutexLock lock(close_mutex_);
    statistics = sizes_at_close_;
  }
  monitor_.AddCountsTo(statistics);
  for (FlashDeviceStatistics& device : statistics.by_device) {
    device.path = names_.Find(device.path).given;
  }
  return statistics;
}

}  // namespace warmstone
