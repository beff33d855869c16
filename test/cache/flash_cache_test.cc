// The flash cache on healthy devices: what it stores, finds, forgets and recovers.
#include <filesystem>
#include <random>
#include <thread>

#include "test/cache/cache_rig.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

constexpr EntryKind kBlock = EntryKind::kBlock;
constexpr EntryKind kRow = EntryKind::kRow;

TEST_CASE("Entries are found in the buffer, on flash and after reopening") {
  CacheRig rig;
  rig.Open();
  const Entries blocks{0, 1000};
  const Entries rows{0, 1000, 100, kRow};
  REQUIRE(rig.Hits(blocks) == 0);
  REQUIRE(rig.Fill(blocks) == 1000);
  REQUIRE(rig.Hits(rows) == 0);
  REQUIRE(rig.Fill(rows) == 1000);

  const uint64_t hits = rig.Hits(blocks) + rig.Hits(rows);
  CHECK(hits == 2000);
  CHECK(rig.statistics().entries == hits);
  CHECK(rig.statistics().hits == hits);
  CHECK(rig.statistics().bytes_read > 0);

  REQUIRE(rig.TakeCheckpoint("as of now"));
  rig.Open();
  CHECK(rig->recovered_tag() == "as of now");
  CHECK(rig.statistics().entries == hits);
  CHECK(rig.Hits(blocks) + rig.Hits(rows) == hits);
}

TEST_CASE("Ten times the capacity passes through, and the file keeps its size") {
  const uint64_t size_bytes = GENERATE(4 * kMiB, 5 * kMiB + 4097);
  CacheRig rig(size_bytes);
  rig.Open();
  const uint64_t count = 10 * size_bytes / 4000;
  REQUIRE(rig.Fill({0, count, 4000}) == count);
  CHECK(std::filesystem::file_size(rig.FlashFile()) <= size_bytes);
  CHECK(rig.Hits({0, count / 2, 4000}) == 0);
  const FlashStatistics statistics = rig.statistics();
  CHECK(statistics.used_bytes > size_bytes / 10 * 8);
  CHECK(statistics.bytes_written < 11 * size_bytes);
  CHECK(statistics.evicted + statistics.entries > count / 100 * 99);

  rig.Open();
  CHECK(rig.Hits({count - 700, count, 4000}) >= 695);
}

TEST_CASE("Values of every awkward size come back, and one too large is refused") {
  CacheRig rig;
  rig.Open();
  const EntryKind kind = GENERATE(kBlock, kRow);
  const size_t largest = rig->max_entry_bytes() - 8;
  const std::vector<size_t> sizes = {0, 1, 511, 1023, 1025, 4095, 4096, 4097, largest};
  for (const size_t bytes : sizes) REQUIRE(rig.Fill({bytes, bytes + 1, bytes, kind}) == 1);
  CHECK(!rig.Offer(kind, 2, std::string(largest + 8, 'x')));
  CHECK(!rig.Offer(kind, 3, std::string(20 * kMiB, 'x'), {.compress = true}));
  CHECK(rig.statistics().refused_too_large == 2);
  REQUIRE(rig->Offer({kind, "", &TestSecret()}, "of the empty key"));

  for (int opening = 0; opening < 2; ++opening) {
    for (const size_t bytes : sizes) CHECK(rig.Hits({bytes, bytes + 1, bytes, kind}) == 1);
    std::string value;
    CHECK(rig->Lookup({kind, "", &TestSecret()}, value));
    CHECK(value == "of the empty key");
    REQUIRE(rig.TakeCheckpoint());
    rig.Open();
  }
}

TEST_CASE("A value is stored compressed only when that pays") {
  CacheRig rig;
  rig.Open();
  const std::string text = ValueFor(1, 100) + std::string(5000, 'a');
  REQUIRE(rig.Offer(kRow, 1, text, {.compress = true}));
  CHECK(rig.statistics().used_bytes < 200);
  REQUIRE(rig.Fill({2, 3, 500, kRow}, {.compress = true}) == 1);
  CHECK(rig.Lookup(kRow, 1) == text);
  CHECK(rig.Hits({2, 3, 500, kRow}) == 1);
}

TEST_CASE("The backlog finishes each entry once: by its name, when it is full, or with all") {
  std::vector<uint64_t> finished;
  Backlog backlog([&](const WaitingEntry& entry) { finished.push_back(entry.name.hash); });
  const auto add = [&](uint64_t hash, size_t bytes) {
    return backlog.Add({.name = {.hash = hash}, .bytes = std::string(bytes, 'x')});
  };
  constexpr uint64_t kTwinOfOne = 1 + (uint64_t{1} << 32);
  CHECK(!add(1, 100));
  CHECK(!add(kTwinOfOne, 100));
  CHECK(add(2, Backlog::kMaxBytes / 2));
  backlog.Finish({.hash = 4});
  CHECK(finished.empty());

  add(3, Backlog::kMaxBytes / 2);
  backlog.Finish({.hash = 1});
  backlog.Finish({.hash = 1});
  backlog.Finish({.hash = kTwinOfOne});
  CHECK(finished == std::vector<uint64_t>{3, 1, kTwinOfOne});
  backlog.FinishAll();
  add(5, Backlog::kMaxBytes / 2);
  CHECK(finished == std::vector<uint64_t>{3, 1, kTwinOfOne, 2});
}

