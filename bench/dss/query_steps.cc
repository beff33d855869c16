#include "bench/dss/query_steps.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <utility>

#include "bench/dss/operators/execution.h"
#include "bench/dss/queries/queries.h"
#include "bench/report/results.h"
#include "cli/console.h"
#include "cli/csv.h"
#include "cli/flags.h"
#include "cli/report/output_file.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr int64_t kMostDop = 256;

struct QueryStep {
  std::string_view name;
  std::string_view help;
  std::span<const Query> (*queries)();
};

// In the order of QuerySet.
constexpr std::array<QueryStep, 4> kQuerySteps = {{
    {"dss", "Run the F5100 study's reports R1 to R7", ReportQueries},
    {"tpch", "Run TPC-H's 22 queries", TpchQueries},
    {"dss_sort", "Sort all TPC-H's orders", SortQuery},
    {"dss_join", "Join all its line items to their orders", JoinQuery},
}};

std::vector<Query> ChosenQueries(const QueryStep& step, const std::vector<uint64_t>& numbers) {
  const std::span<const Query> all = step.queries();
  if (numbers.empty() || all.size() == 1) return {all.begin(), all.end()};
  std::vector<Query> chosen;
  for (const uint64_t number : numbers) {
    if (number <= all.size()) chosen.push_back(all[number - 1]);
  }
  return chosen;
}

std::vector<Figure> QueryCosts(const Statistics& before, const Statistics& after, Execution& run) {
  const SpillStatistics spills = run.space().statistics();
  const auto seconds = [&](uint64_t WaitStatistics::*nanoseconds) {
    return static_cast<double>(after.waits.*nanoseconds - before.waits.*nanoseconds) / 1e9;
  };
  const double disk_wait =
      seconds(&WaitStatistics::disk_read_nanoseconds) - Seconds(run.overlapped_read_time());
  const auto mib = [](uint64_t bytes) { return static_cast<double>(bytes) / kMiB; };
  return {{"cpu_seconds", seconds(&WaitStatistics::cpu_nanoseconds)},
          {"disk_wait_seconds", std::max(disk_wait, 0.0)},
          {"flash_wait_seconds", seconds(&WaitStatistics::flash_read_nanoseconds)},
          {"spill_wait_seconds", Seconds(spills.wait)},
          {"disk_read_mib", mib(after.disk.bytes_read - before.disk.bytes_read)},
          {"flash_read_mib", mib(after.flash.bytes_read - before.flash.bytes_read)},
          {"spilled_mib", mib(spills.bytes_written)},
          {"spill_passes", static_cast<double>(spills.passes)}};
}

// An answer's text comes from the user's .tbl files. Negative numbers and dbgen's comments may
// start with '-' too, but call nothing, and stay as they are for comparing with published answers.
std::string WithFormulasAsText(std::string_view answer) {
  std::string text;
  while (!answer.empty()) {
    const std::string_view cell = answer.substr(0, answer.find_first_of("|\n"));
    const bool harmless = cell.starts_with('-') && cell.find_first_of("=+@(") == cell.npos;
    text.append(harmless ? std::string(cell) : EscapeFormula(cell));
    text.append(answer.substr(cell.size(), 1));
    answer.remove_prefix(std::min(cell.size() + 1, answer.size()));
  }
  return text;
}

class QueryClient final : public Client {
 public:
  QueryClient(std::vector<Query> queries, const QueryFlags& flags, Testbed& testbed,
              Warehouse warehouse, bool endless)
      : queries_(std::move(queries)),
        flags_(flags),
        store_(testbed.store()),
        warehouse_(std::move(warehouse)),
        spills_{.directory = flags.temp_dir.empty() ? testbed.flags().db : flags.temp_dir,
                .work_memory = flags.work_memory,
                .model = testbed.temp_model(),
                .direct_io = testbed.flags().use_direct_reads},
        endless_(endless) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    outcome.tally.ops = 0;
    if (!endless_ && next_ == queries_.size()) return {};
    outcome.kind = next_++ % queries_.size();
    const Query& query = queries_[outcome.kind];

    const Statistics before = store_.GetStatistics();
    const TimePoint start = std::chrono::steady_clock::now();
    Execution run(warehouse_, flags_.dop, spills_);
    const std::string answer = query.plan(run);
    const double seconds = Seconds(std::chrono::steady_clock::now() - start);
    if (const Status& status = run.status(); !status.ok()) {
      if (Interrupted()) return {};  // The queries before it are still reported.
      return {status.code(), std::string(query.name) + ": " + status.message()};
    }
    outcome.tally = {.ops = 1, .bytes = run.row_bytes()};
    if (endless_) return {};

