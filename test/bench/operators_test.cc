// The operators that spill, against the standard containers.
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "bench/dss/operators/rows.h"
#include "bench/run/runner.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone::tpch {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr uint64_t kAmpleMemory = 16 << 20;

// Keys of any length, the empty one included, and now and then a value longer than a block.
Pairs RandomPairs(std::mt19937_64& random, size_t count, uint64_t keys) {
  Pairs pairs;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t key = random() % keys;
    const size_t padding = random() % 1000 == 0 ? 9000 : random() % 20;
    pairs.emplace_back(key == 0 ? "" : std::string(key % 11, '\xfe') + std::to_string(key),
                       std::to_string(random()) + std::string(padding, '\0'));
  }
  return pairs;
}

template <typename Add>
Status Feed(const Pairs& pairs, size_t workers, const Add& add) {
  return InParallel(workers, [&](size_t worker) {
    Status status;
    for (size_t i = worker; i < pairs.size() && status.ok(); i += workers) {
      status = add(Record{pairs[i].first, pairs[i].second}, worker);
    }
    return status;
  });
}

Pairs PassThrough(BlockingOperator& anything, const Pairs& pairs, size_t workers) {
  REQUIRE_OK(Feed(pairs, workers, std::bind_front(&BlockingOperator::Add, &anything)));
  Pairs out;
  const auto keep = [&out](const Record& record) {
    out.emplace_back(record.key, record.value);
    return Status();
  };
  REQUIRE_OK(anything.Drain(keep));
  return out;
}

void AddMatch(Pairs& out, JoinKind kind, std::string_view row, const std::string_view* match) {
  out.emplace_back(row, match == nullptr ? "none" : kind == JoinKind::kSemi ? "any" : *match);
}

Pairs HashJoined(SpillSpace& space, JoinKind kind, const Pairs& build, const Pairs& probe) {
  const auto join = NewHashJoin(space, kind);
  Pairs out;
  std::mutex mutex;
  const auto keep = [&](std::string_view row, const std::string_view* match) {
    const std::lock_guard lock(mutex);
    AddMatch(out, kind, row, match);
    return Status();
  };
  const auto add = [&](const Record& record, size_t /*worker*/) { return join->Build(record); };
  const auto look = [&](const Record& row, size_t /*worker*/) {
    return join->spilled() ? join->Defer(row)
                           : join->Match(row.key, std::bind_front(keep, row.value));
  };
  REQUIRE_OK(Feed(build, 3, add));
  REQUIRE_OK(join->EndBuild());
  REQUIRE_OK(Feed(probe, 3, look));
  REQUIRE_OK(join->Finish(keep));
  std::ranges::sort(out);
  return out;
}

Pairs ModelJoined(JoinKind kind, const Pairs& build, const Pairs& probe) {
  const std::multimap<std::string_view, std::string_view> table(build.begin(), build.end());
  Pairs out;
  for (const auto& [key, row] : probe) {
    auto [match, end] = table.equal_range(key);
    if (match == end && (kind == JoinKind::kOuter || kind == JoinKind::kAnti)) {
      AddMatch(out, kind, row, nullptr);
    }
    for (; match != end && kind != JoinKind::kAnti; ++match) {
      AddMatch(out, kind, row, &match->second);
      if (kind == JoinKind::kSemi) break;
    }
  }
  std::ranges::sort(out);
  return out;
}

