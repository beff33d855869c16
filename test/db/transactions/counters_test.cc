#include <limits>

#include "db/metrics/read_context.h"
#include "db/store/core/counter_folder.h"
#include "test/db/operations/rig.h"
#include "test/db/transactions/threads.h"
#include "test/support/copy_directory.h"

namespace warmstone {
namespace {

struct CountersRig : OperationsRig {
  CountersRig() {
    options.dram_cache_bytes = kMiB;
    Reopen();
    views = Unwrap(store->CreateTable("views", {.counters = true}));
  }

  Table views;
};

TEST_CASE_METHOD(CountersRig, "additions from many threads, batches and transactions all count") {
  InThreads(6, 1000, [&](int thread) -> Status {
    if (Status read = views.GetCounter("home").status(); !read.ok()) return read;
    if (thread < 2) return views.Add("home", 1);
    if (thread < 4)
      return store->Transact([&](Transaction& one) { return one.Add(views, "home", 1), Status(); });
    Batch batch;
    batch.Add(views, "home", 3);
    batch.Add(views, "home", -2);
    return store->Write(batch);
  });
  CHECK(Unwrap(views.GetCounter("home")) == 6000);
  CHECK(store->GetStatistics().transactions.conflicts == 0);

  ReplaceWithCopy(scratch / "killed", path);
  REQUIRE_OK(store->Backup(scratch / "backup"));
  for (const auto& [name, opening] :
       {std::pair("killed", Options()), std::pair("backup", FollowerOptions()),
        std::pair("db", FollowerOptions())}) {
    const Store other = Unwrap(Store::Open(scratch / name, opening));
    CHECK(RowsOf(Unwrap(other.OpenTable("views")).NewCursor()) ==
          Rows{{"home", EncodeCounter(6000)}});
  }
}

TEST_CASE_METHOD(CountersRig, "adding to a counter reads no disk") {
  for (int row = 0; row < 5000; ++row) REQUIRE(views.Add(Key(row), row).ok());
  REQUIRE_OK(store->Compact());
  Reopen();
  views = Unwrap(store->OpenTable("views"));
  const uint64_t before = disk_reads();
  for (int add = 0; add < 20'000; ++add) REQUIRE(views.Add(Key(add % 50 * 100), 1).ok());
  CHECK(disk_reads() == before);
  CHECK(Unwrap(views.GetCounter(Key(4900))) == 5300);
  CHECK(disk_reads() > before);
}

TEST_CASE_METHOD(CountersRig, "a counter that is read is not summed from its start each time") {
  REQUIRE_OK(views.Add("home", 5));
  const Snapshot early = Unwrap(store->NewSnapshot());
  for (int add = 0; add < 1000; ++add) REQUIRE(views.Add("home", 1).ok());
  int64_t expected = 1005;
  CHECK(ComesTrue([&] {
    ThisThreadReads().longest_merge = 0;
    REQUIRE_OK(views.Add("home", 1));
    REQUIRE(Unwrap(views.GetCounter("home")) == ++expected);
    return ThisThreadReads().longest_merge < internal::CounterFolder::kLongMerge;
  }));
  CHECK(Unwrap(views.GetCounter("home", {early})) == 5);
}

TEST_CASE_METHOD(CountersRig,
                 "folding a counter is no conflict for a transaction that has read it") {
  for (int add = 0; add < 1000; ++add) REQUIRE(views.Add("home", 1).ok());
  Transaction transaction = store->NewTransaction();
  transaction.Put("copy", std::to_string(Unwrap(transaction.GetCounter(views, "home"))));
  CHECK(ComesTrue([&] { return store->GetStatistics().writes > 1000; }));
  CHECK_OK(transaction.Commit());
}

TEST_CASE_METHOD(CountersRig,
                 "a transaction sees its own additions, and conflicts only if it reads") {
  for (const char* key : {"added", "deleted", "in range", "set"}) REQUIRE_OK(views.Add(key, 10));
  Transaction transaction = store->NewTransaction();
  transaction.Delete(views, "deleted");
  transaction.DeleteRange(views, "i", "j");
  transaction.Put(views, "set", EncodeCounter(std::numeric_limits<int64_t>::max()));
  for (const char* key : {"added", "deleted", "in range", "new", "set"})
    transaction.Add(views, key, 1);
  REQUIRE_OK(views.Add("added", 100));
  const Rows expected = {{"added", EncodeCounter(111)},
                         {"deleted", EncodeCounter(1)},
                         {"in range", EncodeCounter(1)},
                         {"new", EncodeCounter(1)},
                         {"set", EncodeCounter(std::numeric_limits<int64_t>::min())}};
  CHECK(RowsOf(transaction.NewCursor(views)) == expected);
  REQUIRE_OK(transaction.Commit());
  CHECK(RowsOf(views.NewCursor()) == expected);

  transaction = store->NewTransaction();
  CHECK(Unwrap(transaction.GetCounter(views, "absent")) == 0);
  transaction.Add(views, "absent", 1);
  REQUIRE_OK(views.Add("absent", 1));
  CHECK(CodeOf(transaction.Commit()) == StatusCode::kConflict);
}

TEST_CASE_METHOD(CountersRig, "counters and other values do not mix") {
  CHECK_CONTAINS(MessageOf(table.Add("key", 1)), "not made for counters");
  CHECK_CONTAINS(MessageOf(table.GetCounter("key")), "not made for counters");
  CHECK_CONTAINS(MessageOf(views.Put("key", "12")), "EncodeCounter");
  CHECK_CONTAINS(MessageOf(views.NewBulkLoad().Add("key", "12")), "EncodeCounter");
  CHECK(CodeOf(Table().Add("key", 1)) == StatusCode::kInvalidArgument);
  CHECK_CONTAINS(MessageOf(store->CreateTable(
                     "both", {.counters = true, .expire_after = std::chrono::hours(1)})),
                 "cannot expire");
  REQUIRE_OK(store->DropTable("views"));
  REQUIRE_OK(Unwrap(store->CreateTable("views")).Put("key", "12"));
  Reopen();
  CHECK(!Unwrap(store->OpenTable("views")).has_counters());
}

}  // namespace
}  // namespace warmstone
