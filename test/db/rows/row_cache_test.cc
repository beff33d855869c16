// The parts of the row tier that need no database.

#include "db/rows/cache/row_cache.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "cache/flash_cache.h"
#include "db/rows/cache/checkpoint_tag.h"
#include "db/rows/cache/dram_split.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

constexpr auto kFromFile = RowCache::Origin::kDisk;

// Rows in DRAM alone, or on flash alone.
struct Rig {
  explicit Rig(bool on_flash) {
    FlashOptions options;
    options.devices = {{scratch / "flash", 4 * kMiB}};
    FlashEnvironment environment;
    environment.background_thread = false;
    if (on_flash) flash = Unwrap(FlashCache::Open(options, environment));
    rows.emplace(kMiB, flash, Secret("material", "rows"));
    rows->dram().SetCapacity(on_flash ? 0 : kMiB);
  }

  RowCache::Read Begin(std::string_view key) {
    return rows->Begin({0, key}, CachePolicy::kDefault);
  }
  void Fill(std::string_view key, std::string_view value) {
    rows->Fill(Begin(key), value, kFromFile);
  }
  std::string Cached(std::string_view key) {
    RowCache::Read read = Begin(key);
    rows->Lookup(read);
    return read.found ? read.value : "absent";
  }

  ScratchDirectory scratch;
  std::shared_ptr<FlashCache> flash;
  std::optional<RowCache> rows;
};

TEST_CASE("a read that overlaps a write to its key is not cached") {
  Rig rig(GENERATE(false, true));
  rig.Fill("k", "old");
  CHECK(rig.Cached("k") == "old");

  const RowCache::Read before = rig.Begin("k");
  std::optional<RowCache::Write> write(*rig.rows);
  write->Change(0, "k");
  CHECK(rig.Cached("k") == "absent");
  const RowCache::Read during = rig.Begin("k");
  for (const bool ended : {false, true}) {
    if (ended) write.reset();
    rig.rows->Fill(before, "old", kFromFile);
    rig.rows->Fill(during, "old", kFromFile);
    CHECK(rig.Cached("k") == "absent");
  }
  rig.Fill("k", "new");
  CHECK(rig.Cached("k") == "new");
}

TEST_CASE("a range delete outdates the rows in it, also those read while it ran, and no others") {
  Rig rig(GENERATE(false, true));
  for (const char* key : {"a", "c", "z"}) rig.Fill(key, "old");
  RowCache::Read found = rig.Begin("c");
  rig.rows->Lookup(found);
  CHECK(rig.rows->StillCurrent(found));

  std::optional<RowCache::Write> slow(*rig.rows);
  slow->ChangeRange(0, "b", "m");
  // A later one that ends first must not cover reads that the slow one may yet outdate.
  RowCache::Write(*rig.rows).ChangeRange(1, "a", "zz");
  const RowCache::Read during = rig.Begin("d");
  slow.reset();
  rig.rows->Fill(during, "old", kFromFile);

  CHECK(!rig.rows->StillCurrent(found));
  CHECK(rig.Cached("c") == "absent");
  CHECK(rig.Cached("d") == "absent");
  CHECK(rig.Cached("a") == "old");
  CHECK(rig.Cached("z") == "old");
  rig.Fill("c", "new");
  CHECK(rig.Cached("c") == "new");
}

TEST_CASE("a swept range leaves no stale row, not even one that was read while it ran") {
  Rig rig(GENERATE(false, true));
  DeletedRanges& ranges = rig.rows->deleted_ranges();
  for (const char* key : {"a", "c", "m"}) rig.Fill(key, "old");
  RowCache::Read found = rig.Begin("c");
  rig.rows->Lookup(found);
  const RowCache::Read before = rig.Begin("c");

  std::optional<RowCache::Write> write(*rig.rows);
  write->ChangeRange(0, "b", "m", DeletedRanges::Listing::kPending);
  // Of a key that was put after the sweep's snapshot.
  const RowCache::Read during = rig.Begin("d");
  rig.rows->Fill(during, "old", kFromFile);
  write.reset();
  RowCache::Write(*rig.rows).Change(0, "c");
  ranges.RetireOldest();
  rig.rows->Fill(before, "old", kFromFile);
  rig.rows->Fill(during, "old", kFromFile);

  CHECK(!ranges.IsStale({0, "c"}, 0));
  CHECK(!rig.rows->StillCurrent(found));
  CHECK(rig.Cached("c") == "absent");
  CHECK(rig.Cached("d") == "absent");
  CHECK(rig.Cached("a") == "old");
  CHECK(rig.Cached("m") == "old");
}

