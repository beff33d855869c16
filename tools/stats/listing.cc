#include "tools/stats/listing.h"

#include <nlohmann/json.hpp>

#include "cli/figures_json.h"
#include "db/metrics/fields.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

template <typename Record>
std::string ValueText(const Field<Record>& field, const Record& record) {
  const uint64_t value = field.In(record);
  if (field.is_bytes()) return FormatSize(value);
  return field.is_nanoseconds() ? FormatTime(value) : FormatCount(value);
}

std::string ShortName(std::string_view name) {
  constexpr std::string_view kUnit = "_nanoseconds";
  return std::string(name.ends_with(kUnit) ? name.substr(0, name.size() - kUnit.size()) : name);
}

ReportTable StoreFigures(const Statistics& all) {
  ReportTable table{.headings = {"figure", "meaning", "value"}, .text_columns = 2};
  std::string_view group;
  for (const Field<Statistics>& field : StoreFields().numbers) {
    if (!field.KnownIn(all) || (field.group() == "flash" && all.flash.devices == 0)) continue;
    table.rows.push_back(
        {.cells = {ShortName(field.name), std::string(field.help), ValueText(field, all)},
         .starts_group = field.group() != group});
    group = field.group();
  }
  if (all.flash.devices == 0) table.notes = {"There is no flash."};
  return table;
}

// A line or two for each table, since a column for each figure would be too wide.
std::string TableFiguresText(const Statistics& all) {
  std::string text = "\nTables, without the figures that are 0:\n";
  for (const TableStatistics& table : all.tables) {
    std::string figures;
    for (const Field<TableStatistics>& field : TableFields().numbers) {
      if (!field.KnownIn(all) || field.In(table) == 0) continue;
      std::string value = ValueText(field, table);
      std::erase(value, ' ');  // A line breaks only between figures.
      figures.append(ShortName(field.name)).append("=").append(value).append(" ");
    }
    text += "  " + EscapeForTerminal(table.name) + "\n" + Paragraph("      ", figures);
  }
  return text;
}

}  // namespace

std::string ListingText(const Observation& observation) {
  std::string text = "Statistics of " + EscapeForTerminal(observation.directory) + "\n";
  for (const std::string& sentence : DescribeSource(observation)) text += Paragraph("", sentence);
  if (!observation.saved) return text + "\n" + LayOutTable(TableSizes(observation));
  text += "\n" + LayOutTable(StoreFigures(observation.statistics()));
  for (const ReportTable& table : {LatencyTable(observation), DeviceTable(observation)}) {
    if (!table.rows.empty()) text += "\n" + LayOutTable(table);
  }
  return text + TableFiguresText(observation.statistics());
}

Json ListingJson(const Observation& observation) {
  const Statistics& all = observation.statistics();
  Json listing = SourceJson(observation);
  if (observation.saved) {
    listing.update(StatisticsJson(all, observation.endurance_bytes));
    return listing;
  }
  listing["tables"] = Json::array();
  for (const TableStatistics& table : all.tables) {
    listing["tables"].push_back({{"name", table.name}, {"file_bytes", table.file_bytes}});
  }
  return listing;
}

std::string ListingPrometheus(const Observation& observation) {
  const std::string& database = observation.directory;
  std::string text =
      FormatPrometheusGauge("warmstone_writer_running", "1 while it is open for writing", database,
                            observation.writer_running ? 1 : 0);
  text += FormatPrometheusGauge("warmstone_saved_timestamp_seconds",
                                "When the statistics were saved; 0 if never", database,
                                observation.figures.saved_unix_milliseconds / 1000);
  return observation.saved ? text + FormatPrometheus(observation.statistics(), database) : text;
}

}  // namespace warmstone
