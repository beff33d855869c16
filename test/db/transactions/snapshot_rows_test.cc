// Cached rows serve snapshots and transactions, wherever that is right.

#include <cmath>
#include <functional>
#include <random>

#include "test/db/operations/rig.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

TEST_CASE_METHOD(OperationsRig,
                 "skewed reads cost a snapshot and a transaction what they cost Gets") {
  constexpr int kRows = 8000;
  options.flash = {};
  options.dram_cache_bytes = 2 * kMiB;
  options.block_bytes = 16 * kKiB;
  Load(kRows);
  const uint64_t seed = TestSeed();
  // From a cold start, beside writes to other rows.
  const auto cost_of = [&](const std::function<Result<std::string>(const std::string&)>& get) {
    std::mt19937_64 random(seed);
    const uint64_t before = disk_reads();
    for (int read = 0; read < 20'000; ++read) {
      const auto rank =
          static_cast<int>(std::pow(kRows, std::generate_canonical<double, 53>(random)));
      const int row = rank * 7919 % kRows;
      if (get(Key(row)).value_or("") != Value(row)) FAIL("wrong row " << row);
      if (read % 200 == 0) REQUIRE_OK(table.Put("written" + std::to_string(read), ""));
    }
    return disk_reads() - before;
  };
  Reopen();
  const uint64_t of_gets = cost_of([&](const std::string& key) { return table.Get(key); });
  Reopen();
  const Snapshot snapshot = Unwrap(store->NewSnapshot());
  CHECK(cost_of([&](const std::string& key) { return table.Get(key, {snapshot}); }) * 10 <=
        of_gets * 11);
  Reopen();
  Transaction transaction = store->NewTransaction();
  CHECK(cost_of([&](const std::string& key) { return transaction.Get(key); }) * 10 <= of_gets * 11);
}

TEST_CASE_METHOD(OperationsRig, "a snapshot neither takes a newer row nor caches an older one") {
  options.dram_cache_bytes = GENERATE(uint64_t{0}, kMiB);
  options.flash.admission = Admission::kAll;
  Load(10);
  const Snapshot snapshot = Unwrap(store->NewSnapshot());
  REQUIRE_OK(table.Put(Key(0), "new"));
  REQUIRE_OK(table.Delete(Key(1)));
  REQUIRE_OK(table.DeleteRange(Key(2), Key(3)));
  BulkLoad load = table.NewBulkLoad();
  REQUIRE_OK(load.Add(Key(3), "new"));
  REQUIRE_OK(load.Commit());
  const std::vector<std::string> keys = {Key(0), Key(1), Key(2), Key(3), Key(4)};
  const std::vector<std::string> present = {"new", "", "", "new", Value(4)};
  for (int round = 0; round < 4; ++round) {
    if (round == 2) REQUIRE_OK(store->Compact());  // The deleted range has been swept by then.
    const auto past =
        table.MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()), {snapshot});
    for (int row = 0; row < 5; ++row) {
      CHECK(Unwrap(past[row]) == Value(row));
      CHECK(Unwrap(table.Get(keys[row], {snapshot})) == Value(row));
      CHECK(table.Get(keys[row]).value_or("") == present[row]);
    }
  }
}

}  // namespace
}  // namespace warmstone
