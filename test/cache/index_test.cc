// What the index of rows costs, and what becomes of keys that it cannot tell apart.
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

constexpr EntryKind kRow = EntryKind::kRow;

uint64_t ReadsFor(CacheRig& rig, const Entries& entries, uint64_t expected_hits) {
  const uint64_t before = rig.faults[0].calls();
  CHECK(rig.Hits(entries) == expected_hits);
  return rig.faults[0].calls() - before;
}

TEST_CASE("A full flash takes three bytes of DRAM for a small row, and seldom reads in vain") {
  CacheRig rig(32 * kMiB);
  rig.Open();
  const size_t value_bytes = GENERATE(50, 100);
  const uint64_t count = 40 * kMiB / (value_bytes + 30);
  rig.Fill({0, count, value_bytes, kRow});
  for (int opening = 0; opening < 2; ++opening) {
    CHECK(ReadsFor(rig, {count, count + 40'000, value_bytes, kRow}, 0) < 2000);
    CHECK(ReadsFor(rig, {count - 10'000, count, value_bytes, kRow}, 10'000) < 11'000);
    const FlashStatistics statistics = rig.statistics();
    CHECK(statistics.used_bytes > 28 * kMiB);
    CHECK(statistics.index_bytes + statistics.admission_bytes <= 3 * statistics.entries);
    REQUIRE(rig.TakeCheckpoint());
    rig.Open();
  }
}

TEST_CASE("Fingerprints get longer when rows get smaller") {
  CacheRig rig(8 * kMiB);
  rig.Open();
  rig.Fill({0, 10'000, 1000, kRow});
  rig.Fill({10'000, 260'000, 40, kRow});
  CHECK(ReadsFor(rig, {500'000, 540'000, 40, kRow}, 0) < 2400);
}

TEST_CASE("Writes of other keys cost no row, though their fingerprints match") {
  CacheRig rig(4 * kMiB);
  rig.Open();
  const Entries rows{0, 25'000, 100, kRow};
  rig.Fill(rows);
  uint64_t taken = 0;
  for (uint64_t id = 100'000; id < 120'000; ++id) {
    rig.Erase(kRow, id);
    taken += rows.count() - rig.statistics().rows;
    rig->RunBackgroundWork();
  }
  CHECK(taken > 100);
  CHECK(rig.Hits(rows) == rows.count());
  REQUIRE(rig.TakeCheckpoint());
  rig.Open();
  CHECK(rig.Hits(rows) == rows.count());
}

// The first key past `rows` whose erasing takes one of them away, for the moment.
uint64_t EraseCollidingKey(CacheRig& rig, const Entries& rows) {
  uint64_t id = rows.end;
  for (rig.Erase(kRow, id); rig.statistics().rows == rows.count();) rig.Erase(kRow, ++id);
  return id;
}

TEST_CASE("Keys with one fingerprint are both cached, and a busy one leaves the other alone") {
  CacheRig rig(4 * kMiB);
  rig.Open();
  const Entries rows{0, 10'000, 100, kRow};
  rig.Fill(rows);
  const uint64_t other = EraseCollidingKey(rig, rows);
  rig->Flush();
  for (int write = 0; write < 3; ++write) rig.Erase(kRow, other);
  CHECK(rig.Hits(rows) == rows.count());

  rig.Fill({other, other + 1, 100, kRow});
  rig->Flush();
  CHECK(rig.Hits({0, other + 1, 100, kRow}) == rows.count() + 1);
  rig.Erase(kRow, other);
  rig->Flush();
  CHECK(rig.Hits({0, other + 1, 100, kRow}) == rows.count());
}

TEST_CASE("A row that is erased while it is in doubt does not come back") {
  CacheRig rig(4 * kMiB);
  rig.Open();
  const Entries rows{0, 10'000, 100, kRow};
  rig.Fill(rows);
  EraseCollidingKey(rig, rows);
  uint64_t innocent = 0;
  while (rig.Lookup(kRow, innocent)) ++innocent;
  rig.Erase(kRow, innocent);
  rig->Flush();
  CHECK(!rig.Lookup(kRow, innocent));
}

TEST_CASE("An erased row leaves heat behind, and a key that only matched does not") {
  CacheRig rig(4 * kMiB);
  rig.Open();
  const Entries rows{0, 10'000, 100, kRow};
  rig.Fill(rows);
  const uint64_t other = EraseCollidingKey(rig, rows);
  rig->Flush();
  rig.Erase(kRow, 5);
  rig->Flush();
  std::string key;
  CHECK(rig->Heat(rig.KeyOf(kRow, 5, key)) == kHeatOfProvenRow);
  CHECK(rig->Heat(rig.KeyOf(kRow, other, key)) < kHeatOfProvenRow);
}

TEST_CASE("When the index binds, blocks fill the flash that rows cannot, and hot rows stay") {
  CacheRig rig(64 * kMiB);
  rig.options.index_memory_bytes = 512 * kKiB;
  rig.options.admission = Admission::kAuto;
  rig.Open();
  const Entries hot{0, 2000, 100, kRow};
  for (uint64_t step = 0; step < 300; ++step) {
    rig.ReadThrough({10'000 + step * 1000, 11'000 + step * 1000, 100, kRow});
    rig.ReadThrough({step * 25, step * 25 + 25, 8000});
    if (step % 10 == 0) rig.ReadThrough(hot);
  }
  const FlashStatistics statistics = rig.statistics();
  CHECK(statistics.used_bytes > 56 * kMiB);
  CHECK(statistics.index_bytes + statistics.admission_bytes <= 512 * kKiB);
  CHECK(rig.Hits(hot) > hot.count() * 9 / 10);
}

TEST_CASE("A checkpoint costs what has changed, whatever the cache holds") {
  std::vector<uint64_t> costs;
  for (const uint64_t count : {10'000, 300'000}) {
    CacheRig rig(64 * kMiB);
    rig.Open();
    rig.Fill({0, count, 100, kRow});
    // Whole records that the filling has paid for.
    for (int settling = 0; settling < 3; ++settling) REQUIRE(rig.TakeCheckpoint());
    const uint64_t before = rig.statistics().bytes_written;
    for (uint64_t id = 0; id < 100; ++id) {
      rig.Erase(kRow, id);
      REQUIRE(rig.TakeCheckpoint("tag", CheckpointKind::kRoutine));
    }
    costs.push_back((rig.statistics().bytes_written - before) / 100);
  }
  CHECK(costs[0] < 24 * kKiB);
  CHECK(costs[1] < 24 * kKiB);
}

}  // namespace
}  // namespace warmstone
