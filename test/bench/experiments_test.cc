// Runs every experiment with --quick. With WARMSTONE_SHARD=I/N, only every Nth from the Ith.
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <tuple>

#include "bench/experiments/experiment.h"
#include "bench/plan/plan.h"
#include "test/bench/bench_program.h"

namespace warmstone {
namespace {

using Json = nlohmann::json;

bool IsInShard(size_t index) {
  const char* const shard = std::getenv("WARMSTONE_SHARD");
  if (shard == nullptr) return true;
  const std::vector<std::string_view> numbers = Split(shard, '/');
  return index % ParseUnsigned(numbers.at(1)).value_or(1) == ParseUnsigned(numbers.at(0));
}

// One for each step that is measured, side and point, however often it is repeated.
size_t CountPlannedResults(const Plan& plan) {
  std::set<std::tuple<size_t, std::string, std::string, size_t>> results;
  for (const Session& session : plan.sessions) {
    const std::vector<Step>& steps = session.command().steps;
    for (size_t i = session.command().CountLoadingSteps(); i < steps.size(); ++i) {
      const bool killed = i + 1 < steps.size() && steps[i + 1].role == StepRole::kCrash;
      if (killed || steps[i].role == StepRole::kStats) continue;
      for (const Point& point : session.points) {
        results.emplace(session.part, session.configuration.name,
                        StepResult{.swept = point.swept}.SweptText(), i);
      }
    }
  }
  return results.size();
}

uint64_t SumOf(const Json& items, const char* field) {
  uint64_t sum = 0;
  for (const Json& item : items) sum += item.at(field).get<uint64_t>();
  return sum;
}

void CheckResult(const Json& result) {
  const auto name = result.at("name").get<std::string>();
  const auto config = result.at("config").get<std::string>();
  CAPTURE(name, config, result.at("part").dump(), result.at("sweep").dump());
  const auto ops = result.at("ops").get<uint64_t>();
  const auto disk_reads = result.at("disk").at("reads").get<uint64_t>();
  CHECK(ops > 0);
  CHECK(SumOf(result.at("requests"), "count") > 0);
  CHECK_FALSE(result.at("delays_off").get<bool>());
  CHECK(result.at("emulated").get<bool>() == !result.at("emulated_devices").empty());
  if (result.at("sweep").contains("threads") && !result.at("series").empty()) {
    CHECK(result.at("clients").get<double>() == result.at("sweep").at("threads").get<double>());
  }
  if (!result.at("series").empty()) CHECK(SumOf(result.at("series"), "ops") == ops);
  if (config.starts_with("hdd") && disk_reads > 0) {
    CHECK(SumOf(result.at("emulated_devices"), "timed_calls") > 0);
  }
  if (config == "hdd" || config == "ssd") CHECK(result.at("flash").at("hits") == 0);
}

void CheckExperiment(const Experiment& experiment) {
  const ScratchDirectory data;
  const ScratchDirectory reports;
  const Words flags = {"--experiment=" + experiment.name, "--quick", "--db=" + data / "db",
                       "--json=" + reports / "json", "--html=" + reports / "html"};
  Words command = {WARMSTONE_BENCH_PATH};
  command.insert(command.end(), flags.begin(), flags.end());
  const ProgramResult run = RunProgram(command);
  CAPTURE(experiment.name, run.err);
  REQUIRE(run.exit_status == 0);
  CHECK(std::filesystem::is_empty(data.path()));
  CHECK_CONTAINS(run.out, "emulated");
  CHECK_CONTAINS(ReadWholeFile(reports / "html"), "<svg");

  const Json json = Json::parse(ReadWholeFile(reports / "json"));
  CHECK(json.at("setup").at("direct_reads").get<bool>());
  CHECK(json.at("results").size() == CountPlannedResults(Unwrap(MakePlan(flags))));
  size_t published = 0;
  for (const Part& part : experiment.parts) published += part.published.size();
  CHECK(json.at("experiment").at("published").size() == published);
  for (const Json& result : json.at("results")) CheckResult(result);
}

TEST_CASE("every experiment is listed, runs with --quick, and leaves nothing behind") {
  const std::string list = RunProgram({WARMSTONE_BENCH_PATH, "--experiment=list"}).out;
  CHECK(Split(Trim(list), '\n').size() == experiments::All().size());
  size_t index = 0;
  for (const Experiment& experiment : experiments::All()) {
    CHECK(LinesStarting(list, experiment.name + " ").size() == 1);
    if (IsInShard(index++)) CheckExperiment(experiment);
  }
}

}  // namespace
}  // namespace warmstone
