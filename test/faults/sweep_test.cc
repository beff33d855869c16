// One scenario, with a fault at its first I/O call, then at its second, and so on to its last.

#include <rocksdb/env.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <stdexcept>

#include "test/faults/checked_store.h"
#include "test/support/catch.h"
#include "test/support/failing_disk.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

constexpr int kKeys = 12;
// RocksDB sleeps for a second after a failed flush, so this many scenarios run side by side.
constexpr int kAtOnce = 32;

// Closed stores with a table file, a log to replay and warm flash. The calls take turns at the
// modes, starting with another in each run.
const CheckedStore& StartFor(int call) {
  static const std::deque<CheckedStore> starts = [] {
    std::deque<CheckedStore> made;
    for (const FlashMode mode : {FlashMode::kAuto, FlashMode::kBlocks, FlashMode::kVictim}) {
      CheckedStore& start = made.emplace_back(mode, kKeys);
      start.options.dram_cache_bytes = 2 * kKiB;
      start.Warm();
      Must(start.Put(0));
      Must(start.Close());
    }
    return made;
  }();
  return starts[(TestSeed() % starts.size() + call) % starts.size()];
}

// All but opening and closing. It goes on after a failure.
std::vector<Status> Work(CheckedStore& test) {
  return {test.GetAll(),
          test.Put(1),
          test.Put(2, Durability::kDurable),
          test.Delete(3),
          test.DeleteRange(5, 7),
          test.MultiGetAll(),
          test.Put(8, Durability::kUnlogged),
          test.store->Compact(),
          test.store->default_table().SetPolicy(CachePolicy::kKeep),
          test.Scan(),
          test.Put(9),
          test.GetAll()};
}

// `scenario` says whether it met its fault. Returns how many did.
int Sweep(int step, const std::function<bool(CheckedStore&, int call)>& scenario) {
  rocksdb::Env::Default()->IncBackgroundThreadsIfNeeded(kAtOnce, rocksdb::Env::HIGH);
  rocksdb::Env::Default()->IncBackgroundThreadsIfNeeded(kAtOnce, rocksdb::Env::LOW);
  std::deque<std::future<bool>> runs;
  int next_call = static_cast<int>(TestSeed() % step);
  for (int met = 0;; ++met) {
    // A short sweep should not start many that come to nothing.
    for (; std::ssize(runs) < std::min(met + 1, kAtOnce); next_call += step) {
      runs.push_back(std::async(std::launch::async, [&, call = next_call] {
        const CheckedStore& start = StartFor(call);
        CheckedStore test(start.options.flash.mode, kKeys);
        test.options.dram_cache_bytes = start.options.dram_cache_bytes;
        test.CopyFrom(start);
        try {
          return scenario(test, call);
        } catch (const std::runtime_error& error) {
          throw std::runtime_error("fault at call " + std::to_string(call) + ": " + error.what());
        }
      }));
    }
    if (!runs.front().get()) return met;
    runs.pop_front();
  }
}

TEST_CASE("whichever call to flash goes wrong, no operation fails and no answer is wrong") {
  struct Kind {
    Fault fault;
    DeviceCall call;
    int step;  // Most reads are of the slots' headers, and much alike.
  };
  const Kind kind = GENERATE(
      Kind{Fault::kIoError, DeviceCall::kAny, 1}, Kind{Fault::kNoSpace, DeviceCall::kAny, 1},
      Kind{Fault::kShortRead, DeviceCall::kRead, 7}, Kind{Fault::kFlippedBit, DeviceCall::kRead, 7},
      Kind{Fault::kFlippedBit, DeviceCall::kWrite, 1},
      Kind{Fault::kMisplacedWrite, DeviceCall::kWrite, 1},
      Kind{Fault::kDroppedWrite, DeviceCall::kWrite, 1});
  const uint64_t times = GENERATE(uint64_t{1}, kForGood);
  CAPTURE(kind.fault, kind.call, times);
  const int met = Sweep(kind.step, [&](CheckedStore& test, int call) {
    test.flash_faults.Add({kind.fault, kind.call, call + uint64_t{1}, times});
    Must(test.Open());
    for (const Status& outcome : Work(test)) Must(outcome);
    Must(test.Close());
    test.flash_faults.Heal();
    Must(test.Open());
    Must(test.CheckAll());
    return test.flash_faults.faults_injected() > 0;
  });
  CHECK(met > 0);
}

// Returns whether the fault was met.
bool RunOnFailingDisk(CheckedStore& test, DiskFault fault, int call, int64_t times) {
  const auto disk = std::make_shared<FailingDisk>(fault, test.disk);
  test.environment.file_system = disk;
  const auto must_name_the_cause = [&](const Status& outcome) {
    // RocksDB calls some failures to read its own files corruption.
    if (outcome.code() != disk->code() && outcome.code() != StatusCode::kCorruption) Must(outcome);
  };
  disk->Fail(call, times);
  const Status opened = test.Open();
  must_name_the_cause(opened);
  if (opened.ok()) {
    for (const Status& outcome : Work(test)) must_name_the_cause(outcome);
  }
  const bool met = disk->has_failed();
  disk->Lift();

  // Once a compaction has met corruption, RocksDB takes no write until it is reopened.
  if (!opened.ok() || disk->code() == StatusCode::kCorruption) {
    if (opened.ok()) test.expected[8].insert(1);  // Its unlogged write may be lost.
    must_name_the_cause(test.Close());
    Must(test.Open());
  }
  Must(test.Put(10));
  Must(test.CheckAll());
  Must(test.Close());
  test.disk->LosePower(call);
  Must(test.Open());
  Must(test.CheckAll());
  return met;
}

TEST_CASE("whichever call fails in a bulk load, a crash or a repair finds a sound store") {
  const int64_t times = GENERATE(int64_t{1}, kUntilLifted);
  const bool crashes = GENERATE(false, true);
  CAPTURE(times, crashes);
  const int met = Sweep(1, [&](CheckedStore& test, int call) {
    const auto disk = std::make_shared<FailingDisk>(DiskFault::kAnyError, test.disk);
    test.environment.file_system = disk;
    Must(test.Open());
    disk->Fail(call, times);
    const Status loaded = test.Load(2, 9);
    if (loaded.code() != disk->code() && loaded.code() != StatusCode::kCorruption) Must(loaded);
    disk->Lift();

    if (crashes) {
      CheckedStore later(test.options.flash.mode, kKeys);
      test.disk->LosePower(call, [&] { later.CopyFrom(test); });
      Must(later.Open());
      Must(later.CheckAll());
      return disk->has_failed();
    }
    if (test.Load(4, 11).code() == StatusCode::kNotSupported) Must(test.Reopen());
    Must(test.CheckAll());
    Must(test.Load(3, 11));
    Must(test.CheckAll());
    return disk->has_failed();
  });
  CHECK(met > 5);
}

TEST_CASE("whichever call to the data disk fails, the store loses nothing and works again") {
  const int64_t times = GENERATE(int64_t{1}, kUntilLifted);
  const DiskFault fault = GENERATE(DiskFault::kAnyError, DiskFault::kFull, DiskFault::kShortRead,
                                   DiskFault::kFlippedBit);
  CAPTURE(fault, times);
  // A full disk fails some of the same calls as the first fault.
  const int met = Sweep(fault == DiskFault::kFull ? 3 : 1, [&](CheckedStore& test, int call) {
    return RunOnFailingDisk(test, fault, call, times);
  });
  CHECK(met > 5);
}

}  // namespace
}  // namespace warmstone
