// The program's comparisons: sweeps, repeats, a crash, and being interrupted at any stage.
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "db/store/core/store_environment.h"
#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

nlohmann::json ResultsOf(const BenchProgram& bench, Words flags, std::string* out = nullptr) {
  const ScratchDirectory elsewhere;
  flags.push_back("--json=" + elsewhere / "json");
  const std::string printed = bench.Run(flags);
  if (out != nullptr) *out = printed;
  return nlohmann::json::parse(ReadWholeFile(elsewhere / "json")).at("results");
}

TEST_CASE("a sweep loads once, warms up once a side, and repeats each point") {
  const BenchProgram bench;
  std::string out;
  const nlohmann::json results =
      ResultsOf(bench,
                {"--benchmarks=fillseq,compact,readrandom", "--fast_load", "--compare=real,flash",
                 "--flash_path=" + bench.scratch / "flash", "--sweep=threads=1,512", "--repeats=3",
                 "--reads=4", "--warmup_reads=50", "--think_ms=0.1"},
                &out);
  CHECK(LinesStarting(out, "fillseq").size() == 1);
  CHECK(LinesStarting(out, "  warm-up: 50 ").size() == 2);
  CHECK(LinesStarting(out, "readrandom").size() == 12);
  CHECK(LinesStarting(out, "DB path: [" + bench.scratch / "flash/").size() == 1);
  REQUIRE(results.size() == 2 + 4);
  for (size_t i = 2; i < results.size(); ++i) {
    CHECK(results[i].at("found") == 4 * results[i].at("sweep").at("threads").get<int>());
    CHECK(results[i].at("repeats").size() == 3);
  }
  CHECK(std::filesystem::is_empty(bench.scratch.path()));
}

TEST_CASE("what one side writes, the next does not find") {
  const nlohmann::json results =
      ResultsOf(BenchProgram(), {"--benchmarks=fillseq,readseq,overwrite,readseq", "--fast_load",
                                 "--writes=300", "--warmup_writes=20", "--compare=real,nvme"});
  REQUIRE(results.size() == 1 + 6);
  for (const size_t first : {1, 4}) {
    CHECK(results[first].at("ops") == 300);
    CHECK(results[first + 1].at("warmup_ops") == 20);
    CHECK(results[first + 2].at("ops") == results[3].at("ops"));
  }
  CHECK(results[3].at("ops") > 300);
}

TEST_CASE("crash recovers what the killed process wrote") {
  const BenchProgram bench;
  const nlohmann::json results =
      ResultsOf(bench, {"--benchmarks=overwrite,crash,readseq", "--writes=20000", "--seed=1",
                        "--flash_path=" + bench.scratch / "flash", "--flash_size=4M"});
  REQUIRE(results.size() == 2);
  CHECK(results[0].at("name") == "crash");
  CHECK(results[1].at("ops") == 1000);
}