TEST_CASE("a sort and a top-n give the order of std::sort, in no pass, one or several") {
  std::mt19937_64 random(TestSeed());
  const ScratchDirectory scratch;
  const Pairs pairs = RandomPairs(random, 20'000, 3000);
  Pairs sorted = pairs;
  std::ranges::sort(sorted);
  for (const size_t workers : {1, 8}) {
    for (const uint64_t memory : {kAmpleMemory, uint64_t{768} << 10, kLeastWorkMemory}) {
      CAPTURE(workers, memory);
      SpillSpace space({.directory = scratch.path(), .work_memory = memory});
      const auto sorter = NewSorter(space, workers);
      CHECK((PassThrough(*sorter, pairs, workers) == sorted));
      const int passes = space.statistics().passes;
      CHECK(
          (memory == kLeastWorkMemory ? passes >= 2 : passes == (memory == kAmpleMemory ? 0 : 1)));
      CHECK(space.statistics().bytes_read == space.statistics().bytes_written);
      CHECK(std::filesystem::is_empty(scratch.path()));
    }
    const auto top = NewTopN(100);
    CHECK((PassThrough(*top, pairs, workers) == Pairs(sorted.begin(), sorted.begin() + 100)));
  }
}

TEST_CASE("a grouping adds up each key once") {
  std::mt19937_64 random(TestSeed());
  const ScratchDirectory scratch;
  Pairs pairs = RandomPairs(random, 30'000, 9000);
  std::map<std::string, int64_t> sums;
  for (auto& [key, value] : pairs) {
    const int64_t term = static_cast<int64_t>(random() % 2000) - 1000;
    sums[key] += term;
    AppendFixed(value = "", term);
  }
  Pairs expected;
  for (const auto& [key, sum] : sums) AppendFixed(expected.emplace_back(key, "").second, sum);
  for (const size_t workers : {1, 8}) {
    for (const uint64_t memory : {kAmpleMemory, kLeastWorkMemory}) {
      CAPTURE(workers, memory);
      SpillSpace space({.directory = scratch.path(), .work_memory = memory});
      const auto grouper = NewGrouper(space, workers, columns::Fold<int64_t>);
      CHECK((PassThrough(*grouper, pairs, workers) == expected));
      CHECK((space.statistics().passes >= 2) == (memory == kLeastWorkMemory));
    }
  }
}

TEST_CASE("each kind of hash join agrees with a multimap, even if one key overflows the memory") {
  std::mt19937_64 random(TestSeed());
  const ScratchDirectory scratch;
  Pairs build = RandomPairs(random, 6000, 5000);
  Pairs probe = RandomPairs(random, 6000, 8000);
  for (int i = 0; i < 4000; ++i) build.emplace_back("heavy", std::to_string(i));
  for (int i = 0; i < 3; ++i) probe.emplace_back("heavy", std::to_string(i));
  const Pairs only_heavy(build.end() - 4000, build.end());
  for (const JoinKind kind :
       {JoinKind::kInner, JoinKind::kOuter, JoinKind::kSemi, JoinKind::kAnti}) {
    for (const uint64_t memory : {kAmpleMemory, kLeastWorkMemory}) {
      CAPTURE(static_cast<int>(kind), memory);
      SpillSpace space({.directory = scratch.path(), .work_memory = memory});
      for (const Pairs& side : {build, only_heavy, Pairs()}) {
        CHECK((HashJoined(space, kind, side, probe) == ModelJoined(kind, side, probe)));
      }
      CHECK(HashJoined(space, kind, build, {}).empty());
      CHECK((space.statistics().passes >= 2) == (memory == kLeastWorkMemory));
    }
  }
}

TEST_CASE("the heap stays within the work memory, however much goes through") {
  constexpr uint64_t kMemory = 1 << 20;
  const ScratchDirectory scratch;
  SpillSpace space({.directory = scratch.path(), .work_memory = kMemory});
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = heap_bytes();
  size_t most = before;
  size_t calls = 0;
  const auto sample = [&](auto... /*row*/) {
    if (++calls % 500 == 0) most = std::max(most, heap_bytes());
    return Status();
  };
  const auto feed = [&sample](const auto& add) {
    Status status;
    for (uint64_t i = 0; i < 300'000 && status.ok(); ++i) {
      status = add(Record{std::to_string(i * 7919 % 300'000), "12345678"});
      if (status.ok()) status = sample();
    }
    REQUIRE_OK(status);
  };
  SECTION("sort") {
    const auto sorter = NewSorter(space);
    feed([&](const Record& record) { return sorter->Add(record); });
    REQUIRE_OK(sorter->Drain(sample));
  }
  SECTION("grouping") {
    const auto grouper = NewGrouper(space, 1, columns::Fold<Least<int64_t>>);
    feed([&](const Record& record) { return grouper->Add(record); });
    REQUIRE_OK(grouper->Drain(sample));
  }
  SECTION("join") {
    const auto join = NewHashJoin(space, JoinKind::kInner);
    feed(std::bind_front(&HashJoin::Build, join.get()));
    REQUIRE_OK(join->EndBuild());
    feed(std::bind_front(&HashJoin::Defer, join.get()));
    REQUIRE_OK(join->Finish(sample));
  }
  CHECK(space.statistics().bytes_written > 4 * kMemory);
  CHECK(most - before <
        kMemory + kMemory / 8);  // The allocator's padding, and the lists of blocks.
}

TEST_CASE("a spill that fails names its directory") {
  std::mt19937_64 random(TestSeed());
  const ScratchDirectory scratch;
  const auto sort_in = [&random](const std::string& directory) {
    SpillSpace space({.directory = directory, .work_memory = kLeastWorkMemory});
    const auto sorter = NewSorter(space, 2);
    return Feed(RandomPairs(random, 10'000, 100), 2,
                std::bind_front(&BlockingOperator::Add, sorter.get()));
  };
  CHECK_CONTAINS(sort_in(scratch / "missing").message(), "missing: No such file");

  rlimit usual = {};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small = {100'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  const Status full = sort_in(scratch.path());
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK_CONTAINS(full.message(), "File too large");
}

TEST_CASE("decimals stay exact past 64 bits, and sort and print with their signs") {
  Decimal<4> sum = Money{INT64_MAX} * Money{100};
  sum += Decimal<4>{5};
  std::string text;
  columns::AppendLine(text, std::tuple(sum, Money{-5}, Money{0}, Whole{7}, Date::Of(1995, 3, 8)));
  CHECK(text == "92233720368547758.0705|-0.05|0.00|7|1995-03-08\n");
  CHECK(PrintValue("x", std::optional<Money>()) == "x\nNULL\n");

  const std::vector<Decimal<4>> rising = {{-sum.units}, {-256}, {-1}, {0}, {1}, {INT64_MAX}, sum};
  for (size_t i = 1; i < rising.size(); ++i) {
    CHECK(columns::SortKey(rising[i - 1]) < columns::SortKey(rising[i]));
    CHECK(columns::SortKey(Descending(rising[i - 1])) > columns::SortKey(Descending(rising[i])));
  }
}

}  // namespace
}  // namespace warmstone::tpch
