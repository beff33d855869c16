#include "cache/flash_cache.h"

#include <atomic>
#include <utility>

#include "cache/device_names.h"
#include "cache/engine.h"
#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/gate.h"
#include "util/guard.h"
#include "util/mutex.h"
#include "util/units.h"

namespace warmstone {
namespace {

Status FlashClosed() { return {StatusCode::kClosed, "the flash cache has been closed"}; }

}  // namespace

// What lasts from Open() to destruction. An engine lasts only until Close() or a change of devices,
// so every use of it holds a pass.
struct FlashCache::State {
  State(FlashOptions flash_options, FlashEnvironment flash_environment)
      : options(std::move(flash_options)),
        environment(std::move(flash_environment)),
        monitor(environment.log),
        budget(options.write_budget_bytes_per_second, *environment.clock) {}

  uint64_t Hash(const EntryKey& key) const { return HashKey(key) & environment.hash_mask; }
  // To a forked child the flash is closed: its devices and rings are the parent's.
  Gate::Pass Enter() { return stamp.inherited() ? Gate::Pass() : gate.Enter(); }
  void NoteSizes();
  void ChangeDevices(Engine::Plan plan) REQUIRES(close_mutex);

  const ForkStamp stamp;
  const FlashOptions options;
  const FlashEnvironment environment;
  Monitor monitor;
  WriteBudget budget;
  DiskLatency disk_latency;
  DeviceNames names;

  // Shared, before they take their pass, by the calls that write or may wait long. So a pause of
  // the gate waits only for lookups and offers.
  SharedMutex change_mutex;
  Gate gate;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Engine> successor;  // While there is one, it gets every erase too.
  std::atomic<uint64_t> capacity_bytes = 0;
  std::atomic<size_t> max_entry_bytes = 0;
  std::optional<std::string> recovered_tag;

  Mutex close_mutex;
  FlashStatistics sizes_at_close GUARDED_BY(close_mutex);
};

void FlashCache::State::NoteSizes() {
  capacity_bytes = engine->capacity_bytes();
  max_entry_bytes = engine->intake().max_entry_bytes();
}

// No erase is lost on the way. One that ends before the second pause shows in the old engine when
// the successor catches up with it, and any later one goes to both.
void FlashCache::State::ChangeDevices(Engine::Plan plan) {
  const WriteLock no_writing(change_mutex);
  engine->intake().Close();
  { const Gate::Pause until_offers_have_ended(gate); }
  std::unique_ptr<Engine> other = engine->HandOver(std::move(plan));
  {
    const Gate::Pause pause(gate);
    successor = std::move(other);
  }
  successor->CatchUpWith(*engine);
  {
    const Gate::Pause pause(gate);
    other = std::exchange(engine, std::move(successor));
    NoteSizes();
  }
  if (const Status status = engine->StartThread(); !status.ok()) {
    monitor.LogError("flash takes little more until it is reopened: " + status.ToString());
  }
}

Result<std::shared_ptr<FlashCache>> FlashCache::Open(const FlashOptions& options,
                                                     FlashEnvironment environment) {
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions(options));
  auto state = std::make_unique<State>(options, std::move(environment));
  FlashOptions resolved = options;
  for (FlashDevice& device : resolved.devices) {
    const auto name = DeviceNames::Name::Of(device.path);
    device.path = name.resolved;
    state->names.Add(name);
  }
  const Services services{*state->environment.clock, state->monitor, state->budget,
                          state->disk_latency};
  auto engine = Engine::Open(resolved, state->environment, services);
  if (!engine.ok()) {
    Status failure = engine.status();
    for (const FlashDevice& device : resolved.devices) {
      failure = state->names.Find(device.path).Explain(failure);
    }
    return failure;
  }
  state->engine = *std::move(engine);
  state->NoteSizes();
  state->recovered_tag = state->engine->recovered_tag();
  return std::shared_ptr<FlashCache>(new FlashCache(std::move(state)), [](FlashCache* cache) {
    if (!cache->state_->stamp.inherited()) delete cache;
  });
}

FlashCache::FlashCache(std::unique_ptr<State> state) : state_(std::move(state)) {}

FlashCache::~FlashCache() { Close(); }

