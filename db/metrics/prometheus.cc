// Statistics in Prometheus's text format.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "db/metrics/fields.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Exact, and the same in every locale.
std::string SecondsText(uint64_t nanoseconds) {
  constexpr uint64_t kSecond = 1'000'000'000;
  std::string fraction = std::to_string(kSecond + nanoseconds % kSecond).substr(1);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return std::to_string(nanoseconds / kSecond) + (fraction.empty() ? "" : ".") + fraction;
}

// A label must be UTF-8, and different names must stay different.
std::string Label(std::string_view name, std::string_view bytes) {
  std::string text = std::string(name) + "=\"";
  for (const char character : EscapeForTerminal(bytes)) {
    if (character == '\\' || character == '"') text += '\\';
    text += character;
  }
  return text + '"';
}

std::string DatabaseLabel(std::string_view database) {
  return database.empty() ? "" : Label("database", database);
}

std::string JoinLabels(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ",") + second;
}

// By Prometheus's conventions: the unit comes last, and times are in seconds.
std::string MetricName(std::string_view prefix, std::string_view field) {
  std::string name = std::string(prefix).append(field);
  std::replace(name.begin(), name.end(), '.', '_');
  const auto take = [&name](std::string_view word) {
    const size_t at = name.find(word);
    if (at != std::string::npos) name.erase(at, word.size());
    return at != std::string::npos;
  };
  if (take("_bytes")) return name + "_bytes";
  if (take("_nanoseconds")) return name + "_seconds";
  if (take("_latencies")) return name + "_latency_seconds";
  return name;
}

std::string HeadingLines(const std::string& name, std::string_view help, const char* type) {
  return "# HELP " + name + " " + std::string(help) + ".\n# TYPE " + name + " " + type + "\n";
}

std::string Line(const std::string& name, const std::string& labels, const std::string& value) {
  return name + (labels.empty() ? "" : "{" + labels + "}") + " " + value + "\n";
}

std::string HistogramLines(const std::string& name, const std::string& labels,
                           const Latencies& latencies) {
  std::string text;
  uint64_t count = 0;
  for (size_t bucket = 0; bucket < Latencies::kBuckets; ++bucket) {
    count += latencies.buckets[bucket];
    const bool last = bucket + 1 == Latencies::kBuckets;
    const std::string limit = last ? "+Inf" : SecondsText(Latencies::LimitNanoseconds(bucket));
    text += Line(name + "_bucket", JoinLabels(labels, Label("le", limit)), std::to_string(count));
  }
  text += Line(name + "_sum", labels, SecondsText(latencies.sum_nanoseconds));
  return text + Line(name + "_count", labels, std::to_string(count));
}

// Records with their labels.
template <typename Record>
using LabelledRecords = std::vector<std::pair<const Record*, std::string>>;

template <typename Record>
std::string MetricLines(std::string_view prefix, const Fields<Record>& fields,
                        const LabelledRecords<Record>& series, const Statistics& all) {
  if (series.empty()) return {};
  std::string text;
  for (const Field<Record>& field : fields.numbers) {
    if (!field.KnownIn(all)) continue;
    const std::string name = MetricName(prefix, field.name) + (field.is_gauge() ? "" : "_total");
    text += HeadingLines(name, field.help, field.is_gauge() ? "gauge" : "counter");
    for (const auto& [record, labels] : series) {
      const uint64_t value = field.In(*record);
      text +=
          Line(name, labels, field.is_nanoseconds() ? SecondsText(value) : std::to_string(value));
    }
  }
  for (const Field<Record, Latencies>& field : fields.histograms) {
    if (!field.KnownIn(all)) continue;
    const std::string name = MetricName(prefix, field.name);
    text += HeadingLines(name, field.help, "histogram");
    for (const auto& [record, labels] : series) {
      text += HistogramLines(name, labels, field.In(*record));
    }
  }
  return text;
}

}  // namespace

std::string FormatPrometheusGauge(const std::string& name, std::string_view help,
                                  std::string_view database, uint64_t value) {
  return HeadingLines(name, help, "gauge") +
         Line(name, DatabaseLabel(database), std::to_string(value));
}

std::string FormatPrometheus(const Statistics& statistics, std::string_view database) {
  const std::string labels = DatabaseLabel(database);
  LabelledRecords<FlashDeviceStatistics> devices;
  for (const FlashDeviceStatistics& device : statistics.flash.by_device) {
    devices.emplace_back(&device, JoinLabels(labels, Label("device", device.path)));
  }
  LabelledRecords<TableStatistics> tables;
  for (const TableStatistics& table : statistics.tables) {
    tables.emplace_back(&table, JoinLabels(labels, Label("table", table.name)));
  }
  return MetricLines("warmstone_", StoreFields(), {{&statistics, labels}}, statistics) +
         MetricLines("warmstone_device_", DeviceFields(), devices, statistics) +
         MetricLines("warmstone_table_", TableFields(), tables, statistics);
}

}  // namespace warmstone
