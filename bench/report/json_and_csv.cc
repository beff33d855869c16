// The reports for programs. The CSV is made of the JSON's fields.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/report/purchase.h"
#include "bench/report/reports.h"
#include "bench/report/tables.h"
#include "cache/flash_settings.h"
#include "cli/console.h"
#include "cli/csv.h"
#include "util/text.h"

namespace warmstone {
namespace {

using Json = nlohmann::ordered_json;

// The fields of a result that the CSV has for each, in columns such as "disk_reads".
constexpr std::string_view kCsvFields =
    "name position config emulated clients ops seconds ops_per_sec latency_us/mean latency_us/p50 "
    "latency_us/p99 latency_us/p999 latency_us/max cpu_idle disk/reads disk/writes disk/bytes_read "
    "disk/bytes_written flash/hits flash/misses flash/hit_ratio flash/bytes_written flash/entries "
    "flash/index_bytes lookups found think_ms offered_rate backlog";

Json DeviceJson(const DeviceProfile& device) {
  return {{"profile", device.name}, {"emulated", device.emulated()}};
}

Json ConfigurationJson(const Configuration& side) {
  Json devices = {{"data", DeviceJson(side.data)},
                  {"wal", DeviceJson(side.wal.value_or(side.data))},
                  {"temp", DeviceJson(side.temp)}};
  if (!side.placed.path.empty()) devices["placed"] = DeviceJson(side.placed.device);
  if (!side.backup.path.empty()) devices["backup"] = DeviceJson(side.backup.device);
  if (side.has_flash()) devices["flash"] = DeviceJson(side.flash_device);
  return {{"name", side.name},
          {"emulated", side.emulated()},
          {"devices", devices},
          {"flash_bytes", TotalFlashBytes(side.flash)}};
}

// An array, even if there are no `items`.
template <typename Item>
Json ArrayOf(const std::vector<Item>& items, Json (*json_of)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

Json SetupJson(const Setup& setup) {
  Json flags = Json::object();
  for (const auto& flag : setup.flags) {
    flags[flag.first] = std::visit([](const auto& value) { return Json(value); }, flag.second);
  }
  return {{"unix_time", setup.unix_time},
          {"versions", {{"warmstone", WarmstoneVersion()}, {"rocksdb", RocksDbVersion()}}},
          {"assertions", setup.assertions},
          {"hardware",
           {{"cpu", setup.machine.cpu},
            {"processors", setup.machine.processors},
            {"memory_bytes", setup.machine.memory_bytes},
            {"system", setup.machine.system}}},
          {"emulated", std::ranges::any_of(setup.configurations, &Configuration::emulated)},
          {"direct_reads", setup.direct_reads},
          {"configs", ArrayOf(setup.configurations, ConfigurationJson)},
          {"flags", flags}};
}

Json LatencyJson(const LatencyHistogram& latency) {
  return {{"mean", latency.MeanMicroseconds()},
          {"p50", latency.PercentileMicroseconds(50)},
          {"p99", latency.PercentileMicroseconds(99)},
          {"p999", latency.PercentileMicroseconds(99.9)},
          {"max", latency.MaxMicroseconds()}};
}

Json DeviceUsageJson(const DeviceUsage& device) {
  const TimingStatistics& counts = device.statistics;
  return {{"role", device.role},
          {"profile", device.profile},
          {"reads", counts.reads},
          {"writes", counts.writes},
          {"syncs", counts.syncs},
          {"bytes_read", counts.bytes_read},
          {"bytes_written", counts.bytes_written},
          {"busy_seconds", Seconds(counts.busy_time)},
          {"timed_calls", counts.timed_calls},
          {"slower_than_profile", counts.slower_than_profile}};
}

// What every result has.
Json MeasurementJson(const StepResult& step) {
  const Measurement& measurement = step.measurement;
  const Usage& usage = step.usage;
  return {{"name", step.name},
          {"config", step.side()},
          {"clients", measurement.clients.size()},
          {"ops", measurement.total.ops},
          {"seconds", Seconds(measurement.elapsed)},
          {"ops_per_sec", measurement.OpsPerSecond()},
          {"latency_us", LatencyJson(measurement.OverallLatency())},
          {"cpu_idle", measurement.cpu_idle},
          {"disk",
           {{"reads", usage.disk.reads},
            {"background_reads", usage.disk.background_reads},
            {"writes", usage.disk.writes},
            {"bytes_read", usage.disk.bytes_read},
            {"bytes_written", usage.disk.bytes_written}}},
          {"flash",
           {{"hits", usage.flash.hits},
            {"misses", usage.flash.misses},
            {"bytes_written", usage.flash.bytes_written},
            {"entries", usage.flash.entries},
            {"index_bytes", usage.flash.index_bytes},
            {"admission_bytes", usage.flash.admission_bytes},
            {"rows", usage.flash.rows},
            {"row_hits", usage.flash.row_hits},
            {"bytes_read", usage.flash.bytes_read},
            {"hit_ratio", usage.FlashHitRatio()}}},
          {"dram", {{"row_hits", usage.dram_row_hits}, {"heap_bytes", usage.memory_bytes}}},
          {"lookups", measurement.total.lookups},
          {"found", measurement.total.found},
          {"warmup_ops", step.warm_up ? step.warm_up->total.ops : 0},
          {"interrupted", measurement.stopped_early},
          {"emulated", step.emulated()},
          {"delays_off", step.load_only},
          {"emulated_devices", ArrayOf(usage.emulated_devices, DeviceUsageJson)}};
}

Json SpreadJson(const Spread& spread) {
  return {{"min", spread.least},
          {"max", spread.most},
          {"mean", spread.mean},
          {"stddev", spread.deviation}};
}

Json SampleJson(const SeriesSample& sample) {
  return {{"end_seconds", Seconds(sample.end)},
          {"seconds", Seconds(sample.length)},
          {"ops", sample.ops},
          {"mean_us", sample.mean_us},
          {"p99_us", sample.p99_us},
          {"cpu_idle", sample.cpu_idle},
          {"disk_reads", sample.disk_reads},
          {"flash_hits", sample.flash_hits}};
}

Json ResultJson(const StepResult& step) {
  Json json = MeasurementJson(step);
  json["part"] = step.part;
  json["position"] = step.position;
  json["sweep"] = Json::object();
  for (const SweptValue& value : step.swept) {
    json["sweep"][value.flag] = value.number ? Json(*value.number) : Json(value.text);
  }
  json["think_ms"] = step.think_ms;
  json["offered_rate"] = step.offered_rate;
  json["backlog"] = step.measurement.backlog;
  json["requests"] = Json::object();
  for (const RequestLatency& latency : step.measurement.latencies) {
    json["requests"][latency.kind] = {{"count", latency.histogram.count()},
                                      {"latency_us", LatencyJson(latency.histogram)}};
  }
  json["figures"] = Json::object();
  for (const Figure& figure : step.figures) json["figures"][figure.name] = figure.value;
  for (const QueryResult& query : step.queries) {
    Json& entry = json["queries"].emplace_back(Json{{"name", query.name}});
    for (const Figure& figure : query.figures) entry[figure.name] = figure.value;
  }
  if (!step.checked.empty()) json["checked"] = step.checked;
  for (const Repeat& repeat : step.repeats) {
    json["repeats"].push_back({{"ops_per_sec", repeat.ops_per_second}, {"p99_us", repeat.p99_us}});
  }
  if (!step.repeats.empty()) {
    json["spread"] = {{"ops_per_sec", SpreadJson(step.SpreadOf(&Repeat::ops_per_second))},
                      {"p99_us", SpreadJson(step.SpreadOf(&Repeat::p99_us))}};
  }
  json["series"] = ArrayOf(step.measurement.series, SampleJson);
  return json;
}

Json ExperimentJson(const Results& results) {
  const Outline& outline = results.outline;
  Json parts = Json::array();
  Json published = Json::array();
  Json findings = Json::array();
  for (const PartResults& part : PartsOf(results)) {
    parts.push_back({{"title", part.outline.title}, {"commands", part.outline.commands}});
    for (const Published& figure : part.outline.published) {
      const std::optional<double> ours = part.Evaluate(figure.ours);
      published.push_back({{"part", part.index},
                           {"what", figure.what},
                           {"source", figure.source},
                           {"metric", figure.ours.metric},
                           {"ratio", figure.ours.over.has_value()},
                           {"published", figure.value},
                           {"ours", ours ? Json(*ours) : Json()}});
    }
    for (const Verdict& verdict : JudgeFindings(part)) {
      findings.push_back({{"part", part.index},
                          {"claim", verdict.claim},
                          {"ours", verdict.value ? Json(*verdict.value) : Json()},
                          {"holds", verdict.value ? Json(verdict.holds) : Json()},
                          {"evidence", verdict.evidence},
                          {"explanation", verdict.explanation}});
    }
  }
  return {{"name", outline.experiment}, {"title", outline.title}, {"study", outline.study},
          {"quick", outline.quick},     {"parts", parts},         {"published", published},
          {"findings", findings},       {"notes", outline.notes}};
}

Json PurchaseJson(const Purchase& purchase, size_t part) {
  Json setups = Json::array();
  for (const PricedSetup& setup : purchase.setups) {
    setups.push_back({{"name", setup.name},
                      {"price", setup.price},
                      {"watts", setup.watts},
                      {"p99_ms", setup.p99_ms},
                      {"meets_limit", setup.meets_limit}});
  }
  return {{"part", part},
          {"cheapest", purchase.choice ? Json(purchase.setups[*purchase.choice].name) : Json()},
          {"answer", purchase.answer},
          {"setups", setups}};
}

std::string CsvCell(const Json& value) {
  std::string cell;
  if (value.is_string()) {
    AppendCsvCell(EscapeFormula(EscapeForTerminal(value.get<std::string>())), cell);
  } else if (!value.is_number_float()) {
    cell = value.dump();
  } else if (std::isfinite(value.get<double>())) {
    cell = fmt::format("{:.9g}", value.get<double>());
  }
  return cell;
}

// Each cell under its heading.
using CsvRow = nlohmann::ordered_map<std::string, std::string>;

CsvRow CsvRowOf(const Outline& outline, const StepResult& step) {
  const Json json = ResultJson(step);
  CsvRow row = {{"experiment", CsvCell(outline.experiment)},
                {"part", CsvCell(outline.parts[step.part].title)}};
  for (const std::string_view field : Split(kCsvFields, ' ')) {
    std::string heading(field);
    std::ranges::replace(heading, '/', '_');
    row[heading] = CsvCell(json.at(Json::json_pointer("/" + std::string(field))));
  }
  row["repeats"] = CsvCell(std::max<size_t>(step.repeats.size(), 1));
  for (const std::string name : {"min", "max", "stddev"}) {
    row["ops_per_sec_" + name] =
        step.repeats.empty() ? "" : CsvCell(json["spread"]["ops_per_sec"][name]);
  }
  for (const char* name : {"delays_off", "interrupted"}) row[name] = CsvCell(json[name]);
  for (const SweptValue& value : step.swept) {
    row["swept_" + value.flag] =
        value.number ? fmt::format("{}", *value.number) : CsvCell(value.text);
  }
  for (const auto& [name, value] : step.figures) row["figure_" + name] = CsvCell(value);
  for (const QueryResult& query : step.queries) {
    for (const auto& [name, value] : query.figures) row[query.name + "_" + name] = CsvCell(value);
  }
  return row;
}

}  // namespace

std::string FormatJson(const Results& results) {
  Json json = {{"setup", SetupJson(results.setup)},
               {"results", ArrayOf(results.steps, ResultJson)}};
  if (!results.outline.experiment.empty()) json["experiment"] = ExperimentJson(results);
  for (const PartResults& part : PartsOf(results)) {
    const std::optional<Purchase> purchase = ChoosePurchase(part);
    if (purchase) json["purchase"].push_back(PurchaseJson(*purchase, part.index));
  }
  if (!results.failure.empty()) json["failure"] = results.failure;
  // A path need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string FormatCsv(const Results& results) {
  // The first row is the header. It has the usual columns even without results.
  std::vector<CsvRow> rows = {CsvRowOf(results.outline, {})};
  for (const StepResult& step : results.steps) {
    rows.push_back(CsvRowOf(results.outline, step));
    rows.front().insert(rows.back().begin(), rows.back().end());
  }
  for (auto& [heading, cell] : rows.front()) cell = CsvCell(heading);
  std::string text;
  for (const CsvRow& row : rows) {
    for (const auto& [heading, cell] : rows.front()) {
      text += (row.count(heading) > 0 ? row.at(heading) : "") + ",";
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace warmstone
