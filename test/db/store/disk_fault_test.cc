// The data disk fills up or fails, and later works again.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <future>
#include <list>
#include <thread>
#include <utility>
#include <vector>

#include "db/store/core/store_environment.h"
#include "test/db/store_helpers.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

// RocksDB sleeps for a second after a failed flush, so this many scenarios run side by side.
constexpr int kAtOnce = 40;

// Writes each key to two tables, and remembers those that were acknowledged.
struct Scenario {
  explicit Scenario(bool full)
      : disk(std::make_shared<FailingDisk>(full ? DiskFault::kFull : DiskFault::kWriteError)) {}

  Status Write(const std::string& key, Durability durability) {
    Batch batch;
    batch.Put(key, key);
    batch.Put(other, key, key);
    Status status = store.Write(batch, {durability});
    if (status.ok()) acknowledged[key] = key;
    return status;
  }

  std::vector<Status> Run() {
    return {Write("first in its log", Durability::kBuffered),
            Write("durable", Durability::kDurable),
            Write("unlogged", Durability::kUnlogged),
            store.Flush(),
            Write("durable and first", Durability::kDurable),
            other.SetPolicy(CachePolicy::kKeep),
            store.Compact(),
            store.CreateTable("third").status(),
            Write("last", Durability::kBuffered)};
  }

  void CheckHoldsAcknowledged(const Store& holder) const {
    const Rows rows = RowsOf(holder.NewCursor());
    CHECK(RowsOf(Unwrap(holder.OpenTable("other")).NewCursor()) == rows);
    CHECK(std::includes(rows.begin(), rows.end(), acknowledged.begin(), acknowledged.end()));
  }

  void CloseAndCheck() {
    REQUIRE_OK(store.Close());
    CheckHoldsAcknowledged(Unwrap(Store::Open(scratch / "db")));
  }

  ScratchDirectory scratch;
  std::shared_ptr<FailingDisk> disk;
  Store store =
      Unwrap(OpenStore(scratch / "db", {.write_buffer_bytes = 64 * kKiB}, {.file_system = disk}));
  Table other = Unwrap(store.CreateTable("other"));
  Rows acknowledged;
};

TEST_CASE("whichever call to the disk fails, nothing acknowledged is lost") {
  const bool full = GENERATE(true, false);
  const int64_t failures = full ? kUntilLifted : 1;
  int call = 0;
  for (bool reached = true; reached;) {
    std::list<Scenario> scenarios;
    std::vector<std::future<std::vector<Status>>> runs;
    runs.reserve(kAtOnce);
    for (int i = 0; i < kAtOnce; ++i) {
      Scenario& scenario = scenarios.emplace_back(full);
      scenario.disk->Fail(call + i, failures);
      runs.push_back(std::async(std::launch::async, [&scenario] {
        std::vector<Status> outcomes = scenario.Run();
        scenario.disk->Lift();
        outcomes.push_back(scenario.Write("afterwards", Durability::kBuffered));
        return outcomes;
      }));
    }
    for (Scenario& scenario : scenarios) {
      CAPTURE(full, failures, call);
      const std::vector<Status> outcomes = runs[call++ % kAtOnce].get();
      for (const Status& outcome : outcomes) {
        CAPTURE(outcome.ToString());
        if (!outcome.ok()) CHECK(outcome.code() == scenario.disk->code());
      }
      CHECK_OK(outcomes.back());
      scenario.CheckHoldsAcknowledged(scenario.store);
      scenario.CloseAndCheck();
      reached = scenario.disk->has_failed();
      CHECK((reached || call > 20));
    }
  }
}

TEST_CASE("a disk that stays broken fails every write, and no read") {
  Scenario scenario(GENERATE(true, false));
  REQUIRE_OK(scenario.Write("before", Durability::kBuffered));
  scenario.disk->Fail(0, kUntilLifted);
  for (const Status& outcome : scenario.Run()) {
    CHECK(outcome.code() == scenario.disk->code());
    CHECK_CONTAINS(outcome.message(), "injected");
  }
  CHECK(RowsOf(scenario.store.NewCursor()) == Rows{{"before", "before"}});
  CHECK(CodeOf(scenario.store.Close()) == scenario.disk->code());
  scenario.CheckHoldsAcknowledged(Unwrap(Store::Open(scenario.scratch / "db")));
}

TEST_CASE("a store that is given up in mid-repair opens with all it acknowledged") {
  std::list<Scenario> scenarios;
  std::vector<std::future<Status>> closings;
  for (int call = 0; call < kAtOnce; ++call) {
    Scenario& scenario = scenarios.emplace_back(true);
    REQUIRE_OK(scenario.Write("before", Durability::kBuffered));
    scenario.disk->Fail(0, 1);
    REQUIRE_FALSE(scenario.Write("tears the log", Durability::kBuffered).ok());
    scenario.disk->Fail(call, kUntilLifted);
    closings.push_back(
        std::async(std::launch::async, [&scenario] { return scenario.store.Close(); }));
  }
  closings.clear();
  CHECK_FALSE(scenarios.back().disk->is_failing());
  for (Scenario& scenario : scenarios) scenario.CloseAndCheck();
}

TEST_CASE("many writers ride out a disk that keeps failing and recovering") {
  Scenario scenario(GENERATE(true, false));
  std::atomic<bool> stop = false;
  std::atomic<int> attempts = 0;
  std::vector<Rows> written(4);
  std::vector<std::thread> threads;
  threads.reserve(written.size());
  for (size_t id = 0; id < written.size(); ++id) {
    threads.emplace_back([&, id] {
      for (int i = 0; !stop; ++i, ++attempts) {
        const std::string key = std::to_string(id) + "/" + std::to_string(i);
        Batch batch;
        batch.Put(key, key);
        batch.Put(scenario.other, key, key);
        const WriteOptions options = id == 0 ? kDurableWrite : WriteOptions();
        if (scenario.store.Write(batch, options).ok()) written[id][key] = key;
      }
    });
  }
  for (int round = 0; round < 20; ++round) {
    scenario.disk->Fail(round % 7, 1 + round % 11);
    for (const int until = attempts + 100; attempts < until;) std::this_thread::yield();
  }
  stop = true;
  for (std::thread& thread : threads) thread.join();
  scenario.disk->Lift();
  for (Rows& rows : written) scenario.acknowledged.merge(rows);
  REQUIRE(scenario.disk->has_failed());
  REQUIRE_OK(scenario.Write("afterwards", Durability::kBuffered));
  scenario.CloseAndCheck();
}

TEST_CASE("a creation that fails at any call can be repeated") {
  const ScratchDirectory scratch;
  for (int64_t call = 0;; ++call) {
    CAPTURE(call);
    const auto disk = std::make_shared<FailingDisk>(DiskFault::kFull);
    disk->Fail(call, kUntilLifted);
    const std::string path = scratch / std::to_string(call);
    if (!OpenStore(path, {}, {.file_system = disk}).ok())
      CHECK_FALSE(std::filesystem::exists(path));
    CHECK_OK(Store::Open(path));
    if (!disk->has_failed()) break;
  }
}

}  // namespace
}  // namespace warmstone
