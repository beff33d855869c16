// warmstone_scale, at tiny sizes.

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "bench/scale/exact_lru.h"
#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

class ScaleReport {
 public:
  ScaleReport(const std::string& run, const std::string& scale) {
    const ScratchDirectory scratch;
    const std::string directory = scratch / "scale";
    const ProgramResult result = RunProgram({WARMSTONE_SCALE_PATH, run, "--dir=" + directory,
                                             "--scale=" + scale, "--rounds=2", "--lookups=1000"});
    INFO(result.err);
    REQUIRE(result.exit_status == 0);
    CHECK(result.err.empty());
    CHECK_FALSE(std::filesystem::exists(directory));
    out_ = result.out;
  }

  // From the line with that name.
  double Figure(const std::string& name, int column = 0) const {
    INFO(name << " in\n" << out_);
    const size_t start = out_.find("\n" + name + "  ");
    REQUIRE(start != std::string::npos);
    std::istringstream rest(out_.substr(start + 1 + name.size()));
    double value = 0;
    for (int i = 0; i <= column; ++i) rest >> value;
    REQUIRE_FALSE(rest.fail());
    return value;
  }

 private:
  std::string out_;
};

void CheckEngineCounts(const ScaleReport& report, const std::vector<double>& entries) {
  for (const int size : {0, 1}) {
    CHECK(report.Figure("Entries offered", size) == entries[size]);
    CHECK(report.Figure("Entries held", size) == entries[size]);
    CHECK(report.Figure("Entries evicted", size) == 0);
    CHECK(report.Figure("Entries saved", size) > 0);
    CHECK(report.Figure("Entries loaded", size) == report.Figure("Entries saved", size));
  }
  for (const std::string change : {"an admission", "an erase"}) {
    const std::string name = "Bytes written for " + change + " and a checkpoint";
    CHECK(report.Figure(name, 0) > 0);
    CHECK(report.Figure(name, 1) <= 2 * report.Figure(name, 0));
  }
}

TEST_CASE("the test device gives back the index of all the rows") {
  CheckEngineCounts(ScaleReport("rows", "0.0005"), {2500, 250'000});
}

TEST_CASE("the test device gives back the index of all the blocks") {
  CheckEngineCounts(ScaleReport("blocks", "0.0005"), {191, 19'173});
}

TEST_CASE("a store with a full flash is killed, reopened and set beside an LRU") {
  const ScaleReport report("store", "0.002");
  CHECK(report.Figure("Gets measured") == 4032);
  CHECK(report.Figure("Rows on flash after reopening") > 0);
  CHECK(report.Figure("Flash reads per hit") > 0);
  CHECK(report.Figure("LRU of the rows held: rows") >= report.Figure("Rows on flash after them"));
  CHECK(report.Figure("LRU of the rows held: disk reads per Get") > 0);
}

TEST_CASE("the exact LRU forgets the id that was used longest ago") {
  ExactLru lru(10, 2);
  std::string outcomes;
  for (const uint32_t id : {0, 9, 0, 5, 0, 9, 9, 5}) outcomes += lru.Use(id) ? 'h' : '-';
  CHECK(outcomes == "--h-h-h-");
  CHECK(lru.size() == 2);
}

}  // namespace
}  // namespace warmstone
