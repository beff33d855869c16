// Changing the devices and the write budget of an open cache.
#include <filesystem>
#include <random>
#include <thread>

#include "test/cache/cache_rig.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

constexpr Entries kSomeRows{0, 2000, 1000, EntryKind::kRow};
constexpr Entries kSomeBlocks{2000, 3000, 1000};

FlashDevice SpareDevice(const CacheRig& rig, uint64_t size_bytes = 4 * kMiB) {
  return {rig.directory / "spare", size_bytes};
}

TEST_CASE("An added device takes new entries, and what was cached stays, also through a restart") {
  CacheRig rig;
  rig.Open();
  rig.Fill(kSomeRows);
  rig.Fill(kSomeBlocks);
  const uint64_t capacity_bytes = rig->capacity_bytes();
  REQUIRE_OK(rig->AddDevice(SpareDevice(rig)));
  CHECK(rig->capacity_bytes() == 2 * capacity_bytes);
  CHECK(rig.statistics().devices == 2);
  CHECK(rig.statistics().evicted == 0);
  CHECK(rig.statistics().devices_working == 2);

  const Entries more{3000, 6000, 1000};
  CHECK(rig.Fill(more) == more.count());
  CHECK(rig.statistics().evicted == 0);
  for (int opening = 0; opening < 2; ++opening) {
    for (const Entries& entries : {kSomeRows, kSomeBlocks, more}) {
      CHECK(rig.Hits(entries) == entries.count());
    }
    REQUIRE(rig.TakeCheckpoint());
    rig.options.devices = rig->devices();
    rig.Open();
  }
}

TEST_CASE("A dropped device is free at once, and the other stays warm") {
  CacheRig rig(8 * kMiB, 2);
  rig.options.devices[1].size_bytes = GENERATE(8 * kMiB, 16 * kMiB);
  rig.Open();
  rig.Fill(kSomeRows);
  REQUIRE_OK(rig->DropDevice(rig.options.devices[1].path + "/"));
  CHECK_OK(FlashCache::Open({.devices = {rig.options.devices[1]}, .required = true}));
  CHECK(rig->DropDevice(rig.options.devices[1].path).code() == StatusCode::kNotFound);

  const uint64_t kept = rig.Hits(kSomeRows);
  CHECK(kept > kSomeRows.count() / 4);
  CHECK(kept < kSomeRows.count());
  CHECK(kept == rig.statistics().entries);
  CHECK(rig.statistics().io_errors + rig.statistics().damaged_entries == 0);
  REQUIRE(rig.TakeCheckpoint());
  rig.options.devices.pop_back();
  rig.Open();
  CHECK(rig.Hits(kSomeRows) == kept);
  const Entries more_than_fit{10'000, 22'000, 1000};
  CHECK(rig.Fill(more_than_fit) == more_than_fit.count());
}

TEST_CASE("A device that fails or hangs can be dropped") {
  CacheRig rig(4 * kMiB, 2);
  rig.environment.io_timeout = std::chrono::seconds(1);
  rig.Open();
  rig.Fill(kSomeRows);
  rig.faults[1].Add({.fault = GENERATE(Fault::kIoError, Fault::kHang), .times = kForGood});
  CHECK_OK(rig->DropDevice(rig.options.devices[1].path));
  CHECK(rig.statistics().devices_working == 1);
  CHECK(rig.Hits(kSomeRows) > kSomeRows.count() / 4);
  rig.faults[1].Heal();
  // A stuck call holds the device until it returns.
  while (!rig->AddDevice(rig.options.devices[1]).ok()) std::this_thread::yield();
}

TEST_CASE("A device that comes back has its blocks, and none of its rows") {
  CacheRig rig(4 * kMiB, GENERATE(1, 2));
  rig.Open();
  rig.Fill(kSomeRows);
  rig.Fill(kSomeBlocks);
  REQUIRE(rig.TakeCheckpoint("before"));
  REQUIRE(rig.TakeCheckpoint("before"));
  const FlashDevice device = rig.options.devices.back();
  REQUIRE_OK(rig->DropDevice(device.path));
  for (uint64_t id = kSomeRows.first; id < kSomeRows.end; ++id) rig.Erase(EntryKind::kRow, id);
  REQUIRE_OK(rig->AddDevice(device));
  CHECK(rig.Hits(kSomeRows) == 0);
  CHECK(rig.Hits(kSomeBlocks) == kSomeBlocks.count());

  REQUIRE(rig.TakeCheckpoint("after"));
  rig.Kill();
  rig.Open();
  CHECK(rig->recovered_tag() == "after");
  CHECK(rig.Hits(kSomeRows) == 0);
}

