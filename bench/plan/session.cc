#include "bench/plan/session.h"

#include <fmt/format.h>

#include <any>
#include <utility>

#include "bench/plan/victim.h"
#include "bench/report/text_report.h"
#include "bench/report/watchers.h"
#include "bench/run/scratch_space.h"
#include "cli/console.h"
#include "util/errors.h"
#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Enough to keep the real device busy, and the same however many clients are then measured.
int64_t WarmUpThreads() { return std::min(4 * UsableProcessors(), 32); }

std::string BriefLine(const StepResult& result) {
  const Measurement& run = result.measurement;
  return fmt::format("  {} on {}{}{}: {} in {:.2f} s{}\n", result.name, result.SideLabel(),
                     result.swept.empty() ? "" : ", ", EscapeForTerminal(result.SweptText()),
                     result.IsOneOperation() ? "once" : fmt::format("{} operations", run.total.ops),
                     Seconds(run.elapsed), run.stopped_early ? ", interrupted" : "");
}

bool FoundNothing(const StepResult& result) {
  if (result.name == "readmissing") return false;  // It is not meant to find anything.
  const Tally& total = result.measurement.total;
  return result.reads && !result.measurement.stopped_early && total.found == 0 &&
         (total.lookups > 0 || total.ops == 0);
}

class SessionRun {
 public:
  SessionRun(const Session& session, const SessionSetup& setup, std::vector<StepResult>& results)
      : session_(session),
        command_(session.command()),
        setup_(setup),
        results_(results),
        testbed_(setup.store, setup.configuration) {}

  Status RunAll() {
    const SessionStage stage = setup_.stage;
    const bool loaded = stage == SessionStage::kAddTables || stage == SessionStage::kMeasure;
    const bool measures = stage == SessionStage::kWhole || stage == SessionStage::kMeasure;
    WARMSTONE_RETURN_IF_ERROR(loaded ? testbed_.Reopen() : testbed_.Open());
    const size_t loading_steps = command_.CountLoadingSteps();
    for (position_ = loaded ? loading_steps : 0; position_ < command_.steps.size(); ++position_) {
      const bool runs = measures || position_ < loading_steps;
      if (Interrupted() || (!runs && step().role == StepRole::kFill)) break;
      const Status status = runs ? RunStep() : Load();
      testbed_.SetDelays(false);
      ShowProgress("");
      if (!status.ok() && !Interrupted()) return {status.code(), name() + ": " + status.message()};
      kept_.reset();
    }
    if (measures && command_.store.statistics) {
      PrintOut("STATISTICS:\n" + testbed_.RocksDbStatistics() + "\n");
    }
    // Or each copy would start by replaying the log.
    if (!measures && !Interrupted()) WARMSTONE_RETURN_IF_ERROR(testbed_.engine().Flush());
    return testbed_.Close();
  }

 private:
  const Step& step() const { return command_.steps[position_]; }
  std::string name() const { return std::string(step().name); }

  // Such a step has no rate to follow and no spread of latencies.
  bool IsOneOperation() const {
    const StepRole role = step().role;
    return role == StepRole::kMaintain || role == StepRole::kCopy || role == StepRole::kReopen ||
           role == StepRole::kCrash;
  }

  // Each step, and each of its runs, has requests of its own, so that none retraces another's.
  uint64_t Seed(const RunFlags& run, uint64_t turn) const {
    return Hash64(name(), Mix64(run.seed) + position_ + (turn << 32));
  }

  StepContext Context(const RunFlags& run, uint64_t seed, bool warming_up) {
    return {testbed_, run, seed, warming_up, kept_};
  }

  Status Load() {
    if (step().load) {
      WARMSTONE_RETURN_IF_ERROR(step().load(Context(command_.run, Mix64(command_.run.seed), true)));
    }
    // The step's tables exist, and nothing has been measured or warmed up.
    const auto may_add_tables = [](const Step& later) {
      return later.load || later.role == StepRole::kFill;
    };
    const bool more_tables =
        std::any_of(command_.steps.begin() + position_ + 1, command_.steps.end(), may_add_tables);
    return testbed_.PlaceTables(/*all_exist=*/!more_tables && step().role != StepRole::kFill);
  }

