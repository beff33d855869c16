// What a report should say about its results: charts, published figures and findings. An experiment
// declares these, and they hold no figure of ours.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace warmstone {

// What can be read off a result. The name of one of a step's own figures is a metric too.
namespace metric {
inline constexpr const char* kOpsPerSecond = "ops_per_sec";
inline constexpr const char* kMebibytesPerSecond = "mib_per_sec";
inline constexpr const char* kSeconds = "seconds";
inline constexpr const char* kMeanMs = "mean_ms";
inline constexpr const char* kP99Ms = "p99_ms";
inline constexpr const char* kCpuIdlePercent = "cpu_idle_percent";
inline constexpr const char* kDiskReadsPerOp = "disk_reads_per_op";
inline constexpr const char* kFlashHitPercent = "flash_hit_percent";
inline constexpr const char* kClients = "clients";
inline constexpr const char* kMemoryMebibytes = "memory_mib";
inline constexpr const char* kDramRowHitsPerOp = "dram_row_hits_per_op";
inline constexpr const char* kFlashRowHitsPerOp = "flash_row_hits_per_op";
inline constexpr const char* kFlashBlockHitsPerOp = "flash_block_hits_per_op";
inline constexpr const char* kFlashBytesReadPerOp = "flash_bytes_read_per_op";
inline constexpr const char* kFlashBytesWrittenPerOp = "flash_bytes_written_per_op";
}  // namespace metric

// As a chart's `x`: the time series, with each side's steps end to end.
inline constexpr const char* kOverTime = "time";

// One line for each side, step and value of any other swept flag.
struct Chart {
  std::string title;
  std::string metric = metric::kOpsPerSecond;
  std::string x;     // A swept flag or kOverTime. Empty draws bars.
  std::string step;  // Empty means all.
  bool log_x = false;
  bool log_y = false;
  // Names for the groups of bars, in the place of their steps. Used if there is one for each.
  std::vector<std::string> groups;
};

// Picks results of one part. What is left empty matches all, and of several results the one with
// the highest throughput counts, so leaving out a swept flag asks for the peak. For
// metric::kClients, the one with the most clients counts.
struct Selector {
  std::string config;
  std::string swept;  // Such as "threads=1 io_size=8K", spelled as in the declaration.
  std::string step;
  std::optional<size_t> position;  // In --benchmarks, from 0, where a step is named twice.
  double most_p99_ms = std::numeric_limits<double>::infinity();
};

// A metric of one result, or its ratio to that of another.
struct Quantity {
  std::string metric = metric::kOpsPerSecond;
  Selector of;
  std::optional<Selector> over;

  // Either narrows `of`, and so comes before any ratio is taken.
  Quantity InStep(const std::string& step) const { return {metric, {of.config, of.swept, step}}; }
  Quantity AtPosition(size_t index) const { return {metric, {of.config, of.swept, "", index}}; }
  // The ratio to the same run on another side, or to any other run.
  Quantity Over(const std::string& side) const {
    return {metric, of, Selector{side, of.swept, of.step, of.position, of.most_p99_ms}};
  }
  Quantity operator/(const Quantity& other) const { return {metric, of, other.of}; }
};

struct Published {
  std::string what;    // Such as "Flash over disk, one client".
  std::string source;  // Such as "F5100, table 6.3".
  double value = 0;    // In the metric's unit, or a ratio: "33% less time" is 0.67.
  Quantity ours;
};

struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
};

// A claim that each run tests anew.
struct Finding {
  std::string claim;
  Quantity quantity;
  Bounds bounds;
  std::string otherwise;  // The known reason, for a run in which it does not hold.
};

// One table of results, and what goes with it.
struct PartOutline {
  std::string title;
  std::vector<std::string> commands;  // Command lines that run it alone.
  std::vector<Chart> charts;
  std::vector<Published> published;
  std::vector<Finding> findings;
};

struct Outline {
  // The first four are empty unless an experiment was run.
  std::string experiment;
  std::string title;
  std::string study;
  std::vector<std::string> notes;  // Paragraphs: what to look for, and why ours differs.
  bool quick = false;              // The runs were too short for their figures to mean much.
  std::vector<PartOutline> parts;  // A plain run has one, with only its command.
};

}  // namespace warmstone
