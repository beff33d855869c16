// The flash engine's parts: the index, admission, a hit and recovery.

#include <memory>
#include <vector>

#include "bench/micro/fixtures.h"
#include "cache/flash_cache.h"
#include "cache/index/packed_map.h"
#include "cache/policy/admission.h"
#include "cache/policy/heat_sketch.h"

namespace warmstone {
namespace {

constexpr int64_t kFewEntries = 10'000;  // Their index fits the processor's caches.
constexpr int64_t kManyEntries = 2'000'000;

uint64_t MapHash(uint64_t number) { return Mix64(number) >> (64 - PackedMap::kHashBits); }

PackedMap FilledMap(uint64_t entries) {
  std::vector<PackedMap::Item> items;
  items.reserve(entries);
  for (uint64_t number = 0; number < entries; ++number) items.push_back({MapHash(number), number});
  PackedMap map(entries, 2 * entries);
  map.InsertAbsent(items);
  return map;
}

void IndexFind(benchmark::State& state, bool present) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  const PackedMap map = FilledMap(entries);
  Dice dice(state.thread_index());
  uint64_t found = 0;
  for ([[maybe_unused]] auto iteration : state) {
    found += map.Find(MapHash(dice.Below(entries) + (present ? 0 : entries))).has_value() ? 1 : 0;
  }
  ReportFound(state, found);
  state.counters["bytes_per_entry"] =
      static_cast<double>(map.memory_bytes()) / static_cast<double>(entries);
}
BENCHMARK_CAPTURE(IndexFind, present, true)->Arg(kFewEntries)->Arg(kManyEntries);
BENCHMARK_CAPTURE(IndexFind, absent, false)->Arg(kFewEntries)->Arg(kManyEntries);

// As in a full cache: the oldest entry goes, and a new one comes.
void IndexReplaceOldest(benchmark::State& state) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  PackedMap map = FilledMap(entries);
  uint64_t oldest = 0;
  for ([[maybe_unused]] auto iteration : state) {
    map.Erase(MapHash(oldest));
    const uint64_t hash = MapHash(entries + oldest++);
    if (!map.Find(hash)) map.Insert(hash, oldest % entries);
  }
}
BENCHMARK(IndexReplaceOldest)->Arg(kFewEntries)->Arg(kManyEntries);

// Counting a miss, and deciding on it.
void AdmissionOfMiss(benchmark::State& state) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  HeatSketch sketch(64 * kMiB);
  Dice dice(state.thread_index());
  for ([[maybe_unused]] auto iteration : state) {
    const uint64_t hash = Mix64(dice.Below(4 * entries)) & kKeyHashMask;
    sketch.AddMiss(hash, EntryKind::kRow, entries);
    benchmark::DoNotOptimize(
        Admit(Admission::kAuto, {.kind = EntryKind::kRow, .heat = sketch.Heat(hash)}));
  }
}
BENCHMARK(AdmissionOfMiss)->Arg(kFewEntries)->Arg(kManyEntries);

// A real flash file with committed rows, none of them still in a write buffer.
class FilledFlash {
 public:
  explicit FilledFlash(uint64_t rows) {
    options_.devices = {
        {NewTemporaryDirectory(scratch_) + "/flash", 64 * kMiB + rows * 4 * kRowValueBytes}};
    options_.admission = Admission::kAll;
    options_.required = true;
    const auto cache = Open();
    if (!cache.ok()) return;
    const std::string value(kRowValueBytes, 'v');
    for (uint64_t number = 0; number < rows; ++number) {
      (*cache)->Offer({EntryKind::kRow, NumberedKey(number).view()}, value, {.may_wait = true});
    }
    (*cache)->TakeCheckpoint([] { return "rows"; });
  }

  Result<std::shared_ptr<FlashCache>> Open() const {
    return FlashCache::Open(options_, {.owner_caches_rows = true});
  }

 private:
  ScratchSpace scratch_;
  FlashOptions options_;
};

void FlashHit(benchmark::State& state) {
  constexpr uint64_t kRows = 100'000;
  const FilledFlash flash(kRows);
  const auto cache = flash.Open();
  if (!Succeeded(state, cache.status())) return;
  Dice dice(state.thread_index());
  std::vector<NumberedKey> keys(static_cast<size_t>(state.range(0)), NumberedKey(0));
  std::vector<LookupRequest> batch(keys.size());
  uint64_t found = 0;
  while (state.KeepRunningBatch(state.range(0))) {
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = NumberedKey(dice.Below(kRows));
      batch[i].key = {EntryKind::kRow, keys[i].view()};
    }
    if (batch.size() == 1) {
      batch[0].found = (*cache)->Lookup(batch[0].key, batch[0].value);
    } else {
      (*cache)->LookupBatch(batch);
    }
    for (const LookupRequest& request : batch) found += request.found ? 1 : 0;
  }
  ReportFound(state, found);
}
BENCHMARK(FlashHit)->ArgName("batch")->Arg(1)->Arg(32)->UseRealTime();

void Recovery(benchmark::State& state) {
  const FilledFlash flash(static_cast<uint64_t>(state.range(0)));
  int64_t entries = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto cache = flash.Open();
    if (!Succeeded(state, cache.status())) break;
    state.PauseTiming();
    entries += static_cast<int64_t>((*cache)->GetStatistics().entries);
    (*cache)->Close();
    state.ResumeTiming();
  }
  state.SetItemsProcessed(entries);
}
BENCHMARK(Recovery)->Arg(1'000'000)->Iterations(5)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace warmstone
