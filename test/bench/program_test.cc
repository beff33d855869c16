// What the program adds to db_bench, and what it does with bad input.
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

struct Bench : BenchProgram {
  Json RunForJson(Words flags, std::string* out = nullptr) const {
    const ScratchDirectory elsewhere;
    flags.push_back("--json=" + elsewhere / "results.json");
    const std::string printed = Run(flags);
    if (out != nullptr) *out = printed;
    return Json::parse(ReadWholeFile(elsewhere / "results.json"));
  }

  // Goes round the first `keys` ids.
  std::string TraceFlag(int ids, int keys) const {
    std::string text = "id\r\n";
    for (int i = 0; i < ids; ++i) text += std::to_string(i % keys) + "\r\n";
    WriteWholeFile(scratch / "trace", text);
    return "--trace=" + scratch / "trace";
  }

  // Every file's contents and every directory, by path.
  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(scratch.path())) {
      files[entry.path()] = entry.is_directory() ? "" : ReadWholeFile(entry.path());
    }
    return files;
  }
};

uint64_t Count(const Json& json, const char* pointer) {
  return json.at(Json::json_pointer(pointer)).get<uint64_t>();
}

std::string Text(const Json& json, const char* pointer) {
  return json.at(Json::json_pointer(pointer)).get<std::string>();
}

TEST_CASE("--help and --version print, and create nothing") {
  const Bench bench;
  CHECK_CONTAINS(bench.Run({"--help"}), "seekrandomwhilewriting");
  CHECK_CONTAINS(bench.Run({"--version"}), "(RocksDB ");
  CHECK(bench.Files().empty());
}

TEST_CASE("wrong usage exits 2 with the nearest valid word, and creates nothing") {
  const Bench bench;
  const std::map<std::string, std::string> nearest = {
      {"--threds=2", "--threads"},         {"--benchmarks=fillseq,readrandm", "readrandom"},
      {"--flash_mode=blokcs", "blocks"},   {"--flash_sise=4M", "--flash_size"},
      {"--temp_device=nvem", "nvme"},      {"--compare=hdd,sssd", "ssd"},
      {"--compression_type=zsdt", "zstd"}, {"--key_dist=zipfian", "zipf"}};
  for (const auto& wrong : nearest) {
    const ProgramResult result = bench.Try({"--json=" + bench.scratch / "json", wrong.first});
    CHECK(result.exit_status == 2);
    CHECK_CONTAINS(result.err, "did you mean '" + wrong.second + "'");
  }
  CHECK(bench.Try({"--rocksdb_options=num_levles=3"}).exit_status == 2);
  CHECK(bench.Files().empty());
}

TEST_CASE("bad files exit 1 before anything is changed") {
  const Bench bench;
  bench.Run({"--benchmarks=fillseq"});
  WriteWholeFile(bench.scratch / "trace", "1\n2\nthree\x1b\n");
  const auto before = bench.Files();
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"--db=" + bench.scratch.path()}, "not a database"},
      {{"--db=" + bench.scratch.path(), "--use_existing_db"}, "not a database"},
      {{"--db=" + bench.scratch / "trace"}, "not a database"},
      {{"--db=" + bench.scratch / "absent", "--use_existing_db"}, "no store"},
      {{"--db=" + bench.scratch / "absent", "--use_existing_db", "--compare=ssd"}, "no store"},
      {{"--benchmarks=replay", "--trace=" + bench.scratch / "trace"}, "trace:3: "},
      {{"--benchmarks=replay", "--trace=" + bench.scratch / "absent"}, "No such file"},
      {{"--json=" + bench.scratch / "absent/json"}, "No such file"}};
  for (const auto& bad : cases) {
    const ProgramResult result = bench.Try(bad.first);
    CHECK(result.exit_status == 1);
    CHECK_CONTAINS(result.err, bad.second);
    CHECK(result.err.find('\x1b') == std::string::npos);
  }
  CHECK((bench.Files() == before));
}