void FlashCache::Close() {
  if (state_->stamp.inherited()) return;
  const MutexLock lock(state_->close_mutex);
  if (!state_->engine) return;
  state_->gate.Close();
  FlashStatistics sizes;
  IgnoringExceptions([&] { state_->engine->AddSizesTo(sizes); });
  state_->sizes_at_close = std::move(sizes);
  state_->engine.reset();
}

bool FlashCache::closed() const { return state_->stamp.inherited() || state_->gate.closed(); }

bool FlashCache::Lookup(const EntryKey& key, std::string& value) {
  const Gate::Pass pass = state_->Enter();
  if (!pass) return false;
  Reader::Query query{.key = key, .hash = state_->Hash(key), .value = &value};
  state_->engine->reader().Lookup(query);
  return query.found;
}

void FlashCache::LookupBatch(std::span<LookupRequest> requests) {
  std::vector<Reader::Query> queries;
  queries.reserve(requests.size());
  for (LookupRequest& request : requests) {
    queries.push_back({request.key, state_->Hash(request.key), request.scanning, &request.value});
  }
  if (const Gate::Pass pass = state_->Enter()) state_->engine->reader().LookupBatch(queries);
  for (size_t i = 0; i < requests.size(); ++i) requests[i].found = queries[i].found;
}

bool FlashCache::MayContain(const EntryKey& key) const {
  const Gate::Pass pass = state_->Enter();
  return pass && state_->engine->index().Find(state_->Hash(key), key.kind);
}

bool FlashCache::HasBlock(const EntryKey& key, Priority priority) const {
  const Gate::Pass pass = state_->Enter();
  return pass && state_->engine->intake().CanServeBlock(state_->Hash(key), priority);
}

bool FlashCache::Touch(const EntryKey& key) {
  const Gate::Pass pass = state_->Enter();
  return pass && state_->engine->reader().Touch(state_->Hash(key), key.kind);
}

int FlashCache::Heat(const EntryKey& key) const {
  const Gate::Pass pass = state_->Enter();
  return pass ? state_->engine->reader().Heat(state_->Hash(key), key.kind) : 0;
}

bool FlashCache::Offer(const EntryKey& key, std::string_view value, const OfferOptions& options) {
  const Gate::Pass pass = state_->Enter();
  if (!pass) return false;
  const uint64_t hash = state_->Hash(key);
  if (state_->successor && key.kind == EntryKind::kRow)
    state_->successor->index().Erase(hash, key.kind);
  return state_->engine->intake().Offer(key, hash, value, options);
}

bool FlashCache::Erase(const EntryKey& key) {
  const Gate::Pass pass = state_->Enter();
  if (!pass) return false;
  const uint64_t hash = state_->Hash(key);
  if (state_->successor) state_->successor->index().Erase(hash, key.kind);
  return state_->engine->index().Erase(hash, key.kind);
}

void FlashCache::EraseGroup(uint32_t group) {
  const Gate::Pass pass = state_->Enter();
  if (!pass) return;
  for (Engine* const engine : {state_->engine.get(), state_->successor.get()}) {
    if (engine == nullptr) continue;
    for (Region& region : engine->index().regions()) region.KillGroup(group);
  }
  state_->engine->WakeWriter();
}

uint32_t FlashCache::turnover() const {
  const Gate::Pass pass = state_->Enter();
  return pass ? state_->engine->intake().turnover() : 0;
}

void FlashCache::NoteDiskRead(Duration latency, size_t bytes, bool direct) {
  state_->disk_latency.Note(latency, bytes, direct);
}

void FlashCache::Flush() {
  const ReadLock no_change(state_->change_mutex);
  if (const Gate::Pass pass = state_->Enter()) state_->engine->writer().Flush();
}

void FlashCache::RunBackgroundWork() {
  const ReadLock no_change(state_->change_mutex);
  const Gate::Pass pass = state_->Enter();
  while (pass && state_->engine->Work()) {
  }
}

const std::optional<std::string>& FlashCache::recovered_tag() const {
  return state_->recovered_tag;
}

