// What the flash cache admits and keeps, and the limits that it stays within.
#include <algorithm>

#include "cache/policy/back_off.h"
#include "test/cache/cache_rig.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

using std::chrono::milliseconds;

constexpr EntryKind kRow = EntryKind::kRow;
constexpr size_t kBlockBytes = 4000;
constexpr uint64_t kBlocksThatFit = 1000;

uint64_t BusiestMinuteBytes(const std::map<TimePoint, uint64_t>& writes) {
  uint64_t most_bytes = 0;
  uint64_t bytes = 0;
  auto oldest = writes.begin();
  for (const auto& [time, written_bytes] : writes) {
    bytes += written_bytes;
    for (; oldest->first < time - std::chrono::minutes(1); ++oldest) bytes -= oldest->second;
    most_bytes = std::max(most_bytes, bytes);
  }
  return most_bytes;
}

// Time passes, and the owner takes a checkpoint when one is due. False if such a checkpoint failed.
bool Pass(CacheRig& rig, Duration time) {
  rig.clock.Advance(time);
  rig->RunBackgroundWork();
  return !rig->CheckpointDue() || rig.TakeCheckpoint();
}

TEST_CASE("Eviction keeps what is being hit, until that stops") {
  CacheRig rig;
  rig.Open();
  const Entries hot{0, 200, kBlockBytes};
  rig.ReadThrough(hot);
  uint64_t next = hot.end;
  uint64_t hits = 0;
  for (int round = 0; round < 20; ++round, next += 250) {
    rig.ReadThrough({next, next + 250, kBlockBytes});
    hits += rig.ReadThrough(hot);
  }
  CHECK(hits > 20 * hot.count() * 95 / 100);
  CHECK(rig.statistics().reinserted >= hot.count() * 95 / 100);

  rig.Fill({next, next + 5 * kBlocksThatFit, kBlockBytes}, {.skip_admission = true});
  CHECK(rig.Hits(hot) == 0);
}

TEST_CASE("A cache in which everything is hot still takes new entries, at a bounded cost") {
  CacheRig rig;
  rig.Open();
  constexpr size_t kBytes = 16'000;
  for (uint64_t end = 50; end <= 600; end += 50) {
    REQUIRE(rig.Fill({end - 50, end, kBytes}, {.skip_admission = true}) == 50);
    for (int read = 0; read < 2; ++read) rig.Hits({0, end, kBytes});
  }
  CHECK(rig.statistics().bytes_written < 12 * 600 * kBytes);
}

TEST_CASE("Kept entries outlast a flood, unread, also across a restart") {
  CacheRig rig;
  rig.Open();
  const Entries kept{0, 300, kBlockBytes};
  rig.Fill(kept, {.priority = Priority::kKeep});
  rig.Fill({1000, 4000, kBlockBytes});
  rig.Open();
  rig.Fill({4000, 7000, kBlockBytes}, {.skip_admission = true});
  CHECK(rig.Hits(kept) >= 285);
}

TEST_CASE("Kept entries that overflow the flash leave others a share") {
  CacheRig rig;
  rig.Open();
  rig.Fill({0, 2 * kBlocksThatFit, kBlockBytes}, {.priority = Priority::kKeep});
  rig.Fill({5000, 5200, kBlockBytes});
  rig->Flush();
  CHECK(rig.Hits({5000, 5200, kBlockBytes}) >= 25);
  CHECK(rig.Hits({0, 2 * kBlocksThatFit, kBlockBytes}) >= 800);
}

TEST_CASE("second_hit admits on the second miss, unless the caller lets the entry skip admission") {
  CacheRig rig;
  rig.options.admission = Admission::kSecondHit;
  rig.Open();
  const Entries entries{0, 50};
  CHECK(rig.ReadThrough(entries) == 0);
  CHECK(rig.statistics().refused_by_admission == 50);
  CHECK(rig.ReadThrough(entries) == 0);
  CHECK(rig.Hits(entries) == 50);
  CHECK(rig.Fill({100, 101}, {.skip_admission = true}) == 1);
  CHECK(rig.Fill({101, 102}, {.inherited_heat = 2}) == 1);
  CHECK(rig.Fill({102, 103}, {.priority = Priority::kKeep}) == 1);
}

