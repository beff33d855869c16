#include "bench/step_sequence.h"

#include <algorithm>
#include <string>
#include <utility>

#include "bench/report/text_report.h"
#include "bench/report/watchers.h"
#include "cli/console.h"
#include "util/errors.h"
#include "util/hash.h"

namespace warmstone {
namespace {

class StepSequence {
 public:
  StepSequence(const Command& command, const StoreFlags& store, const Configuration& configuration,
               uint64_t trace_ids, std::vector<StepResult>& results)
      : command_(command),
        configuration_(configuration),
        trace_ids_(trace_ids),
        results_(results),
        testbed_(store, configuration) {}

  Status RunAll() {
    WARMSTONE_RETURN_IF_ERROR(testbed_.Open());
    for (position_ = 0; position_ < command_.steps.size() && !Interrupted(); ++position_) {
      const Status status = RunStep();
      testbed_.SetDelays(false);
      ShowProgress("");
      if (!status.ok()) return {status.code(), name() + ": " + status.message()};
    }
    if (command_.store.statistics) PrintOut("STATISTICS:\n" + testbed_.RocksDbStatistics() + "\n");
    return testbed_.Close();
  }

 private:
  const Step& step() const { return command_.steps[position_]; }
  std::string name() const { return std::string(step().name); }

  // Such a step has no rate to follow and no spread of latencies.
  bool IsOneOperation() const {
    return step().role == StepRole::kMaintain || step().role == StepRole::kReopen;
  }

  Status RunStep() {
    const StepRole role = step().role;
    if (role == StepRole::kStats) return PrintStatistics();
    loading_ = role == StepRole::kFill || (loading_ && role == StepRole::kMaintain);
    if (role == StepRole::kFill) {
      if (command_.store.use_existing_db) {
        PrintOut(FormatSkipped(name(), "--use_existing_db is true"));
        return {};
      }
      if (position_ > 0) WARMSTONE_RETURN_IF_ERROR(testbed_.Open());
    }

    // Each step has requests of its own, so that a read does not retrace a fill with the same seed.
    const uint64_t seed = Hash64(name(), Mix64(command_.workload.seed) + position_);
    const auto warm_up_ops = static_cast<uint64_t>(command_.warmup_reads);
    const bool load_only = loading_ && command_.fast_load;
    KvFlags flags = command_.workload;
    if (load_only) flags.threads = 1;  // Each thread would write every key.
    Result<Workload> workload = step().make_workload(
        {testbed_, flags, seed, trace_ids_ - std::min(trace_ids_, warm_up_ops)});
    if (!workload.ok()) return workload.status();

    StepResult result = {
        .name = name(),
        .position = position_,
        .configuration = configuration_,
        .load_only = load_only,
        .reads = role == StepRole::kRead,
    };
    if (result.reads && warm_up_ops > 0) {
      Result<Measurement> warm_up =
          WarmUp(*workload, warm_up_ops, Attended("warming up " + name()));
      if (!warm_up.ok() || Interrupted()) return warm_up.status();
      result.warm_up = *std::move(warm_up);
    }
    WARMSTONE_RETURN_IF_ERROR(Measure(*workload, result));
    Print(result);
    results_.push_back(std::move(result));
    return {};
  }

  Status Measure(Workload& workload, StepResult& result) {
    const ReportFlags& report = command_.report;
    const bool emulated = configuration_.emulated() && !result.load_only;
    RunOptions options = Attended(name() + (emulated ? " (emulated)" : ""));
    options.measure_latency = report.histogram || !report.json.empty() || command_.compare;
    if (!IsOneOperation()) WARMSTONE_RETURN_IF_ERROR(AddIntervalReports(emulated, options));

    testbed_.TakeUsage();
    testbed_.SetDelays(!result.load_only);
    Result<Measurement> measurement = Run(workload, options);
    if (!measurement.ok()) return measurement.status();
    result.usage = testbed_.TakeUsage();
    result.measurement = *std::move(measurement);
    if (step().summarize != nullptr) result.summary = step().summarize(result.measurement);
    return {};
  }

  // For a run that somebody may be watching, and may interrupt.
  RunOptions Attended(std::string activity) {
    RunOptions options;
    if (ProgressIsShown()) options.watchers.push_back(ProgressWatcher(std::move(activity)));
    options.should_stop = [this] {
      if (Interrupted()) testbed_.SetDelays(false);  // Hurries whatever is under way.
      return Interrupted();
    };
    return options;
  }

  Status AddIntervalReports(bool emulated, RunOptions& options) {
    const ReportFlags& report = command_.report;
    if (report.stats_interval_seconds > 0) {
      options.watchers.push_back(
          IntervalWatcher(std::chrono::seconds(report.stats_interval_seconds), emulated,
                          report.stats_per_interval > 0 ? &testbed_.store() : nullptr));
    }
    if (report.report_interval_seconds == 0) return {};
    Result<Watcher> csv =
        CsvWatcher(std::chrono::seconds(report.report_interval_seconds), report.report_file);
    if (!csv.ok()) return csv.status();
    options.watchers.push_back(*std::move(csv));
    return {};
  }

  void Print(const StepResult& result) const {
    PrintOut(FormatStep(result));
    if (!command_.report.histogram || IsOneOperation()) return;
    for (const RequestLatency& latency : result.measurement.latencies) {
      if (latency.histogram.count() > 0) PrintOut(FormatHistogram(latency));
    }
  }

  Status PrintStatistics() {
    const Result<std::string> rocksdb = testbed_.store().GetRocksDbProperty("rocksdb.stats");
    if (!rocksdb.ok()) return rocksdb.status();
    PrintOut("\n" + *rocksdb + "\n" + FormatStatistics(testbed_.store().GetStatistics()));
    if (configuration_.emulated()) PrintOut("Devices: " + configuration_.Description() + "\n");
    return {};
  }

  const Command& command_;
  const Configuration& configuration_;
  const uint64_t trace_ids_;
  std::vector<StepResult>& results_;
  Testbed testbed_;
  size_t position_ = 0;
  bool loading_ = false;
};

}  // namespace

Status RunSteps(const Command& command, const StoreFlags& store, const Configuration& configuration,
                uint64_t trace_ids, std::vector<StepResult>& results) {
  return StepSequence(command, store, configuration, trace_ids, results).RunAll();
}

}  // namespace warmstone
