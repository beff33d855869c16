#include "tools/stats/listing.h"

#include <nlohmann/json.hpp>

#include "db/metrics/fields.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

// Empty if the name has no dot.
std::string_view GroupOf(std::string_view name) {
  const size_t dot = name.find('.');
  return dot == std::string_view::npos ? "" : name.substr(0, dot);
}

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
    if (!field.KnownIn(all) || (GroupOf(field.name) == "flash" && all.flash.devices == 0)) continue;
    table.rows.push_back(
        {.cells = {ShortName(field.name), std::string(field.help), ValueText(field, all)},
         .starts_group = GroupOf(field.name) != group});
    group = GroupOf(field.name);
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

Json LatenciesJson(const Latencies& latencies) {
  return {{"count", latencies.count()},
          {"sum_nanoseconds", latencies.sum_nanoseconds},
          {"p50_nanoseconds", latencies.PercentileNanoseconds(50)},
          {"p99_nanoseconds", latencies.PercentileNanoseconds(99)},
          {"buckets", latencies.buckets}};
}

template <typename Record>
void AddFieldsTo(Json& object, const Fields<Record>& fields, const Record& record,
                 const Statistics& all) {
  const auto member = [&object](std::string_view name) -> Json& {
    const std::string group(GroupOf(name));
    if (group.empty()) return object[std::string(name)];
    return object[group][std::string(name.substr(group.size() + 1))];
  };
  for (const Field<Record>& field : fields.numbers) {
    if (field.KnownIn(all)) member(field.name) = field.In(record);
  }
  for (const Field<Record, Latencies>& field : fields.histograms) {
    if (field.KnownIn(all)) member(field.name) = LatenciesJson(field.In(record));
  }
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
    AddFieldsTo(listing, StoreFields(), all, all);
    listing["flash"]["last_error"] = all.flash.last_error;
    listing["flash"]["by_device"] = DevicesJson(observation);
  }
  Json tables = Json::array();
  for (const TableStatistics& table : all.tables) {
    Json facts = {{"name", table.name}, {"file_bytes", table.file_bytes}};
    if (observation.saved) AddFieldsTo(facts, TableFields(), table, all);
    tables.push_back(std::move(facts));
  }
  listing["tables"] = std::move(tables);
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