TEST_CASE("auto fills empty flash with anything, and then wants blocks that are read again") {
  CacheRig rig;
  rig.options.admission = Admission::kAuto;
  rig.Open();
  rig.ReadThrough({0, 500, kBlockBytes});
  CHECK(rig.statistics().admitted >= 495);
  rig.ReadThrough({500, 1500, kBlockBytes});
  const uint64_t admitted = rig.statistics().admitted;
  rig.ReadThrough({2000, 3000, kBlockBytes});
  CHECK(rig.statistics().admitted - admitted < 50);

  const Entries wanted{5000, 5020, kBlockBytes};
  for (int read = 0; read < 8; ++read) rig.ReadThrough(wanted);
  CHECK(rig.Hits(wanted) >= 19);
}

TEST_CASE("The write budget holds over every minute, at the device") {
  constexpr uint64_t kBytesPerSecond = 60 * kKiB;
  CacheRig rig(4 * kMiB);
  rig.options.write_budget_bytes_per_second = kBytesPerSecond;
  rig.Open();
  const bool writes_fail = GENERATE(false, true);
  // At fixed intervals, for failures in quick succession would pause the device for most of the
  // run.
  for (uint64_t write = 30; writes_fail && write < 3000; write += 30) {
    rig.faults[0].Add({.call = DeviceCall::kWrite, .nth = write});
  }
  for (uint64_t step = 0; step < 3000; ++step) {
    const uint64_t hot = step % 200;
    const uint64_t cold = 1000 + step * 10;
    rig.ReadThrough({hot, hot + 1, kBlockBytes});
    rig.Fill({cold, cold + 5, kBlockBytes}, {.skip_admission = step % 2 == 0});
    rig.Fill({cold, cold + 5, 100, kRow});
    rig.ReadThrough({hot, hot + 1, 100, kRow});
    if (step % 97 == 0) rig->Flush();
    Pass(rig, step == 1500 ? std::chrono::minutes(5) : milliseconds(100));
  }
  CHECK(rig.statistics().reinserted > 0);
  CHECK(rig.statistics().refused_by_budget > 0);
  rig.Close();
  CHECK(BusiestMinuteBytes(rig.writes()) <= 60 * kBytesPerSecond);
  CHECK(BusiestMinuteBytes(rig.writes()) > (writes_fail ? 30 : 48) * kBytesPerSecond);
}

TEST_CASE("A short write budget goes to the entries that are read most") {
  CacheRig rig(16 * kMiB);
  rig.options.write_budget_bytes_per_second = 40 * kKiB;
  rig.Open();
  const Entries hot{0, 300, kBlockBytes};
  for (uint64_t step = 0; step < 4 * hot.count(); ++step) {
    const uint64_t cold = 1000 + step * 10;
    rig.ReadThrough({cold, cold + 10, kBlockBytes});
    rig.ReadThrough({step % hot.end, step % hot.end + 1, kBlockBytes});
    Pass(rig, milliseconds(50));
  }
  CHECK(rig.statistics().admitted < 700);  // Of 13,200 reads.
  CHECK(rig.Hits(hot) > hot.count() * 9 / 10);
}