TEST_CASE("io charges the emulated device for the bytes that it asks for") {
  const BenchProgram bench;
  const nlohmann::json results = ResultsOf(
      bench, {"--benchmarks=io", "--data_device=nvme", "--io_size=1000", "--io_file_size=100K",
              "--io_write_percent=30", "--threads=3", "--reads=100", "--seed=1",
              "--sweep=io_reader=pread,cache,thread", "--sweep=io_sequential=true,false"});
  REQUIRE(results.size() == 6);
  for (const nlohmann::json& result : results) {
    const nlohmann::json& device = result.at("emulated_devices").at(0);
    CHECK(device.at("reads") == result.at("disk").at("reads"));
    CHECK(device.at("reads").get<int>() == Approx(210).margin(40));
    CHECK(device.at("bytes_read").get<int>() + device.at("bytes_written").get<int>() == 300'000);
  }
}

TEST_CASE("an abandoned compaction is no disk error, and loses nothing") {
  const BenchProgram bench;
  bench.Run({"--benchmarks=fillseq"});
  {
    Store store = Unwrap(Store::Open(bench.db));
    AbandonCompactions(store);
    CHECK(store.Compact().code() == StatusCode::kClosed);
    CHECK_OK(store.Put("one", "more"));
  }
  CHECK(bench.ReadRows().size() == 1001);
}

TEST_CASE("Ctrl-C leaves no scratch data, whatever is under way") {
  // Each would run for hours. The signal follows the first sign of that stage.
  const std::string stage = GENERATE("load", "clients", "rest", "victim");
  const std::map<std::string, std::pair<Words, std::string>> stages = {
      {"load", {{"--benchmarks=fillseq,readrandom", "--num=100000000000"}, "thread 0"}},
      {"clients", {{"--benchmarks=fillseq,compact,readrandom", "--threads=512"}, "thread 511"}},
      {"rest", {{"--benchmarks=fillseq,readrandom", "--threads=2", "--rate=0.001"}, "thread 1"}},
      {"victim", {{"--benchmarks=fillseq,overwrite,crash", "--think_ms=1"}, "^Config"}}};
  const std::string interrupt_at_sign = R"(
    log=$0 sign=$1; shift
    "$@" >"$log" 2>&1 &
    until grep -qs "$sign" "$log" || ! kill -0 $!; do sleep 0.2; done
    kill -INT $!
    wait $!)";
  const BenchProgram bench;
  const ScratchDirectory elsewhere;
  Words flags = stages.at(stage).first;
  flags.insert(flags.end(), {"--compare=hdd+flash,ssd", "--flash_size=4M", "--fast_load",
                             "--flash_path=" + bench.scratch / "flash", "--cache_size=0",
                             "--wal_dir=" + bench.scratch / "wal", "--duration=20000",
                             "--stats_interval_seconds=1"});
  const ProgramResult result = bench.Try(flags, {"sh", "-c", interrupt_at_sign, elsewhere / "log",
                                                 stages.at(stage).second, WARMSTONE_BENCH_PATH});
  CAPTURE(stage);
  CHECK(result.exit_status == 1);
  CHECK(ReadWholeFile(elsewhere / "log").ends_with("error: interrupted\n"));
  CHECK(std::filesystem::is_empty(bench.scratch.path()));
}

TEST_CASE("a hang-up is an interrupt, unless it is ignored") {
  const std::string hang_up = R"(
    log=$0; trap "$1" HUP; shift
    "$@" >"$log" 2>&1 &
    until grep -qs ^Config "$log" || ! kill -0 $!; do sleep 0.05; done
    kill -HUP $!
    wait $!)";
  const bool ignored = GENERATE(false, true);
  const BenchProgram bench;
  const ScratchDirectory elsewhere;
  // A shell cannot undo the nohup that the tests themselves may run under.
  const auto inherited = std::signal(SIGHUP, SIG_DFL);
  const ProgramResult result =
      bench.Try({"--benchmarks=overwrite", "--repeats=1", "--think_ms=1",
                 ignored ? "--duration=1" : "--duration=20000"},
                {"sh", "-c", hang_up, elsewhere / "log", ignored ? "" : "-", WARMSTONE_BENCH_PATH});
  std::signal(SIGHUP, inherited);
  CHECK(result.exit_status == (ignored ? 0 : 1));
  CHECK(std::filesystem::is_empty(bench.scratch.path()));
}

TEST_CASE("a comparison warns of reads that find nothing") {
  const BenchProgram bench;
  const auto warns = [&bench](const std::string& steps) {
    const ProgramResult result = bench.Try({"--benchmarks=" + steps, "--compare=real"});
    return result.err.find("found nothing") != std::string::npos;
  };
  CHECK(warns("readrandom"));
  CHECK(warns("readseq"));
  CHECK_FALSE(warns("fillseq,readrandom,readseq"));
}

TEST_CASE("a log that is elsewhere is asked for by its flag") {
  const BenchProgram bench;
  bench.Run({"--benchmarks=fillseq", "--wal_dir=" + bench.scratch / "wal"});
  CHECK_CONTAINS(bench.Try({"--benchmarks=readseq", "--use_existing_db"}).err, "set --wal_dir");
}

}  // namespace
}  // namespace warmstone
