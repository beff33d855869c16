// The rows in DRAM: alone, and under a whole Store.

#include "bench/micro/fixtures.h"
#include "db/rows/cache/row_cache.h"
#include "warmstone/store.h"

namespace warmstone {
namespace {

constexpr uint64_t kCachedRows = 50'000;
constexpr uint64_t kAmpleBytes = 64 * kMiB;

// Looks the row up, caches it if it is missing, and returns whether it was there.
bool ReadThrough(RowCache& cache, uint64_t number) {
  static const std::string value(kRowValueBytes, 'v');
  const NumberedKey key(number);
  RowCache::Read read = cache.Begin({0, key.view()}, CachePolicy::kDefault);
  cache.Lookup(read);
  if (!read.found) cache.Fill(read, value, RowCache::Origin::kDisk);
  return read.found;
}

// The threads of one run share it.
struct FilledRowCache {
  FilledRowCache() {
    cache.dram().SetCapacity(kAmpleBytes);
    for (uint64_t number = 0; number < kCachedRows; ++number) ReadThrough(cache, number);
  }
  RowCache cache{kAmpleBytes, nullptr, {}};
};

void RowCacheHit(benchmark::State& state) {
  static FilledRowCache filled;
  const auto rows = static_cast<uint64_t>(state.range(0));
  Dice dice(state.thread_index());
  uint64_t found = 0;
  for ([[maybe_unused]] auto iteration : state) {
    found += ReadThrough(filled.cache, dice.Below(rows)) ? 1 : 0;
  }
  ReportFound(state, found);
}
BENCHMARK(RowCacheHit)->ArgName("rows")->Arg(1)->Arg(kCachedRows)->ThreadRange(1, 2)->UseRealTime();

void RowCacheMissAndFill(benchmark::State& state) {
  RowCache cache(4 * kMiB, nullptr, {});
  cache.dram().SetCapacity(4 * kMiB);
  uint64_t number = 0;
  for ([[maybe_unused]] auto iteration : state) ReadThrough(cache, number++);
}
BENCHMARK(RowCacheMissAndFill);

struct FilledStore {
  static Result<Store> Open(const std::string& folder) {
    Options options;
    options.flash.devices = {{folder + "/flash", 64 * kMiB}};
    return Store::Open(folder + "/data", options);
  }

  FilledStore() : store(Open(NewTemporaryDirectory(scratch))), status(store.status()) {
    const std::string value(kRowValueBytes, 'v');
    for (uint64_t number = 0; number < kCachedRows && status.ok(); ++number) {
      status = store->Put(NumberedKey(number).view(), value);
    }
    if (status.ok()) status = store->Compact();
    for (uint64_t read = 0; read < 4 * kCachedRows && status.ok(); ++read) {
      status = store->Get(NumberedKey(read % kCachedRows).view()).status();
    }
  }

  ScratchSpace scratch;
  Result<Store> store;
  Status status;
};

void StoreGetFromDram(benchmark::State& state) {
  static FilledStore filled;
  if (!Succeeded(state, filled.status)) return;
  const auto rows = static_cast<uint64_t>(state.range(0));
  Dice dice(state.thread_index());
  uint64_t found = 0;
  for ([[maybe_unused]] auto iteration : state) {
    found += filled.store->Get(NumberedKey(dice.Below(rows)).view()).ok() ? 1 : 0;
  }
  ReportFound(state, found);
}
BENCHMARK(StoreGetFromDram)
    ->ArgName("rows")
    ->Arg(1)
    ->Arg(kCachedRows)
    ->ThreadRange(1, 2)
    ->UseRealTime();

}  // namespace
}  // namespace warmstone