TEST_CASE("pending ranges are exact however they overlap, and are saved like lasting ones") {
  constexpr int kKeys = 100;
  const auto key_of = [](int number) { return std::to_string(1000 + number); };
  struct Listed {
    int begin;
    int end;
    uint64_t epoch;
  };
  std::mt19937_64 random(TestSeed());
  DeletedRanges ranges;
  std::deque<Listed> pending;
  std::vector<Listed> kept;
  for (int step = 0; step < 300; ++step) {
    if (pending.empty() || random() % 2 == 0) {
      const auto begin = static_cast<int>(random() % kKeys);
      const int end = begin + 1 + static_cast<int>(random() % 20);
      pending.push_back(
          {begin, end,
           ranges.Begin(0, key_of(begin), key_of(end), DeletedRanges::Listing::kPending)});
      ranges.End(pending.back().epoch);
    } else if (random() % 8 == 0) {
      ranges.KeepOldest();
      kept.push_back(pending.front());
      pending.pop_front();
    } else {
      ranges.RetireOldest();
      pending.pop_front();
    }
    DeletedRanges stored;
    REQUIRE(DecodeCheckpointTag(EncodeCheckpointTag({1, 2, "mark"}, ranges), stored));
    for (int number = 0; number < kKeys; ++number) {
      uint64_t epoch = 0;
      const auto note = [&](const Listed& range) {
        if (range.begin <= number && number < range.end) epoch = std::max(epoch, range.epoch);
      };
      std::ranges::for_each(pending, note);
      std::ranges::for_each(kept, note);
      const std::string key = key_of(number);
      REQUIRE(!ranges.IsStale({0, key}, epoch));
      if (epoch == 0) continue;
      REQUIRE(ranges.IsStale({0, key}, epoch - 1));
      REQUIRE(stored.IsStale({0, key}, epoch - 1));
    }
  }
}

// A stand-in for the database, whose rows hold their version.
struct Race {
  static constexpr int kKeys = 64;

  static std::string Key(int key) { return std::to_string(100 + key); }

  void Change(int key, bool as_range) {
    {
      RowCache::Write write(rows);
      if (as_range) {
        write.ChangeRange(0, Key(key), Key(key + 1));
      } else {
        write.Change(0, Key(key));
      }
      ++stored[key];
    }
    ++acknowledged[key];
  }

  void Read(int key) {
    const int oldest_allowed = acknowledged[key];
    const std::string name = Key(key);
    RowCache::Read read = rows.Begin({0, name}, CachePolicy::kDefault);
    rows.Lookup(read);
    if (!read.found) {
      rows.Fill(read, std::to_string(stored[key]) + std::string(200, ' '), kFromFile);
      return;
    }
    ++(read.in_dram ? dram_hits : flash_hits);
    if (std::stoi(read.value) < oldest_allowed) ++stale_reads;
  }

  RowCache& rows;
  std::array<std::atomic<int>, kKeys> stored{};
  std::array<std::atomic<int>, kKeys> acknowledged{};
  std::atomic<int> dram_hits = 0;
  std::atomic<int> flash_hits = 0;
  std::atomic<int> stale_reads = 0;
};

TEST_CASE("no row is stale while removals race with fills and with promotions from flash") {
  const ScratchDirectory scratch;
  RowCache rows(kMiB, Unwrap(FlashCache::Open({.devices = {{scratch / "flash", 4 * kMiB}}}, {})),
                Secret("material", "rows"));
  Race race{rows};
  const uint64_t seed = TestSeed();
  {
    std::vector<std::jthread> threads(4);
    for (size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::jthread([&, thread] {
        std::mt19937_64 random(seed + thread);
        for (int step = 0; step < 20'000; ++step) {
          const auto key = static_cast<int>(random() % Race::kKeys);
          random() % 8 == 0 ? race.Change(key, random() % 4 == 0) : race.Read(key);
          // Empties DRAM now and then, so that rows come back from flash.
          if (step % 100 < 2) rows.dram().SetCapacity(step % 100 * kMiB);
        }
      });
    }
  }
  CHECK(race.stale_reads == 0);
  CHECK(race.dram_hits > 0);
  CHECK(race.flash_hits > 0);
}

