#include "bench/report/query_table.h"

#include <algorithm>
#include <cmath>

#include "cli/report/formatting.h"

namespace warmstone {
namespace {

// "disk_wait_seconds" becomes "disk wait s".
std::string QueryHeading(std::string name) {
  if (name.ends_with("_seconds")) name.resize(name.rfind('_') + 2);
  if (name.ends_with("_mib")) name.replace(name.size() - 3, 3, "MiB");
  if (name.starts_with("cpu_")) name.replace(0, 3, "CPU");
  std::ranges::replace(name, '_', ' ');
  return name;
}

}  // namespace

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
      const Configuration& side = step->configuration;
      ReportTable::Row row = {{name}, side.name, std::exchange(first, false)};
      if (several) {
        row.cells.push_back(side.name + (side.emulated() ? " (emulated)" : "") +
                            (step->swept.empty() ? "" : " ") + step->SweptText());
      }
      for (const auto& [figure, value] : query->figures) {
        row.cells.push_back(value == std::floor(value) ? FormatGiven(value) : FormatNumber(value));
      }
      table.rows.push_back(std::move(row));
    }
  }
  if (!table.rows.empty()) table.notes = {"CPU time and waits are summed over a query's threads."};
  return table;
}

}  // namespace warmstone
