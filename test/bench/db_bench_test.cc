// The program keeps db_bench's conventions.
#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

constexpr int kNoSuchProgram = 127;

// The fields of a step's result line, numbered from 1 as in awk.
Words Fields(const std::string& output, const std::string& step) {
  const Words lines = LinesStarting(output, step + " ");
  REQUIRE(lines.size() == 1);
  std::istringstream line("$0 " + lines[0]);
  return {std::istream_iterator<std::string>(line), {}};
}

uint64_t Operations(const std::string& output, const std::string& step) {
  return std::stoull(Fields(output, step).at(9));
}

// The same with each measured figure replaced by '#'.
Words Shape(Words fields) {
  for (size_t i = 1; i < fields.size(); ++i) {
    for (const char* unit : {"micros/op", "ops/sec", "seconds", "MB/s"}) {
      if (fields[i] == unit) fields[i - 1] = "#";
    }
  }
  return fields;
}

TEST_CASE("each step does db_bench's count of operations") {
  const BenchProgram bench;
  const std::string steps =
      "fillseq,overwrite,flush,readrandom,readseq,multireadrandom,seekrandom,compact,"
      "readwhilewriting,seekrandomwhilewriting,readrandomwriterandom,updaterandom,reopen,stats";
  const std::string out =
      bench.Run({"--benchmarks=" + steps, "--threads=2", "--reads=300", "--writes=1000",
                 "--batch_size=7", "--seek_nexts=2", "--readwritepercent=80"});
  for (const char* step : {"fillseq", "overwrite", "readrandomwriterandom", "updaterandom"}) {
    CHECK(Operations(out, step) == 2000);
  }
  for (const char* step : {"readrandom", "multireadrandom", "seekrandom", "readwhilewriting",
                           "seekrandomwhilewriting"}) {
    CHECK(Shape(Fields(out, step)) == Words{"$0", step, ":", "#", "micros/op", "#", "ops/sec", "#",
                                            "seconds", "600", "operations;", "#", "MB/s", "(300",
                                            "of", "300", "found)"});
  }
  CHECK(Operations(out, "readseq") == 600);
  for (const char* step : {"flush", "compact", "reopen"}) CHECK(Operations(out, step) == 1);
  CHECK_CONTAINS(out, "( reads:800 writes:200 total:1000 found:800)\n");
  CHECK_CONTAINS(out, "( updates:1000 found:1000)\n");
  CHECK_CONTAINS(out, "Cumulative writes:");
  CHECK_CONTAINS(out, "** Warmstone Stats");
}

