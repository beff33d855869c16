// What a run found: the input of every kind of report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/report/outline.h"
#include "bench/run/configuration.h"
#include "bench/run/runner.h"
#include "bench/run/testbed.h"
#include "cli/flags.h"
#include "warmstone/advice.h"

namespace warmstone {

struct Machine {
  std::string cpu;
  int processors = 0;
  uint64_t memory_bytes = 0;
  std::string system;
};

// This one.
Machine DescribeMachine();

// What the user asks of a set-up, and what its parts cost. Money is in any one currency.
struct Pricing {
  double p99_limit_ms = 0;  // 0 prices nothing.
  // The data that the run stands for. Capacities are priced in proportion; 0 prices them as run.
  uint64_t data_bytes = 10 * kTiB;
  Prices prices;
  double price_of_spindle = 100;  // Beside its bytes: the drive's mechanics, and its bay.
  double watts_of_spindle = 8;
  double watts_of_flash_device = 6;
  double watts_of_dram_gib = 0.4;
};

struct Setup {
  std::time_t unix_time = 0;
  Machine machine;
  bool assertions = false;
  bool direct_reads = false;
  // Not owned. Those of the first run, where runs differ.
  std::span<const std::pair<std::string, FlagValue>> flags;
  std::vector<Configuration> configurations;
  Pricing pricing;
};

struct SweptValue {
  std::string flag;
  std::string text;              // As it was typed.
  std::optional<double> number;  // If it is a number or a size.
  std::string declared;          // The text before an experiment was scaled.

  std::string Assignment() const { return flag + "=" + text; }
  std::string AsDeclared() const { return flag + "=" + declared; }
  bool operator==(const SweptValue&) const = default;
};

// Something that only one kind of step measures, such as "new_orders_per_minute".
struct Figure {
  std::string name;
  double value = 0;
};

// Its figure "seconds" is the step's metric "q18_seconds". All queries have the same figures.
struct QueryResult {
  std::string name;
  std::vector<Figure> figures;
};

struct Repeat {
  double ops_per_second = 0;
  double p99_us = 0;
};

struct Spread {
  double least = 0;
  double most = 0;
  double mean = 0;
  double deviation = 0;  // The sample's standard deviation.
};

// One step, on one side, at one point of a sweep.
struct StepResult {
  std::string name;
  size_t position = 0;  // In the list of steps, which may name one twice.
  Configuration configuration;
  // It ran with the emulated delays off, so it says nothing about those devices.
  bool load_only = false;
  bool reads = false;
  std::optional<Measurement> warm_up;
  Measurement measurement;
  Usage usage;
  uint64_t dram_cache_bytes = 0;
  uint64_t stored_bytes = 0;  // In table files, placed ones too.
  std::string summary;        // Such as "(5 of 8 found)".

  size_t part = 0;  // An index into Outline::parts.
  std::vector<SweptValue> swept;
  double think_ms = 0;
  double offered_rate = 0;  // Requests a second; 0 in a closed loop.
  std::vector<Figure> figures;
  std::vector<QueryResult> queries;
  std::string checked;  // What the step's check found to hold afterwards.
  // Empty without --repeats. The other fields are then those of the repeat of median throughput.
  std::vector<Repeat> repeats;

  const std::string& side() const { return configuration.name; }
  bool emulated() const { return configuration.emulated(); }
  // Such as "hdd (emulated)".
  std::string SideLabel() const { return side() + (emulated() ? " (emulated)" : ""); }
  // It ran to its end with the delays on.
  bool IsMeasured() const { return !load_only && !measurement.stopped_early; }
  // It then has a time, and no rate or percentile.
  bool IsOneOperation() const { return measurement.total.ops == 1; }
  // Whether the clients could not keep up with the offered rate.
  bool FellBehind() const;
  // Such as SpreadOf(&Repeat::ops_per_second). All 0 without repeats.
  Spread SpreadOf(double Repeat::*figure) const;
  // Such as "threads=8 cache_size=16M".
  std::string SweptText() const;
  // Null if the flag was not swept for this result.
  const SweptValue* FindSwept(const std::string& flag) const;
};

struct Results {
  Setup setup;
  std::vector<StepResult> steps;
  std::string failure;  // Why the run ended before its last step, if it did.
  Outline outline = {.parts = std::vector<PartOutline>(1)};
};

// How the reports speak of a metric.
struct MetricWords {
  std::string heading;  // Of a column, such as "ops/sec".
  std::string label;    // Of an axis, such as "operations a second".
  std::string unit;     // After a figure in a sentence, such as "/s".
};

MetricWords WordsFor(std::string_view metric);

// None if the step, or a sample, has no such metric.
std::optional<double> ValueOf(const StepResult& step, std::string_view metric);
std::optional<double> ValueOf(const SeriesSample& sample, std::string_view metric);

// Makes one result of each set of repeats, in the place of the first.
void MergeRepeats(std::vector<StepResult>& steps);

}  // namespace warmstone