void FlashCache::EraseAllRows() {
  const ReadLock no_change(state_->change_mutex);
  const Gate::Pass pass = state_->Enter();
  if (!pass) return;
  state_->engine->writer().KillAllRows();
  state_->engine->WakeWriter();
}

bool FlashCache::CheckpointDue() const {
  const Gate::Pass pass = state_->Enter();
  return pass && state_->engine->checkpointer().Due();
}

bool FlashCache::TakeCheckpoint(const std::function<std::optional<std::string>()>& make_tag) {
  const ReadLock no_change(state_->change_mutex);
  const Gate::Pass pass = state_->Enter();
  return pass && state_->engine->checkpointer().TakeCheckpoint(make_tag);
}

Status FlashCache::SetWriteBudget(uint64_t bytes_per_second) {
  const MutexLock lock(state_->close_mutex);
  if (!state_->engine) return FlashClosed();
  if (bytes_per_second == state_->budget.bytes_per_second()) return {};
  state_->engine->writer().Flush();
  state_->budget.SetRate(bytes_per_second);
  state_->engine->WakeWriter();
  state_->monitor.Log(
      LogLevel::kInfo,
      "the flash write budget is now " +
          (bytes_per_second == 0 ? "unlimited" : FormatSize(bytes_per_second) + "/s"));
  return {};
}

Status FlashCache::AddDevice(const FlashDevice& device) {
  const MutexLock lock(state_->close_mutex);
  if (!state_->engine) return FlashClosed();
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions({.devices = {device}}));
  const auto name = DeviceNames::Name::Of(device.path);
  Result<Engine::Plan> plan = state_->engine->PlanToAddDevice({name.resolved, device.size_bytes});
  if (!plan.ok()) return name.Explain(plan.status());
  state_->names.Add(name);
  state_->ChangeDevices(*std::move(plan));
  state_->monitor.Log(LogLevel::kInfo, "flash " + device.path + " has been added");
  return {};
}

Status FlashCache::DropDevice(const std::string& path) {
  const MutexLock lock(state_->close_mutex);
  if (!state_->engine) return FlashClosed();
  const DeviceNames::Name name{.given = path, .resolved = state_->names.Resolve(path)};
  Result<Engine::Plan> plan = state_->engine->PlanToDropDevice(name.resolved);
  if (!plan.ok()) return name.Explain(plan.status());
  state_->ChangeDevices(*std::move(plan));
  state_->names.Remove(name.resolved);
  state_->monitor.Log(LogLevel::kInfo, "flash " + path + " has been dropped");
  return {};
}

std::vector<FlashDevice> FlashCache::devices() const {
  const Gate::Pass pass = state_->Enter();
  return pass ? state_->engine->options().devices : std::vector<FlashDevice>();
}

FlashOptions FlashCache::OptionsToReopen() const {
  const MutexLock lock(state_->close_mutex);
  FlashOptions options = state_->options;
  options.write_budget_bytes_per_second = state_->budget.bytes_per_second();
  options.devices = devices();
  for (FlashDevice& device : options.devices) device.path = state_->names.Find(device.path).lasting;
  return options;
}

const FlashOptions& FlashCache::options() const { return state_->options; }

uint64_t FlashCache::capacity_bytes() const { return state_->capacity_bytes; }

uint64_t FlashCache::used_bytes() const {
  const Gate::Pass pass = state_->Enter();
  return pass ? state_->engine->index().live_bytes() : 0;
}

size_t FlashCache::max_entry_bytes() const { return state_->max_entry_bytes; }

Latencies FlashCache::GetReadLatencies() const {
  Latencies latencies;
  state_->monitor.read_latencies.AddTo(latencies);
  return latencies;
}

FlashStatistics FlashCache::GetStatistics() const {
  FlashStatistics statistics;
  if (const Gate::Pass pass = state_->Enter()) {
    state_->engine->AddSizesTo(statistics);
  } else if (!state_->stamp.inherited()) {
    const MutexLock lock(state_->close_mutex);
    statistics = state_->sizes_at_close;
  }
  state_->monitor.AddCountsTo(statistics);
  for (FlashDeviceStatistics& device : statistics.by_device) {
    device.path = state_->names.Find(device.path).given;
  }
  return statistics;
}

}  // namespace warmstone
