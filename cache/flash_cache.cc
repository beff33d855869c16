#include "cache/flash_cache.h"

#include <utility>

#include "cache/engine.h"
#include "cache/flash_settings.h"
#include "util/errors.h"
#include "util/guard.h"
#include "util/units.h"

namespace warmstone {
namespace {

Status FlashClosed() { return {StatusCode::kClosed, "the flash cache has been closed"}; }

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
  const auto destroy = [](FlashCache* doomed) {
    if (!doomed->stamp_.inherited()) delete doomed;
  };
  std::shared_ptr<FlashCache> cache(new FlashCache(options, std::move(environment)), destroy);
  WARMSTONE_RETURN_IF_ERROR(cache->OpenEngine());
  return cache;
}

Status FlashCache::OpenEngine() {
  FlashOptions resolved = options_;
  for (FlashDevice& device : resolved.devices) {
    const auto name = DeviceNames::Name::Of(device.path);
    device.path = name.resolved;
    names_.Add(name);
  }
  auto engine =
      Engine::Open(resolved, environment_, {*environment_.clock, monitor_, budget_, disk_latency_});
  if (!engine.ok()) {
    Status failure = engine.status();
    for (const FlashDevice& device : resolved.devices) {
      failure = names_.Find(device.path).Explain(failure);
    }
    return failure;
  }
  engine_ = *std::move(engine);
  NoteSizes();
  recovered_tag_ = engine_->recovered_tag();
  return {};
}

void FlashCache::NoteSizes() {
  capacity_bytes_ = engine_->capacity_bytes();
  max_entry_bytes_ = engine_->intake().max_entry_bytes();
}

// No erase is lost on the way. One that ends before the second pause shows in the old engine when
// the successor catches up with it, and any later one goes to both.
void FlashCache::ChangeDevices(EnginePlan plan) {
  const WriteLock no_writing(change_mutex_);
  engine_->intake().Close();
  { const Gate::Pause until_offers_have_ended(gate_); }
  std::unique_ptr<Engine> other = engine_->HandOver(std::move(plan));
  {
    const Gate::Pause pause(gate_);
    successor_ = std::move(other);
  }
  successor_->CatchUpWith(*engine_);
  {
    const Gate::Pause pause(gate_);
    other = std::exchange(engine_, std::move(successor_));
    NoteSizes();
  }
  if (const Status status = engine_->StartThread(); !status.ok()) {
    monitor_.LogError("flash takes little more until it is reopened: " + status.ToString());
  }
}

void FlashCache::Close() {
  if (stamp_.inherited()) return;
  const MutexLock lock(close_mutex_);
  if (!engine_) return;
  gate_.Close();
  FlashStatistics sizes;
  IgnoringExceptions([&] { engine_->AddSizesTo(sizes); });
  sizes_at_close_ = std::move(sizes);
  engine_.reset();
}

uint64_t FlashCache::HashOf(const EntryKey& key) const {
  return HashKey(key) & environment_.hash_mask;
}

bool FlashCache::Lookup(const EntryKey& key, std::string& value) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  Reader::Query query{.key = key, .hash = HashOf(key), .value = &value};
  engine_->reader().Lookup(query);
  return query.found;
}

void FlashCache::LookupBatch(std::span<LookupRequest> requests) {
  std::vector<Reader::Query> queries;
  queries.reserve(requests.size());
  for (LookupRequest& request : requests) {
    queries.push_back({request.key, HashOf(request.key), request.scanning, &request.value});
  }
  if (const Gate::Pass pass = Enter()) engine_->reader().LookupBatch(queries);
  for (size_t i = 0; i < requests.size(); ++i) requests[i].found = queries[i].found;
}

bool FlashCache::MayContain(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  return pass && engine_->index().Find(HashOf(key), key.kind);
}

bool FlashCache::HasBlock(const EntryKey& key, Priority priority) const {
  const Gate::Pass pass = Enter();
  return pass && engine_->intake().CanServeBlock(HashOf(key), priority);
}

bool FlashCache::Touch(const EntryKey& key) {
  const Gate::Pass pass = Enter();
  return pass && engine_->reader().Touch(HashOf(key), key.kind);
}

int FlashCache::Heat(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  return pass ? engine_->reader().Heat(HashOf(key), key.kind) : 0;
}

