#include "bench/plan/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "bench/experiments/experiment.h"
#include "bench/report/part_results.h"
#include "test/support/catch.h"

namespace warmstone {
namespace {

using Strings = std::vector<std::string>;

Plan PlanOf(const Strings& words) { return Unwrap(MakePlan(words)); }

// Such as "hdd: threads=1; threads=2;", for each store that is opened.
Strings Sessions(const Strings& words) {
  Strings sessions;
  for (const Session& session : PlanOf(words).sessions) {
    std::string& text = sessions.emplace_back(session.configuration.name + ":");
    for (const Point& point : session.points) {
      text.append(" ").append(StepResult{.swept = point.swept}.SweptText()).append(";");
    }
  }
  return sessions;
}

std::set<std::string> SideNames(const Strings& words) {
  std::set<std::string> names;
  for (const Session& session : PlanOf(words).sessions) names.insert(session.configuration.name);
  return names;
}

size_t CountLoads(Strings words) {
  words.insert(words.end(), {"--benchmarks=fillseq,compact,readrandom", "--fast_load"});
  std::set<std::string> keys;
  for (const Session& session : PlanOf(words).sessions) keys.insert(session.data_key);
  return keys.size();
}

TEST_CASE("points share a warm store only if the clients or their pace alone differ") {
  CHECK(Sessions({"--benchmarks=readrandom", "--warmup_reads=9", "--sweep=threads=1,2",
                  "--sweep=cache-size=1M,2M"}) ==
        Strings{"real: threads=1 cache_size=1M; threads=2 cache_size=1M;",
                "real: threads=1 cache_size=2M; threads=2 cache_size=2M;"});
  CHECK(Sessions({"--benchmarks=overwrite", "--warmup_writes=9", "--sweep=rate=5,6",
                  "--compare=hdd,ssd"}) == Strings{"hdd: rate=5; rate=6;", "ssd: rate=5; rate=6;"});

  // The first would be cold; the trace would be seen twice; the data would differ.
  for (Strings words : {Strings{"--benchmarks=readrandom"},
                        Strings{"--benchmarks=replay", "--trace=t", "--warmup_reads=9"},
                        Strings{"--benchmarks=readrandom,compact", "--warmup_reads=9"}}) {
    words.emplace_back("--sweep=threads=1,2");
    CHECK(Sessions(words) == Strings{"real: threads=1;", "real: threads=2;"});
  }
}

TEST_CASE("data is loaded again only for a flag that shapes it") {
  CHECK(CountLoads({"--sweep=flash_size=4M,8M", "--sweep=key_dist=zipf,uniform",
                    "--sweep=data_device=hdd;ssd:2,channel=1G/s", "--repeats=2"}) == 1);
  CHECK(CountLoads({"--sweep=block_size=4K,8K", "--sweep=value_size=1,2,3", "--compare=hdd,ssd"}) ==
        6);
}

TEST_CASE("all runs of a comparison get one seed, even from the clock") {
  std::set<int64_t> seeds;
  for (const Session& session : PlanOf({"--sweep=num=5,6", "--seed=0"}).sessions) {
    seeds.insert(session.command().run.seed);
  }
  REQUIRE(seeds.size() == 1);
  CHECK(*seeds.begin() != 0);
}

TEST_CASE("a bad sweep is refused before anything runs") {
  const auto error = [](const Strings& words) { return MakePlan(words).status().message(); };
  CHECK_CONTAINS(error({"--sweep=threds=1,2"}), "did you mean 'threads'");
  CHECK_CONTAINS(error({"--sweep=threads"}), "such as threads=1,8,64");
  CHECK_CONTAINS(error({"--sweep=threads=1,0"}), "--threads: at least 1");
  CHECK_CONTAINS(error({"--sweep=threads=1,1"}), "twice");
  CHECK_CONTAINS(error({"--sweep=json=a,b"}), "cannot be swept");
  CHECK_CONTAINS(error({"--sweep=num=1,2,3,4,5,6", "--sweep=seed=1,2,3,4,5,6",
                        "--sweep=reads=1,2,3,4,5,6", "--sweep=writes=1,2,3,4,5,6"}),
                 "at most 1000");
  CHECK_CONTAINS(error({"--rate=5", "--think_ms=5"}), "--think_ms");
  CHECK_CONTAINS(error({"--quick"}), "--experiment");
  CHECK_CONTAINS(error({"--experiment=wamth"}), "did you mean 'warmth'");
  CHECK_CONTAINS(error({"--benchmarks=compact,crash"}), "must follow");
  CHECK_CONTAINS(error({"--flash_device=ssd"}), "--flash_path");
}

TEST_CASE("--scale grows an experiment's data and caches, but not what the user gives") {
  const Plan usual = PlanOf({"--experiment=warmth"});
  const Plan grown = PlanOf({"--experiment=warmth", "--scale=2.5", "--warmup_reads=7"});
  const Session& before = usual.sessions.back();
  const Session& after = grown.sessions.back();
  CHECK(2 * after.command().store.cache_size == 5 * before.command().store.cache_size);
  CHECK(2 * after.configuration.flash.devices.at(0).size_bytes ==
        5 * before.configuration.flash.devices.at(0).size_bytes);
  CHECK(after.command().run.scale == 2.5);
  CHECK(after.command().run.warmup_reads == 7);
}

TEST_CASE("the user's devices and flags replace an experiment's") {
  using Names = std::set<std::string>;
  CHECK(SideNames({"--experiment=warmth", "--data_device=cloud"}) ==
        Names{"cloud+dram", "cloud+flash"});
  CHECK(SideNames({"--experiment=warmth", "--compare=nvme"}) == Names{"nvme"});

  const Plan plan = PlanOf({"--experiment=devices", "--data_device=real", "--flash_device=real",
                            "--flash_path=/flash", "--threads=3"});
  CHECK(plan.sessions.at(1).configuration.name == "flash");
  CHECK(plan.sessions.at(1).configuration.flash_directory == "/flash");
  for (const Session& session : plan.sessions) {
    CHECK_FALSE(session.configuration.emulated());
    for (const Point& point : session.points) CHECK(point.command->run.threads == 3);
  }
  CHECK(plan.outline.parts.at(0).published.at(0).ours.of.config == "real");
}

TEST_CASE("every experiment takes the user's own hardware, and a small scale") {
  for (const Experiment& experiment : experiments::All()) {
    CAPTURE(experiment.name);
    const std::string name = "--experiment=" + experiment.name;
    CHECK_OK(MakePlan(Strings{name, "--quick", "--data_device=real", "--db=/disk",
                              "--flash_device=real", "--flash_path=/flash"})
                 .status());
    CHECK_OK(MakePlan(Strings{name, "--scale=0.01"}).status());
  }
}

// A result for each run of the plan, in which nothing took any time.
Results PlannedResults(const Plan& plan) {
  Results results = {.outline = plan.outline};
  for (const Session& session : plan.sessions) {
    const std::vector<Step>& steps = session.command().steps;
    for (const Point& point : session.points) {
      for (size_t i = session.command().CountLoadingSteps(); i < steps.size(); ++i) {
        results.steps.push_back({.name = std::string(steps[i].name),
                                 .position = i,
                                 .configuration = session.configuration,
                                 .part = session.part,
                                 .swept = point.swept});
      }
    }
  }
  return results;
}

TEST_CASE("every published figure, finding and chart speaks of runs that its experiment makes") {
  for (const Experiment& experiment : experiments::All()) {
    const Plan plan = PlanOf({"--experiment=" + experiment.name, "--scale=1.5", "--trace=ids"});
    const Results results = PlannedResults(plan);
    for (size_t part = 0; part < experiment.parts.size(); ++part) {
      const PartOutline& outline = plan.outline.parts.at(part);
      const auto check = [&](const std::string& what, const Quantity& quantity) {
        CAPTURE(experiment.name, what);
        CHECK(PartsOf(results).at(part).Evaluate({.of = quantity.of}).has_value());
        if (quantity.over)
          CHECK(PartsOf(results).at(part).Evaluate({.of = *quantity.over}).has_value());
      };
      for (const Published& figure : outline.published) check(figure.what, figure.ours);
      for (const Finding& finding : outline.findings) check(finding.claim, finding.quantity);
      for (size_t i = 0; i < outline.charts.size(); ++i) {
        const Chart& chart = experiment.parts[part].charts[i];
        check(chart.title, {.of = {.step = chart.step}});
        CHECK(outline.charts[i].x == chart.x);
      }
    }
  }
}

StepResult OneSecondOf(const std::string& side, const std::string& threads, uint64_t ops) {
  StepResult step = {.swept = {{"threads", threads, {}, threads}}};
  step.configuration.name = side;
  step.measurement = {.elapsed = std::chrono::seconds(1), .total = {.ops = ops}};
  return step;
}

TEST_CASE("repeats become their median and spread, and a selector finds the peak") {
  Results results = {.steps = {OneSecondOf("hdd", "1", 60), OneSecondOf("ssd", "1", 100),
                               OneSecondOf("hdd", "1", 10), OneSecondOf("hdd", "8", 50),
                               OneSecondOf("hdd", "1", 20)}};
  MergeRepeats(results.steps);
  REQUIRE(results.steps.size() == 3);
  const Spread spread = results.steps[0].SpreadOf(&Repeat::ops_per_second);
  CHECK(spread.least == 10);
  CHECK(spread.most == 60);
  CHECK(spread.mean == Approx(30));
  CHECK(spread.deviation == Approx(26.4575));
  CHECK(PartsOf(results).at(0).Evaluate({.of = {"ssd"}, .over = Selector{"hdd", "threads=1"}}) ==
        5);
  CHECK(PartsOf(results).at(0).Evaluate({.of = {"ssd"}, .over = Selector{"hdd"}}) == 2);
  CHECK_FALSE(PartsOf(results).at(0).Evaluate({.of = {"ssd", "threads=8"}}).has_value());
}

TEST_CASE("the most clients within a limit are not those of the peak") {
  Results results;
  for (const auto& [clients, ops] : {std::pair(8, 90), std::pair(32, 80), std::pair(2, 70)}) {
    results.steps.push_back(OneSecondOf("ssd", std::to_string(clients), ops));
    results.steps.back().measurement.clients.resize(clients);
  }
  CHECK(PartsOf(results).at(0).Evaluate(
            {metric::kClients, {.config = "ssd", .most_p99_ms = 1000}}) == 32);
}

TEST_CASE("sides that write get the same warm-up and the same clients") {
  const std::string name = GENERATE("tpcc", "oltp_readwrite", "redo");
  std::map<size_t, std::vector<int64_t>> first_of_part;
  for (const Session& session : PlanOf({"--experiment=" + name}).sessions) {
    std::vector<int64_t> load = {session.command().run.warmup_reads};
    for (const Point& point : session.points) load.push_back(point.command->run.threads);
    CAPTURE(name, session.configuration.name);
    CHECK(first_of_part.try_emplace(session.part, load).first->second == load);
  }
}

TEST_CASE("on the user's own hardware, no experiment but redo and temp emulates anything") {
  for (const Experiment& experiment : experiments::All()) {
    // An emulated device is what sets their sides apart.
    if (experiment.name == "redo" || experiment.name == "temp") continue;
    const Plan plan = PlanOf({"--experiment=" + experiment.name, "--data_device=real", "--db=/disk",
                              "--flash_device=real", "--flash_path=/flash", "--wal_device=real",
                              "--backup_device=real"});
    for (const Session& session : plan.sessions) {
      CAPTURE(experiment.name, session.configuration.name);
      CHECK_FALSE(session.configuration.emulated());
    }
  }
}

TEST_CASE("sides that would be the same are refused") {
  const auto error = [](const Strings& words) { return MakePlan(words).status().message(); };
  CHECK_CONTAINS(error({"--experiment=redo", "--wal_device=real"}), "--wal_device is what");
  CHECK_CONTAINS(error({"--experiment=warmth", "--cache_size=256K"}), "'hdd+dram'");
  CHECK_CONTAINS(error({"--experiment=tpcc", "--sweep=flash_size=4M,8M"}), "--flash_size is what");
  CHECK(error({"--experiment=redo", "--compare=real", "--wal_device=real"}).empty());
  CHECK_CONTAINS(error({"--compare=hdd,ssd,hdd"}), "twice");
  CHECK_CONTAINS(error({"--compare=real,flash"}), "give --flash_path");
  CHECK_CONTAINS(error({"--experiment=tpcc", "--data_device=real", "--flash_device=real"}),
                 "give --flash_path");
  CHECK(error({"--compare=real,flash", "--flash_device=ssd"}).empty());
}

TEST_CASE("a real cache beside emulated disks gets a warning, unless it is asked for") {
  CHECK(PlanOf({"--compare=hdd,hdd+flash", "--flash_size=4M"}).warnings.size() == 1);
  CHECK(PlanOf({"--compare=hdd+flash", "--flash_size=4M", "--flash_device=real"}).warnings.empty());
  CHECK(PlanOf({"--compare=hdd+real,hdd+ssd,real+flash", "--flash_size=4M"}).warnings.empty());
}

TEST_CASE("any comparing flag spares the user's database") {
  CHECK_FALSE(PlanOf({"--threads=1"}).sessions.at(0).command().scratch);
  for (const Strings& words : {Strings{"--repeats=1"}, Strings{"--compare="},
                               Strings{"--sweep=threads=1,2", "--threads=1"}}) {
    CAPTURE(words);
    CHECK(PlanOf(words).sessions.at(0).command().scratch);
  }
}

TEST_CASE("what would destroy the user's files is wrong usage") {
  const auto error = [](const Strings& words) { return MakePlan(words).status().message(); };
  CHECK_CONTAINS(error({"--rocksdb_options=num_levels=4; wal_dir=log"}), "give --wal_dir");
  CHECK_CONTAINS(error({"--rocksdb_options=db_log_dir=log", "--repeats=2"}), "db_log_dir");
  CHECK(error({"--rocksdb_options=db_log_dir=log"}).empty());
  CHECK_CONTAINS(error({"--benchmarks=tpcc_check"}), "--use_existing_db");
  CHECK_CONTAINS(error({"--benchmarks=tpcc,fillseq,tpcc_check"}), "--use_existing_db");
  CHECK(error({"--benchmarks=tpcc_load,tpcc_check"}).empty());
  CHECK(error({"--benchmarks=tpcc,crash,tpcc_check"}).empty());
}

TEST_CASE("no directory is put beside one that has a file system of its own") {
  const auto error = [](const Strings& words) { return MakePlan(words).status().message(); };
  // Always a mount point, and planning writes nothing.
  Strings words = {"--flash_path=/proc/", "--flash_size=4M", "--placed_tables=default"};
  CHECK_CONTAINS(error(words), "give --placed_dir");
  words.emplace_back("--placed_dir=placed");
  CHECK(error(words).empty());
  CHECK_CONTAINS(error({"--db=/proc", "--benchmarks=backup"}), "give --backup_dir");
}

}  // namespace
}  // namespace warmstone
