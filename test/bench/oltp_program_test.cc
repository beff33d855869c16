#include <fstream>
#include <nlohmann/json.hpp>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

struct OltpProgram : BenchProgram {
  nlohmann::json Results(Words flags) const {
    flags.push_back("--json=" + scratch / "results.json");
    Run(flags);
    return nlohmann::json::parse(std::ifstream(scratch / "results.json"))["results"];
  }
};

TEST_CASE_METHOD(OltpProgram, "oltp_readonlyN reads the disk N times a transaction") {
  // A twentieth of the default orders and DRAM.
  const nlohmann::json results =
      Results({"--benchmarks=oltp_readonly1,oltp_readonly2,oltp_readonly4", "--scale=0.05",
               "--cache_size=410K", "--data_device=hdd:72", "--threads=64", "--reads=50",
               "--compression_type=none", "--warmup_reads=2000", "--seed=1"});
  REQUIRE(results.size() == 3);
  for (size_t i = 0; i < results.size(); ++i) {
    REQUIRE(results[i]["ops"] == 3200);
    CHECK(results[i]["disk"]["reads"].get<double>() / 3200 == Approx(1 << i).epsilon(0.05));
    CHECK(results[i]["emulated_devices"][0]["reads"] == results[i]["disk"]["reads"]);
  }
}

TEST_CASE_METHOD(OltpProgram, "oltp_readwrite syncs the log for each commit") {
  const nlohmann::json results = Results({"--benchmarks=oltp_readwrite", "--oltp_orders=1000",
                                          "--wal_device=raid_cache", "--reads=50"});
  CHECK(results[0]["emulated_devices"][0]["syncs"] >= 50);
}

TEST_CASE_METHOD(OltpProgram, "tpcc loads its tables once, and fails on damaged ones") {
  const Words run = {"--benchmarks=tpcc", "--threads=4", "--reads=100", "--use_existing_db"};
  CHECK_CONTAINS(Run({"--benchmarks=tpcc", "--scale=0.001", "--reads=100"}), "conditions hold");
  CHECK_CONTAINS(Run(run), "(180 new orders");
  Run({"--benchmarks=tpcc_check", "--use_existing_db"});
  {
    const Store store = Unwrap(Store::Open(db));
    REQUIRE_OK(Unwrap(store.OpenTable("c_history")).DeleteRange("", "\xff"));
  }
  for (const Words& flags : {run, Words{"--benchmarks=tpcc_check", "--use_existing_db"}}) {
    const ProgramResult result = Try(flags);
    CHECK(result.exit_status == 1);
    CHECK_CONTAINS(result.err, "condition 8 fails in warehouse 1");
  }
}

TEST_CASE_METHOD(OltpProgram, "the workloads share a database, and take a table's policy") {
  CHECK(Try({"--benchmarks=petstore", "--table_policy=stock:none"}).exit_status == 2);
  const nlohmann::json results =
      Results({"--benchmarks=petstore_load,petstore,oltp_scan,oltp_index,tpcc", "--scale=0.001",
               "--reads=20", "--threads=2", "--table_policy=inventory:none"});
  REQUIRE(results.size() == 5);
  CHECK(results[1]["ops"] == 40);
  CHECK(results[2]["ops"] == 1500);
  const Store store = Unwrap(Store::Open(db));
  CHECK(Unwrap(store.OpenTable("inventory")).policy() == CachePolicy::kNone);
  CHECK(Unwrap(store.OpenTable("item")).policy() == CachePolicy::kDefault);
}

}  // namespace
}  // namespace warmstone
