#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <utility>

#include "bench/dss/clients.h"
#include "bench/dss/loader.h"
#include "bench/dss/warehouse.h"
#include "bench/families.h"
#include "bench/run/testbed.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::tpch {
namespace {

constexpr double kTblBytesAtScale1 = 1.1e9;

// Creates it if it is missing. An empty path asks for none.
Status ProvideWritableDirectory(const std::string& flag, const std::string& path) {
  if (path.empty()) return {};
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error && access((path + "/.").c_str(), W_OK | X_OK) == 0) return {};
  const int number = error ? error.value() : errno;
  return ErrnoStatus(flag + ": " + path, number);
}

class DssFamily final : public Family {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Group("Decision support");
    flags.Text("tpch_dir", tpch_dir_, "DIR",
               "Load the TPC-H tables from dbgen's .tbl files here, instead of generating them at "
               "--scale");
    flags.Text("queries", queries_, "LIST", "The queries of dss and tpch to run, such as 1,6,18");
    flags.Integer("dop", flags_.dop, {1, kMostDop}, "Threads for each query");
    flags.Size("work_memory", flags_.work_memory, {static_cast<int64_t>(kLeastWorkMemory)},
               "The most memory for each sort, grouping and hash join");
    flags.Text("temp_dir", flags_.temp_dir, "DIR",
               "For what they spill; by default the database's directory");
    flags.Text("answers_dir", flags_.answers_dir, "DIR",
               "Write each query's answer there, as q01.csv or r1.csv");
    flags.Integer("mixed_reports", report_clients_, {0, 64},
                  "Clients that run the reports R1 to R7 during the step mixed");
  }

  std::vector<Step> Steps() const override {
    const auto load = [this](const StepContext& context) {
      return OneRequest("load", [this, context] { return Load(context); });
    };
    const auto run = [this](std::span<const Query> all) {
      return [this, all](const StepContext& context) {
        return NewQueryWorkload(context, ChosenOf(all), flags_, /*endless=*/context.warming_up);
      };
    };
    std::vector<Step> steps = {
        {"tpch_load", StepRole::kFill, "Load the TPC-H tables into a new database", load},
        {"dss", StepRole::kRead, "Run the F5100 study's reports R1 to R7", run(ReportQueries())},
        {"tpch", StepRole::kRead, "Run TPC-H's 22 queries", run(TpchQueries())},
        {"dss_sort", StepRole::kRead, "Sort all TPC-H's orders", run(SortQuery())},
        {"dss_join", StepRole::kRead, "Join all its line items to their orders", run(JoinQuery())},
        {"mixed", StepRole::kRead, "Look up TPC-H's orders while reports run",
         std::bind_front(&DssFamily::Mixed, this)},
    };
    // The others load the tables if they have to.
    for (Step& step : std::span(steps).subspan(1)) {
      step.load = std::bind_front(&DssFamily::LoadIfMissing, this);
    }
    return steps;
  }

  FlagReach ReachOf(std::string_view flag) const override {
    if (flag == "tpch_dir") return FlagReach::kData;
    return flag == "mixed_reports" ? FlagReach::kCaches : FlagReach::kRequests;
  }

  Status Resolve(const StepUse& use) override {
    const size_t most = (use.Count("tpch") > 0 ? TpchQueries() : ReportQueries()).size();
    numbers_.clear();
    if (queries_.empty()) return {};
    for (const std::string_view word : Split(queries_, ',')) {
      const uint64_t number = ParseUnsigned(Trim(word)).value_or(0);
      if (number < 1 || number > most) {
        return InvalidArgument("--queries: " + Quote(word) + " is no number from 1 to " +
                               std::to_string(most));
      }
      if (std::ranges::count(numbers_, number) > 0) {
        return InvalidArgument("--queries: " + Quote(word) + " is given twice; see --repeats");
      }
      numbers_.push_back(number);
    }
    if (use.Count("dss") > 0 && std::ranges::min(numbers_) > ReportQueries().size()) {
      return InvalidArgument("--queries names none of the reports, which are 1 to 7");
    }
    return {};
  }

  Result<std::string> Prepare(const StepUse& use) override {
    WARMSTONE_RETURN_IF_ERROR(ProvideWritableDirectory("--temp_dir", flags_.temp_dir));
    WARMSTONE_RETURN_IF_ERROR(ProvideWritableDirectory("--answers_dir", flags_.answers_dir));
    if (tpch_dir_.empty()) {
      if (use.run.scale > kLargestScale) {
        return InvalidArgument(fmt::format("the TPC-H tables go up to --scale={}", kLargestScale));
      }
      if (use.use_existing_db) return std::string();
      return fmt::format("TPC-H:      generated at scale {}\n", use.run.scale);
    }
    WARMSTONE_RETURN_IF_ERROR(BytesOfTblFiles(tpch_dir_).status());
    return fmt::format("TPC-H:      the files in {}\n", EscapeForTerminal(tpch_dir_));
  }

 private:
  Status LoadIfMissing(const StepContext& context) const {
    const Result<Warehouse> found = Warehouse::Open(context.testbed.store());
    if (found.not_found()) return Load(context).status();
    if (found.ok() && context.testbed.flags().use_existing_db) {
      const bool other_scale = std::abs(found->scale() / context.run.scale - 1) > 0.01;
      if (!tpch_dir_.empty() || (other_scale && context.run.scale != RunFlags().scale)) {
        PrintDiagnostic("note",
                        fmt::format("the TPC-H tables stay as they were loaded, at scale {:g}",
                                    found->scale()));
      }
    }
    return found.status();
  }

  Result<Tally> Load(const StepContext& context) const {
    RowSource source = {std::bind_front(GenerateTable, context.run.scale), context.run.scale};
    if (!tpch_dir_.empty()) {
      WARMSTONE_ASSIGN_OR_RETURN(const uint64_t bytes, BytesOfTblFiles(tpch_dir_));
      source = {std::bind_front(ReadTblFiles, tpch_dir_),
                static_cast<double>(bytes) / kTblBytesAtScale1};
    }
    return LoadWarehouse(context.testbed.store(), source, context.testbed.flags().db);
  }

  std::vector<Query> ChosenOf(std::span<const Query> all) const {
    if (numbers_.empty() || all.size() == 1) return {all.begin(), all.end()};
    std::vector<Query> chosen;
    for (const uint64_t number : numbers_) {
      if (number <= all.size()) chosen.push_back(all[number - 1]);
    }
    return chosen;
  }

  Result<Workload> Mixed(const StepContext& context) const {
    Result<Workload> lookups = NewOrderLookups(context);
    while (lookups.ok() && std::ssize(lookups->background) < report_clients_) {
      Result<Workload> reports =
          NewQueryWorkload(context, ChosenOf(ReportQueries()), flags_, /*endless=*/true);
      if (!reports.ok()) return reports;
      lookups->background.push_back(std::move(reports->clients[0]));
    }
    return lookups;
  }

  std::string tpch_dir_;
  QueryFlags flags_;
  std::string queries_;
  std::vector<uint64_t> numbers_;  // From `queries_`.
  int64_t report_clients_ = 1;
};

}  // namespace
}  // namespace warmstone::tpch

std::unique_ptr<warmstone::Family> warmstone::NewDssFamily() {
  return std::make_unique<tpch::DssFamily>();
}
