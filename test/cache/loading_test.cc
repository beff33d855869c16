// The flash cache while its index loads.
#include <atomic>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "cache/format/checkpoint_format.h"
#include "cache/format/layout.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

constexpr EntryKind kRow = EntryKind::kRow;
constexpr Entries kManyRows{0, 40'000, 20, kRow};
constexpr Entries kManyBlocks{0, 2000, 500};
constexpr uint64_t kAllEntries = 42'000;

// With so many checkpoints behind it that the log has whole records as well as changes.
struct LoadingRig : CacheRig {
  LoadingRig() : CacheRig(16 * kMiB) {
    groups = 4;
    Open();
    Fill(kManyBlocks);
    for (uint64_t id = 0; id < kManyRows.end; id += 2000) {
      Fill({id, id + 2000, kManyRows.value_bytes, kRow});
      REQUIRE(TakeCheckpoint());
    }
    environment.load_at_open_bytes = 0;
  }

  void BeginToLoad() {
    REQUIRE_OK(TryOpen());
    REQUIRE(loading());
  }
  bool loading() const { return statistics().devices_loading > 0; }
};

TEST_CASE_METHOD(LoadingRig, "Hits begin as the index loads, and the statistics count all along") {
  BeginToLoad();
  CHECK(!Offer(kRow, 50'000, "dropped"));
  std::set<uint64_t> hit_counts;
  for (; loading(); cache->RunBackgroundWork(1)) {
    CHECK(statistics().entries == kAllEntries);
    hit_counts.insert(Hits({0, 200, kManyRows.value_bytes, kRow}));
  }
  CHECK(hit_counts.size() > 2);
  CHECK(Hits(kManyRows) + Hits(kManyBlocks) == kAllEntries);
  CHECK(statistics().damaged_entries == 0);
}

TEST_CASE("A region that an unfinished checkpoint has overwritten is not called unsound") {
  CacheRig rig;
  rig.Open();
  rig.Fill(kManyBlocks);
  REQUIRE(rig.TakeCheckpoint());
  rig.Close();
  const bool by_log = GENERATE(true, false);
  const std::string bytes = by_log ? EncodeChunk({{}, "records"}) : ValueFor(1, kPageBytes);
  std::fstream(rig.FlashFile())
          .seekp(static_cast<std::streamoff>(Layout(4 * kMiB, kMinRegionBytes).SlotOffset(1)))
      << bytes;
  rig.Open();
  CHECK(rig.Hits(kManyBlocks) < kManyBlocks.count());
  CHECK((rig.log().at(0).find("unsound") == std::string::npos) == by_log);
}

TEST_CASE_METHOD(LoadingRig, "Closing or a kill while the index loads loses nothing") {
  for (uint64_t steps = 0; steps < 8; ++steps) {
    BeginToLoad();
    cache->RunBackgroundWork(steps);
    if (steps % 4 < 2) REQUIRE(TakeCheckpoint());
    steps % 2 == 0 ? Close() : Kill();
  }
  Open();
  CHECK(Hits(kManyRows) + Hits(kManyBlocks) == kAllEntries);
}

TEST_CASE_METHOD(LoadingRig,
                 "What is erased while the index loads stays away, also after a restart") {
  std::mt19937_64 random(TestSeed());
  std::set<uint64_t> erased;
  for (int opening = 0; opening < 12; ++opening) {
    BeginToLoad();
    for (uint64_t step = random() % 12; step > 0; --step) {
      for (int i = 0; i < 20; ++i) Erase(kRow, *erased.insert(random() % kManyRows.end).first);
      if (random() % 3 == 0) REQUIRE(TakeCheckpoint());
      cache->RunBackgroundWork(1);
    }
    for (const uint64_t id : erased) {
      if (Lookup(kRow, id)) FAIL("row " << id << " came back");
    }
    REQUIRE(TakeCheckpoint());
  }
  BeginToLoad();
  cache->EraseGroup(1);
  Erase(EntryKind::kBlock, 0);
  cache->RunBackgroundWork();
  CHECK(Hits(kManyBlocks) == 1499);
  for (const uint64_t id : erased) {
    if (Lookup(kRow, id)) FAIL("row " << id << " came back");
  }
  CHECK(Hits(kManyRows) > kManyRows.count() - erased.size() * 11 / 10 - 10);
}

TEST_CASE_METHOD(LoadingRig, "More erases than a shard can remember leave it empty") {
  BeginToLoad();
  const bool all_at_once = GENERATE(false, true);
  for (uint64_t id = 0; id < kManyRows.end && !all_at_once; ++id) Erase(kRow, id);
  if (all_at_once) cache->EraseAllRows();
  if (GENERATE(false, true)) {
    REQUIRE(TakeCheckpoint());
    REQUIRE_OK(TryOpen());
  }
  cache->RunBackgroundWork();
  CHECK(Hits(kManyRows) == 0);
  CHECK(statistics().entries == kManyBlocks.count());
}

TEST_CASE_METHOD(LoadingRig, "Threads that erase beside the loader never see their rows again") {
  environment.background_thread = true;
  std::atomic<uint64_t> stale = 0;
  for (uint64_t opening = 0; opening < 10; ++opening) {
    REQUIRE_OK(TryOpen());
    const auto work = [&](uint64_t thread) {
      for (uint64_t id = thread; id < (opening + 1) * 600; id += 3) {
        if (id >= opening * 600) Erase(kRow, id);
        if (Lookup(kRow, id)) ++stale;
        if (id % 200 == 0) TakeCheckpoint("tag", CheckpointKind::kRoutine);
      }
    };
    std::vector<std::jthread> threads;
    for (uint64_t thread = 0; thread < 3; ++thread) threads.emplace_back(work, thread);
    threads.clear();
    REQUIRE(TakeCheckpoint());
  }
  Open();
  CHECK(stale == 0);
  CHECK(Hits({0, 6000, kManyRows.value_bytes, kRow}) == 0);
  CHECK(statistics().rows > 33'000);
}

}  // namespace
}  // namespace warmstone
