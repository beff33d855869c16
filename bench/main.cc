#include <ctime>
#include <set>
#include <string>
#include <utility>

#include "bench/plan/plan.h"
#include "bench/report/purchase.h"
#include "bench/report/reports.h"
#include "bench/report/text_report.h"
#include "cli/console.h"
#include "cli/report/output_file.h"
#include "util/errors.h"

namespace warmstone {
namespace {

#ifdef NDEBUG
constexpr bool kAssertions = false;
#else
constexpr bool kAssertions = true;
#endif

Status CheckOutputFiles(const ReportFlags& report) {
  WARMSTONE_RETURN_IF_ERROR(CheckReportFiles(report.files));
  return report.report_interval_seconds > 0 ? CheckWritable(report.report_file) : Status();
}

// Checks the input files of every point. Returns the first one's lines for the header.
Result<std::string> PrepareFamilies(const Plan& plan) {
  std::set<const Command*> prepared;
  std::string header_lines;
  for (const Session& session : plan.sessions) {
    for (const Point& point : session.points) {
      if (!prepared.insert(point.command.get()).second) continue;
      for (const std::shared_ptr<Family>& family : point.command->families) {
        WARMSTONE_ASSIGN_OR_RETURN(const std::string lines, family->Prepare(point.command->Use()));
        if (prepared.size() == 1) header_lines += lines;
      }
    }
  }
  return header_lines;
}

std::vector<Configuration> DistinctConfigurations(const Plan& plan) {
  std::vector<Configuration> configurations;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Session& session : plan.sessions) {
    const Configuration& configuration = session.configuration;
    if (seen.emplace(configuration.name, configuration.Description()).second) {
      configurations.push_back(configuration);
    }
  }
  return configurations;
}

// Carries the plan out, printing the results as they come. What was measured before an error or an
// interrupt is still reported.
Status RunBenchmark(const Plan& plan) {
  const Command& command = plan.sessions[0].command();
  for (const std::string& warning : plan.warnings) PrintDiagnostic("warning", warning);
  WARMSTONE_RETURN_IF_ERROR(CheckOutputFiles(command.report));
  WARMSTONE_ASSIGN_OR_RETURN(const std::string workload_lines, PrepareFamilies(plan));

  Results results = {.setup = {.unix_time = std::time(nullptr),
                               .machine = DescribeMachine(),
                               .assertions = kAssertions,
                               .direct_reads = command.store.use_direct_reads,
                               .flags = command.flag_values,
                               .configurations = DistinctConfigurations(plan),
                               .pricing = command.report.pricing},
                     .outline = plan.outline};
  PrintOut(FormatHeader(results.setup, command.store, command.run.seed, workload_lines));
  Status status = RunPlan(plan, results.steps);
  if (status.ok() && Interrupted()) status = {StatusCode::kClosed, "interrupted"};
  results.failure = status.message();
  MergeRepeats(results.steps);
  AddPrices(results);

  if (command.scratch) PrintOut(FormatComparison(results));
  const Status written = WriteReports(results, command.report.files);
  return status.ok() ? written : status;
}

int Main(const std::vector<std::string>& arguments) {
  const Result<Plan> plan = MakePlan(arguments);
  if (!plan.ok()) {
    PrintDiagnostic("error", plan.status().message());
    return kExitWrongUsage;
  }
  Status status;
  if (plan->text_to_print.empty()) {
    CatchInterrupts();
    status = RunBenchmark(*plan);
  } else {
    PrintOut(plan->text_to_print);
  }
  if (status.ok()) status = OutputStatus();
  if (status.ok()) return kExitDone;
  PrintDiagnostic("error", status.message());
  return kExitFailed;
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) { return warmstone::Main({argv + 1, argv + argc}); }
