// YCSB, mixgraph and the replay of traces, through the program.
#include <map>
#include <string>

#include "bench/kv/records.h"
#include "test/bench/bench_program.h"
#include "test/bench/sample_traces.h"

namespace warmstone {
namespace {

// The number after `label` in a result line, or 0 if it has none.
double NumberAfter(const std::string& line, const std::string& label) {
  const size_t at = line.find(label, line.find('('));
  return at == std::string::npos ? 0 : std::stod(line.substr(at + label.size()));
}

std::map<std::string, size_t> ValueSizes(const BenchProgram& bench, const char* table = "default") {
  const Store store = Unwrap(Store::Open(bench.db, {.create_if_missing = false}));
  std::map<std::string, size_t> sizes;
  Cursor cursor = Unwrap(store.OpenTable(table)).NewCursor();
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    sizes.emplace(cursor.key(), cursor.value().size());
  }
  REQUIRE_OK(cursor.status());
  return sizes;
}

TEST_CASE("YCSB's six workloads have their mixes, and find every record") {
  const BenchProgram bench;
  const std::string out = bench.Run({"--benchmarks=ycsba,ycsbb,ycsbc,ycsbd,ycsbe,ycsbf",
                                     "--threads=4", "--reads=1000", "--seed=7"});
  const std::map<std::string, std::map<std::string, double>> mixes = {
      {"ycsba", {{" read:", 2000}, {" update:", 2000}}},
      {"ycsbb", {{" read:", 3800}, {" update:", 200}}},
      {"ycsbc", {{" read:", 4000}}},
      {"ycsbd", {{" read:", 3800}, {" insert:", 200}}},
      {"ycsbe", {{" scan:", 3800}, {" insert:", 200}}},
      {"ycsbf", {{" read:", 2000}, {" readmodifywrite:", 2000}}}};
  double inserts = 0;
  for (const auto& [step, mix] : mixes) {
    const std::string line = LinesStarting(out, step).at(0);
    CAPTURE(line);
    double total = 0;
    for (const auto& [label, expected] : mix) {
      CHECK(NumberAfter(line, label) == Approx(expected).margin(100));
      total += NumberAfter(line, label);
    }
    CHECK(total == 4000);
    CHECK(NumberAfter(line, ", ") == 4000 - NumberAfter(line, " insert:"));
    inserts += NumberAfter(line, " insert:");
  }
  CHECK(ValueSizes(bench, "usertable").size() == 1000 + static_cast<size_t>(inserts));
}

TEST_CASE("a properties file shapes YCSB, and a given flag wins over it") {
  const BenchProgram bench;
  WriteWholeFile(bench.scratch / "mine",
                 "recordcount=30\noperationcount=77\nfieldcount=2\nfieldlength=5\nthreadcount=9\n"
                 "insertorder=ordered\nreadproportion=0\nupdateproportion=1\n");
  Words command = {WARMSTONE_BENCH_PATH, "--db=" + bench.db, "--benchmarks=ycsb", "--threads=2",
                   "--ycsb_properties=" + bench.scratch / "mine"};
  const ProgramResult result = RunProgram(command);
  CHECK_CONTAINS(result.out, "( update:77, 77 of 77 found)");
  CHECK_CONTAINS(result.err, "mine:5: threadcount is ignored");
  CHECK(ValueSizes(bench, "usertable").size() == 30);
  CHECK(ValueSizes(bench, "usertable").at("user29") == 2 * (4 + 6 + 4 + 5));

  command.insert(command.end(), {"--num=45", "--reads=5", "--use_existing_db"});
  CHECK_CONTAINS(RunProgram(command).out, "( update:10, 10 of 10 found)");
  CHECK(ValueSizes(bench, "usertable").size() == 45);
  CHECK(bench.Try({"--benchmarks=ycsb"}).exit_status == 2);
}

TEST_CASE("mixgraph mixes as its flags say") {
  const BenchProgram bench;
  const std::string out =
      bench.Run({"--benchmarks=fillseq,mixgraph", "--reads=10000", "--seed=7",
                 "--mix_get_ratio=0.83", "--mix_put_ratio=0.14", "--mix_seek_ratio=0.03",
                 "--key_dist_a=0.002312", "--key_dist_b=0.3467", "--mix_max_scan_len=20"});
  const std::string line = LinesStarting(out, "mixgraph").at(0);
  CAPTURE(line);
  CHECK(NumberAfter(line, "Gets:") == Approx(8300).margin(150));
  CHECK(NumberAfter(line, "Seek:") == Approx(300).margin(70));
  CHECK(NumberAfter(line, "reads ") == 10'000 - NumberAfter(line, "Puts:"));
  CHECK(NumberAfter(line, "size: ") == Approx(36).margin(5));
  CHECK(NumberAfter(line, "value, ") == Approx(9).margin(3));
  CHECK(ValueSizes(bench).size() == 1000);
  CHECK(bench.Try({"--benchmarks=mixgraph", "--mix_get_ratio=0"}).exit_status == 2);
}

TEST_CASE("a title above a trace is reported once, from a file or a pipe") {
  const BenchProgram bench;
  const std::string trace = bench.scratch / "trace";
  WriteWholeFile(trace, "Monday\nid\n1\n");
  const ProgramResult result = bench.Try({"--benchmarks=filltrace,replay", "--trace=" + trace});
  CHECK(result.err ==
        "warmstone_bench: warning: " + trace + ":1: skipped as a heading: 'Monday'\n");
  const Words piped = {"bash", "-c", R"(cat "$0" | "$@")", trace, WARMSTONE_BENCH_PATH};
  CHECK_CONTAINS(bench.Try({"--benchmarks=replay", "--trace=-"}, piped).err, "input:1: skipped");
}

TEST_CASE("an oracleGeneral trace is loaded at its sizes") {
  const BenchProgram bench;
  WriteWholeFile(bench.scratch / "trace",
                 Compressed(OracleGeneralRecord(5, 3'000'000, 3) +
                            OracleGeneralRecord(1U << 31, 0) + OracleGeneralRecord(5, 10)));
  const ProgramResult result = bench.Try(
      {"--benchmarks=filltrace,replay", "--threads=3", "--trace=" + bench.scratch / "trace"});
  CHECK_CONTAINS(result.out, "(3 of 3 found)");
  CHECK(result.err.empty());
  const auto key = [](uint64_t id) { return std::string(KeyBuffer(16).Of(id)); };
  CHECK(ValueSizes(bench) ==
        std::map<std::string, size_t>{{key(5), 3'000'000}, {key(1U << 31), 0}});
  CHECK_CONTAINS(
      bench.Try({"--benchmarks=fillseq,replay", "--trace=" + bench.scratch / "trace"}).err,
      "filltrace");
}

TEST_CASE("a Twitter trace's writes do what memcached's would") {
  const BenchProgram bench;
  WriteWholeFile(bench.scratch / "trace",
                 "0,old,5,40,1,get,0\n0,new,3,0,1,get,0\n0,new,3,7,1,set,9\n0,new,3,7,1,get,0\n"
                 "0,new,3,99,1,add,9\n0,new,3,2,1,append,0\n0,add,3,11,1,add,9\n"
                 "0,add,3,12,1,replace,9\n0,gone,4,5,1,gets,0\n0,gone,4,0,1,delete,0\n"
                 "0,gone,4,6,1,cas,9\n0,gone,4,0,1,get,0\n");
  CHECK_CONTAINS(bench.Run({"--benchmarks=filltrace,replay", "--trace=" + bench.scratch / "trace"}),
                 "(3 of 5 found)");
  CHECK(ValueSizes(bench) == std::map<std::string, size_t>{{"add", 12}, {"new", 9}, {"old  ", 40}});
}

}  // namespace
}  // namespace warmstone
