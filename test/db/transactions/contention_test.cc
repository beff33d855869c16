// Transactions on many threads: retries, and shared syncs.

#include <rocksdb/file_system.h>

#include <atomic>

#include "test/db/operations/rig.h"
#include "test/db/transactions/threads.h"
#include "test/support/failing_disk.h"

namespace warmstone {
namespace {

Status Increment(Transaction& transaction, const std::string& key) {
  const Result<std::string> count = transaction.Get(key);
  transaction.Put(key, std::to_string(std::stoi(count.value_or("0")) + 1));
  return {};
}

// Each sync of the log takes as long as a hard disk's.
class SlowLogDisk final : public rocksdb::FileSystemWrapper {
 public:
  SlowLogDisk() : FileSystemWrapper(Default()) {}
  const char* Name() const override { return "SlowLogDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && path.ends_with(".log"))
      *file = std::make_unique<Log>(std::move(*file), syncs);
    return status;
  }

  std::atomic<int> syncs = 0;

 private:
  struct Log final : rocksdb::FSWritableFileOwnerWrapper {
    Log(std::unique_ptr<FSWritableFile> file, std::atomic<int>& count)
        : FSWritableFileOwnerWrapper(std::move(file)), syncs(count) {}
    rocksdb::IOStatus Sync(const rocksdb::IOOptions& /*options*/,
                           rocksdb::IODebugContext* /*debug*/) override {
      ++syncs;
      std::this_thread::sleep_for(std::chrono::milliseconds(8));
      return {};
    }
    std::atomic<int>& syncs;
  };
};

TEST_CASE_METHOD(OperationsRig, "eight threads that increment one row lose nothing") {
  Reopen();
  InThreads(8, 2000, [&](int /*thread*/) {
    return store->Transact(
        [](Transaction& transaction) { return Increment(transaction, "count"); });
  });
  CHECK(Unwrap(table.Get("count")) == "16000");
  CHECK(store->GetStatistics().transactions.commits == 16'000);
}

TEST_CASE_METHOD(OperationsRig, "32 durable committers take at most one sync for four commits") {
  const auto disk = std::make_shared<SlowLogDisk>();
  environment.file_system = disk;
  options.flash = {};
  Reopen();
  const int rows = GENERATE(1, 32);
  InThreads(32, 20, [&](int thread) {
    return store->Transact([&](Transaction& one) { return Increment(one, Key(thread % rows)); },
                           kDurableWrite);
  });
  CHECK(Unwrap(table.Get(Key(0))) == std::to_string(32 * 20 / rows));
  const int syncs = disk->syncs;
  CHECK(syncs >= 20);
  CHECK(syncs * 4 <= 32 * 20);
  CHECK_OK(store->NewTransaction().Commit(kDurableWrite));
  CHECK(disk->syncs == syncs);
}

TEST_CASE_METHOD(OperationsRig,
                 "a durable commit reports a failure at any step, and the next works") {
  const auto disk = std::make_shared<FailingDisk>(DiskFault::kWriteError);
  environment.file_system = disk;
  options.flash = {};
  Reopen();
  const auto put = [&](const char* value) {
    return store->Transact([&](Transaction& one) { return one.Put("key", value), Status(); },
                           kDurableWrite);
  };
  disk->Fail(GENERATE(0, 1), kUntilLifted);
  CHECK(CodeOf(put("first")) == StatusCode::kIoError);
  // Nor may one that only reads vouch for what that has left visible.
  CHECK(CodeOf(store->NewTransaction().Commit(kDurableWrite)) == StatusCode::kIoError);
  disk->Lift();
  CHECK_OK(put("second"));
  Reopen();
  CHECK(Unwrap(table.Get("key")) == "second");
}

TEST_CASE_METHOD(OperationsRig,
                 "a slow transaction commits at its third run, beside constant writes") {
  Reopen();
  std::atomic<int> writes = 0;
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && table.Put(Key(writes % 10), "theirs").ok()) ++writes;
  });
  int runs = 0;
  CHECK_OK(store->Transact([&](Transaction& transaction) {
    RowsOf(transaction.NewCursor({Key(0), Key(10)}));
    const int seen = writes;
    if (++runs < 3) CHECK(ComesTrue([&] { return writes > seen + 1; }));
    transaction.Put("ours", "");
    return Status();
  }));
  CHECK(runs == 3);
  const int seen = writes;
  CHECK(ComesTrue([&] { return writes > seen; }));
}

TEST_CASE_METHOD(OperationsRig, "a second run reads the disk only for the rows that have changed") {
  options.flash = {};
  Load(100);
  std::vector<uint64_t> reads;
  std::vector<std::string> values;
  CHECK_OK(store->Transact([&](Transaction& transaction) {
    const uint64_t before = disk_reads();
    values.clear();
    for (int row = 0; row < 100; row += 10)
      values.push_back(transaction.Get(Key(row)).value_or(""));
    reads.push_back(disk_reads() - before);
    transaction.Put("written", "");
    Batch batch;
    batch.Put(Key(0), "new");
    batch.Delete(Key(10));
    return reads.size() == 1 ? store->Write(batch) : Status();
  }));
  CHECK(reads == std::vector<uint64_t>{10, 0});
  CHECK((values[0] == "new" && values[1].empty() && values[2] == Value(20)));
}

TEST_CASE_METHOD(OperationsRig, "an erase succeeds while transactions change its range") {
  Reopen();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested() &&
           store->Transact([](Transaction& one) { return Increment(one, "count"); }).ok()) {
    }
  });
  for (int erases = 0; erases < 5; ++erases) {
    CHECK(ComesTrue([&] { return table.Get("count").ok(); }));
    CHECK_OK(table.Erase({"c", "d"}));
  }
}

TEST_CASE_METHOD(OperationsRig, "a function that overtakes itself fails, and does not hang") {
  Reopen();
  const Status status = store->Transact([&](Transaction& transaction) {
    CHECK_OK(Increment(transaction, "count"));
    return table.Put("count", "7");
  });
  CHECK(status.code() == StatusCode::kConflict);
  CHECK_CONTAINS(status.message(), "outside the transaction");
  CHECK(Unwrap(table.Get("count")) == "7");
}

TEST_CASE_METHOD(OperationsRig, "a function that waits for a write to its rows does not deadlock") {
  Reopen();
  int runs = 0;
  CHECK_OK(store->Transact([&](Transaction& transaction) {
    CHECK_OK(Increment(transaction, "count"));
    if (++runs > 3) return Status();
    return std::async(std::launch::async, [&] { return table.Put("count", "7"); }).get();
  }));
  CHECK(Unwrap(table.Get("count")) == "8");
}

}  // namespace
}  // namespace warmstone
