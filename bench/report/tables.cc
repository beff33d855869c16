#include "bench/report/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "cli/report/formatting.h"
#include "util/units.h"

namespace warmstone {
namespace {

// A few slow calls are the scheduler's doing, and not worth a warning.
constexpr double kNotableSlowShare = 0.02;
// Beyond those that the outline speaks of. JSON and CSV have them all.
constexpr size_t kMostOtherFigures = 2;

struct HeadedCell {
  std::string heading;
  std::string text;  // Empty if the column does not apply.
};

// Over the first side's result for the same step and point. That side may lack a swept flag.
std::string GainOf(const StepResult& step, const StepList& steps) {
  const auto shared = [&step](const SweptValue& value) {
    return std::ranges::count(step.swept, value.Assignment(), &SweptValue::Assignment) > 0;
  };
  const auto baseline = std::ranges::find_if(steps, [&](const StepResult* other) {
    return other->position == step.position && other->side() == steps[0]->side() &&
           std::ranges::all_of(other->swept, shared);
  });
  const double rate = baseline != steps.end() ? (*baseline)->measurement.OpsPerSecond() : 0;
  return rate > 0 ? fmt::format("{:.2f}x", step.measurement.OpsPerSecond() / rate) : "";
}

// The metrics that have no column as a matter of course, and deserve one here.
std::vector<std::string> FurtherMetrics(const PartResults& part) {
  const PartOutline& outline = part.outline;
  std::vector<std::string> metrics;
  for (const Chart& chart : outline.charts) AddIfAbsent(metrics, chart.metric);
  for (const Published& figure : outline.published) AddIfAbsent(metrics, figure.ours.metric);
  for (const Finding& finding : outline.findings) AddIfAbsent(metrics, finding.quantity.metric);
  if (std::ranges::any_of(part.steps, &StepResult::IsOneOperation)) {
    AddIfAbsent<std::string>(metrics, metric::kSeconds);
  }
  for (const char* usual :
       {metric::kOpsPerSecond, metric::kMeanMs, metric::kP99Ms, metric::kCpuIdlePercent,
        metric::kDiskReadsPerOp, metric::kFlashHitPercent, metric::kClients}) {
    std::erase(metrics, usual);
  }
  const size_t most = metrics.size() + kMostOtherFigures;
  for (const StepResult* step : part.steps) {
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

void AddFigures(const StepResult& step, const std::vector<std::string>& further_metrics,
                bool any_step_reads, std::vector<HeadedCell>& cells) {
  const auto add = [&](std::string_view name, bool applies, const auto& format) {
    const std::optional<double> value = ValueOf(step, name);
    cells.push_back({WordsFor(name).heading, value && applies ? format(*value) : ""});
  };
  const auto latency = [](double ms) { return FormatLatency(1e3 * ms); };
  const bool has_rate = !step.IsOneOperation();
  const Usage& usage = step.usage;
  const bool has_index = step.configuration.has_flash() && step.configuration.peer == Peer::kNone;

  add(metric::kOpsPerSecond, has_rate, FormatNumber);
  cells.push_back({"repeats (sd)", ThroughputSpread(step)});
  for (const std::string& name : further_metrics) add(name, true, FormatNumber);
  add(metric::kMeanMs, has_rate, latency);
  add(metric::kP99Ms, has_rate, latency);
  add(metric::kCpuIdlePercent, true, [](double idle) { return fmt::format("{:.0f}%", idle); });
  add(metric::kDiskReadsPerOp, has_rate && any_step_reads, FormatNumber);
  add(metric::kFlashHitPercent, step.reads || usage.flash.hits + usage.flash.misses > 0,
      [](double hits) { return fmt::format("{:.1f}%", hits); });
  const uint64_t index_bytes = usage.flash.index_bytes + usage.flash.admission_bytes;
  cells.push_back({"flash index", has_index ? FormatSize(index_bytes) : ""});
}

double SlowShare(const DeviceUsage& device) {
  return Share(device.statistics.slower_than_profile, device.statistics.timed_calls);
}

// Caveats(), gathered into at most two for each side.
std::vector<std::string> SideCaveats(const StepList& steps) {
  std::vector<std::string> notes;
  for (const std::string& side : Distinct(steps, &StepResult::side)) {
    const DeviceUsage* slowest = nullptr;
    std::vector<std::string> behind;
    for (const StepResult* step : steps) {
      if (step->side() != side) continue;
      if (step->FellBehind()) AddIfAbsent(behind, FormatGiven(step->offered_rate));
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

std::vector<std::string> TableNotes(const PartResults& part) {
  std::vector<std::string> notes = SideCaveats(part.steps);
  for (const StepResult* step : part.steps) {
    if (step->checked.empty()) continue;
    AddIfAbsent(notes, fmt::format("Checked after {}: {}", step->name, step->checked));
  }
  if (const size_t repeats = part.steps[0]->repeats.size(); repeats > 1) {
    notes.push_back(fmt::format("Each row is the median of {} repeats by throughput.", repeats));
  }
  const auto skipped_delays = [&part](const StepResult& step) {
    return step.part == part.index && step.emulated() && (step.warm_up || step.load_only);
  };
  if (std::ranges::any_of(part.all.steps, skipped_delays)) {
    notes.emplace_back(
        "The emulated delays were on in these intervals, and off to load or warm up.");
  }
  return notes;
}

std::string UnitOf(const Quantity& quantity) {
  return quantity.over ? "x" : WordsFor(quantity.metric).unit;
}

std::string BoundsText(const Bounds& bounds, const std::string& unit) {
  const std::string least = FormatGiven(bounds.least) + unit;
  const std::string most = FormatGiven(bounds.most) + unit;
  if (!std::isfinite(bounds.most)) return "at least " + least;
  return std::isfinite(bounds.least) ? least + " to " + most : "at most " + most;
}

// "disk_wait_seconds" becomes "disk wait s".
std::string QueryHeading(std::string name) {
  if (name.ends_with("_seconds")) name.resize(name.rfind('_') + 2);
  if (name.ends_with("_mib")) name.replace(name.size() - 3, 3, "MiB");
  if (name.starts_with("cpu_")) name.replace(0, 3, "CPU");
  std::ranges::replace(name, '_', ' ');
  return name;
}

}  // namespace

ReportTable ResultsTable(const PartResults& part) {
  const StepList& steps = part.steps;
  if (steps.empty()) return {};
  const std::vector<std::string> flags = SweptFlagsOf(steps);
  const std::vector<std::string> further_metrics = FurtherMetrics(part);
  const bool compares = Distinct(steps, &StepResult::side).size() > 1;
  ReportTable table = {.text_columns = flags.size() + 2, .notes = TableNotes(part)};
  std::vector<std::vector<HeadedCell>> rows;
  const StepResult* previous = steps[0];
  for (const StepResult* step : steps) {
    const bool starts_group =
        step->position != previous->position || (compares && step->swept != previous->swept);
    table.rows.push_back({.config = step->side(), .starts_group = starts_group});
    previous = step;

    std::vector<HeadedCell>& cells = rows.emplace_back();
    cells.push_back({"step", StepLabel(*step, steps)});
    for (const std::string& flag : flags) {
      const SweptValue* value = step->FindSwept(flag);
      cells.push_back({flag, value != nullptr ? value->text : ""});
    }
    cells.push_back({"config", step->SideLabel()});
    AddFigures(*step, further_metrics, std::ranges::any_of(steps, &StepResult::reads), cells);
    if (compares) cells.push_back({"gain", GainOf(*step, steps)});
  }
  // A column that applies to no row is left out.
  for (size_t column = 0; column < rows[0].size(); ++column) {
    const auto is_blank = [column](const auto& row) { return row[column].text.empty(); };
    if (std::ranges::all_of(rows, is_blank)) continue;
    table.headings.push_back(rows[0][column].heading);
    for (size_t row = 0; row < rows.size(); ++row) {
      const std::string& text = rows[row][column].text;
      table.rows[row].cells.push_back(text.empty() ? "-" : text);
    }
  }
  return table;
}

ReportTable PublishedTable(const PartResults& part) {
  ReportTable table = {
      .headings = {"figure", "source", "published", part.emulated ? "ours (emulated)" : "ours"},
      .text_columns = 2};
  for (const auto& [what, source, value, quantity] : part.outline.published) {
    const std::string unit = UnitOf(quantity);
    if (const std::optional<double> ours = part.Evaluate(quantity)) {
      table.rows.push_back({{what, source, FormatGiven(value) + unit, FormatNumber(*ours) + unit}});
    }
  }
  if (const size_t missing = part.outline.published.size() - table.rows.size(); missing > 0) {
    table.notes.push_back(fmt::format("This run did not measure {} more.", missing));
  }
  return table;
}

ReportTable QueryTable(const StepList& steps) {
  std::vector<std::pair<size_t, std::string>> queries;  // With the positions of their steps.
  ReportTable table = {.headings = {"query"}};
  const bool several = steps.size() > 1;
  if (several) table.headings.emplace_back("run");
  table.text_columns = table.headings.size();
  for (const StepResult* step : steps) {
    for (const QueryResult& query : step->queries) {
      AddIfAbsent(queries, {step->position, query.name});
      for (const Figure& figure : query.figures)
        AddIfAbsent(table.headings, QueryHeading(figure.name));
    }
  }
  for (const auto& [position, name] : queries) {
    bool first = !table.rows.empty();
    for (const StepResult* step : steps) {
      const auto query = std::ranges::find(step->queries, name, &QueryResult::name);
      if (step->position != position || query == step->queries.end()) continue;
      ReportTable::Row row = {{name}, step->side(), std::exchange(first, false)};
      const std::string point = step->swept.empty() ? "" : " " + step->SweptText();
      if (several) row.cells.push_back(step->SideLabel() + point);
      for (const auto& [figure, value] : query->figures) {
        row.cells.push_back(value == std::floor(value) ? FormatGiven(value) : FormatNumber(value));
      }
      table.rows.push_back(std::move(row));
    }
  }
  if (!table.rows.empty()) table.notes = {"CPU time and waits are summed over a query's threads."};
  return table;
}

std::vector<Verdict> JudgeFindings(const PartResults& part) {
  std::vector<Verdict> verdicts;
  for (const auto& [claim, quantity, bounds, otherwise] : part.outline.findings) {
    const std::optional<double> value = part.Evaluate(quantity);
    const bool holds = value && *value >= bounds.least && *value <= bounds.most;
    const std::string unit = UnitOf(quantity);
    const std::string found = value ? FormatNumber(*value) + unit + "; " : "";
    verdicts.push_back({claim, value, holds, found + "needs " + BoundsText(bounds, unit),
                        value && !holds ? otherwise : ""});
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
  if (step.FellBehind()) {
    caveats.push_back(fmt::format("it fell {} requests behind the offered {} a second",
                                  step.measurement.backlog, FormatGiven(step.offered_rate)));
  }
  return caveats;
}

}  // namespace warmstone
