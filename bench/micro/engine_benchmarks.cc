// The flash engine's parts: the index, admission, a hit and recovery.

#include <array>
#include <memory>
#include <vector>

#include "bench/micro/fixtures.h"
#include "cache/flash_cache.h"
#include "cache/index/fingerprint_table.h"
#include "cache/policy/admission.h"
#include "cache/policy/heat_sketch.h"

namespace warmstone {
namespace {

constexpr int64_t kFewEntries = 10'000;  // Their index fits the processor's caches.
constexpr int64_t kManyEntries = 2'000'000;

// Tables of fingerprints, each as full as that of a shard of 100-byte rows.
class FilledTables {
 public:
  explicit FilledTables(uint64_t entries) {
    const uint64_t count = entries / kRowsPerTable + 1;
    const auto groups = static_cast<uint32_t>(
        (entries / count * kFingerprintsPerRow >> FingerprintTable::kGroupBits) + 1);
    for (uint64_t table = 0; table < count; ++table) tables_.emplace_back(groups);
    for (uint64_t number = 0; number < entries; ++number) Insert(number);
  }

  bool Insert(uint64_t number) { return TableOf(number).Insert(EntryOf(number)); }
  bool Erase(uint64_t number) { return TableOf(number).Erase(EntryOf(number)); }
  bool Matches(uint64_t number) {
    std::array<uint32_t, 4> values{};
    return TableOf(number).Find(EntryOf(number).fingerprint, values) > 0;
  }

  uint64_t memory_bytes() const {
    uint64_t bytes = 0;
    for (const FingerprintTable& table : tables_) bytes += table.memory_bytes();
    return bytes;
  }

 private:
  static constexpr uint64_t kRowsPerTable = 30'000;
  static constexpr uint64_t kFingerprintsPerRow = 25;
  static constexpr uint64_t kValues = 2048;  // A page's number, and a credit.

  FingerprintTable& TableOf(uint64_t number) {
    return tables_[HashToRange(Mix64(number), tables_.size())];
  }
  FingerprintTable::Entry EntryOf(uint64_t number) const {
    return {tables_[0].FingerprintOf(static_cast<uint32_t>(Mix64(number))),
            static_cast<uint32_t>(number % kValues)};
  }

  std::vector<FingerprintTable> tables_;
};

void IndexFind(benchmark::State& state, bool present) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  FilledTables tables(entries);
  Dice dice(state.thread_index());
  uint64_t found = 0;
  for ([[maybe_unused]] auto iteration : state) {
    found += tables.Matches(dice.Below(entries) + (present ? 0 : entries)) ? 1 : 0;
  }
  ReportFound(state, found);
  state.counters["bytes_per_entry"] =
      static_cast<double>(tables.memory_bytes()) / static_cast<double>(entries);
}
BENCHMARK_CAPTURE(IndexFind, present, true)->Arg(kFewEntries)->Arg(kManyEntries);
BENCHMARK_CAPTURE(IndexFind, absent, false)->Arg(kFewEntries)->Arg(kManyEntries);

// As in a full cache: the oldest entry goes, and a new one comes.
void IndexReplaceOldest(benchmark::State& state) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  FilledTables tables(entries);
  uint64_t oldest = 0;
  uint64_t found = 0;
  for ([[maybe_unused]] auto iteration : state) {
    found += tables.Erase(oldest) ? 1 : 0;
    tables.Insert(entries + oldest++);
  }
  ReportFound(state, found);
}
BENCHMARK(IndexReplaceOldest)->Arg(kFewEntries)->Arg(kManyEntries);

// Counting a miss, and deciding on it.
void AdmissionOfMiss(benchmark::State& state) {
  const auto entries = static_cast<uint64_t>(state.range(0));
  Appraiser appraiser(Admission::kAuto, {entries * 128, entries, 64 * kMiB});
  Dice dice(state.thread_index());
  for ([[maybe_unused]] auto iteration : state) {
    const uint64_t hash = Mix64(dice.Below(4 * entries));
    benchmark::DoNotOptimize(appraiser.Judge({{EntryKind::kRow, 0, hash}, 128, {}}, {}));
  }
}
BENCHMARK(AdmissionOfMiss)->Arg(kFewEntries)->Arg(kManyEntries);

// A real flash file with saved rows, none of them still in a write buffer.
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
      (*cache)->Offer(KeyOf(NumberedKey(number)), value, {.may_wait = true});
    }
    (*cache)->TakeCheckpoint([] { return "rows"; }, CheckpointKind::kLast);
  }

  EntryKey KeyOf(const NumberedKey& key) const { return {EntryKind::kRow, key.view(), &secret_}; }

  // Returns when the whole index has loaded.
  Result<std::shared_ptr<FlashCache>> Open() const {
    auto cache = FlashCache::Open(options_, {.owner_caches_rows = true});
    if (cache.ok()) (*cache)->Flush();
    return cache;
  }

 private:
  const Secret secret_{NewSecretMaterial(), "rows"};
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
      batch[i].key = flash.KeyOf(keys[i]);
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