bool FlashCache::Offer(const EntryKey& key, std::string_view value, const OfferOptions& options) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const uint64_t hash = HashOf(key);
  if (successor_ && key.kind == EntryKind::kRow) successor_->index().Erase(hash, key.kind);
  return engine_->intake().Offer(key, hash, value, options);
}

bool FlashCache::Erase(const EntryKey& key) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const uint64_t hash = HashOf(key);
  if (successor_) successor_->index().Erase(hash, key.kind);
  return engine_->index().Erase(hash, key.kind);
}

void FlashCache::EraseGroup(uint32_t group) {
  const Gate::Pass pass = Enter();
  if (!pass) return;
  for (Engine* const engine : {engine_.get(), successor_.get()}) {
    if (engine == nullptr) continue;
    for (Region& region : engine->index().regions()) region.KillGroup(group);
  }
  engine_->WakeWriter();
}

uint32_t FlashCache::turnover() const {
  const Gate::Pass pass = Enter();
  return pass ? engine_->intake().turnover() : 0;
}

void FlashCache::Flush() {
  const ReadLock no_change(change_mutex_);
  if (const Gate::Pass pass = Enter()) engine_->writer().Flush();
}

void FlashCache::RunBackgroundWork() {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  while (pass && engine_->Work()) {
  }
}

void FlashCache::EraseAllRows() {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  if (!pass) return;
  engine_->writer().KillAllRows();
  engine_->WakeWriter();
}

bool FlashCache::CheckpointDue() const {
  const Gate::Pass pass = Enter();
  return pass && engine_->checkpointer().Due();
}

bool FlashCache::TakeCheckpoint(const std::function<std::optional<std::string>()>& make_tag) {
  const ReadLock no_change(change_mutex_);
  const Gate::Pass pass = Enter();
  return pass && engine_->checkpointer().TakeCheckpoint(make_tag);
}

Status FlashCache::SetWriteBudget(uint64_t bytes_per_second) {
  const MutexLock lock(close_mutex_);
  if (!engine_) return FlashClosed();
  if (bytes_per_second == budget_.bytes_per_second()) return {};
  engine_->writer().Flush();
  budget_.SetRate(bytes_per_second);
  engine_->WakeWriter();
  monitor_.Log(LogLevel::kInfo,
               "the flash write budget is now " +
                   (bytes_per_second == 0 ? "unlimited" : FormatSize(bytes_per_second) + "/s"));
  return {};
}

Status FlashCache::AddDevice(const FlashDevice& device) {
  const MutexLock lock(close_mutex_);
  if (!engine_) return FlashClosed();
  WARMSTONE_RETURN_IF_ERROR(ValidateFlashOptions({.devices = {device}}));
  const auto name = DeviceNames::Name::Of(device.path);
  Result<EnginePlan> plan = engine_->PlanToAddDevice({name.resolved, device.size_bytes});
  if (!plan.ok()) return name.Explain(plan.status());
  names_.Add(name);
  ChangeDevices(*std::move(plan));
  monitor_.Log(LogLevel::kInfo, "flash " + device.path + " has been added");
  return {};
}

Status FlashCache::DropDevice(const std::string& path) {
  const MutexLock lock(close_mutex_);
  if (!engine_) return FlashClosed();
  const DeviceNames::Name name{.given = path, .resolved = names_.Resolve(path)};
  Result<EnginePlan> plan = engine_->PlanToDropDevice(name.resolved);
  if (!plan.ok()) return name.Explain(plan.status());
  ChangeDevices(*std::move(plan));
  names_.Remove(name.resolved);
  monitor_.Log(LogLevel::kInfo, "flash " + path + " has been dropped");
  return {};
}

std::vector<FlashDevice> FlashCache::devices() const {
  const Gate::Pass pass = Enter();
  return pass ? engine_->options().devices : std::vector<FlashDevice>();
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
  return pass ? engine_->index().live_bytes() : 0;
}

Latencies FlashCache::GetReadLatencies() const {
  Latencies latencies;
  monitor_.read_latencies.AddTo(latencies);
  return latencies;
}

FlashStatistics FlashCache::GetStatistics() const {
  FlashStatistics statistics;
  if (const Gate::Pass pass = Enter()) {
    engine_->AddSizesTo(statistics);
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