  Status RunStep() {
    const StepRole role = step().role;
    if (role == StepRole::kStats) return PrintStatistics();
    if (role == StepRole::kCrash && IsVictim()) KillThisProcess();
    loading_ = role == StepRole::kFill || (loading_ && role == StepRole::kMaintain);
    if (role == StepRole::kFill) {
      if (command_.store.use_existing_db) {
        PrintOut(fmt::format("{:<12} : skipped (--use_existing_db is true)\n", name()));
        return {};
      }
      if (position_ > 0) WARMSTONE_RETURN_IF_ERROR(testbed_.Open());
      warmed_up_ = false;
    }
    WARMSTONE_RETURN_IF_ERROR(Load());
    const bool killed = position_ + 1 < command_.steps.size() &&
                        command_.steps[position_ + 1].role == StepRole::kCrash;
    if (killed && !IsVictim()) return RunInVictim();
    if (loading_ && command_.fast_load) return RunAsLoading();

    for (size_t i = 0; i < session_.points.size() && !Interrupted(); ++i) {
      WARMSTONE_RETURN_IF_ERROR(RunPoint(i));
    }
    if (setup_.yield_turn) setup_.yield_turn();
    return Interrupted() || IsVictim() ? Status() : Check();
  }

  // What is due before the present step, which is then taken to be done.
  uint64_t TakeWarmUpOps() {
    const RunFlags& run = command_.run;
    if (run.warmup_once && warmed_up_) return 0;
    const int64_t writes = step().role == StepRole::kWrite ? run.warmup_writes : 0;
    const int64_t ops = step().role == StepRole::kRead ? run.warmup_reads : writes;
    warmed_up_ = warmed_up_ || ops > 0;
    return static_cast<uint64_t>(ops);
  }

  Status RunInVictim() {
    RunFlags run = command_.run;
    run.seed = static_cast<int64_t>(Seed(run, session_.points[0].repeat) | 1);
    if (TakeWarmUpOps() == 0) run.warmup_reads = run.warmup_writes = 0;
    WARMSTONE_RETURN_IF_ERROR(testbed_.Close());
    WARMSTONE_RETURN_IF_ERROR(RunVictim(command_, name(), run, setup_.store, setup_.configuration));
    if (!Interrupted()) PrintOut("  " + name() + " ran in another process, which was killed\n");
    return {};
  }

  StepResult NewResult() const {
    return {.name = name(),
            .position = position_,
            .configuration = session_.configuration,
            .reads = step().role == StepRole::kRead,
            .part = session_.part};
  }

  Status RunAsLoading() {
    RunFlags run = command_.run;
    run.threads = 1;  // Each thread would write every key.
    WARMSTONE_ASSIGN_OR_RETURN(Workload workload,
                               step().make_workload(Context(run, Seed(run, 0), true)));
    StepResult result = NewResult();
    result.load_only = true;
    WARMSTONE_RETURN_IF_ERROR(Measure(workload, result));
    if (!setup_.brief) Report(std::move(result));
    return {};
  }

  Status RunPoint(size_t index) {
    const Point& point = session_.points[index];
    const RunFlags& run = point.command->run;
    const uint64_t seed = Seed(run, session_.points[0].repeat + index);
    StepResult result = NewResult();
    result.swept = point.swept;
    if (!IsOneOperation()) {
      result.think_ms = run.think_ms;
      result.offered_rate = run.rate;
    }

    const uint64_t warm_up_ops = index == 0 ? TakeWarmUpOps() : 0;
    if (warm_up_ops > 0 && !step().sequential) {
      RunFlags warming = run;
      warming.threads = WarmUpThreads();
      WARMSTONE_ASSIGN_OR_RETURN(Workload warmers,
                                 step().make_workload(Context(warming, Mix64(seed), true)));
      WARMSTONE_ASSIGN_OR_RETURN(result.warm_up, WarmUpWith(warmers, warm_up_ops));
    }
    const Step& points_step = point.command->steps[position_];  // It has the point's own flags.
    WARMSTONE_ASSIGN_OR_RETURN(auto workload, points_step.make_workload(Context(run, seed, false)));
    if (warm_up_ops > 0 && step().sequential) {
      WARMSTONE_ASSIGN_OR_RETURN(result.warm_up, WarmUpWith(workload, warm_up_ops));
      workload.expected_ops -= std::min(workload.expected_ops, warm_up_ops);
    }
    if (setup_.yield_turn) setup_.yield_turn();
    if (Interrupted()) return {};

    if (!setup_.brief) PrintPoint(point, result);
    WARMSTONE_RETURN_IF_ERROR(Measure(workload, result));
    Report(std::move(result), /*print=*/!setup_.brief || !setup_.yield_turn || index == 0);
    return {};
  }

  Result<Measurement> WarmUpWith(Workload& workload, uint64_t ops) {
    return WarmUp(workload, ops, Attended("warming up " + name()));
  }