TEST_CASE("A device that cannot be added is refused as at opening, and changes nothing") {
  CacheRig rig(512 * kMiB);
  rig.environment.wrap_device = nullptr;
  rig.Open();
  rig.Fill(kSomeBlocks);
  CacheRig other;
  other.Open();
  std::filesystem::create_directory(rig.directory / "foreign");
  WriteWholeFile(rig.directory / "foreign/letter", "dear");

  for (const FlashDevice& device : std::vector<FlashDevice>{{"", kGiB},
                                                            SpareDevice(rig, kMiB),
                                                            SpareDevice(rig, 17 * kTiB),
                                                            rig.options.devices[0],
                                                            {other.options.devices[0].path, kGiB},
                                                            {rig.directory / "foreign", kGiB},
                                                            {rig.directory / "no/parent", kGiB}}) {
    const Status at_open =
        FlashCache::Open({.devices = {device, rig.options.devices[0]}, .required = true}).status();
    CHECK(!at_open.ok());
    CHECK(rig->AddDevice(device).ToString() == at_open.ToString());
  }
  CHECK(!std::filesystem::exists(SpareDevice(rig).path));
  CHECK(rig->devices().size() == 1);
  CHECK(rig.Hits(kSomeBlocks) == kSomeBlocks.count());

  rig->Close();
  CHECK(rig->AddDevice(SpareDevice(rig, kGiB)).code() == StatusCode::kClosed);
  CHECK(rig->DropDevice(rig.options.devices[0].path).code() == StatusCode::kClosed);
  CHECK(rig->SetWriteBudget(kMiB).code() == StatusCode::kClosed);
}

TEST_CASE("The seventeenth device is refused") {
  CacheRig rig(4 * kMiB, 16);
  rig.environment.wrap_device = nullptr;
  rig.Open();
  CHECK_CONTAINS(rig->AddDevice(SpareDevice(rig)).message(), "past the limit of 16");
}

TEST_CASE("Each new write budget holds from the moment it is set") {
  CacheRig rig(16 * kMiB);
  rig.Open();
  uint64_t next_id = 0;
  // Offers 200 KB a second.
  const auto written_in_a_minute = [&] {
    const uint64_t before = rig.statistics().bytes_written;
    for (int second = 0; second < 60; ++second) {
      rig.Fill({next_id, next_id + 20, 10'000}, {.skip_admission = true});
      next_id += 20;
      rig.clock.Advance(std::chrono::seconds(1));
    }
    return rig.statistics().bytes_written - before;
  };
  for (const uint64_t budget : {0 * kKiB, 100 * kKiB, 20 * kKiB, 150 * kKiB, 0 * kKiB, 20 * kKiB}) {
    INFO("budget " << budget);
    REQUIRE_OK(rig->SetWriteBudget(budget));
    const uint64_t written = written_in_a_minute();
    CHECK(written >= (budget == 0 ? 11'000'000 : budget * 60 / 2));
    if (budget > 0) CHECK(written <= budget * 60);
    CHECK(rig.TakeCheckpoint());
  }
}

TEST_CASE("No erase is lost while devices come and go") {
  constexpr uint64_t kThreads = 3;
  constexpr uint64_t kRowsEach = 400;
  CacheRig rig;
  rig.environment.background_thread = true;
  rig.Open();
  std::atomic<bool> done = false;
  std::atomic<uint64_t> hits = 0;
  std::atomic<uint64_t> stale = 0;
  std::atomic<uint64_t> steps = 0;
  // Each thread owns its rows, and so knows what they may be.
  const auto work = [&](uint64_t thread) {
    std::mt19937_64 random(TestSeed() + thread);
    std::vector<uint64_t> versions(kRowsEach);
    for (; !done; ++steps) {
      const uint64_t row = random() % kRowsEach;
      const uint64_t id = thread * kRowsEach + row;
      if (const auto value = rig.Lookup(EntryKind::kRow, id)) {
        ++(*value == ValueFor(id, 200, versions[row]) ? hits : stale);
      }
      const uint64_t dice = random() % 1000;
      if (dice < 100) {
        rig.Erase(EntryKind::kRow, id);
        rig.Offer(EntryKind::kRow, id, ValueFor(id, 200, ++versions[row]));
      } else if (dice < 130) {
        ++versions[row];
        rig.Erase(EntryKind::kRow, id);
      } else if (dice == 999) {
        rig.TakeCheckpoint();
      }
    }
  };
  std::vector<std::jthread> threads;
  for (uint64_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  const FlashDevice spare = SpareDevice(rig);
  for (uint64_t change = 0; change < 30; ++change) {
    for (const uint64_t goal = steps + 1500; steps < goal;) std::this_thread::yield();
    CHECK_OK(change % 2 == 0 ? rig->AddDevice(spare) : rig->DropDevice(spare.path));
    CHECK_OK(rig->SetWriteBudget(change % 3 * 64 * kMiB));
  }
  done = true;
  threads.clear();
  CHECK(stale == 0);
  CHECK(hits > 5000);
}

}  // namespace
}  // namespace warmstone