TEST_CASE("A miss that another thread finishes is found at once, and never outlives an erase") {
  CacheRig rig(16 * kMiB);
  rig.environment.background_thread = true;
  rig.Open();
  const Encoding doubled{200,
                         [](std::string_view value) { return std::string(value).append(value); }};
  const auto account = std::make_shared<OfferAccount>();
  constexpr uint64_t kRows = 6000;
  std::string key;
  for (uint64_t id = 0; id < kRows; ++id) {
    REQUIRE(rig->OfferMiss(rig.KeyOf(kRow, id, key), ValueFor(id, 100), {.account = account.get()},
                           doubled) > 0);
    if (id % 3 == 0) REQUIRE(rig.Lookup(kRow, id) == ValueFor(id, 100) + ValueFor(id, 100));
    if (id % 2 == 0) rig.Erase(kRow, id);
  }
  CHECK(rig.statistics().admitted == kRows);
  CHECK(account->admitted == kRows);
  rig->Flush();
  for (uint64_t id = 0; id < kRows; ++id)
    REQUIRE(rig.Lookup(kRow, id).has_value() == (id % 2 == 1));
}

TEST_CASE("A row costs at most 24 bytes beyond its key and value") {
  CacheRig rig;
  rig.Open();
  REQUIRE(rig->Offer({kRow, std::string(16, 'k'), &TestSecret()}, ValueFor(1, 100)));
  CHECK(rig.statistics().used_bytes <= 116 + 24);
}

TEST_CASE("Only checkpointed rows are recovered, and only for an owner that validates them") {
  CacheRig rig;
  rig.Open();
  const Entries checkpointed{0, 100, 100, kRow};
  const Entries later{100, 2000, 100, kRow};
  const Entries blocks{0, 300};
  rig.Fill(checkpointed);
  rig.Erase(kRow, 7);
  REQUIRE(rig.TakeCheckpoint("first"));
  rig.Fill(later);
  rig.Fill(blocks);
  CHECK(!rig->TakeCheckpoint([] { return std::nullopt; }));
  CHECK(!rig.TakeCheckpoint(std::string(8193, 'x')));
  rig.Kill();

  rig.Open();
  CHECK(rig->recovered_tag() == "first");
  CHECK(rig.Hits(checkpointed) == 99);
  CHECK(!rig.Lookup(kRow, 7));
  CHECK(rig.Hits(later) == 0);
  CHECK(rig.Hits(blocks) == 300);

  rig.environment.owner_caches_rows = false;
  rig.Open();
  CHECK(rig.statistics().rows == 0);
  rig.environment.owner_caches_rows = true;
  rig.Open();
  CHECK(!rig->recovered_tag());
  CHECK(rig.Hits(checkpointed) == 0);
  CHECK(rig.Hits(blocks) == 300);
}

TEST_CASE("Erasing a group frees its blocks' space for others, and evicts nothing") {
  CacheRig rig;
  rig.Open();
  rig.groups = 3;
  rig.Fill({0, 900, 4000});
  rig->EraseGroup(1);
  rig->EraseGroup(2);
  const uint64_t left = rig.statistics().entries;
  CHECK(left == 300);
  rig.Fill({1000, 1300, 4000});
  CHECK(rig.statistics().evicted == 0);
  CHECK(rig.Hits({0, 900, 4000}) == left);
}

TEST_CASE("A batch gives the same answers as single lookups") {
  CacheRig rig(4 * kMiB, 2);
  rig.Open();
  rig.Fill({0, 500});
  rig.Fill({0, 500, 100, kRow});
  std::vector<std::string> keys;
  keys.reserve(600);
  std::vector<LookupRequest> requests(600);
  for (size_t id = 0; id < requests.size(); ++id) {
    requests[id].key = rig.KeyOf(id % 2 == 0 ? kBlock : kRow, id, keys.emplace_back());
  }
  rig->LookupBatch(requests);
  CHECK(rig.statistics().hits == 500);
  for (size_t id = 0; id < requests.size(); ++id) {
    const std::optional<std::string> single = rig.Lookup(requests[id].key.kind, id);
    REQUIRE(requests[id].found == single.has_value());
    REQUIRE(requests[id].value == single.value_or(""));
  }
}