TEST_CASE("a write leaves a row hot if flash had served it in its block") {
  Rig rig(/*on_flash=*/true);
  rig.rows->dram().SetCapacity(kMiB);
  rig.rows->Fill(rig.Begin("in block"), "old", RowCache::Origin::kBlockOnFlash);
  rig.rows->Fill(rig.Begin("in buffer"), "old", RowCache::Origin::kWriteBuffer);
  rig.flash->EraseAllRows();
  for (const char* key : {"in block", "in buffer"}) RowCache::Write(*rig.rows).Change(0, key);
  CHECK(rig.rows->HeatOffFlash(0, "in block") >= kHeatOfProvenRow);
  CHECK(rig.rows->HeatOffFlash(0, "in buffer") == 0);
}

TEST_CASE("a row costs flash at most 27 bytes beside its value, and nothing for its key") {
  Rig rig(/*on_flash=*/true);
  std::mt19937_64 random(TestSeed());
  std::string value(GENERATE(50U, 200U, 1700U, 2000U), '\0');
  for (char& byte : value) byte = static_cast<char>(random());
  rig.Fill(std::string(100, 'k'), value);
  const uint64_t used_bytes = rig.flash->GetStatistics().used_bytes;
  CHECK(used_bytes > value.size());
  // 20 for the seal, 4 of its hash, 2 for its length, and 1 for its form. One of over half a page
  // has the page to itself, and so also pays for that page's header and padding.
  const size_t page_bytes = value.size() < 2000 ? 0 : 20 + 1;
  CHECK(used_bytes <= value.size() + 27 + page_bytes);

  rig.Fill("compressible", std::string(2000, 'x'));
  CHECK(rig.flash->GetStatistics().used_bytes - used_bytes < 100);
  CHECK(rig.Cached("compressible") == std::string(2000, 'x'));
}

