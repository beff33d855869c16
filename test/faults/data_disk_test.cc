// Faults of the data disk that the sweep and the stress program would meet only by luck, or never.

#include <rocksdb/env.h>

#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <thread>

#include "db/store/core/access.h"
#include "db/store/core/store_state.h"
#include "test/faults/checked_store.h"
#include "test/support/catch.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

// Keeps flushes (HIGH) or compactions (LOW) waiting, as a slow disk would.
class PoolBlocker {
 public:
  PoolBlocker(Store& store, rocksdb::Env::Priority pool) {
    rocksdb::Env& env = *internal::Access::StateOf(store)->rocks.options.env;
    env.SetBackgroundThreads(1, pool);
    env.Schedule(
        [](void* release) {
          std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(release))->wait();
        },
        new std::future<void>(release_.get_future()), pool);
  }

 private:
  std::promise<void> release_;  // Breaking it is enough.
};

TEST_CASE("a power loss leaves no gap between one write-ahead log and the next") {
  int losses_that_kept_all = 0;
  constexpr int kLosses = 40;
  for (int seed = 0; seed < kLosses; ++seed) {
    CheckedStore test(FlashMode::kBlocks);
    test.options.flash = {};
    test.options.write_buffer_bytes = 64 * kKiB;
    REQUIRE_OK(test.Open());
    CheckedStore later(FlashMode::kBlocks);
    {
      const PoolBlocker flushes(*test.store, rocksdb::Env::HIGH);
      REQUIRE_OK(test.store->Put("first", std::string(100 * kKiB, '.')));
      REQUIRE_OK(test.store->Put("second", "in the next log"));
      // This syncs the directory, so that both logs exist.
      REQUIRE_OK(test.store->default_table().SetPolicy(CachePolicy::kKeep));
      test.disk->LosePower(seed, [&] { ReplaceWithCopy(later.path(), test.path()); });
    }
    REQUIRE_OK(later.Open());
    CAPTURE(seed);
    if (!later.store->Get("second").ok()) continue;
    CHECK_OK(later.store->Get("first"));
    ++losses_that_kept_all;
  }
  CHECK(losses_that_kept_all > 0);
  CHECK(losses_that_kept_all < kLosses);
}

TEST_CASE("after a disk error, a flush still returns only when it is done") {
  CheckedStore test(FlashMode::kBlocks);
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kFull, test.disk);
  test.environment.file_system = disk;
  REQUIRE_OK(test.Open());
  REQUIRE_OK(test.Put(0));
  disk->Fail(1, kUntilLifted);  // Past the new log, at the table file.
  REQUIRE(test.store->Flush().code() == StatusCode::kNoSpace);
  disk->Lift();
  for (int key = 1; key < 10; ++key) {
    REQUIRE_OK(test.Put(key, Durability::kUnlogged));
    REQUIRE_OK(test.store->Flush());
    CHECK(Unwrap(test.store->GetRocksDbProperty("rocksdb.num-immutable-mem-table")) == "0");
  }
}

TEST_CASE("a new log may fail to start while a range delete is unflushed") {
  CheckedStore test(FlashMode::kBlocks);
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kFull, test.disk);
  test.environment.file_system = disk;
  REQUIRE_OK(test.Open());
  REQUIRE_OK(test.DeleteRange(0, 5));
  disk->Fail(0, 1);
  REQUIRE_OK(test.store->Flush());
  REQUIRE(disk->has_failed());
  REQUIRE_OK(test.Put(1));
  REQUIRE_OK(test.Close());
  test.disk->LosePower(0);
  REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("a compaction may fail just before a flush starts") {
  CheckedStore test(FlashMode::kBlocks, 10);
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kFull, test.disk);
  test.environment.file_system = disk;
  test.options.write_buffer_bytes = 64 * kKiB;
  REQUIRE_OK(test.Open());
  const auto count = [&](const std::string& what) {
    std::this_thread::yield();
    return std::stoi(Unwrap(test.store->GetRocksDbProperty("rocksdb." + what)));
  };
  {
    std::optional<PoolBlocker> compactions(std::in_place, *test.store, rocksdb::Env::LOW);
    for (int file = 0; file < 4; ++file) REQUIRE_OK(test.Fill());
    const PoolBlocker flushes(*test.store, rocksdb::Env::HIGH);
    while (count("num-immutable-mem-table") == 0) Must(test.Put(0));
    disk->Fail(0, 1);
    compactions.reset();
    while (count("background-errors") == 0) continue;
  }
  while (count("background-errors") == 1 && count("num-immutable-mem-table") > 0) continue;
  REQUIRE_OK(test.Fill());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("the MANIFEST may fail just before a flush starts") {
  CheckedStore test(FlashMode::kBlocks, 10);
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kFull, test.disk);
  test.environment.file_system = disk;
  test.options.write_buffer_bytes = 64 * kKiB;
  REQUIRE_OK(test.Open());
  REQUIRE_OK(test.store->CreateTable("dropped"));
  std::future<Status> dropped;
  {
    const PoolBlocker flushes(*test.store, rocksdb::Env::HIGH);
    while (Unwrap(test.store->GetRocksDbProperty("rocksdb.num-immutable-mem-table")) == "0") {
      Must(test.Put(0));
    }
    disk->Fail(0, 1);
    dropped = std::async(std::launch::async, [&] { return test.store->DropTable("dropped"); });
    while (!disk->has_failed()) std::this_thread::yield();
    // Gives RocksDB the time to stop before the flush has its thread.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  CHECK(dropped.get().code() == StatusCode::kNoSpace);
  REQUIRE_OK(test.Fill());
  CHECK_OK(test.CheckAll());
}

TEST_CASE("a store whose log's directory is missing names it, and loses nothing") {
  CheckedStore test(FlashMode::kAuto);
  const std::string logs = test.scratch / "logs";
  test.options.rocksdb_options += ";wal_dir=" + logs;
  REQUIRE_OK(test.Open());
  REQUIRE_OK(test.Put(1));
  REQUIRE_OK(test.Close());

  std::filesystem::rename(logs, test.scratch / "elsewhere");
  CHECK_CONTAINS(test.Open().message(), logs);
  CHECK_FALSE(std::filesystem::exists(logs));
  std::filesystem::rename(test.scratch / "elsewhere", logs);
  REQUIRE_OK(test.Open());
  CHECK_OK(test.CheckAll());
}

}  // namespace
}  // namespace warmstone