TEST_CASE("db_bench's other fills, reads and deletes do what their names say") {
  const BenchProgram bench;
  std::string out = bench.Run({"--benchmarks=fillsync,stats", "--num=5000"});
  CHECK_CONTAINS(LinesStarting(out, "Cumulative WAL").at(0), " 5 writes, 5 syncs");
  CHECK(bench.Try({"--benchmarks=fillsync", "--disable_wal"}).exit_status == 2);
  bench.Run({"--benchmarks=fill100K"});
  REQUIRE(bench.ReadRows().size() == 1);
  CHECK(bench.ReadRows().begin()->second.size() == 100'000);

  out = bench.Run({"--benchmarks=fillbatch,stats,readmissing,readrandom,deleteseq,readreverse",
                   "--num=2000", "--deletes=500"});
  CHECK_CONTAINS(LinesStarting(out, "Cumulative WAL").at(0), " 2 writes, 0 syncs");
  CHECK_CONTAINS(LinesStarting(out, "readmissing").at(0), "(0 of 2000 found)");
  CHECK_CONTAINS(LinesStarting(out, "readrandom").at(0), "(2000 of 2000 found)");
  CHECK(Operations(out, "readreverse") == 1500);

  out = bench.Run({"--benchmarks=fillseq,readtocache,deleterandom", "--threads=2", "--reads=1",
                   "--deletes=500", "--seed=5"});
  CHECK(Operations(out, "readtocache") == 1000);
  CHECK(bench.ReadRows().size() == Approx(368).margin(60));
}

TEST_CASE("fills start from nothing, unless the database is to be kept") {
  const BenchProgram bench;
  bench.Run({"--benchmarks=filluniquerandom", "--threads=3"});
  CHECK(bench.ReadRows().size() == 1000);
  CHECK_CONTAINS(bench.Run({"--benchmarks=fillrandom", "--use_existing_db"}),
                 "fillrandom   : skipped (--use_existing_db is true)");
  CHECK(bench.ReadRows().size() == 1000);

  bench.Run({"--benchmarks=fillseq,fillrandom", "--seed=5"});
  const Rows sampled = bench.ReadRows();
  CHECK(sampled.size() == Approx(632).margin(60));
  bench.Run({"--benchmarks=fillseq,fillrandom", "--seed=5"});
  CHECK((bench.ReadRows() == sampled));
  bench.Run({"--benchmarks=fillseq,fillrandom", "--seed=6"});
  CHECK((bench.ReadRows() != sampled));

  CHECK_CONTAINS(bench.Run({"--benchmarks=readrandom"}), "(0 of 1000 found)");
}

TEST_CASE("the database's flags reach RocksDB") {
  const BenchProgram bench;
  const Words same_name = {"write_buffer_size=1234567",
                           "max_write_buffer_number=5",
                           "target_file_size_base=2345678",
                           "max_bytes_for_level_base=34567890",
                           "max_background_jobs=3",
                           "disable_auto_compactions=true",
                           "block_size=2048",
                           "cache_index_and_filter_blocks=true",
                           "use_direct_reads=true",
                           "use_direct_io_for_flush_and_compaction=true",
                           "wal_dir=" + bench.scratch / "wal"};
  Words flags = {
      "--benchmarks=fillseq,fillseq", "--open_files=77",        "--bloom_bits=9",
      "--compression_type=lz4hc",     "--cache_numshardbits=3", "--rocksdb_options=num_levels=5"};
  for (const std::string& setting : same_name) flags.push_back("--" + setting);
  bench.Run(flags);

  std::string options;
  for (const auto& file : std::filesystem::directory_iterator(bench.db)) {
    if (file.path().filename().string().starts_with("OPTIONS"))
      options = ReadWholeFile(file.path());
  }
  for (const std::string& setting : same_name) CHECK_CONTAINS(options, " " + setting + "\n");
  for (const char* setting : {" max_open_files=77\n", " compression=kLZ4HCCompression\n",
                              " filter_policy=bloomfilter", " num_levels=5\n"}) {
    CHECK_CONTAINS(options, setting);
  }
  CHECK_CONTAINS(ReadWholeFile(bench.db + "/LOG"), "num_shard_bits : 3");
}

TEST_CASE("--sync and --disable_wal decide what the log gets") {
  const BenchProgram bench;
  const auto log = [&](const std::string& flag) {
    return LinesStarting(bench.Run({"--benchmarks=fillseq,stats", "--num=20", flag}),
                         "Cumulative WAL")
        .at(0);
  };
  CHECK_CONTAINS(log("--nosync"), " 20 writes, 0 syncs");
  CHECK_CONTAINS(log("--sync"), " 20 writes, 20 syncs");
  CHECK_CONTAINS(log("--disable_wal"), " 0 writes, 0 syncs");
}

TEST_CASE("a timed, rate-limited run reports as it goes") {
  const BenchProgram bench;
  const ProgramResult result = bench.Try(
      {"--benchmarks=overwrite", "--duration=2", "--writes=1", "--benchmark_write_rate_limit=1160",
       "--histogram", "--statistics", "--stats_interval_seconds=1", "--stats_per_interval=1",
       "--report_interval_seconds=1", "--report_file=" + bench.scratch / "rates.csv"});
  REQUIRE(result.exit_status == 0);
  const double seconds = std::stod(Fields(result.out, "overwrite").at(7));
  CHECK(Operations(result.out, "overwrite") > 1);
  CHECK(static_cast<double>(Operations(result.out, "overwrite")) <= 10 * seconds + 2);
  CHECK_CONTAINS(result.out, "Microseconds per write:\nCount: ");
  CHECK_CONTAINS(result.out, "rocksdb.number.keys.written COUNT : ");
  CHECK_CONTAINS(result.err, " ... thread 0: (");
  CHECK_CONTAINS(result.err, "Cumulative writes:");
  CHECK(result.err.find('\r') == std::string::npos);  // Progress is for terminals.
  CHECK(Split(ReadWholeFile(bench.scratch / "rates.csv"), '\n').size() >= 3);
}

TEST_CASE("stock db_bench and this one write the same rows and lines, and read each other's") {
  const BenchProgram ours;
  const BenchProgram stock;
  const Words shape = GENERATE(
      Words{"--num=1000"}, Words{"--key_size=5", "--value_size=1234", "--compression_ratio=0.29"});
  const auto with = [&shape](Words flags) {
    flags.insert(flags.end(), shape.begin(), shape.end());
    return flags;
  };
  const ProgramResult filled = stock.Try(with({"--benchmarks=fillseq,compact"}), {"db_bench"});
  if (filled.exit_status == kNoSuchProgram) {
    WARN("skipped: db_bench is not installed");
    return;
  }
  REQUIRE(filled.exit_status == 0);
  ours.Run(with({"--benchmarks=fillseq,compact"}));
  CHECK((ours.ReadRows() == stock.ReadRows()));

  const std::string steps =
      "readrandom,readseq,multireadrandom,seekrandom,readwhilewriting,seekrandomwhilewriting,"
      "readrandomwriterandom,updaterandom,overwrite,compact,readmissing,readreverse,readtocache,"
      "deleterandom,deleteseq";
  const Words flags = with({"--benchmarks=" + steps, "--use_existing_db", "--reads=200"});
  const std::string expected = ours.Try(flags, {"db_bench"}).out;
  const std::string actual = stock.Run(flags);
  CHECK_CONTAINS(actual, "(200 of 200 found)");
  for (const std::string_view step : Split(steps, ',')) {
    CHECK(Shape(Fields(actual, std::string(step))) == Shape(Fields(expected, std::string(step))));
  }
}

}  // namespace
}  // namespace warmstone
