// The parts of YCSB and mixgraph that need no store.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "bench/kv/mixgraph.h"
#include "bench/ycsb/properties.h"
#include "bench/ycsb/user_table.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

Result<YcsbProperties> ReadOverA(std::string_view text) {
  const ScratchDirectory scratch;
  WriteWholeFile(scratch / "workload", text);
  YcsbOverrides overrides;
  if (const Status read = overrides.Read(scratch / "workload"); !read.ok()) return read;
  return overrides.Over(CoreYcsbWorkload('a'));
}

TEST_CASE("YCSB's keys are YCSB's") {
  CHECK(YcsbKey({}, 0) == "user6284781860667377211");
  CHECK(YcsbKey({}, 1) == "user8517097267634966620");
  CHECK(YcsbKey({.insertorder = "ordered", .zeropadding = 5}, 42) == "user00042");
}

TEST_CASE("a properties file has Java's syntax, and lies over a workload") {
  const YcsbProperties properties = Unwrap(ReadOverA(
      "My workload\r\n# a comment \\\n! another\nworkload=site.ycsb.workloads.CoreWorkload\n"
      "recordcount=5\n recordcount = 1000 \nfieldcount: 3\nfieldlength \\\n  20\n"
      "rocksdb.dir=/x\nthreadcount=4\nwriteallfields=True\nrequestdistribution=latest"));
  CHECK(properties.recordcount == 1000);
  CHECK(properties.fieldcount == 3);
  CHECK(properties.fieldlength == 20);
  CHECK(properties.writeallfields);
  CHECK(properties.requestdistribution == "latest");
  CHECK(properties.updateproportion == 0.5);
}

TEST_CASE(
    "a property or a line that has no effect here gets a warning, unless it has none in YCSB") {
  const ScratchDirectory scratch;
  WriteWholeFile(scratch / "workload",
                 "My workload\ninsertstart=0\nmaxscanrate=0\nscanoptimelimit=5\ncolumnfamily=\n"
                 "discardscannedrecord=false\nrocksdb.dir=C:\\\\\nrecordcount=7\n");
  YcsbOverrides overrides;
  REQUIRE_OK(overrides.Read(scratch / "workload"));
  REQUIRE(overrides.warnings().size() == 2);
  CHECK_CONTAINS(overrides.warnings()[0], "workload:1: skipped as a heading");
  CHECK_CONTAINS(overrides.warnings()[1], "workload:4: scanoptimelimit is ignored");
  CHECK(Unwrap(overrides.Over({})).recordcount == 7);
}

TEST_CASE("a bad property is an error with its line") {
  for (const std::string line :
       {"recordcount=1e3", "recordcount", "readproportion=0,5", "readproportion=nan",
        "scanproportion=-1", "requestdistribution=zipf", "readallfields=maybe", "fieldcount=0",
        "recordcont 5", "readproportion0.5", "table=a\\\n\nrecordcount=5",
        "workload=site.ycsb.workloads.TimeSeriesWorkload"}) {
    CHECK_CONTAINS(ReadOverA("# a\n" + line).status().message(), "workload:2: ");
  }
  CHECK_CONTAINS(ReadOverA("recordcont=5").status().message(), "did you mean 'recordcount'");
  CHECK_CONTAINS(ReadOverA("recordcont: 5").status().message(), "did you mean 'recordcount'");
  CHECK_CONTAINS(ReadOverA("# nothing\n").status().message(), "without any");
  CHECK_CONTAINS(ReadOverA("readproportion=0\nupdateproportion=0").status().message(), "is 0");
  CHECK_CONTAINS(ReadOverA("minscanlength=1001").status().message(), "maxscanlength");
  CHECK_CONTAINS(ReadOverA("fieldlength=2000000000").status().message(), "64 MiB");
}

TEST_CASE("an update changes one field of a record") {
  Dice random(TestSeed());
  RecordMaker maker({}, 1);
  const std::string before = maker.New(random);
  REQUIRE(before.size() == 10 * (4 + 6 + 4 + 100));
  std::string after = before;
  REQUIRE_OK(maker.ChangeOneField(after, random));
  REQUIRE(after.size() == before.size());
  int changed = 0;
  for (size_t at = 0; at < before.size(); at += 114) {
    CHECK(after.substr(at, 14) == before.substr(at, 14));
    if (after.substr(at, 114) != before.substr(at, 114)) ++changed;
  }
  CHECK(changed == 1);
  after.pop_back();
  CHECK(maker.ChangeOneField(after, random).code() == StatusCode::kCorruption);
}

TEST_CASE("a Pareto draw has the distribution's mean, and never overflows") {
  Dice random(TestSeed());
  for (const Pareto& law : {MixgraphFlags().value, Pareto{100, 0, 20}}) {
    double sum = 0;
    for (int i = 0; i < 200'000; ++i) sum += static_cast<double>(law.Draw(random));
    CHECK(sum / 200'000 == Approx(law.theta + law.sigma / (1 - law.k) + 0.5).epsilon(0.03));
  }
  CHECK(Pareto{0, 1e12, 1}.Draw(random) == uint64_t{1} << 62);
  CHECK(Pareto{-1e9, 0, 1}.Draw(random) == 0);
}

TEST_CASE("mixgraph's ranges get their weights") {
  const MixgraphFlags flags = {.key_dist_a = 0.002312,
                               .key_dist_b = 0.3467,
                               .keyrange_dist_a = 14.18,
                               .keyrange_dist_b = -2.917,
                               .keyrange_dist_c = 0.0164,
                               .keyrange_dist_d = -0.08082,
                               .keyrange_num = 30};
  REQUIRE_OK(flags.Check(30'000));
  CHECK_FALSE(flags.Check(29).ok());
  const MixgraphKeys keys(flags, 30'000, 0);
  Dice random(TestSeed());
  std::vector<double> shares(30);
  for (int i = 0; i < 100'000; ++i) shares.at(keys.Draw(random) / 1000) += 1e-5;
  std::sort(shares.rbegin(), shares.rend());
  CHECK(shares[0] == Approx(0.793).margin(0.01));
  CHECK(shares[1] == Approx(0.056).margin(0.01));
  CHECK(shares[29] > 0);
}

}  // namespace
}  // namespace warmstone
