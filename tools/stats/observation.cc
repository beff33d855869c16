#include "tools/stats/observation.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/report/formatting.h"
#include "db/metrics/fields.h"
#include "util/units.h"

namespace warmstone {

bool HasRunningWriter(const std::string& directory) {
  const int descriptor = ::open((directory + "/LOCK").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct flock lock = {};
  lock.l_type = F_RDLCK;
  const bool held = ::fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  ::close(descriptor);
  return held;
}

std::vector<std::string> DescribeSource(const Observation& observation) {
  const SavedStatistics& figures = observation.figures;
  const std::string writer =
      observation.writer_running ? "A writer is running." : "No writer is running.";
  if (!observation.saved) {
    return {
        "No statistics have been saved: a Store, or a database with Warmstone under it, does that "
        "while it is "
        "open for writing. " +
        writer};
  }
  std::vector<std::string> sentences = {
      fmt::format("Saved {} ago ({}), {} after opening, {}. {}",
                  FormatTime(static_cast<uint64_t>(std::min(observation.age_seconds * 1e9, 1e19))),
                  FormatUtcTime(static_cast<std::time_t>(figures.saved_unix_milliseconds / 1000)),
                  FormatTime(figures.statistics.uptime_nanoseconds),
                  figures.closed ? "as the writer closed" : "while the writer ran", writer)};
  if (figures.statistics.attached) {
    sentences.emplace_back(
        "This is another program's RocksDB database, so its Gets, writes, DRAM and write stalls "
        "are not "
        "known. The flash figures are those of the whole cache.");
  }
  if (figures.databases > 1) {
    sentences.push_back(
        fmt::format("The figures are those of {} databases together.", figures.databases));
  }
  if (const FlashStatistics& flash = figures.statistics.flash; flash.devices_loading > 0) {
    sentences.push_back(fmt::format("The flash index was still loading on {} of {} devices.",
                                    flash.devices_loading, flash.devices));
  }
  if (const FlashStatistics& flash = figures.statistics.flash; flash.refills_running > 0) {
    sentences.push_back(fmt::format("The flash was being refilled: {} of {} entries so far.",
                                    flash.refilled, flash.refill_listed));
  }
  if (!figures.statistics.flash.last_error.empty()) {
    sentences.push_back("The last flash error: " + figures.statistics.flash.last_error);
  }
  return sentences;
}

Json SourceJson(const Observation& observation) {
  Json source = {{"directory", observation.directory},
                 {"writer_running", observation.writer_running},
                 {"saved", observation.saved}};
  if (!observation.saved) return source;
  const SavedStatistics& figures = observation.figures;
  source["saved_unix_seconds"] = figures.saved_unix_milliseconds / 1000;
  source["age_seconds"] = observation.age_seconds;
  source["saved_at_close"] = figures.closed;
  source["attached"] = figures.statistics.attached;
  source["databases"] = figures.databases;
  return source;
}

ReportTable DeviceTable(const Observation& observation) {
  ReportTable table{.headings = {"device", "state", "capacity", "written", "a day", "errors"},
                    .text_columns = 2};
  const uint64_t endurance = observation.endurance_bytes;
  if (endurance > 0) table.headings.emplace_back("life in years");
  for (const FlashDeviceStatistics& device : observation.statistics().flash.by_device) {
    std::vector<std::string> cells = {
        device.path,
        device.working != 0 ? "working" : "FAILING",
        FormatSize(device.capacity_bytes),
        FormatSize(device.bytes_written),
        FormatSize(static_cast<uint64_t>(std::min(BytesPerDay(device), 1e19))),
        FormatCount(device.io_errors)};
    if (endurance > 0) cells.push_back(FormatNumber(device.LifeYears(endurance)));
    table.rows.push_back({std::move(cells)});
  }
  table.notes = {endurance > 0
                     ? "At the rate so far, which is highest while the cache fills, on a new "
                       "device rated for " +
                           FormatSize(endurance) + "."
                     : "Give --endurance to see the life that this rate of writing implies."};
  return table;
}

ReportTable LatencyTable(const Observation& observation) {
  ReportTable table{.headings = {"request", "count", "mean", "p50", "p99", "p99.9"},
                    .text_columns = 1,
                    .notes = {"Percentiles are right to within a factor of two."}};
  for (const Field<Statistics, Latencies>& field : StoreFields().histograms) {
    const Latencies& latencies = field.In(observation.statistics());
    const uint64_t count = latencies.count();
    if (count == 0) continue;
    std::vector<std::string> cells = {std::string(field.help), FormatCount(count),
                                      FormatTime(latencies.sum_nanoseconds / count)};
    for (const double percent : {50.0, 99.0, 99.9}) {
      cells.push_back(FormatLatency(latencies.PercentileNanoseconds(percent) / 1000));
    }
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

ReportTable TableSizes(const Observation& observation) {
  ReportTable sizes{.headings = {"table", "size of its files"}, .text_columns = 1};
  for (const TableStatistics& table : observation.statistics().tables) {
    sizes.rows.push_back({{table.name, FormatSize(table.file_bytes)}});
  }
  return sizes;
}

std::string FormatTime(uint64_t nanoseconds) {
  const double minutes = static_cast<double>(nanoseconds) / 60e9;
  if (minutes >= 48 * 60) return FormatNumber(minutes / (24 * 60)) + " days";
  if (minutes >= 120) return FormatNumber(minutes / 60) + " h";
  if (minutes >= 2) return FormatNumber(minutes) + " min";
  return nanoseconds == 0 ? "0 s" : FormatLatency(static_cast<double>(nanoseconds) / 1000);
}

std::string FormatCount(uint64_t count) { return FormatGiven(static_cast<double>(count)); }

std::string FormatShare(uint64_t part, uint64_t whole) {
  if (whole == 0) return "-";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace warmstone