TEST_CASE("A hash of a few bits never gives another key's value") {
  CacheRig rig;
  rig.environment.hash_mask = GENERATE(0U, 0xfU);
  rig.Open();
  const Entries blocks{0, 5000};
  const Entries rows{0, 5000, 100, kRow};
  rig.Fill(rows);
  rig.Fill(blocks);
  for (int opening = 0; opening < 2; ++opening) {
    CHECK(rig.Hits(blocks) == rig.environment.hash_mask + 1);
    CHECK(rig.Hits(rows) >= rig.environment.hash_mask + 1);
    CHECK(rig.Hits({5000, 5100}) == 0);
    REQUIRE(rig.TakeCheckpoint());
    rig.Open();
  }
}

TEST_CASE("A full write buffer drops entries without touching the device") {
  CacheRig rig;
  rig.Open();
  const uint64_t calls = rig.faults[0].calls();
  uint64_t taken = 0;
  for (uint64_t id = 0; id < 3000; ++id) taken += rig.Offer(kBlock, id, ValueFor(id, 4000)) ? 1 : 0;
  CHECK(rig.faults[0].calls() == calls);
  CHECK(taken < 1100);
  CHECK(rig.statistics().dropped == 3000 - taken);
  CHECK(rig.statistics().buffer_bytes <= 4 * kMiB);
  CHECK(rig.Offer(kBlock, 5000, ValueFor(5000, 4000), {.may_wait = true}));
}

TEST_CASE("A checkpoint falls due with time or with writing, and not while nothing changes") {
  CacheRig rig;
  rig.Open();
  rig.clock.Advance(std::chrono::hours(1));
  CHECK(!rig->CheckpointDue());
  REQUIRE(rig.TakeCheckpoint());
  rig.Fill({0, 1});
  rig.clock.Advance(std::chrono::seconds(1));
  CHECK(!rig->CheckpointDue());
  rig.clock.Advance(std::chrono::seconds(5));
  CHECK(rig->CheckpointDue());
  REQUIRE(rig.TakeCheckpoint());
  rig.Fill({1, 500});
  rig.clock.Advance(std::chrono::seconds(1));
  CHECK(rig->CheckpointDue());
}

TEST_CASE("A closed cache misses, takes nothing and keeps its statistics") {
  CacheRig rig;
  rig.Open();
  rig.Fill({0, 10});
  rig->Close();
  CHECK(rig.Hits({0, 10}) == 0);
  CHECK(rig.Fill({10, 20}) == 0);
  CHECK(!rig.TakeCheckpoint());
  CHECK(rig.statistics().entries == 10);
  CHECK_OK(FlashCache::Open(rig.options));
}

// Each thread owns some rows, so it knows their latest values. All threads read all of them.
TEST_CASE("Many threads on few keys never see a stale or mixed value") {
  constexpr uint64_t kThreads = 4;
  constexpr uint64_t kRows = 64;
  CacheRig rig;
  rig.environment.background_thread = true;
  rig.groups = 16;
  rig.Open();
  std::array<std::atomic<uint64_t>, kRows> oldest_allowed{};
  std::atomic<uint64_t> wrong = 0;
  const auto row_value = [](uint64_t id, uint64_t version) {
    return std::to_string(version) + " " + ValueFor(id, id % 2 == 0 ? 3000 : 300, version);
  };
  const auto work = [&](uint64_t thread) {
    std::mt19937_64 random(TestSeed() + thread);
    for (uint64_t version = 1; version <= 4000; ++version) {
      const uint64_t own = random() % (kRows / kThreads) * kThreads + thread;
      if (random() % 64 == 0) {
        rig.Erase(kRow, own);
        if (random() % 2 == 0) rig.Offer(kRow, own, row_value(own, version));
        oldest_allowed[own] = version;
      }
      const uint64_t id = random() % kRows;
      const uint64_t oldest = oldest_allowed[id];
      if (const std::optional<std::string> value = rig.Lookup(kRow, id)) {
        const uint64_t seen = std::stoull(*value);
        if (seen < oldest || *value != row_value(id, seen)) ++wrong;
      }
      const uint64_t block = random() % 4000;
      const std::string bytes = ValueFor(block, 4000);
      if (rig.Lookup(kBlock, block).value_or(bytes) != bytes) ++wrong;
      rig.Offer(kBlock, block, bytes, {.may_wait = true});
      if (random() % 500 == 0) rig->EraseGroup(static_cast<uint32_t>(random() % 16));
      if (random() % 500 == 0) rig.TakeCheckpoint();
      if (random() % 4000 == 0) rig->EraseAllRows();
      if (random() % 100 == 0) rig.statistics();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (uint64_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
  const FlashStatistics statistics = rig.statistics();
  CHECK(wrong == 0);
  CHECK(statistics.damaged_entries == 0);
  CHECK(statistics.row_hits > 0);
  CHECK(statistics.reinserted > 0);
}

}  // namespace
}  // namespace warmstone