TEST_CASE("deleted ranges stay bounded, and never pass a stale row, also after being stored") {
  std::mt19937_64 random(TestSeed());
  const std::string prefix(GENERATE(0U, 100U, 300U), 'p');
  const auto key_of = [&](uint64_t number) { return prefix + std::to_string(100'000 + number); };
  DeletedRanges ranges;
  std::map<std::pair<uint32_t, uint64_t>, uint64_t> deleted_at;
  for (int i = 0; i < 1500; ++i) {
    const auto table = static_cast<uint32_t>(random() % 3 * 100);
    const uint64_t begin = random() % 50'000;
    const uint64_t end = begin + random() % (i % 100 == 0 ? 5000 : 4);
    const uint64_t epoch = ranges.Begin(table, key_of(begin), key_of(end));
    ranges.End(epoch);
    for (uint64_t number = begin; number < end; ++number) deleted_at[{table, number}] = epoch;
  }
  const std::string tag = EncodeCheckpointTag({1, 2, "mark"}, ranges);
  const size_t other_bytes = EncodeCheckpointTag({1, 2, "mark"}, DeletedRanges()).size();
  CHECK(tag.size() <= DeletedRanges::kMaxEncodedBytes + other_bytes);
  DeletedRanges stored;
  REQUIRE(DecodeCheckpointTag(tag, stored));
  CHECK(stored.settled_epoch() == 1500);

  int passed_stale = 0;
  for (const auto& [row, epoch] : deleted_at) {
    const std::string key = key_of(row.second);
    for (const DeletedRanges* each : {&ranges, &stored}) {
      passed_stale += each->IsStale({row.first, key}, epoch - 1) ? 0 : 1;
    }
  }
  CHECK(passed_stale == 0);
  CHECK(!stored.IsStale({0, key_of(7)}, stored.settled_epoch()));

  DeletedRanges unused;
  CHECK(!DecodeCheckpointTag(tag.substr(0, tag.size() - 1), unused));
  CHECK(!DecodeCheckpointTag(static_cast<char>(kRowFormatVersion + 1) + tag.substr(1), unused));
}

TEST_CASE("a range delete inside an earlier one leaves the rows around it alone") {
  const auto key_of = [](int number) { return std::to_string(100'000 + number); };
  DeletedRanges ranges;
  ranges.End(ranges.Begin(0, "", "z"));
  // Far more than the list holds.
  for (int i = 0; i < 1000; ++i) {
    const int number = i * 7919 % 10'000;
    const uint64_t before = ranges.settled_epoch();
    ranges.End(ranges.Begin(0, key_of(number), key_of(number + 1)));
    REQUIRE(ranges.IsStale({0, key_of(number)}, before));
    int outdated_percent = 0;
    for (int other = 0; other < 10'000; other += 100) {
      outdated_percent += ranges.IsStale({0, key_of(other)}, before) ? 1 : 0;
    }
    REQUIRE(outdated_percent <= 10);
  }
  for (const char* key : {"", "105000", "y"}) CHECK(ranges.IsStale({0, key}, 0));
}

TEST_CASE("endless range deletes in a queue leave other rows alone") {
  DeletedRanges ranges;
  for (int i = 1'000'000; i < 1'010'000; i += 2) {
    ranges.End(ranges.Begin(1, "q" + std::to_string(i), "q" + std::to_string(i + 1)));
  }
  CHECK(ranges.IsStale({1, "q1000000"}, 0));
  CHECK(!ranges.IsStale({1, "p"}, 0));
  CHECK(!ranges.IsStale({1, "r"}, 0));
  CHECK(!ranges.IsStale({0, "q1000000"}, 0));
}

TEST_CASE("DRAM rows keep to their capacity, and keep what is hit through a flood") {
  DramRows rows(kMiB);
  rows.SetCapacity(kMiB);
  const std::string value(200, 'v');
  std::string found;
  int hot_misses = 0;
  uint64_t most_bytes = 0;
  for (int i = 0; i < 50'000; ++i) {
    const std::string hot = "hot" + std::to_string(i % 500);
    if (!rows.Find({0, hot}, 0, found)) {
      ++hot_misses;
      rows.Insert({0, hot}, value, 0, {});
    }
    rows.Insert({0, "cold" + std::to_string(i)}, value, 0, {});
    most_bytes = std::max(most_bytes, rows.used_bytes());
  }
  CHECK(hot_misses < 1500);
  CHECK(most_bytes <= kMiB);
  CHECK(most_bytes > kMiB * 9 / 10);
  CHECK(!rows.Find({1, "hot1"}, 0, found));

  rows.Insert({0, "hot1"}, std::string(kMiB, 'x'), 0, {});
  CHECK(!rows.Find({0, "hot1"}, 0, found));
  rows.SetCapacity(64 * kKiB);
  CHECK(rows.used_bytes() <= 64 * kKiB);
}

TEST_CASE("DRAM goes to whichever cache is hit, and each only gets what it fills") {
  constexpr uint64_t kBudgetBytes = 16 * kMiB;
  DramSplit split(kBudgetBytes);
  DramSplit::Reading reading;
  const auto run = [&](uint64_t row_hits, uint64_t block_hits, uint64_t most_row_bytes,
                       uint64_t most_block_bytes = kGiB) {
    uint64_t capacity_bytes = 0;
    for (int i = 0; i < 1000; ++i) {
      reading.row_hits += row_hits;
      reading.block_hits += block_hits;
      capacity_bytes = split.Update(reading);
      reading.row_bytes = std::min(capacity_bytes, most_row_bytes);
      reading.block_bytes = std::min(kBudgetBytes - capacity_bytes, most_block_bytes);
    }
    return static_cast<double>(capacity_bytes) / kBudgetBytes;
  };
  CHECK(run(200, 0, kMiB) == Approx(0.125).margin(0.02));
  CHECK(run(200, 0, kBudgetBytes) == Approx(0.9375).margin(0.02));
  CHECK(run(100, 100, kBudgetBytes) == Approx(0.5).margin(0.02));
  CHECK(run(0, 200, kBudgetBytes) == Approx(0.0625).margin(0.02));
  CHECK(run(0, 200, kBudgetBytes, kMiB) == Approx(0.875).margin(0.02));
  CHECK(run(0, 200, kBudgetBytes) == Approx(0.0625).margin(0.02));
}

TEST_CASE("readers of DRAM rows see whole values while rows are replaced, evicted and rehashed") {
  constexpr int kKeys = 2000;
  const auto value_of = [](int id) { return std::string(100 + id % 50, static_cast<char>(id)); };
  DramRows rows(256 * kKiB);
  std::atomic<bool> done = false;
  std::atomic<int> hits = 0;
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> readers(3);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&] {
      std::string found;
      for (int id = 0; !done; id = (id + 7) % kKeys) {
        if (rows.Find({0, std::to_string(id)}, 0, found)) ++(found == value_of(id) ? hits : wrong);
      }
    });
  }
  for (int i = 0; i < 40'000 || hits < 10'000; ++i) {
    if (i % 4000 == 0) rows.SetCapacity(i % 8000 == 0 ? 256 * kKiB : 8 * kKiB);
    rows.Insert({0, std::to_string(i % kKeys)}, value_of(i % kKeys), 0, {.first_at_hit = 1});
    if (i % 3 == 0) rows.Erase({0, std::to_string(i / 3 % kKeys)});
  }
  done = true;
  readers.clear();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace warmstone
