// Placed tables, backups and restores in the benchmark.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

struct PlacingBench : BenchProgram {
  nlohmann::json ResultsOf(Words flags) const {
    const ScratchDirectory elsewhere;
    flags.push_back("--json=" + elsewhere / "results.json");
    Run(flags);
    return nlohmann::json::parse(ReadWholeFile(elsewhere / "results.json")).at("results");
  }
};

uint64_t OnDevice(const nlohmann::json& result, const std::string& role, const char* count) {
  for (const nlohmann::json& device : result.at("emulated_devices")) {
    if (device.at("role") == role) return device.at(count);
  }
  FAIL("there is no device " << role);
  return 0;
}

TEST_CASE_METHOD(PlacingBench, "placed tables and backups use their own devices") {
  Words flags = {"--benchmarks=fillseq,flush,readrandom,backup,restore",
                 "--cache_size=0",
                 "--reads=100",
                 "--placed_tables=default",
                 "--placed_device=nvme",
                 "--backup_device=nvme"};
  const bool compare = GENERATE(false, true);
  flags.emplace_back(compare ? "--compare=nvme" : "--data_device=nvme");
  const nlohmann::json results = ResultsOf(flags);
  const size_t last = results.size() - 1;
  const nlohmann::json& reads = results.at(last - 2);
  CHECK(OnDevice(reads, "placed", "reads") == 100);
  CHECK(OnDevice(reads, "data", "reads") == 0);
  const uint64_t table_bytes = OnDevice(results.at(last - 1), "placed", "bytes_read");
  CHECK(table_bytes > 50'000);
  CHECK(OnDevice(results.at(last - 1), "backup", "bytes_written") > table_bytes);
  CHECK(OnDevice(results.at(last), "backup", "bytes_read") > table_bytes);
  CHECK(OnDevice(results.at(last), "placed", "bytes_written") >= table_bytes);

  if (compare) {
    CHECK(std::filesystem::is_empty(scratch.path()));
    return;
  }
  Run(flags);
  CHECK(ReadRows().size() == 1000);
  for (const std::string& store : {db, db + "-bench-backup"}) REQUIRE_OK(Store::Destroy(store));
  CHECK(std::filesystem::is_empty(db + "-placed"));
}

TEST_CASE_METHOD(PlacingBench, "a comparison copies a placed database, and leaves it alone") {
  Run({"--benchmarks=fillseq,flush", "--placed_tables=default"});
  const Rows rows = ReadRows();
  const Words flags = {"--benchmarks=overwrite,compact,readseq", "--use_existing_db",
                       "--compare=nvme"};
  CHECK(ResultsOf(flags).back().at("ops") == 1000);
  CHECK(ReadRows() == rows);
  CHECK_FALSE(Unwrap(Store::Open(db)).default_table().directory().empty());

  std::filesystem::remove_all(db + "-placed");
  CHECK(Try(flags).exit_status == 1);
}

TEST_CASE_METHOD(PlacingBench, "an unknown table is named, and no store gives way to a backup") {
  const ProgramResult typo = Try({"--benchmarks=fillseq,readrandom", "--placed_tables=defualt"});
  CHECK(typo.exit_status == 1);
  CHECK_CONTAINS(typo.err, "did you mean 'default'");

  REQUIRE_OK(Unwrap(Store::Open(db + "-bench-backup")).Put("precious", "row"));
  CHECK(Try({"--benchmarks=fillseq,backup"}).exit_status == 1);
  CHECK_OK(Unwrap(Store::Open(db + "-bench-backup")).Get("precious"));
}

TEST_CASE_METHOD(PlacingBench, "a backup in --backup_dir gives way only to the run that made it") {
  const std::string backup = "--backup_dir=" + db + "-backup";
  Run({"--benchmarks=fillseq,backup,backup", backup});
  const std::string inventory = ReadWholeFile(db + "-backup/WARMSTONE.backup");
  const ProgramResult again = Try({"--benchmarks=fillseq,backup", "--num=5", backup});
  CHECK(again.exit_status == 1);
  CHECK_CONTAINS(again.err, "holds a backup");
  CHECK(ReadRows().size() == 1000);

  Run({"--benchmarks=restore", backup});
  Run({"--benchmarks=fillseq,backup", "--num=5"});
  CHECK(ReadWholeFile(db + "-backup/WARMSTONE.backup") == inventory);
}

}  // namespace
}  // namespace warmstone