    const auto rows = static_cast<double>(std::ranges::count(answer, '\n') - 1);
    QueryResult& result = results_.emplace_back(
        QueryResult{std::string(query.name), {{"rows", rows}, {metric::kSeconds, seconds}}});
    for (const Figure& cost : QueryCosts(before, store_.GetStatistics(), run)) {
      result.figures.push_back(cost);
    }
    if (flags_.answers_dir.empty()) return {};
    return ReplaceFile(flags_.answers_dir + "/" + result.name + ".csv", WithFormulasAsText(answer));
  }

  void Annotate(StepResult& step) const {
    step.queries = results_;
    if (results_.size() < queries_.size()) step.measurement.stopped_early = true;
    double cpu = 0;
    double waits = 0;
    double passes = 0;
    for (const QueryResult& query : results_) {
      for (const auto& [name, value] : query.figures) {
        if (name == "cpu_seconds") cpu += value;
        if (name.ends_with("_wait_seconds")) waits += value;
        if (name == "spill_passes") passes = std::max(passes, value);
      }
    }
    if (cpu > 0) step.figures.push_back({"cpu_share_percent", 100 * cpu / (cpu + waits)});
    step.figures.push_back({"spill_passes", passes});
  }

 private:
  const std::vector<Query> queries_;
  const QueryFlags& flags_;
  Store& store_;
  const Warehouse warehouse_;
  const SpillOptions spills_;
  const bool endless_;
  size_t next_ = 0;
  std::vector<QueryResult> results_;
};

Status RequireWritableDirectory(const std::string& flag, const std::string& path) {
  if (access((path + "/.").c_str(), W_OK | X_OK) == 0) return {};
  const int error = errno;
  return ErrnoStatus(flag + ": " + path, error);
}

}  // namespace

QueryFlags::QueryFlags()
    : dop(std::min<int64_t>(UsableProcessors(), kMostDop)),
      work_memory(SpillOptions().work_memory) {}

void QueryFlags::AddTo(FlagSet& flags) {
  flags.Text("queries", queries, "LIST", "The queries of dss and tpch to run, such as 1,6,18");
  flags.Integer("dop", dop, {1, kMostDop}, "Threads for each query");
  flags.Size("work_memory", work_memory, {static_cast<int64_t>(kLeastWorkMemory)},
             "The most memory for each sort, grouping and hash join");
  flags.Text("temp_dir", temp_dir, "DIR",
             "For what they spill; by default the database's directory");
  flags.Text("answers_dir", answers_dir, "DIR",
             "Write each query's answer there, as q01.csv or r1.csv");
}

bool QueryFlags::Has(std::string_view flag) {
  return flag == "queries" || flag == "dop" || flag == "work_memory" || flag == "temp_dir" ||
         flag == "answers_dir";
}

Status QueryFlags::Resolve(const StepUse& use) {
  const size_t most = (use.Count("tpch") > 0 ? TpchQueries() : ReportQueries()).size();
  numbers.clear();
  if (queries.empty()) return {};
  for (const std::string_view word : Split(queries, ',')) {
    const uint64_t number = ParseUnsigned(Trim(word)).value_or(0);
    if (number < 1 || number > most) {
      return InvalidArgument("--queries: " + Quote(word) + " is no number from 1 to " +
                             std::to_string(most));
    }
    if (std::ranges::count(numbers, number) > 0) {
      return InvalidArgument("--queries: " + Quote(word) + " is given twice; see --repeats");
    }
    numbers.push_back(number);
  }
  if (use.Count("dss") > 0 && std::ranges::min(numbers) > ReportQueries().size()) {
    return InvalidArgument("--queries names none of the reports, which are 1 to 7");
  }
  return {};
}

Status QueryFlags::Prepare() const {
  for (const auto& [flag, path] :
       {std::pair("--temp_dir", temp_dir), std::pair("--answers_dir", answers_dir)}) {
    if (path.empty()) continue;
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) return ErrnoStatus(std::string(flag) + ": " + path, error.value());
    WARMSTONE_RETURN_IF_ERROR(RequireWritableDirectory(flag, path));
  }
  return {};
}

std::vector<Step> QueryFlags::Steps(const std::function<Status(const StepContext&)>& load) const {
  std::vector<Step> steps;
  for (size_t i = 0; i < kQuerySteps.size(); ++i) {
    const auto make = [this, i](const StepContext& context) {
      return NewQueryWorkload(static_cast<QuerySet>(i), *this, context, context.warming_up);
    };
    steps.push_back({.name = kQuerySteps[i].name,
                     .help = kQuerySteps[i].help,
                     .make_workload = make,
                     .load = load});
  }
  return steps;
}

Result<Workload> NewQueryWorkload(QuerySet set, const QueryFlags& flags, const StepContext& context,
                                  bool endless) {
  Result<Warehouse> warehouse = Warehouse::Open(context.testbed.store());
  if (!warehouse.ok()) return warehouse.status();
  std::vector<Query> queries = ChosenQueries(kQuerySteps[static_cast<size_t>(set)], flags.numbers);
  if (queries.empty()) return InvalidArgument("--queries names none of this step's");

  Workload workload = {.expected_ops = queries.size()};
  if (!endless) workload.limits.total_ops = queries.size();
  for (const Query& query : queries) workload.request_kinds.emplace_back(query.name);
  auto client = std::make_unique<QueryClient>(std::move(queries), flags, context.testbed,
                                              *std::move(warehouse), endless);
  if (!endless) workload.annotate = std::bind_front(&QueryClient::Annotate, client.get());
  workload.clients.push_back(std::move(client));
  return workload;
}

}  // namespace warmstone::tpch
