// The steps that run queries. test/bench/check_answers.py compares their answers with others'.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

using Answers = std::map<std::string, std::string>;

struct QueryRun {
  Answers answers;
  nlohmann::json results;

  double Most(const char* figure) const {
    double most = 0;
    for (const auto& step : results) {
      for (const auto& query : step.at("queries"))
        most = std::max(most, query.at(figure).get<double>());
    }
    return most;
  }
};

QueryRun RunQueries(const BenchProgram& program, const Words& more) {
  const ScratchDirectory out;
  Words flags = {"--use_existing_db", "--benchmarks=dss,tpch,dss_sort,dss_join",
                 "--answers_dir=" + out / "answers", "--json=" + out / "json"};
  flags.insert(flags.end(), more.begin(), more.end());
  program.Run(flags);
  QueryRun run;
  run.results = nlohmann::json::parse(ReadWholeFile(out / "json")).at("results");
  for (const auto& file : std::filesystem::directory_iterator(out / "answers")) {
    run.answers[file.path().stem()] = ReadWholeFile(file.path());
  }
  return run;
}

TEST_CASE("an answer keeps a formula from a .tbl file as text") {
  const BenchProgram bench;
  const Rows tables = {
      {"region", "0|AFRICA|a"},
      {"nation", "0|=1+1|0|a"},
      {"supplier", "1|S|a|0|1|1|a"},
      {"customer", "1|C|a|0|1|1|BUILDING|a"},
      {"part", "1|P|M|B|T|1|BOX|1|a"},
      {"partsupp", "1|1|1|1|a"},
      {"orders", "1|1|O|-2.50|1996-01-02|5-LOW|C|0|a"},
      {"lineitem", "1|1|1|1|1|1|0|0|N|O|1996-03-13|1996-02-12|1996-03-22|NONE|AIR|a"}};
  for (const auto& [name, row] : tables)
    WriteWholeFile(bench.scratch / (name + ".tbl"), row + "|\n");
  bench.Run({"--benchmarks=dss", "--queries=2", "--tpch_dir=" + bench.scratch.path(),
             "--answers_dir=" + bench.scratch / "answers"});
  CHECK(ReadWholeFile(bench.scratch / "answers/r2.csv") == "n_name|revenue\n'=1+1|-2.50\n");
}

TEST_CASE("answers do not depend on the storage, the threads or the memory") {
  const BenchProgram program;
  program.Run({"--benchmarks=tpch_load", "--scale=0.01"});
  const QueryRun plain = RunQueries(program, {"--dop=1"});
  REQUIRE(plain.answers.size() == 7 + 22 + 2);
  CHECK(plain.Most("spill_passes") == 0);
  CHECK(plain.Most("flash_wait_seconds") == 0);
  CHECK(plain.answers.at("r1") == "max_discount\n0.10\n");
  const auto has_rows = [](const auto& answer) {
    return Split(Trim(answer.second), '\n').size() > 1;
  };
  CHECK(std::ranges::count_if(plain.answers, has_rows) >= 27);

  const QueryRun tight = RunQueries(program, {"--dop=8", "--work_memory=32K", "--temp_device=nvme",
                                              "--temp_dir=" + program.scratch / "temp"});
  CHECK(tight.answers == plain.answers);
  CHECK(tight.Most("spill_passes") >= 3);
  CHECK(tight.Most("spill_wait_seconds") > 0);
  CHECK(tight.results.at(0).at("emulated").get<bool>());
  CHECK(std::filesystem::is_empty(program.scratch / "temp"));

  for (const std::string mode : {"auto", "victim"}) {
    CAPTURE(mode);
    const QueryRun cached = RunQueries(
        program, {"--dop=8", "--data_device=nvme", "--cache_size=64K", "--flash_size=32M",
                  "--flash_path=" + program.scratch / mode, "--flash_mode=" + mode});
    CHECK(cached.answers == plain.answers);
    CHECK(cached.Most("disk_read_mib") > 0);
    CHECK(cached.Most("disk_wait_seconds") > 0);
    if (mode == "auto") CHECK(cached.Most("flash_read_mib") > 0);
  }
}

TEST_CASE("--queries picks some, and every report has each one's time") {
  const BenchProgram program;
  const std::string out =
      program.Run({"--benchmarks=dss,tpch", "--scale=0.001", "--queries=6,18",
                   "--csv=" + program.scratch / "csv", "--html=" + program.scratch / "html"});
  CHECK(LinesStarting(out, "  r").size() == 1);
  CHECK(LinesStarting(out, "  q06").size() == 1);
  CHECK(LinesStarting(out, "  q01").empty());
  CHECK_CONTAINS(out, "spill wait");
  CHECK_CONTAINS(ReadWholeFile(program.scratch / "csv"), "q18_disk_wait_seconds");
  CHECK_CONTAINS(ReadWholeFile(program.scratch / "html"), "q18");
}

TEST_CASE("wrong query flags are refused before anything is loaded") {
  const BenchProgram program;
  for (const char* flag : {"--queries=0", "--queries=23", "--queries=1,,2", "--queries=1,1",
                           "--queries=18", "--dop=0", "--work_memory=1K"}) {
    CAPTURE(flag);
    CHECK(program.Try({"--benchmarks=dss,tpch", flag}).exit_status == 2);
  }
  std::ofstream(program.scratch / "file").put('x');
  for (const std::string flag : {"--temp_dir", "--answers_dir"}) {
    const ProgramResult result =
        program.Try({"--benchmarks=tpch", flag + "=" + program.scratch / "file"});
    CHECK(result.exit_status == 1);
    CHECK_CONTAINS(result.err, flag);
  }
  CHECK_FALSE(std::filesystem::exists(program.db));
}

}  // namespace
}  // namespace warmstone
