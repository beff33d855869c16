#include "bench/report/results.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/text_file.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Empty where the kernel does not say, as on most ARM machines.
std::string ProcessorName() {
  Result<TextFile> file = TextFile::Open("/proc/cpuinfo");
  while (file.ok() && file->Next()) {
    const std::string_view line = file->line();
    if (line.starts_with("model name")) return std::string(Trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

std::optional<double> Quotient(double dividend, double divisor) {
  return divisor > 0 ? std::optional(dividend / divisor) : std::nullopt;
}

// None unless `name` is that of a count for each operation.
std::optional<uint64_t> CountBehind(const StepResult& step, std::string_view name) {
  const Usage& usage = step.usage;
  const bool has_rows = step.configuration.peer == Peer::kNone;
  if (name == metric::kDiskReadsPerOp) return usage.disk.reads;
  if (name == metric::kDramRowHitsPerOp && has_rows) return usage.dram_row_hits;
  if (!step.configuration.has_flash()) return std::nullopt;
  if (name == metric::kFlashRowHitsPerOp) return usage.flash.row_hits;
  if (name == metric::kFlashBlockHitsPerOp) return usage.flash.hits - usage.flash.row_hits;
  if (name == metric::kFlashBytesReadPerOp) return usage.flash.bytes_read;
  if (name == metric::kFlashBytesWrittenPerOp) return usage.flash.bytes_written;
  return std::nullopt;
}

bool AreRepeats(const StepResult& a, const StepResult& b) {
  return a.part == b.part && a.position == b.position && a.swept == b.swept &&
         a.side() == b.side() && a.IsMeasured() && b.IsMeasured();
}

StepResult MedianOf(std::vector<StepResult> runs) {
  if (runs.size() == 1) return std::move(runs[0]);
  std::vector<Repeat> repeats;
  std::string checked;
  for (const StepResult& run : runs) {
    repeats.push_back({run.measurement.OpsPerSecond(),
                       run.measurement.OverallLatency().PercentileMicroseconds(99)});
    if (!run.checked.empty()) checked = run.checked;
  }
  std::ranges::sort(runs, {}, [](const StepResult& run) { return run.measurement.OpsPerSecond(); });
  StepResult median = std::move(runs[(runs.size() - 1) / 2]);
  median.repeats = std::move(repeats);
  median.checked = std::move(checked);
  return median;
}

}  // namespace

MetricWords WordsFor(std::string_view name) {
  static const std::map<std::string_view, MetricWords> known = {
      {metric::kOpsPerSecond, {"ops/sec", "operations a second", "/s"}},
      {metric::kMebibytesPerSecond, {"MiB/s", "MiB a second", " MiB/s"}},
      {metric::kSeconds, {"seconds", "seconds", " s"}},
      {metric::kMeanMs, {"mean", "mean response time, ms", " ms"}},
      {metric::kP99Ms, {"p99", "99th percentile response time, ms", " ms"}},
      {metric::kCpuIdlePercent, {"CPU idle", "CPU idle, %", "%"}},
      {metric::kDiskReadsPerOp, {"disk reads/op", "disk reads an operation"}},
      {metric::kFlashHitPercent, {"flash hits", "flash hits, %", "%"}},
      {metric::kMemoryMebibytes, {"memory mib", "heap in use, MiB"}},
      {metric::kFlashBytesWrittenPerOp,
       {"flash bytes written per op", "flash bytes written an operation"}},
  };
  if (known.contains(name)) return known.at(name);
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  return {words, words, name.ends_with("_ms") ? " ms" : name.ends_with("_percent") ? "%" : ""};
}

bool StepResult::FellBehind() const {
  constexpr double kNotableBacklogShare = 0.01;
  return Share(measurement.backlog, measurement.total.ops) >= kNotableBacklogShare;
}

Spread StepResult::SpreadOf(double Repeat::*figure) const {
  if (repeats.size() < 2) return {};
  const auto count = static_cast<double>(repeats.size());
  Spread spread = {.least = repeats[0].*figure, .most = repeats[0].*figure};
  for (const Repeat& repeat : repeats) {
    spread.least = std::min(spread.least, repeat.*figure);
    spread.most = std::max(spread.most, repeat.*figure);
    spread.mean += repeat.*figure / count;
  }
  double squares = 0;
  for (const Repeat& repeat : repeats) squares += std::pow(repeat.*figure - spread.mean, 2);
  spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

std::string StepResult::SweptText() const {
  std::string text;
  for (const SweptValue& value : swept) text += (text.empty() ? "" : " ") + value.Assignment();
  return text;
}

const SweptValue* StepResult::FindSwept(const std::string& flag) const {
  const auto value = std::ranges::find(swept, flag, &SweptValue::flag);
  return value == swept.end() ? nullptr : &*value;
}

std::optional<double> ValueOf(const StepResult& step, std::string_view name) {
  const Measurement& run = step.measurement;
  if (name == metric::kOpsPerSecond) return run.OpsPerSecond();
  if (name == metric::kMebibytesPerSecond) {
    return Quotient(static_cast<double>(run.total.bytes) / kMiB, Seconds(run.elapsed));
  }
  if (name == metric::kSeconds) return Seconds(run.elapsed);
  if (name == metric::kCpuIdlePercent) return 100 * run.cpu_idle;
  if (name == metric::kClients) return static_cast<double>(run.clients.size());
  if (name == metric::kFlashHitPercent && step.configuration.has_flash()) {
    return 100 * step.usage.FlashHitRatio();
  }
  if (name == metric::kMemoryMebibytes && step.usage.memory_bytes > 0) {
    return static_cast<double>(step.usage.memory_bytes) / kMiB;
  }
  if (const auto count = CountBehind(step, name)) return Share(*count, run.total.ops);
  if (!run.latencies.empty()) {
    if (name == metric::kMeanMs) return run.OverallLatency().MeanMicroseconds() / 1000;
    if (name == metric::kP99Ms) return run.OverallLatency().PercentileMicroseconds(99) / 1000;
  }
  for (const QueryResult& query : step.queries) {
    for (const Figure& own : query.figures) {
      if (name == query.name + "_" + own.name) return own.value;
    }
  }
  const auto figure = std::ranges::find(step.figures, name, &Figure::name);
  return figure == step.figures.end() ? std::nullopt : std::optional(figure->value);
}

std::optional<double> ValueOf(const SeriesSample& sample, std::string_view name) {
  const auto ops = static_cast<double>(sample.ops);
  const auto disk_reads = static_cast<double>(sample.disk_reads);
  const auto flash_hits = static_cast<double>(sample.flash_hits);
  if (name == metric::kOpsPerSecond) return Quotient(ops, Seconds(sample.length));
  if (name == metric::kCpuIdlePercent) return 100 * sample.cpu_idle;
  if (name == metric::kDiskReadsPerOp) return Quotient(disk_reads, ops);
  if (name == metric::kFlashHitPercent) return Quotient(100 * flash_hits, flash_hits + disk_reads);
  if (name == metric::kMeanMs && sample.ops > 0) return sample.mean_us / 1000;
  if (name == metric::kP99Ms && sample.ops > 0) return sample.p99_us / 1000;
  return std::nullopt;
}

void MergeRepeats(std::vector<StepResult>& steps) {
  std::vector<std::vector<StepResult>> sets;
  for (StepResult& step : steps) {
    const auto set = std::ranges::find_if(
        sets, [&step](const std::vector<StepResult>& runs) { return AreRepeats(runs[0], step); });
    (set == sets.end() ? sets.emplace_back() : *set).push_back(std::move(step));
  }
  steps.clear();
  for (std::vector<StepResult>& runs : sets) steps.push_back(MedianOf(std::move(runs)));
}

Machine DescribeMachine() {
  utsname names = {};
  uname(&names);
  Machine machine = {
      .cpu = ProcessorName(),
      .processors = UsableProcessors(),
      .memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      .system = std::string(names.sysname) + " " + names.release + " " + names.machine,
  };
  if (machine.cpu.empty()) machine.cpu = names.machine;
  return machine;
}

}  // namespace warmstone
