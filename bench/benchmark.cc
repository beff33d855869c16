#include "bench/benchmark.h"

#include <algorithm>
#include <ctime>
#include <optional>
#include <string>
#include <utility>

#include "bench/report/json_report.h"
#include "bench/report/output_file.h"
#include "bench/report/results.h"
#include "bench/report/text_report.h"
#include "bench/run/scratch_space.h"
#include "bench/step_sequence.h"
#include "bench/trace/id_trace.h"
#include "cli/console.h"
#include "util/errors.h"

namespace warmstone {
namespace {

#ifdef NDEBUG
constexpr bool kAssertions = false;
#else
constexpr bool kAssertions = true;
#endif

// None if there is no replay, or its trace is a pipe.
Result<std::optional<TraceSurvey>> CheckTrace(const Command& command) {
  const KvFlags& workload = command.workload;
  if (command.CountReplays() == 0 || CanBeReadOnlyOnce(workload.trace)) {
    return std::optional<TraceSurvey>();
  }
  const Result<TraceSurvey> survey =
      SurveyTrace(workload.trace, static_cast<uint64_t>(workload.trace_limit));
  if (!survey.ok()) return survey.status();
  if (survey->ids <= static_cast<uint64_t>(command.warmup_reads) && !Interrupted()) {
    return InvalidArgument("--warmup_reads leaves none of the " + std::to_string(survey->ids) +
                           " ids of " + workload.trace + " to measure");
  }
  if (!command.store.use_existing_db && survey->largest_id >= static_cast<uint64_t>(workload.num)) {
    PrintDiagnostic("warning", "the trace has ids up to " + std::to_string(survey->largest_id) +
                                   "; --num must be above that for every key to exist");
  }
  return std::optional(*survey);
}

Status CheckReportFiles(const ReportFlags& report) {
  if (!report.json.empty()) WARMSTONE_RETURN_IF_ERROR(CheckWritable(report.json));
  return report.report_interval_seconds > 0 ? CheckWritable(report.report_file) : Status();
}

// Points each path at a new directory inside it: the same device, without the user's files. The
// flash is cold, and the database is empty or a copy.
Status MoveToScratch(ScratchSpace& scratch, StoreFlags& store, Configuration& configuration) {
  const auto move = [&scratch](std::string& path) {
    if (path.empty()) return Status();
    const Result<std::string> directory = scratch.NewDirectoryIn(path);
    if (directory.ok()) path = *directory;
    return directory.status();
  };
  const StoreFlags original = store;
  WARMSTONE_RETURN_IF_ERROR(move(store.db));
  WARMSTONE_RETURN_IF_ERROR(move(store.wal_dir));
  for (FlashDevice& device : configuration.flash.devices) {
    WARMSTONE_RETURN_IF_ERROR(move(device.path));
  }
  if (!store.use_existing_db) return {};
  return CloneDatabase(original.db, original.wal_dir, store.db, store.wal_dir);
}

Status RunConfigurations(const Command& command, uint64_t trace_ids, Results& results) {
  for (Configuration configuration : command.configurations) {
    if (Interrupted()) break;
    StoreFlags store = command.store;
    ScratchSpace scratch;
    if (command.compare) WARMSTONE_RETURN_IF_ERROR(MoveToScratch(scratch, store, configuration));
    PrintOut(FormatConfiguration(configuration, store.db));
    WARMSTONE_RETURN_IF_ERROR(RunSteps(command, store, configuration, trace_ids, results.steps));
  }
  return Interrupted() ? Status(StatusCode::kClosed, "interrupted") : Status();
}

}  // namespace

Status RunBenchmark(const Command& command) {
  WARMSTONE_RETURN_IF_ERROR(CheckReportFiles(command.report));
  const Result<std::optional<TraceSurvey>> trace = CheckTrace(command);
  if (!trace.ok()) return trace.status();

  Results results = {.setup = {.unix_time = std::time(nullptr),
                               .machine = DescribeMachine(),
                               .assertions = kAssertions,
                               .direct_reads = command.store.use_direct_reads,
                               .flags = command.flag_values,
                               .configurations = command.configurations}};
  PrintOut(FormatHeader(results.setup, command.workload, command.store, *trace));
  Status status = RunConfigurations(command, trace->value_or(TraceSurvey()).ids, results);
  results.failure = status.message();

  if (command.compare) PrintOut(FormatComparison(results));
  if (!command.report.json.empty()) {
    Status written = ReplaceFile(command.report.json, FormatJson(results));
    if (status.ok()) status = std::move(written);
  }
  return status;
}

}  // namespace warmstone
