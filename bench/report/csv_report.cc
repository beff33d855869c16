#include "bench/report/csv_report.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/report/step_list.h"
#include "cli/csv.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Each cell under its heading.
using CsvRow = std::vector<std::pair<std::string, std::string>>;

std::string TextCell(std::string_view bytes) {
  std::string cell;
  AppendCsvCell(EscapeFormula(EscapeForTerminal(bytes)), cell);
  return cell;
}

std::string RealCell(double value) {
  return std::isfinite(value) ? fmt::format("{:.9g}", value) : "";
}

CsvRow FixedCells(const Results& results, const StepResult& step) {
  const Measurement& measurement = step.measurement;
  const LatencyHistogram latency = measurement.OverallLatency();
  const Usage& usage = step.usage;
  const Spread spread = step.SpreadOf(&Repeat::ops_per_second);
  const auto whole = [](uint64_t value) { return std::to_string(value); };
  const auto truth = [](bool value) { return value ? "true" : "false"; };
  const auto repeated = [&step](double value) {
    return step.repeats.empty() ? "" : RealCell(value);
  };
  return {{"experiment", TextCell(results.outline.experiment)},
          {"part", TextCell(OutlineOfPart(results, step.part).title)},
          {"name", TextCell(step.name)},
          {"position", whole(step.position)},
          {"config", TextCell(step.configuration.name)},
          {"emulated", truth(step.configuration.emulated())},
          {"clients", whole(measurement.clients.size())},
          {"ops", whole(measurement.total.ops)},
          {"seconds", RealCell(Seconds(measurement.elapsed))},
          {"ops_per_sec", RealCell(measurement.OpsPerSecond())},
          {"latency_us_mean", RealCell(latency.MeanMicroseconds())},
          {"latency_us_p50", RealCell(latency.PercentileMicroseconds(50))},
          {"latency_us_p99", RealCell(latency.PercentileMicroseconds(99))},
          {"latency_us_p999", RealCell(latency.PercentileMicroseconds(99.9))},
          {"latency_us_max", RealCell(latency.MaxMicroseconds())},
          {"cpu_idle", RealCell(measurement.cpu_idle)},
          {"disk_reads", whole(usage.disk.reads)},
          {"disk_writes", whole(usage.disk.writes)},
          {"disk_bytes_read", whole(usage.disk.bytes_read)},
          {"disk_bytes_written", whole(usage.disk.bytes_written)},
          {"flash_hits", whole(usage.flash_hits)},
          {"flash_misses", whole(usage.flash_misses)},
          {"flash_hit_ratio", RealCell(usage.FlashHitRatio())},
          {"flash_bytes_written", whole(usage.flash_bytes_written)},
          {"flash_entries", whole(usage.flash_entries)},
          {"flash_index_bytes", whole(usage.flash_index_bytes)},
          {"lookups", whole(measurement.total.lookups)},
          {"found", whole(measurement.total.found)},
          {"think_ms", RealCell(step.think_ms)},
          {"offered_rate", RealCell(step.offered_rate)},
          {"backlog", whole(measurement.backlog)},
          {"repeats", whole(std::max<size_t>(step.repeats.size(), 1))},
          {"ops_per_sec_min", repeated(spread.least)},
          {"ops_per_sec_max", repeated(spread.most)},
          {"ops_per_sec_stddev", repeated(spread.deviation)},
          {"delays_off", truth(step.load_only)},
          {"interrupted", truth(measurement.stopped_early)}};
}

std::string CsvLine(const std::vector<std::string>& headings, const CsvRow& row) {
  std::string line;
  for (const std::string& heading : headings) {
    for (const auto& cell : row) {
      if (cell.first == heading) line += cell.second;
    }
    line += ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace

std::string FormatCsv(const Results& results) {
  std::vector<std::string> headings;
  for (const auto& cell : FixedCells(results, {})) headings.push_back(cell.first);
  std::vector<CsvRow> rows;
  for (const StepResult& step : results.steps) {
    CsvRow& row = rows.emplace_back(FixedCells(results, step));
    for (const SweptValue& value : step.swept) {
      row.emplace_back("swept_" + value.flag,
                       value.number ? fmt::format("{}", *value.number) : TextCell(value.text));
    }
    for (const Figure& figure : step.figures) {
      row.emplace_back("figure_" + figure.name, RealCell(figure.value));
    }
    for (const QueryResult& query : step.queries) {
      for (const Figure& figure : query.figures) {
        row.emplace_back(query.name + "_" + figure.name, RealCell(figure.value));
      }
    }
    for (const auto& cell : row) AddIfAbsent(headings, cell.first);
  }
  CsvRow header;
  for (const std::string& heading : headings) header.emplace_back(heading, TextCell(heading));
  std::string text = CsvLine(headings, header);
  for (const CsvRow& row : rows) text += CsvLine(headings, row);
  return text;
}

}  // namespace warmstone
