// The arbiter alone, on rows that are plain memory, so that the thread sanitizer can judge it.

#include "db/conflicts/arbiter.h"

#include <array>
#include <atomic>
#include <random>
#include <set>

#include "test/db/transactions/threads.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

std::string Letter(uint64_t number) { return {static_cast<char>('a' + number % 26)}; }

TEST_CASE("a union of spans has just their keys") {
  std::mt19937_64 random(TestSeed());
  for (int round = 0; round < 200; ++round) {
    KeySpans spans;
    std::set<std::string> keys;
    for (int added = 0; added < 5; ++added) {
      const uint64_t first = random() % 21;
      const uint64_t end = first + random() % 5;
      spans.Add({Letter(first), Letter(end)});
      for (uint64_t key = first; key < end; ++key) keys.insert(Letter(key));
    }
    REQUIRE(spans.key_bytes() == 2 * spans.spans().size());
    for (uint64_t key = 0; key < 24; ++key) {
      const bool has_it = keys.contains(Letter(key));
      REQUIRE((spans.Find(Letter(key)) != nullptr) == has_it);
      REQUIRE(spans.Overlaps({.keys = {"A", Letter(key), "{"}}) == has_it);
      REQUIRE(spans.Overlaps({.spans = {{Letter(key), Letter(key + 2)}}}) ==
              (has_it || keys.contains(Letter(key + 1))));
    }
  }
}

TEST_CASE("a table's span ends before the keys of any other") {
  for (const uint32_t id : {0U, 127U, 128U, 16'383U}) {
    const KeySpan whole = KeySpan::Of(id, {}, {});
    CHECK(whole.Contains(KeySpan::Of(id, "\xff\xff", {}).begin));
    for (const uint32_t other : {id + 1, id + 128})
      CHECK(!whole.Overlaps(KeySpan::Of(other, {}, {})));
  }
}

TEST_CASE("a step of a cursor ends beside a long write that lies around it") {
  Arbiter arbiter([] { return Snapshot(); });
  Footprint around;
  for (int key = 0; key < 100; ++key)
    around.keys.push_back((key % 2 == 0 ? "a" : "x") + std::to_string(key));
  ArbitratedWrite write(arbiter, around);
  Gate::Pass none;
  REQUIRE(write.Begin(none));
  ReadSet reads(arbiter);
  ReadSet::Scan& scan = reads.AddScan({"a", "z"});
  reads.Restart(scan);
  CHECK(!reads.Cover(scan, {"m", "n"}));
  reads.Restart(scan);
  CHECK(reads.Cover(scan, {"m", "n"}));
}

TEST_CASE("a write to what a commit has read waits until that has been applied") {
  Arbiter arbiter([] { return Snapshot(); });
  ReadSet reads(arbiter);
  reads.Watch("read");
  Gate::Pass none;
  std::optional<ArbitratedWrite> commit(std::in_place, arbiter, Footprint(), &reads);
  REQUIRE(commit->Begin(none));
  std::atomic<bool> is_applied = false;
  std::future<bool> has_waited = std::async(std::launch::async, [&] {
    Footprint changed;
    changed.keys.emplace_back("read");
    ArbitratedWrite write(arbiter, changed);
    return write.Begin(none) && is_applied;
  });
  has_waited.wait_for(std::chrono::milliseconds(100));
  is_applied = true;
  commit.reset();
  CHECK(has_waited.get());
}

TEST_CASE("no increment is lost, whether it watches a key or covers a span") {
  constexpr int kThreads = 6;
  constexpr int kIncrements = 1500;
  Arbiter arbiter([] { return Snapshot(); });
  std::array<std::atomic<int>, 2> rows{};
  const auto increment = [&](int thread, const std::optional<Precedence>& precedence) {
    const std::string key = Letter(thread % 2);
    ReadSet reads(arbiter);
    if (precedence) reads.Claim(*precedence);
    int value = 0;
    if (thread < 4) {
      reads.Watch(key);
      value = rows[thread % 2];
    } else {
      ReadSet::Scan& scan = reads.AddScan({"a", "z"});
      do {
        reads.Restart(scan);
        value = rows[thread % 2];
      } while (!reads.Cover(scan, {key, KeyAfter(key)}) && !reads.overtaken());
    }
    std::this_thread::yield();
    Footprint changed;
    if (thread < 2) changed.spans.push_back({key, KeyAfter(key)});
    if (thread >= 2) changed.keys.push_back(key);
    ArbitratedWrite write(arbiter, changed, &reads);
    Gate::Pass none;
    while (!write.Begin(none)) {
      if (reads.overtaken()) return false;
    }
    rows[thread % 2] = value + 1;
    return true;
  };
  InThreads(kThreads, kIncrements, [&](int thread) {
    if (increment(thread, {})) return Status();
    const Precedence precedence{arbiter.NewRank(), thread % 3U, std::chrono::minutes(1)};
    // Only those of a lower rank can still overtake it, each once.
    for (int attempt = 0; attempt < kThreads; ++attempt) {
      if (increment(thread, precedence)) return Status();
    }
    return Status(StatusCode::kConflict, "it starves");
  });
  CHECK(rows[0] == kThreads / 2 * kIncrements);
  CHECK(rows[1] == kThreads / 2 * kIncrements);
}

}  // namespace
}  // namespace warmstone
