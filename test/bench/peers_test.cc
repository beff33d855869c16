// Stock RocksDB as a side, sides that take turns, and the step that recovers a flash cache.
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

using Json = nlohmann::json;

constexpr const char* kAllSides =
    "--compare=real+flash,real+rocksdb,real+block_cache,real+row_cache,real+compressed_cache,"
    "real+persistent_cache";

Json SeededResults(Words flags) {
  const BenchProgram bench;
  flags.insert(flags.end(), {"--seed=7", "--json=" + bench.scratch / "json"});
  bench.Run(flags);
  return Json::parse(ReadWholeFile(bench.scratch / "json")).at("results");
}

std::vector<Json> OfSide(const Json& results, const std::string& side) {
  std::vector<Json> own;
  for (const Json& result : results) {
    if (result.at("config") == side) own.push_back(result);
  }
  return own;
}

uint64_t CountOf(const Json& result, const char* group, const char* field) {
  return result.at(group).at(field).get<uint64_t>();
}

TEST_CASE("every peer gets the same requests as a store, and gives the same answers") {
  const ScratchDirectory files;
  std::ofstream(files / "trace") << "1\n5\n999\n5000\n5\n";
  const std::string steps =
      "fillrandom,readrandom,multireadrandom,flush,overwrite,seekrandom,reopen,readseq,"
      "updaterandom,compact,replay,mixgraph,ycsba,ycsbe";
  const Json results =
      SeededResults({kAllSides, "--flash_size=256M", "--benchmarks=" + steps, "--reads=300",
                     "--batch_size=7", "--seek_nexts=3", "--mix_put_ratio=0.3",
                     "--mix_seek_ratio=0.2", "--trace=" + files / "trace"});
  const std::vector<Json> ours = OfSide(results, "real+flash");
  REQUIRE(ours.size() == Split(steps, ',').size());
  REQUIRE(results.size() == 6 * ours.size());
  // fillrandom leaves keys out, so that a wrong answer could go either way.
  CHECK(ours[1].at("found").get<int>() > 100);
  CHECK(ours[1].at("found").get<int>() < 300);
  for (size_t i = 0; i < results.size(); ++i) {
    const Json& expected = ours[i % ours.size()];
    for (const char* field : {"name", "ops", "lookups", "found"}) {
      CAPTURE(results[i].at("config").dump(), expected.at("name").dump(), field);
      CHECK(results[i].at(field).dump() == expected.at(field).dump());
    }
  }
}

TEST_CASE("each peer's cache saves disk reads, and only a store's outlives a restart") {
  const Json results =
      SeededResults({kAllSides, "--flash_size=256M", "--cache_size=32K", "--value_size=1000",
                     "--benchmarks=fillseq,compact,readrandom,reopen,readrandom", "--fast_load",
                     "--warmup_reads=6000", "--warmup_once", "--reads=100"});
  const auto disk_reads = [&results](const std::string& cache, size_t from_the_end) {
    const std::vector<Json> own = OfSide(results, "real+" + cache);
    return CountOf(own.at(own.size() - from_the_end), "disk", "reads");
  };
  CHECK(disk_reads("rocksdb", 3) > 80);
  for (const char* cache : {"block_cache", "row_cache", "compressed_cache", "persistent_cache"}) {
    CAPTURE(cache);
    CHECK(disk_reads(cache, 3) < 10);
    CHECK(disk_reads(cache, 1) > 60);
  }
  CHECK(disk_reads("flash", 1) < 10);
}

TEST_CASE("PersistentCache writes and reads the emulated flash device, and is counted") {
  // Enough blocks to finish its first file, which is only then read from the device.
  const Json results = SeededResults(
      {"--compare=real+persistent_cache", "--flash_size=256M", "--flash_device=nvme",
       "--benchmarks=fillseq,flush,readrandom", "--fast_load", "--write_buffer_size=256M",
       "--num=600", "--value_size=200K", "--compression_type=none", "--cache_size=0",
       "--reads=2500", "--rocksdb_options=enable_blob_files=false"});
  const Json& reads = results.back();
  CHECK(reads.at("found") == 2500);
  CHECK(CountOf(reads, "flash", "hits") + CountOf(reads, "disk", "reads") == 2500);
  CHECK(CountOf(reads, "flash", "hits") > 1000);
  CHECK(CountOf(reads, "flash", "bytes_written") >= 100 * kMiB);
  CHECK(CountOf(reads, "flash", "bytes_read") > 0);
  CHECK(reads.at("emulated_devices").at(0).at("timed_calls").get<int>() >= 100);
}

TEST_CASE("what a peer cannot do is wrong usage") {
  const BenchProgram bench;
  const auto refusal = [&bench](const Words& flags) {
    const ProgramResult result = bench.Try(flags);
    CHECK(result.exit_status == 2);
    return result.err;
  };
  for (const std::string steps : {"tpcc", "stats", "backup", "overwrite,crash"}) {
    CHECK_CONTAINS(refusal({"--compare=real+rocksdb", "--benchmarks=" + steps}),
                   "needs a Warmstone store");
  }
  CHECK_CONTAINS(refusal({"--compare=real+rocksdb", "--placed_tables=default"}), "--placed_tables");
  CHECK_CONTAINS(refusal({"--compare=real+row_cache"}), "needs --flash_size");
  CHECK_CONTAINS(refusal({"--compare=real+row_cash", "--flash_size=4M"}), "row_cache");
  CHECK_CONTAINS(refusal({"--compare=real+persistent_cache", "--flash_size=255M"}), "256 MiB");
  CHECK_CONTAINS(refusal({"--compare=real,ssd", "--interleave"}), "--fast_load");
  CHECK_CONTAINS(refusal({"--experiment=peers", "--part=5"}), "needs --trace");
  CHECK_CONTAINS(refusal({"--experiment=peers", "--part=6"}), "only 5");
  CHECK_CONTAINS(refusal({"--part=1"}), "--experiment");
}

TEST_CASE("peers replays a trace, and says why a side is missing") {
  const BenchProgram bench;
  std::ofstream trace(bench.scratch / "trace");
  for (int i = 0; i < 2100; ++i) trace << i * i % 500 << "\n";
  trace.close();
  const std::string out = bench.Run(
      {"--experiment=peers", "--quick", "--part=5", "--trace=" + bench.scratch / "trace"});
  CHECK(LinesStarting(out, "  replay on ").size() == 5 * 3);
  CHECK_CONTAINS(out, "hdd+persistent_cache is missing");
}

TEST_CASE("interleaved sides take turns") {
  const std::string out = BenchProgram().Run(
      {"--compare=real,real+rocksdb", "--benchmarks=fillseq,readrandom", "--fast_load",
       "--warmup_reads=10", "--reads=10", "--repeats=2", "--interleave"});
  CHECK(LinesStarting(out, "Point:") ==
        Words{"Point:      repeat 1 of 2, on real", "Point:      repeat 1 of 2, on real+rocksdb",
              "Point:      repeat 2 of 2, on real", "Point:      repeat 2 of 2, on real+rocksdb"});
}

TEST_CASE("recover_flash counts the entries that a killed process left") {
  const Json results = SeededResults({"--benchmarks=recover_flash", "--recover_entries=20000"});
  CHECK(results.at(0).at("ops") == 20000);
  CHECK(results.at(0).at("figures").contains("open_seconds"));
}

}  // namespace
}  // namespace warmstone
