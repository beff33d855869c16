#include "cache/flash_cache.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "cache/engine.h"
#include "util/gate.h"

namespace warmstone {

// What lasts from Open() to destruction. The engine lasts only until Close(), so every use of it
// holds a pass.
struct FlashCache::State {
  State(FlashOptions flash_options, FlashEnvironment flash_environment)
      : options(std::move(flash_options)),
        environment(std::move(flash_environment)),
        monitor(environment.log),
        budget(options.write_budget_bytes_per_second, *environment.clock) {}

  uint64_t Hash(const EntryKey& key) const { return HashKey(key) & environment.hash_mask; }

  const FlashOptions options;
  const FlashEnvironment environment;
  Monitor monitor;
  WriteBudget budget;
  DiskLatency disk_latency;

  Gate gate;
  std::unique_ptr<Engine> engine;
  uint64_t capacity_bytes = 0;
  size_t max_entry_bytes = 0;
  std::optional<std::string> recovered_note;

  std::mutex close_mutex;
  FlashStatistics sizes_at_close;
};

Result<std::shared_ptr<FlashCache>> FlashCache::Open(const FlashOptions& options,
                                                     FlashEnvironment environment) {
  auto state = std::make_unique<State>(options, std::move(environment));
  const Services services{*state->environment.clock, state->monitor, state->budget,
                          state->disk_latency};
  auto engine = Engine::Open(state->options, state->environment, services);
  if (!engine.ok()) return engine.status();
  state->engine = *std::move(engine);
  state->capacity_bytes = state->engine->capacity_bytes();
  state->max_entry_bytes = state->engine->intake().max_entry_bytes();
  state->recovered_note = state->engine->recovered_note();
  return std::shared_ptr<FlashCache>(new FlashCache(std::move(state)));
}

FlashCache::FlashCache(std::unique_ptr<State> state) : state_(std::move(state)) {}

FlashCache::~FlashCache() { Close(); }

void FlashCache::Close() {
  const std::lock_guard lock(state_->close_mutex);
  if (!state_->engine) return;
  state_->gate.Close();
  state_->engine->AddSizesTo(state_->sizes_at_close);
  state_->engine.reset();
}

bool FlashCache::Lookup(const EntryKey& key, std::string& value) {
  const Gate::Pass pass = state_->gate.Enter();
  if (!pass) return false;
  Reader::Query query{.key = key, .hash = state_->Hash(key), .value = &value};
  state_->engine->reader().Lookup(query);
  return query.found;
}

void FlashCache::LookupBatch(std::span<LookupRequest> requests) {
  std::vector<Reader::Query> queries;
  queries.reserve(requests.size());
  for (LookupRequest& request : requests) {
    queries.push_back({request.key, state_->Hash(request.key), request.count_miss, &request.value});
  }
  if (const Gate::Pass pass = state_->gate.Enter()) state_->engine->reader().LookupBatch(queries);
  for (size_t i = 0; i < requests.size(); ++i) requests[i].found = queries[i].found;
}

bool FlashCache::MayContain(const EntryKey& key) const {
  const Gate::Pass pass = state_->gate.Enter();
  return pass && state_->engine->index().Find(state_->Hash(key), key.kind);
}

bool FlashCache::Touch(const EntryKey& key) {
  const Gate::Pass pass = state_->gate.Enter();
  if (!pass) return false;
  Engine& engine = *state_->engine;
  const uint64_t hash = state_->Hash(key);
  const std::optional<EntryLocation> location = engine.index().Find(hash, key.kind);
  if (location) {
    engine.appraiser().NoteHit(hash, *location, engine.admitted_bytes());
  } else {
    engine.appraiser().AddHeat(hash, 1);
  }
  return location.has_value();
}

int FlashCache::Heat(const EntryKey& key) const {
  const Gate::Pass pass = state_->gate.Enter();
  if (!pass) return 0;
  const uint64_t hash = state_->Hash(key);
  const int heat = state_->engine->appraiser().Heat(hash);
  const std::optional<EntryLocation> location = state_->engine->index().Find(hash, key.kind);
  if (!location) return heat;
  // The sketch starts empty at every open, but an entry's lane and credits are stored.
  return std::max(heat, location->state + (location->lane == Lane::kProbation ? 0 : 2));
}

bool FlashCache::Offer(const EntryKey& key, std::string_view value, const OfferOptions& options) {
  const Gate::Pass pass = state_->gate.Enter();
  return pass && state_->engine->intake().Offer(key, state_->Hash(key), value, options);
}

bool FlashCache::Erase(const EntryKey& key) {
  const Gate::Pass pass = state_->gate.Enter();
  return pass && state_->engine->index().Erase(state_->Hash(key));
}

void FlashCache::EraseGroup(uint32_t group) {
  const Gate::Pass pass = state_->gate.Enter();
  if (!pass) return;
  for (Region& region : state_->engine->index().regions()) region.KillGroup(group);
  state_->engine->WakeWriter();
}

uint32_t FlashCache::turnover() const {
  const Gate::Pass pass = state_->gate.Enter();
  return pass ? state_->engine->intake().turnover() : 0;
}

void FlashCache::NoteDiskRead(Duration latency, size_t bytes, bool direct) {
  state_->disk_latency.Note(latency, bytes, direct);
}

void FlashCache::Flush() {
  if (const Gate::Pass pass = state_->gate.Enter()) state_->engine->writer().Flush();
}

void FlashCache::RunBackgroundWork() {
  const Gate::Pass pass = state_->gate.Enter();
  while (pass && state_->engine->Work()) {
  }
}

const std::optional<std::string>& FlashCache::recovered_note() const {
  return state_->recovered_note;
}

void FlashCache::EraseAllRows() {
  const Gate::Pass pass = state_->gate.Enter();
  if (!pass) return;
  // With the writer held, or a row on its way to a region that has been visited would escape.
  state_->engine->writer().WhileIdle([this] {
    for (Region& region : state_->engine->index().regions()) {
      region.KillIf([](EntryKind kind, uint32_t) { return kind == EntryKind::kRow; });
    }
  });
  state_->engine->WakeWriter();
}

bool FlashCache::CommitDue() const {
  const Gate::Pass pass = state_->gate.Enter();
  return pass && state_->engine->committer().Due();
}

bool FlashCache::Commit(const std::function<std::optional<std::string>()>& vouch) {
  const Gate::Pass pass = state_->gate.Enter();
  return pass && state_->engine->committer().Commit(vouch);
}

const FlashOptions& FlashCache::options() const { return state_->options; }

uint64_t FlashCache::capacity_bytes() const { return state_->capacity_bytes; }

size_t FlashCache::max_entry_bytes() const { return state_->max_entry_bytes; }

FlashStatistics FlashCache::GetStatistics() const {
  FlashStatistics statistics;
  if (const Gate::Pass pass = state_->gate.Enter()) {
    state_->engine->AddSizesTo(statistics);
  } else {
    const std::lock_guard lock(state_->close_mutex);
    statistics = state_->sizes_at_close;
  }
  state_->monitor.AddCountsTo(statistics);
  statistics.devices = state_->options.devices.size();
  return statistics;
}

}  // namespace warmstone
