#include "bench/report/json_report.h"

#include <nlohmann/json.hpp>

#include "bench/report/purchase.h"
#include "bench/report/tables.h"
#include "cache/flash_settings.h"
#include "cli/console.h"

namespace warmstone {
namespace {

using Json = nlohmann::ordered_json;

Json DeviceJson(const DeviceProfile& device) {
  return {{"profile", device.name}, {"emulated", device.emulated()}};
}

Json ConfigurationJson(const Configuration& configuration) {
  Json devices = {{"data", DeviceJson(configuration.data)},
                  {"wal", DeviceJson(configuration.wal.value_or(configuration.data))},
                  {"temp", DeviceJson(configuration.temp)}};
  if (!configuration.placed.path.empty())
    devices["placed"] = DeviceJson(configuration.placed.device);
  if (!configuration.backup.path.empty())
    devices["backup"] = DeviceJson(configuration.backup.device);
  if (configuration.has_flash()) devices["flash"] = DeviceJson(configuration.flash_device);
  return {{"name", configuration.name},
          {"emulated", configuration.emulated()},
          {"devices", devices},
          {"flash_bytes", TotalFlashBytes(configuration.flash)}};
}

Json SetupJson(const Setup& setup) {
  Json flags = Json::object();
  for (const auto& flag : setup.flags) {
    flags[flag.first] = std::visit([](const auto& value) { return Json(value); }, flag.second);
  }
  Json configurations = Json::array();
  bool emulated = false;
  for (const Configuration& configuration : setup.configurations) {
    configurations.push_back(ConfigurationJson(configuration));
    emulated = emulated || configuration.emulated();
  }
  return {{"unix_time", setup.unix_time},
          {"versions", {{"warmstone", WarmstoneVersion()}, {"rocksdb", RocksDbVersion()}}},
          {"assertions", setup.assertions},
          {"hardware",
           {{"cpu", setup.machine.cpu},
            {"processors", setup.machine.processors},
            {"memory_bytes", setup.machine.memory_bytes},
            {"system", setup.machine.system}}},
          {"emulated", emulated},
          {"direct_reads", setup.direct_reads},
          {"configs", configurations},
          {"flags", flags}};
}

Json LatencyJson(const LatencyHistogram& latency) {
  return {{"mean", latency.MeanMicroseconds()},
          {"p50", latency.PercentileMicroseconds(50)},
          {"p99", latency.PercentileMicroseconds(99)},
          {"p999", latency.PercentileMicroseconds(99.9)},
          {"max", latency.MaxMicroseconds()}};
}

Json EmulatedDevicesJson(const Usage& usage) {
  Json devices = Json::array();
  for (const DeviceUsage& device : usage.emulated_devices) {
    const TimingStatistics& counts = device.statistics;
    devices.push_back({{"role", device.role},
                       {"profile", device.profile},
                       {"reads", counts.reads},
                       {"writes", counts.writes},
                       {"syncs", counts.syncs},
                       {"bytes_read", counts.bytes_read},
                       {"bytes_written", counts.bytes_written},
                       {"busy_seconds", Seconds(counts.busy_time)},
                       {"timed_calls", counts.timed_calls},
                       {"slower_than_profile", counts.slower_than_profile}});
  }
  return devices;
}

Json StepJson(const StepResult& step) {
  const Measurement& measurement = step.measurement;
  const Usage& usage = step.usage;
  return {{"name", step.name},
          {"config", step.configuration.name},
          {"clients", measurement.clients.size()},
          {"ops", measurement.total.ops},
          {"seconds", Seconds(measurement.elapsed)},
          {"ops_per_sec", measurement.OpsPerSecond()},
          {"latency_us", LatencyJson(measurement.OverallLatency())},
          {"cpu_idle", measurement.cpu_idle},
          {"disk",
           {{"reads", usage.disk.reads},
            {"writes", usage.disk.writes},
            {"bytes_read", usage.disk.bytes_read},
            {"bytes_written", usage.disk.bytes_written}}},
          {"flash",
           {{"hits", usage.flash_hits},
            {"misses", usage.flash_misses},
            {"bytes_written", usage.flash_bytes_written},
            {"entries", usage.flash_entries},
            {"index_bytes", usage.flash_index_bytes},
            {"admission_bytes", usage.flash_admission_bytes},
            {"rows", usage.flash_rows},
            {"row_hits", usage.flash_row_hits},
            {"bytes_read", usage.flash_bytes_read},
            {"hit_ratio", usage.FlashHitRatio()}}},
          {"dram", {{"row_hits", usage.dram_row_hits}, {"heap_bytes", usage.memory_bytes}}},
          {"lookups", measurement.total.lookups},
          {"found", measurement.total.found},
          {"warmup_ops", step.warm_up ? step.warm_up->total.ops : 0},
          {"interrupted", measurement.stopped_early},
          {"emulated", step.configuration.emulated()},
          {"delays_off", step.load_only},
          {"emulated_devices", EmulatedDevicesJson(usage)}};
}

Json SpreadJson(const Spread& spread) {
  return {{"min", spread.least},
          {"max", spread.most},
          {"mean", spread.mean},
          {"stddev", spread.deviation}};
}

Json SeriesJson(const std::vector<SeriesSample>& series) {
  Json samples = Json::array();
  for (const SeriesSample& sample : series) {
    samples.push_back({{"end_seconds", Seconds(sample.end)},
                       {"seconds", Seconds(sample.length)},
                       {"ops", sample.ops},
                       {"mean_us", sample.mean_us},
                       {"p99_us", sample.p99_us},
                       {"cpu_idle", sample.cpu_idle},
                       {"disk_reads", sample.disk_reads},
                       {"flash_hits", sample.flash_hits}});
  }
  return samples;
}

// Where the result stands in a sweep or an experiment, and what only some runs have.
void AddRunDetails(const StepResult& step, Json& json) {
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
  json["series"] = SeriesJson(step.measurement.series);
}

Json ExperimentJson(const Results& results) {
  const Outline& outline = results.outline;
  Json parts = Json::array();
  Json published = Json::array();
  Json findings = Json::array();
  for (size_t part = 0; part < outline.parts.size(); ++part) {
    const PartOutline& declared = outline.parts[part];
    parts.push_back({{"title", declared.title}, {"commands", declared.commands}});
    for (const Published& figure : declared.published) {
      const std::optional<double> ours = Evaluate(results, part, figure.ours);
      published.push_back({{"part", part},
                           {"what", figure.what},
                           {"source", figure.source},
                           {"metric", figure.ours.metric},
                           {"ratio", figure.ours.over.has_value()},
                           {"published", figure.value},
                           {"ours", ours ? Json(*ours) : Json()}});
    }
    for (const Verdict& verdict : JudgeFindings(results, part)) {
      findings.push_back({{"part", part},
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

}  // namespace

std::string FormatJson(const Results& results) {
  Json json = {{"setup", SetupJson(results.setup)}, {"results", Json::array()}};
  for (const StepResult& step : results.steps) {
    AddRunDetails(step, json["results"].emplace_back(StepJson(step)));
  }
  if (!results.outline.experiment.empty()) json["experiment"] = ExperimentJson(results);
  for (size_t part = 0; part < CountParts(results); ++part) {
    const std::optional<Purchase> purchase = ChoosePurchase(results, part);
    if (purchase) json["purchase"].push_back(PurchaseJson(*purchase, part));
  }
  if (!results.failure.empty()) json["failure"] = results.failure;
  // A path need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warmstone
