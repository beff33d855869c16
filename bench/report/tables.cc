#include "bench/report/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "cli/report/formatting.h"
#include "util/units.h"

namespace warmstone {
namespace {

// A few slow calls are the scheduler's doing, and not worth a warning.
constexpr double kNotableSlowShare = 0.02;
constexpr double kNotableBacklogShare = 0.01;
// Beyond those that the outline speaks of. JSON and CSV have them all.
constexpr size_t kMostOtherFigures = 2;

// A column whose cells are all empty is left out.
struct Column {
  std::string heading;
  std::function<std::string(const StepResult&)> cell;
};

// The first side's result for the same step and point. That side may lack a swept flag.
const StepResult* BaselineOf(const StepResult& step, const StepList& steps) {
  for (const StepResult* other : steps) {
    const auto shared = [&step](const SweptValue& value) {
      const SweptValue* own = FindSwept(step, value.flag);
      return own != nullptr && own->text == value.text;
    };
    if (other->position == step.position &&
        other->configuration.name == steps[0]->configuration.name &&
        std::all_of(other->swept.begin(), other->swept.end(), shared)) {
      return other;
    }
  }
  return nullptr;
}

std::vector<Column> NamingColumns(const StepList& steps) {
  std::vector<Column> columns = {
      {"step", [&steps](const StepResult& step) { return StepLabel(step, steps); }}};
  std::vector<std::string> flags;
  for (const StepResult* step : steps) {
    for (const SweptValue& value : step->swept) AddIfAbsent(flags, value.flag);
  }
  for (const std::string& flag : flags) {
    columns.push_back({flag, [flag](const StepResult& step) {
                         const SweptValue* value = FindSwept(step, flag);
                         return value != nullptr ? value->text : "";
                       }});
  }
  columns.push_back({"config", [](const StepResult& step) {
                       const Configuration& side = step.configuration;
                       return side.name + (side.emulated() ? " (emulated)" : "");
                     }});
  return columns;
}

// The metrics that have no column as a matter of course, and deserve one here.
std::vector<std::string> FurtherMetrics(const PartOutline& outline, const StepList& steps) {
  std::vector<std::string> metrics;
  for (const Chart& chart : outline.charts) AddIfAbsent(metrics, chart.metric);
  for (const Published& figure : outline.published) AddIfAbsent(metrics, figure.ours.metric);
  for (const Finding& finding : outline.findings) AddIfAbsent(metrics, finding.quantity.metric);
  for (const StepResult* step : steps) {
    if (step->measurement.total.ops == 1) AddIfAbsent<std::string>(metrics, metric::kSeconds);
  }
  for (const char* usual :
       {metric::kOpsPerSecond, metric::kMeanMs, metric::kP99Ms, metric::kCpuIdlePercent,
        metric::kDiskReadsPerOp, metric::kFlashHitPercent, metric::kClients}) {
    std::erase(metrics, usual);
  }
  const size_t most = metrics.size() + kMostOtherFigures;
  for (const StepResult* step : steps) {
    for (const Figure& figure : step->figures) {
      if (metrics.size() < most) AddIfAbsent(metrics, figure.name);
    }
  }
  return metrics;
}

std::string ThroughputSpread(const StepResult& step) {
  const Spread spread = step.SpreadOf(&Repeat::ops_per_second);
  if (step.repeats.size() < 2 || spread.mean <= 0) return "";
  return fmt::format("{}-{} ({:.1f}%)", FormatNumber(spread.least), FormatNumber(spread.most),
                     100 * spread.deviation / spread.mean);
}

// A step of one operation has a time, and no rate or percentile.
Column RateColumn(std::string heading, std::string metric, std::string (*format)(double)) {
  return {std::move(heading), [metric = std::move(metric), format](const StepResult& step) {
            const std::optional<double> value = ValueOf(step, metric);
            return value && step.measurement.total.ops != 1 ? format(*value) : "";
          }};
}

void AddFigureColumns(const PartOutline& outline, const StepList& steps,
                      std::vector<Column>& columns) {
  const auto milliseconds = [](double value) { return FormatLatency(1e3 * value); };
  columns.push_back(RateColumn("ops/sec", metric::kOpsPerSecond, FormatNumber));
  columns.push_back({"repeats (sd)", ThroughputSpread});
  for (const std::string& name : FurtherMetrics(outline, steps)) {
    std::string heading = name == metric::kMebibytesPerSecond ? "MiB/s" : name;
    std::replace(heading.begin(), heading.end(), '_', ' ');
    columns.push_back({heading, [name](const StepResult& step) {
                         const std::optional<double> value = ValueOf(step, name);
                         return value ? FormatNumber(*value) : "";
                       }});
  }
  columns.push_back(RateColumn("mean", metric::kMeanMs, milliseconds));
  columns.push_back(RateColumn("p99", metric::kP99Ms, milliseconds));
  columns.push_back({"CPU idle", [](const StepResult& step) {
                       return fmt::format("{:.0f}%", 100 * step.measurement.cpu_idle);
                     }});
  const auto reads_disk = [](const StepResult* step) { return step->reads; };
  if (std::any_of(steps.begin(), steps.end(), reads_disk)) {
    columns.push_back(RateColumn("disk reads/op", metric::kDiskReadsPerOp, FormatNumber));
  }
  columns.push_back(
      {"flash hits", [](const StepResult& step) {
         const double percent = 100 * step.usage.FlashHitRatio();
         const bool looked = step.usage.flash_hits + step.usage.flash_misses > 0 || step.reads;
         return step.configuration.has_flash() && looked ? fmt::format("{:.1f}%", percent) : "";
       }});
  columns.push_back({"flash index", [](const StepResult& step) {
                       const uint64_t bytes =
                           step.usage.flash_index_bytes + step.usage.flash_admission_bytes;
                       const Configuration& side = step.configuration;
                       return side.has_flash() && side.peer == Peer::kNone ? FormatSize(bytes) : "";
                     }});
}

Column GainColumn(const StepList& steps) {
  return {"gain", [&steps](const StepResult& step) {
            const StepResult* baseline = BaselineOf(step, steps);
            const double rate = baseline != nullptr ? baseline->measurement.OpsPerSecond() : 0;
            return rate > 0 ? fmt::format("{:.2f}x", step.measurement.OpsPerSecond() / rate) : "";
          }};
}

double SlowShare(const DeviceUsage& device) {
  const auto calls = static_cast<double>(device.statistics.timed_calls);
  return calls > 0 ? static_cast<double>(device.statistics.slower_than_profile) / calls : 0;
}

// Caveats(), gathered into at most two for each side.
std::vector<std::string> SideCaveats(const StepList& steps) {
  std::vector<std::string> sides;
  for (const StepResult* step : steps) AddIfAbsent(sides, step->configuration.name);
  std::vector<std::string> notes;
  for (const std::string& side : sides) {
    const DeviceUsage* slowest = nullptr;
    std::vector<std::string> behind;
    for (const StepResult* step : steps) {
      if (step->configuration.name != side) continue;
      if (FellBehind(*step)) AddIfAbsent(behind, FormatGiven(step->offered_rate));
      for (const DeviceUsage& device : step->usage.emulated_devices) {
        if (slowest == nullptr || SlowShare(device) > SlowShare(*slowest)) slowest = &device;
      }
    }
    if (slowest != nullptr && SlowShare(*slowest) >= kNotableSlowShare) {
      notes.push_back(fmt::format(
          "On {}, the real device was slower than the emulated {} ({}): at worst in {:.0f}% of a "
          "row's {} calls.",
          side, slowest->profile, slowest->role, 100 * SlowShare(*slowest),
          slowest->statistics.timed_calls));
    }
    if (behind.empty()) continue;
    notes.push_back(fmt::format("On {}, the clients fell behind the offered {} a second.", side,
                                fmt::join(behind, " and ")));
  }
  return notes;
}

std::vector<std::string> TableNotes(const Results& results, size_t part, const StepList& steps) {
  std::vector<std::string> notes = SideCaveats(steps);
  for (const StepResult* step : steps) {
    if (step->checked.empty()) continue;
    AddIfAbsent(notes, fmt::format("Checked after {}: {}", step->name, step->checked));
  }
  if (const size_t repeats = steps[0]->repeats.size(); repeats > 1) {
    notes.push_back(fmt::format("Each row is the median of {} repeats by throughput.", repeats));
  }
  const auto skipped_delays = [part](const StepResult& step) {
    return step.part == part && step.configuration.emulated() && (step.warm_up || step.load_only);
  };
  if (std::any_of(results.steps.begin(), results.steps.end(), skipped_delays)) {
    notes.emplace_back(
        "The emulated delays were on in these intervals, and off to load or warm up.");
  }
  return notes;
}

std::string UnitOf(const Quantity& quantity) {
  const std::string& name = quantity.metric;
  if (quantity.over) return "x";
  if (name == metric::kOpsPerSecond) return "/s";
  if (name == metric::kMebibytesPerSecond) return " MiB/s";
  if (name == metric::kSeconds) return " s";
  if (name.ends_with("_ms")) return " ms";
  return name.ends_with("_percent") ? "%" : "";
}

std::string BoundsOf(const Finding& finding) {
  const std::string least = FormatGiven(finding.at_least) + UnitOf(finding.quantity);
  const std::string most = FormatGiven(finding.at_most) + UnitOf(finding.quantity);
  if (!std::isfinite(finding.at_most)) return "at least " + least;
  return std::isfinite(finding.at_least) ? least + " to " + most : "at most " + most;
}

}  // namespace

bool FellBehind(const StepResult& step) {
  const Measurement& run = step.measurement;
  return run.PerOp(static_cast<double>(run.backlog)) >= kNotableBacklogShare;
}

ReportTable ResultsTable(const Results& results, size_t part) {
  const StepList steps = MeasuredSteps(results, part);
  if (steps.empty()) return {};
  std::vector<Column> columns = NamingColumns(steps);
  ReportTable table = {.text_columns = columns.size(), .notes = TableNotes(results, part, steps)};
  AddFigureColumns(OutlineOfPart(results, part), steps, columns);
  const bool compares = std::any_of(steps.begin(), steps.end(), [&](const StepResult* step) {
    return step->configuration.name != steps[0]->configuration.name;
  });
  if (compares) columns.push_back(GainColumn(steps));
  std::erase_if(columns, [&steps](const Column& column) {
    return std::all_of(steps.begin(), steps.end(),
                       [&column](const StepResult* step) { return column.cell(*step).empty(); });
  });

  for (const Column& column : columns) table.headings.push_back(column.heading);
  const StepResult* previous = steps[0];
  for (const StepResult* step : steps) {
    ReportTable::Row& row = table.rows.emplace_back();
    row.config = step->configuration.name;
    row.starts_group =
        step->position != previous->position || (compares && step->swept != previous->swept);
    for (const Column& column : columns) {
      const std::string cell = column.cell(*step);
      row.cells.push_back(cell.empty() ? "-" : cell);
    }
    previous = step;
  }
  return table;
}

ReportTable PublishedTable(const Results& results, size_t part) {
  const bool emulated = AnyEmulated(MeasuredSteps(results, part));
  ReportTable table = {
      .headings = {"figure", "source", "published", emulated ? "ours (emulated)" : "ours"},
      .text_columns = 2};
  const std::vector<Published>& published = OutlineOfPart(results, part).published;
  for (const Published& figure : published) {
    const std::string unit = UnitOf(figure.ours);
    const std::optional<double> ours = Evaluate(results, part, figure.ours);
    if (!ours) continue;
    table.rows.push_back({{figure.what, figure.source, FormatGiven(figure.value) + unit,
                           FormatNumber(*ours) + unit}});
  }
  if (const size_t missing = published.size() - table.rows.size(); missing > 0) {
    table.notes.push_back(fmt::format("This run did not measure {} more.", missing));
  }
  return table;
}

std::string Verdict::Word() const {
  if (!value) return "not measured";
  return holds ? "holds" : "does not hold";
}

std::vector<Verdict> JudgeFindings(const Results& results, size_t part) {
  std::vector<Verdict> verdicts;
  for (const Finding& finding : OutlineOfPart(results, part).findings) {
    const std::optional<double> value = Evaluate(results, part, finding.quantity);
    Verdict& verdict = verdicts.emplace_back(Verdict{.claim = finding.claim, .value = value});
    verdict.evidence = "needs " + BoundsOf(finding);
    if (!value) continue;
    verdict.holds = finding.HoldsFor(*value);
    verdict.evidence.insert(0, FormatNumber(*value) + UnitOf(finding.quantity) + "; ");
    if (!verdict.holds) verdict.explanation = finding.otherwise;
  }
  return verdicts;
}

std::vector<std::string> Caveats(const StepResult& step) {
  std::vector<std::string> caveats;
  for (const DeviceUsage& device : step.usage.emulated_devices) {
    if (SlowShare(device) < kNotableSlowShare) continue;
    caveats.push_back(fmt::format(
        "the real device was slower than the emulated {} ({}) in {:.0f}% of {} calls",
        device.profile, device.role, 100 * SlowShare(device), device.statistics.timed_calls));
  }
  if (FellBehind(step)) {
    caveats.push_back(fmt::format("it fell {} requests behind the offered {} a second",
                                  step.measurement.backlog, FormatGiven(step.offered_rate)));
  }
  return caveats;
}

}  // namespace warmstone
