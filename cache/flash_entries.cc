// What FlashCache does with single entries: it names them, and hands them to the right engine.
#include <algorithm>
#include <utility>

#include "cache/engine.h"
#include "cache/flash_cache.h"
#include "util/hash.h"

namespace warmstone {

EntryName FlashCache::Resolve(const EntryKey& key) const {
  const bool row = key.kind == EntryKind::kRow;
  uint64_t hash = row ? key.secret->Blind(key.bytes)[0] : key.hash.value_or(0);
  if (!row && !key.hash) hash = Hash64(key.bytes);
  const EntryName name{key.kind, row ? 0 : key.group, hash & environment_.hash_mask};
  backlog_.Finish(name);
  return name;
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
  Query query{.key = key, .name = Resolve(key), .value = &value, .row = row};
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
                       .name = Resolve(request.key),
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
  // Only its owner can tell whether a row exists, and so was missed.
  if (query.key.kind != EntryKind::kRow) monitor_.misses.Add();
}

bool FlashCache::MayContain(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = Resolve(key);
  return std::ranges::any_of(
      engines_, [&](const auto& engine) { return engine->index().Find(name).count > 0; });
}

bool FlashCache::HoldsRow(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = Resolve(key);
  return std::ranges::any_of(engines_,
                             [&](const auto& engine) { return engine->lister().HoldsRow(name); });
}

bool FlashCache::HasBlock(const EntryKey& key, Priority priority) const {
  const Gate::Pass pass = Enter();
  return pass && CanServeBlock(Resolve(key), priority);
}

bool FlashCache::CanServeBlock(const EntryName& name, Priority priority) const {
  return std::ranges::any_of(
      engines_, [&](const auto& engine) { return engine->intake().CanServeBlock(name, priority); });
}

bool FlashCache::Touch(const EntryKey& key) {
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return false;
  const EntryName name = Resolve(key);
  for (const auto& engine : engines_) {
    if (engine->reader().Touch(name)) return true;
  }
  if (key.kind == EntryKind::kBlock) HomeOf(name).appraiser().AddHeat(name, 1);
  return false;
}

int FlashCache::Heat(const EntryKey& key) const {
  const Gate::Pass pass = Enter();
  if (!pass || engines_.empty()) return 0;
  const EntryName name = Resolve(key);
  int heat = HomeOf(name).appraiser().Heat(name);
  for (const auto& engine : engines_) heat = std::max(heat, engine->reader().HeatOfState(name));
  return heat;
}

bool FlashCache::Offer(const EntryKey& key, std::string_view value, const OfferOptions& options) {
  const Gate::Pass pass = Enter();
  if (!pass) return false;
  const EntryName name = Resolve(key);
  if (key.kind == EntryKind::kBlock && CanServeBlock(name, options.priority)) return true;
  if (!Fits(key, value.size(), options)) return false;
  Intake& intake = HomeOf(name).intake();
  const ValueToSeal stored(value, options.compress);
  const std::optional<Admittance> verdict =
      intake.Judge(name, stored.sealed_bytes() - kSealedValueOverheadBytes, options);
  return verdict && intake.Take(key, name, stored, verdict->fate, options);
}

int FlashCache::OfferMiss(const EntryKey& key, std::string_view value, const OfferOptions& options,
                          Encoding encoding) {
  const Gate::Pass pass = Enter();
  if (!pass) return 0;
  const EntryName name = Resolve(key);
  if (key.kind == EntryKind::kBlock && CanServeBlock(name, options.priority)) return 1;
  if (!Fits(key, encoding.expected_bytes, options)) return 0;
  const std::optional<Admittance> verdict =
      HomeOf(name).intake().Judge(name, encoding.expected_bytes, options);
  if (!verdict || (options.confirm != nullptr && !(*options.confirm)())) return 0;

  WaitingEntry entry{
      .name = name,
      .fate = verdict->fate,
      .secret = *key.secret,
      .bytes = {},
      .key_bytes = key.bytes.size(),
      .encode = std::move(encoding.encode),
      .compress = options.compress,
      .account = options.account != nullptr ? options.account->shared_from_this() : nullptr};
  entry.bytes.reserve(key.bytes.size() + value.size());
  entry.bytes.append(key.bytes).append(value);
  // The write budget does not see what waits, so that must be a small part of its bucket.
  const uint64_t budget_bytes = budget_.bytes_per_second();
  const uint64_t most_bytes =
      budget_bytes == 0 ? Backlog::kMaxBytes : std::min(budget_bytes / 16, Backlog::kMaxBytes);
  if (backlog_.Add(std::move(entry), environment_.background_thread ? most_bytes : 0))
    sealer_.Wake();
  return std::max(verdict->worth, 1);
}

void FlashCache::FinishOffers() const {
  if (const Gate::Pass pass = Enter()) backlog_.FinishAll();
}

void FlashCache::Finish(const WaitingEntry& entry) {
  const OfferOptions options{.account = entry.account.get()};
  const std::string encoded = entry.encode ? entry.encode(entry.value()) : std::string();
  const std::string_view value = entry.encode ? encoded : entry.value();
  if (!Fits(entry.key(), value.size(), options)) return;
  Intake& intake = HomeOf(entry.name).intake();
  intake.Take(entry.key(), entry.name, {value, entry.compress}, entry.fate, options);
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
  const EntryName name = Resolve(key);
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
  backlog_.FinishAll();
  for (const auto& engine : engines_) {
    engine->index().EraseGroup(group);
    engine->Wake();
  }
}

}  // namespace warmstone