TEST_CASE("a damaged table file fails the run") {
  const Bench bench;
  bench.Run({"--benchmarks=fillseq,compact"});
  for (auto [path, contents] : bench.Files()) {
    if (path.ends_with(".sst")) WriteWholeFile(path, contents.replace(10'000, 100, 100, '\0'));
  }
  for (const std::string step : {"readrandom", "multireadrandom", "readseq", "seekrandom"}) {
    const ProgramResult result = bench.Try({"--use_existing_db", "--benchmarks=" + step});
    CHECK(result.exit_status == 1);
    CHECK_CONTAINS(result.err, ".sst");
    CHECK(LinesStarting(result.out, step).empty());
  }
}

TEST_CASE("replay gets each id once") {
  const Bench bench;
  bench.Run({"--benchmarks=fillseq"});
  const auto replay = [&](Words flags) {
    flags.insert(flags.end(),
                 {"--use_existing_db", "--benchmarks=replay", bench.TraceFlag(2500, 1250)});
    const std::string line = LinesStarting(bench.Run(flags), "replay").at(0);
    return line.substr(line.find('('));
  };
  CHECK(replay({}) == "(2000 of 2500 found)");
  CHECK(replay({"--threads=16", "--reads=1", "--trace_scatter"}) == "(2000 of 2500 found)");
  CHECK(replay({"--threads=7", "--warmup_reads=1100"}) == "(1000 of 1400 found)");
  CHECK(replay({"--trace_limit=1001"}) == "(1000 of 1001 found)");

  const ProgramResult piped =
      bench.Try({"--use_existing_db", "--benchmarks=replay", "--trace=-"},
                {"sh", "-c", "seq 998 1000 | \"$@\"", "sh", WARMSTONE_BENCH_PATH});
  CHECK_CONTAINS(piped.out, "(2 of 3 found)");
}

TEST_CASE("the JSON has the fixed names, and says what was emulated") {
  const Bench bench;
  std::string out;
  const Json json = bench.RunForJson(
      {"--benchmarks=fillseq,compact,readrandom,reopen", "--data_device=ssd", "--wal_device=nvme",
       "--threads=2", "--reads=50", "--cache_size=0", "--fast_load", "--warmup_reads=33"},
      &out);
  CHECK(Count(json, "/setup/flags/num") == 1000);
  CHECK(Text(json, "/setup/configs/0/devices/wal/profile") == "nvme");
  CHECK(json.at("setup").at("emulated").get<bool>());
  REQUIRE(json.at("results").size() == 4);
  for (const char* field :
       {"/seconds", "/ops_per_sec", "/latency_us/mean", "/latency_us/p50", "/latency_us/p99",
        "/cpu_idle", "/disk/writes", "/disk/bytes_read", "/disk/bytes_written", "/flash/hits",
        "/flash/misses", "/flash/bytes_written", "/flash/entries", "/flash/index_bytes"}) {
    for (const Json& step : json.at("results"))
      CHECK(step.at(Json::json_pointer(field)).is_number());
  }

  const Json& load = json.at("results").at(0);
  CHECK(Count(load, "/ops") == 1000);
  CHECK(Count(load, "/emulated_devices/0/timed_calls") == 0);
  const Json& reads = json.at("results").at(2);
  CHECK(Text(reads, "/name") == "readrandom");
  CHECK(Text(reads, "/config") == "ssd");
  CHECK(Count(reads, "/clients") == 2);
  CHECK(Count(reads, "/ops") == 100);
  CHECK(Count(reads, "/warmup_ops") == 33);
  // One read serves both threads when they want a block at the same time.
  CHECK(Count(reads, "/disk/reads") == Approx(75).margin(25));
  CHECK(Count(reads, "/emulated_devices/0/timed_calls") == Count(reads, "/disk/reads"));
  CHECK_CONTAINS(out, " disk reads/op, no flash; data on emulated ssd, log on emulated nvme");
  CHECK_CONTAINS(out, "  warm-up: 33 operations, not measured, with the emulated delays off");
}

TEST_CASE("a comparison leaves the user's database and flash as they were") {
  const Bench bench;
  const std::string wal = GENERATE("db", "wal");
  const std::string wal_flag = "--wal_dir=" + bench.scratch / wal;
  bench.Run({"--benchmarks=fillseq", wal_flag});
  fs::create_directory(bench.scratch / "flash");
  WriteWholeFile(bench.scratch / "flash/mine", "precious");
  const auto before = bench.Files();

  const std::string start = GENERATE("--use_existing_db", "--fast_load");
  const Json json =
      bench.RunForJson({"--compare=nvme,nvme+flash", start, wal_flag,
                        "--benchmarks=fillseq,overwrite,compact,readseq", "--writes=1000",
                        "--flash_size=4M", "--flash_path=" + bench.scratch / "flash"});
  CHECK(Text(json.at("results").back(), "/config") == "nvme+flash");
  CHECK(Count(json.at("results").back(), "/ops") == 1000);
  CHECK((bench.Files() == before));
}

TEST_CASE("a comparison shows that flash saves disk reads") {
  const Bench bench;
  std::string out;
  const Json results =
      bench
          .RunForJson(
              {"--compare=hdd:12,hdd:12+flash", "--benchmarks=fillseq,compact,replay",
               "--threads=8", bench.TraceFlag(4000, 500), "--warmup_reads=3000", "--fast_load",
               "--trace_scatter", "--cache_size=0", "--flash_size=8M", "--flash_admission=all"},
              &out)
          .at("results");
  CHECK(Count(results, "/2/found") == 1000);
  CHECK(Count(results, "/3/found") == 1000);
  CHECK(Count(results, "/3/disk/reads") < Count(results, "/2/disk/reads"));
  CHECK(Count(results, "/3/flash/hits") > 0);
  CHECK(Count(results, "/3/flash/index_bytes") > 0);
  const Words table = LinesStarting(out, "  replay  ");
  REQUIRE(table.size() == 2);
  CHECK_CONTAINS(table[1], "hdd:12+flash (emulated)");
  CHECK_FALSE(fs::exists(bench.db));
}

TEST_CASE("each flash path has a device of its own, and stays warm through reopen") {
  const Bench bench;
  const Json results =
      bench
          .RunForJson({"--benchmarks=fillseq,compact,replay,reopen,replay", "--cache_size=0",
                       bench.TraceFlag(3000, 1000), "--flash_size=4M", "--flash_admission=all",
                       "--flash_path=" + bench.scratch / "a," + bench.scratch / "b",
                       "--flash_device=nvme"})
          .at("results");
  CHECK(Text(results, "/4/config") == "real+flash");
  CHECK(Text(results, "/4/emulated_devices/1/role") == "flash1");
  CHECK(Count(results, "/4/emulated_devices/0/reads") +
            Count(results, "/4/emulated_devices/1/reads") >
        0);
  CHECK(Count(results, "/4/flash/hits") > 0);
}

TEST_CASE("Ctrl-C reports what was measured, and leaves no scratch data") {
  const Bench bench;
  const ScratchDirectory elsewhere;
  // The signal comes twice, as it does from timeout(1).
  const std::string interrupt_when_reading = R"(
    "$@" 2>"$0" &
    until grep -qs 'thread 0' "$0" || ! kill -0 $!; do sleep 0.05; done
    kill -INT $! $!
    wait $!)";
  const ProgramResult result =
      bench.Try({"--compare=hdd,ssd", "--benchmarks=readrandom,compact", "--duration=200",
                 "--stats_interval_seconds=1", "--json=" + elsewhere / "json"},
                {"sh", "-c", interrupt_when_reading, elsewhere / "err", WARMSTONE_BENCH_PATH});
  CHECK(result.exit_status == 1);
  CHECK_CONTAINS(result.out, "interrupted before its end");
  const Json json = Json::parse(ReadWholeFile(elsewhere / "json"));
  CHECK(Text(json, "/failure") == "interrupted");
  CHECK(json.at("results").size() == 1);
  CHECK(bench.Files().empty());
}

TEST_CASE("a real trace replays, finding every key") {
  const std::string trace = WARMSTONE_SHARED_TRACES "/arc-oltp.txt.zst";
  if (!fs::exists(trace)) {
    WARN("skipped: there is no " << trace);
    return;
  }
  const std::string out = Bench().Run({"--benchmarks=fillseq,compact,replay", "--trace=" + trace,
                                       "--num=154860", "--batch_size=100", "--disable_wal"});
  CHECK_CONTAINS(out, "750000 ids up to 154859");
  CHECK_CONTAINS(out, "(750000 of 750000 found)\n");
}

}  // namespace
}  // namespace warmstone
