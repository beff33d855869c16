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
#include "util/hash.h"
#include "util/random.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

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
  gate_.Close();
  FlashStatistics sizes;
  IgnoringExceptions([&] { sizes = Sizes(); });
  sizes_at_close_ = std::move(sizes);
  engines_.clear();
}

EntryName FlashCache::NameOf(const EntryKey& key) const {
  const bool row = key.kind == EntryKind::kRow;
  uint64_t hash = row ? key.secret->Blind(key.bytes)[0] : key.hash.value_or(0);
  if (!row && !key.hash) hash = Hash64(key.bytes);
  return {key.kind, row ? 0 : key.group, hash & environment_.hash_mask};
}

// Each device admits a range of hashes in proportion to its size. It leaves that to the next if it
// does not work, or is full while the next is not. So every device is asked for an entry.
Engine& FlashCache::HomeOf(const EntryName& name) const {
  if (engines_.size() == 1) return *engines_.front();
  size_t home = 0;
  for (uint64_t place = HashToRange(name.hash, capacity_bytes_);; ++home) {
    const uint64_t device_bytes = engines_[home]->volume().layout().capacity_bytes();
    if (place < device_bytes) break;
    place -= device_bytes;
  }
  for (const bool must_have_room : {true, false}) {
    for (size_t step = 0; step < engines_.size(); ++step) {
      Engine& engine = *engines_[(home + step) % engines_.size()];
      if (engine.takes_entries() && (engine.has_flash_to_spare() || !must_have_room)) return engine;
    }
  }
  return *engines_[home];
}

bool FlashCache::Lookup(const EntryKey& key, std::string& value,
                        const std::optional<RowOfBlock>& row) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  Query query{.key = key, .name = NameOf(key), .value = &value, .row = row};
  if (!engines_.empty()) {
    Engine& home = HomeOf(query.name);
    home.reader().Lookup(query);
    for (const auto& engine : engines_) {
      if (engine.get() != &home) engine->reader().Lookup(query);
    }
  }
  Conclude(query);
  return query.found;
}

void FlashCache::LookupBatch(std::span<LookupRequest> requests) {
  for (LookupRequest& request : requests) request.found = false;
  const Gate::Pass pass = Enter();
  if (!pass) return;
  std::vector<Query> queries;
  queries.reserve(requests.size());
  for (LookupRequest& request : requests) {
    queries.push_back({.key = request.key,
                       .name = NameOf(request.key),
                       .value = &request.value,
                       .scanning = request.scanning});
  }
  for (const auto& engine : engines_) engine->reader().LookupBatch(queries);
  for (size_t i = 0; i < requests.size(); ++i) {
    Conclude(queries[i]);
    requests[i].found = queries[i].found;
  }
}

void FlashCache::Conclude(const Query& query) {
  if (query.found) {
    monitor_.hits.Add();
    if (query.key.kind == EntryKind::kRow) monitor_.row_hits.Add();
    return;
  }
  query.value->clear();
  if (query.bypassed) monitor_.bypassed.Add();
  monitor_.misses.Add();
}

bool FlashCache::MayContain(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = NameOf(key);
  return std::ranges::any_of(
      engines_, [&](const auto& engine) { return engine->index().Find(name).count > 0; });
}

bool FlashCache::HasBlock(const EntryKey& key, Priority priority) const {
  const Gate::Pass pass = Enter();
  return pass && CanServeBlock(NameOf(key), priority);
}

bool FlashCache::CanServeBlock(const EntryName& name, Priority priority) const {
  return std::ranges::any_of(
      engines_, [&](const auto& engine) { return engine->intake().CanServeBlock(name, priority); });
}

bool FlashCache::Touch(const EntryKey& key) {
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return false;
  const EntryName name = NameOf(key);
  for (const auto& engine : engines_) {
    if (engine->reader().Touch(name)) return true;
  }
  if (key.kind == EntryKind::kBlock) HomeOf(name).appraiser().AddHeat(name, 1);
  return false;
}

int FlashCache::Heat(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return 0;
  const EntryName name = NameOf(key);
  int heat = HomeOf(name).appraiser().Heat(name);
  for (const auto& engine : engines_) heat = std::max(heat, engine->reader().HeatOfState(name));
  return heat;
}

bool FlashCache::Offer(const EntryKey& key, std::string_view value, const OfferOptions& options) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = NameOf(key);
  if (key.kind == EntryKind::kBlock && CanServeBlock(name, options.priority)) return true;
  if (!Fits(key, value.size(), options)) return false;
  Intake& intake = HomeOf(name).intake();
  const ValueToSeal stored(value, options.compress);
  const std::optional<Admittance> verdict =
      intake.Judge(name, stored.sealed_bytes() - kSealedValueOverheadBytes, options);
  return verdict && intake.Take(key, name, stored, verdict->fate, options);
}

int FlashCache::OfferRow(const EntryKey& key, size_t expected_bytes,
                         const std::function<std::string()>& make_value,
                         const OfferOptions& options) {
  const Gate::Pass pass = Enter();
  if (!pass || !Fits(key, expected_bytes, options)) return 0;
  const EntryName name = NameOf(key);
  Intake& intake = HomeOf(name).intake();
  const std::optional<Admittance> verdict = intake.Judge(name, expected_bytes, options);
  if (!verdict) return 0;
  const std::string value = make_value();
  const bool taken = Fits(key, value.size(), options) &&
                     intake.Take(key, name, {value, /*compress=*/false}, verdict->fate, options);
  return taken ? std::max(verdict->worth, 1) : 0;
}

// Counts the refusal.
bool FlashCache::Fits(const EntryKey& key, size_t value_bytes, const OfferOptions& options) {
  if (engines_.empty()) {
    return !options.warming && Refuse(monitor_.dropped, options, &OfferAccount::dropped);
  }
  return key.bytes.size() + value_bytes <= max_entry_bytes_ ||
         Refuse(monitor_.refused_too_large, options, &OfferAccount::refused_too_large);
}

void FlashCache::Erase(const EntryKey& key, bool was_hot) {
  // So many are worth a wake-up. Fewer wait for the writer's next round.
  constexpr uint64_t kErasesPerWaking = 256;
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return;
  const EntryName name = NameOf(key);
  for (const auto& engine : engines_) {
    was_hot |= engine->index().Erase(name);
    if (name.hash % kErasesPerWaking == 0 && engine->index().commons().with_doubts.size() > 0)
      engine->Wake();
  }
  if (was_hot && key.kind == EntryKind::kRow) HomeOf(name).appraiser().NoteErasedRow(name.hash);
}

void FlashCache::EraseGroup(uint32_t group) {
  const Gate::Pass pass = Enter();
  if (!pass) return;
  for (const auto& engine : engines_) {
    engine->index().EraseGroup(group);
    engine->Wake();
  }
}

uint32_t FlashCache::turnover() const {
  const Gate::Pass pass = Enter();
  if (!pass) return 0;
  uint32_t turnover = 0;
  for (const auto& engine : engines_) turnover = std::max(turnover, engine->intake().turnover());
  return turnover;
}

template <typename Work>
void FlashCache::WorkOnEngines(const Work& work) {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  if (!pass) return;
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

bool FlashCache::HoldsRow(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = NameOf(key);
  return std::ranges::any_of(engines_,
                             [&](const auto& engine) { return engine->lister().HoldsRow(name); });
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