  Status Measure(Workload& workload, StepResult& result) {
    const ReportFlags& report = command_.report;
    const bool emulated = setup_.configuration.emulated() && !result.load_only;
    RunOptions options = Attended(name() + (emulated ? " (emulated)" : ""));
    options.measure_latency = report.histogram || report.files.any() || command_.scratch ||
                              result.offered_rate > 0 || result.think_ms > 0;
    options.think_time = FromSeconds(result.think_ms / 1000);
    options.requests_per_second = result.offered_rate;
    if (!IsOneOperation()) WARMSTONE_RETURN_IF_ERROR(AddIntervalReports(emulated, options));

    testbed_.TakeUsage();
    testbed_.SetDelays(!result.load_only);
    Result<Measurement> measurement = Run(workload, options);
    testbed_.SetDelays(false);
    WARMSTONE_ASSIGN_OR_RETURN(result.measurement, std::move(measurement));
    result.usage = testbed_.TakeUsage();
    if (setup_.yield_turn) result.usage.memory_bytes = 0;  // It would be that of all sides.
    result.dram_cache_bytes =
        PlanMemory(setup_.store, setup_.configuration).value_or({}).cache_bytes;
    result.stored_bytes = BytesOfTableFiles(setup_.store.db);
    if (step().summarize != nullptr) result.summary = step().summarize(result.measurement);
    if (const std::string& placed = setup_.configuration.placed.path; !placed.empty()) {
      result.figures.push_back({"placed_mib", static_cast<double>(BytesUnder(placed)) / kMiB});
    }
    if (workload.annotate) workload.annotate(result);
    return {};
  }

  Status Check() {
    if (!step().check) return {};
    WARMSTONE_ASSIGN_OR_RETURN(std::string checked,
                               step().check(Context(command_.run, Seed(command_.run, 0), false)));
    PrintOut("  checked: " + checked + "\n");
    const auto is_own = [this](const StepResult& result) {
      return result.side() == session_.configuration.name;
    };
    std::find_if(results_.rbegin(), results_.rend(), is_own)->checked = std::move(checked);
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
    options.sample_period = FromSeconds(report.sample_seconds);
    options.count_storage = [this](RunTotals& totals) {
      const Usage& usage = testbed_.UsageSoFar();
      totals.disk_reads = usage.disk.reads;
      totals.flash_hits = usage.flash.hits;
    };
    if (report.stats_interval_seconds > 0) {
      options.watchers.push_back(
          IntervalWatcher(std::chrono::seconds(report.stats_interval_seconds), emulated,
                          report.stats_per_interval > 0 ? &testbed_.store() : nullptr));
    }
    if (report.report_interval_seconds == 0) return {};
    WARMSTONE_ASSIGN_OR_RETURN(
        Watcher csv,
        CsvWatcher(std::chrono::seconds(report.report_interval_seconds), report.report_file));
    options.watchers.push_back(std::move(csv));
    return {};
  }

  void PrintPoint(const Point& point, const StepResult& result) const {
    std::string text = EscapeForTerminal(result.SweptText());
    if (command_.repeats > 1) {
      text += fmt::format("{}repeat {} of {}", text.empty() ? "" : ", ", point.repeat + 1,
                          command_.repeats);
    }
    if (setup_.yield_turn) text += (text.empty() ? "on " : ", on ") + session_.configuration.name;
    if (!text.empty()) PrintOut("Point:      " + text + "\n");
  }

  void Report(StepResult result, bool print = true) {
    if (print) PrintOut(setup_.brief ? BriefLine(result) : FormatStep(result));
    if (command_.scratch && FoundNothing(result)) {
      PrintDiagnostic("warning", name() + " on " + result.side() +
                                     " found nothing, so its gain is not that of reading data");
    }
    if (command_.report.histogram && !IsOneOperation()) {
      for (const RequestLatency& latency : result.measurement.latencies) {
        if (latency.histogram.count() > 0) PrintOut(FormatHistogram(latency));
      }
    }
    results_.push_back(std::move(result));
  }

  Status PrintStatistics() {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string rocksdb,
                               testbed_.store().GetRocksDbProperty("rocksdb.stats"));
    PrintOut("\n" + rocksdb + "\n" + FormatStatistics(testbed_.store().GetStatistics()));
    const Configuration& configuration = setup_.configuration;
    if (configuration.emulated()) PrintOut("Devices: " + configuration.Description() + "\n");
    return {};
  }

  const Session& session_;
  const Command& command_;
  const SessionSetup& setup_;
  std::vector<StepResult>& results_;
  Testbed testbed_;
  size_t position_ = 0;
  std::any kept_;
  bool loading_ = false;
  bool warmed_up_ = false;
};

}  // namespace

Status RunSession(const Session& session, const SessionSetup& setup,
                  std::vector<StepResult>& results) {
  return SessionRun(session, setup, results).RunAll();
}

}  // namespace warmstone