TEST_CASE("Admissions that want all of the write budget leave room for checkpoints") {
  CacheRig rig(8 * kMiB);
  rig.Open();
  rig.Fill({0, 70'000, 10, kRow});
  REQUIRE(rig.TakeCheckpoint());
  rig.options.write_budget_bytes_per_second = 2 * kKiB;
  rig.Open();
  int failed_checkpoints = 0;
  for (uint64_t id = 100'000; id < 140'000; id += 40) {
    rig.Fill({id, id + 40, 100, kRow});
    if (!Pass(rig, std::chrono::seconds(1))) ++failed_checkpoints;
  }
  CHECK(failed_checkpoints == 0);
  rig.Kill();
  rig.Open();
  CHECK(rig.statistics().rows > 72'000);
}

TEST_CASE("The index stays within its memory, and then prefers larger entries") {
  CacheRig rig(16 * kMiB);
  rig.options.index_memory_bytes = 256 * kKiB;
  rig.options.admission = Admission::kAuto;
  rig.Open();
  const auto memory_bytes = [&rig] {
    return rig.statistics().index_bytes + rig.statistics().admission_bytes;
  };
  uint64_t most_bytes = 0;
  for (uint64_t id = 0; id < 90'000; id += 100) {
    rig.ReadThrough({id, id + 100, 20, kRow}, {.skip_admission = true});
    most_bytes = std::max(most_bytes, memory_bytes());
  }
  CHECK(most_bytes <= rig.options.index_memory_bytes);
  CHECK(rig.statistics().evicted > 10'000);

  uint64_t small = 0;
  uint64_t large = 0;
  for (uint64_t id = 100'000; id < 104'000; id += 2) {
    small += rig.Fill({id, id + 1, 20, kRow});
    large += rig.Fill({id + 1, id + 2, 1000, kRow});
  }
  CHECK(large > 1900);
  CHECK(small < large / 2);
}

TEST_CASE("Reopening with less index memory keeps the newest entries") {
  CacheRig rig(16 * kMiB);
  rig.Open();
  rig.Fill({0, 40'000, 50});
  rig.options.index_memory_bytes = 256 * kKiB;
  rig.Open();
  CHECK(rig.statistics().index_bytes + rig.statistics().admission_bytes <= 256 * kKiB);
  CHECK(rig.Hits({39'000, 40'000, 50}) > 980);
  CHECK(rig.Hits({0, 1000, 50}) == 0);
}

TEST_CASE("Flash that has grown a lot still caches within a small index") {
  CacheRig rig;
  rig.options.index_memory_bytes = 256 * kKiB;
  rig.Open();
  rig.options.devices[0].size_bytes = 64 * kMiB;
  rig.Open();
  CHECK(rig.Fill({0, 1000}) == 1000);
}

TEST_CASE("A device that is slower than the disk is used less, until it is fast again") {
  CacheRig rig;
  rig.Open();
  const Entries entries{0, 500};
  rig.Fill(entries);
  rig.Open();
  rig->NoteDiskRead(milliseconds(5), 4096, true);
  rig.read_latency = milliseconds(50);
  for (int pass = 0; pass < 8; ++pass) rig.Hits(entries);
  CHECK(rig.Hits(entries) < 50);
  CHECK(rig.Fill({1000, 1500}) < 50);
  CHECK(rig.statistics().bypassed > 450);

  rig.read_latency = std::chrono::microseconds(100);
  for (int pass = 0; pass < 8; ++pass) rig.Hits(entries);
  CHECK(rig.Hits(entries) >= 495);
}

TEST_CASE(
    "A wait for a processor does not count against a device, and does not excuse a slow one") {
  DiskLatency disk;
  disk.Note(milliseconds(1), 4096, true);
  BackOff back_off(disk);
  const auto uses_after = [&back_off](Duration device_time, Duration waited) {
    for (int i = 0; i < 1000; ++i) {
      back_off.NoteRead(device_time + waited, 4096,
                        back_off.suspects_device() ? std::optional(waited) : std::nullopt);
    }
    int uses = 0;
    for (int i = 0; i < 1000; ++i) uses += back_off.ShouldUse() ? 1 : 0;
    return uses;
  };
  const std::chrono::microseconds healthy(100);
  CHECK(uses_after(healthy, milliseconds(8)) == 1000);
  CHECK(uses_after(milliseconds(40), milliseconds(8)) < 100);
  CHECK(uses_after(healthy, milliseconds(8)) == 1000);
  CHECK(uses_after(healthy, {}) == 1000);
  CHECK_FALSE(back_off.suspects_device());
}

TEST_CASE("A scan's piece uses a slow device wholly or not at all, and ends a past back-off") {
  constexpr size_t kPieceEntries = 8;
  CacheRig rig;
  rig.Open();
  const Entries entries{0, 500};
  rig.Fill(entries);
  rig.Open();
  std::vector<std::string> keys;
  for (uint64_t id = 0; keys.size() < kPieceEntries; ++id) {
    if (rig.Lookup(EntryKind::kBlock, id)) keys.push_back("key" + std::to_string(id));
  }
  const auto pieces_served_of = [&](int pieces) {
    int served = 0;
    for (int piece = 0; piece < pieces; ++piece) {
      std::vector<LookupRequest> requests(keys.size(), {.scanning = true});
      for (size_t i = 0; i < keys.size(); ++i)
        requests[i].key = {EntryKind::kBlock, keys[i], &TestSecret()};
      rig->LookupBatch(requests);
      const auto found = std::ranges::count(requests, true, &LookupRequest::found);
      REQUIRE((found == 0 || found == std::ssize(keys)));
      served += found > 0 ? 1 : 0;
    }
    return served;
  };

  rig->NoteDiskRead(milliseconds(5), 4096, true);
  rig.read_latency = milliseconds(50);
  for (int pass = 0; pass < 8; ++pass) rig.Hits(entries);
  CHECK(pieces_served_of(100) < 20);
  pieces_served_of(2000);
  CHECK(pieces_served_of(100) == 100);
}

}  // namespace
}  // namespace warmstone
