#include "cli/figures_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "db/metrics/fields.h"

namespace warmstone {
namespace {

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
  const auto member = [&object](const auto& field) -> Json& {
    const std::string group(field.group());
    if (group.empty()) return object[std::string(field.name)];
    return object[group][std::string(field.name.substr(group.size() + 1))];
  };
  for (const Field<Record>& field : fields.numbers) {
    if (field.KnownIn(all)) member(field) = field.In(record);
  }
  for (const Field<Record, Latencies>& field : fields.histograms) {
    if (field.KnownIn(all)) member(field) = LatenciesJson(field.In(record));
  }
}

// An attached database does not show its Gets.
Json ForecastJson(const Forecast& forecast, bool has_gets) {
  return {{"flash_bytes", forecast.flash_bytes},
          {"disk_reads_per_get", has_gets ? Json(forecast.disk_reads_per_get) : Json()},
          {"cursor_disk_reads", forecast.cursor_disk_reads},
          {"miss_ratio", forecast.miss_ratio},
          {"cursor_miss_ratio", forecast.cursor_miss_ratio},
          {"scan_miss_ratio", forecast.scan_miss_ratio},
          {"flash_bytes_written_per_get",
           has_gets ? Json(forecast.flash_bytes_written_per_get) : Json()},
          {"flash_bytes_written_per_second", forecast.flash_bytes_written_per_second},
          {"drive_writes_per_day", forecast.drive_writes_per_day},
          {"index_bytes", forecast.index_bytes},
          {"cost", forecast.cost},
          {"uncertain", forecast.uncertain}};
}

}  // namespace

std::string JsonText(const Json& facts) {
  return facts.dump(2, ' ', true, Json::error_handler_t::replace);
}

Json StatisticsJson(const Statistics& all, uint64_t endurance_bytes) {
  Json figures;
  AddFieldsTo(figures, StoreFields(), all, all);
  figures["flash"]["last_error"] = all.flash.last_error;
  figures["flash"]["by_device"] = DevicesJson(all, endurance_bytes);
  figures["tables"] = Json::array();
  for (const TableStatistics& table : all.tables) {
    Json facts = {{"name", table.name}, {"file_bytes", table.file_bytes}};
    AddFieldsTo(facts, TableFields(), table, all);
    figures["tables"].push_back(std::move(facts));
  }
  return figures;
}

Json DevicesJson(const Statistics& all, uint64_t endurance_bytes) {
  Json devices = Json::array();
  for (const FlashDeviceStatistics& device : all.flash.by_device) {
    Json facts = {{"path", device.path}};
    for (const Field<FlashDeviceStatistics>& field : DeviceFields().numbers) {
      facts[std::string(field.name)] = field.In(device);
    }
    facts["bytes_written_per_day"] = BytesPerDay(device);
    if (endurance_bytes > 0) {
      facts["life_years"] = device.LifeYears(endurance_bytes);  // Null if infinite.
    }
    devices.push_back(std::move(facts));
  }
  return devices;
}

Json AdviceJson(const Advice& advice) {
  const bool has_gets = advice.gets > 0;
  Json forecasts = Json::array();
  for (const Forecast& forecast : advice.forecasts) {
    forecasts.push_back(ForecastJson(forecast, has_gets));
  }
  Json tables = Json::array();
  for (const TableAdvice& table : advice.tables) {
    tables.push_back({{"name", table.name},
                      {"bytes", table.bytes},
                      {"read_share", table.read_share},
                      {"miss_ratio", table.miss_ratio},
                      {"action", WordFor(table.action)},
                      {"reason", table.reason}});
  }
  return {{"reliable", advice.reliable},
          {"notes", advice.notes},
          {"gets", advice.gets},
          {"seconds", advice.seconds},
          {"sampled_reads", advice.sampled_reads},
          {"data_bytes", advice.data_bytes},
          {"without_flash", ForecastJson(advice.without_flash, has_gets)},
          {"forecasts", std::move(forecasts)},
          {"recommended", ForecastJson(advice.recommended, has_gets)},
          {"all_flash_cost", advice.all_flash_cost},
          {"tables", std::move(tables)}};
}

double BytesPerDay(const FlashDeviceStatistics& device) {
  constexpr double kNanosecondsInDay = 24 * 3600 * 1e9;
  return static_cast<double>(device.bytes_written) * kNanosecondsInDay /
         static_cast<double>(std::max<uint64_t>(device.uptime_nanoseconds, 1));
}

std::string_view WordFor(TableAction action) {
  if (action == TableAction::kKeep) return "keep";
  if (action == TableAction::kExclude) return "none";
  return action == TableAction::kPlace ? "place" : "leave";
}

}  // namespace warmstone
