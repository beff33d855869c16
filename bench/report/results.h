// What a run found: the input of every kind of report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/run/configuration.h"
#include "bench/run/runner.h"
#include "bench/run/testbed.h"
#include "cli/flags.h"

namespace warmstone {

struct Machine {
  std::string cpu;
  int processors = 0;
  uint64_t memory_bytes = 0;
  std::string system;
};

// This one.
Machine DescribeMachine();

struct Setup {
  int64_t unix_time = 0;
  Machine machine;
  bool assertions = false;
  bool direct_reads = false;
  std::span<const std::pair<std::string, FlagValue>> flags;  // Not owned.
  std::vector<Configuration> configurations;
};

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
  std::string summary;  // Such as "(5 of 8 found)".

  double DiskReadsPerOp() const { return measurement.PerOp(static_cast<double>(usage.disk.reads)); }
};

struct Results {
  Setup setup;
  std::vector<StepResult> steps;
  std::string failure;  // Why the run ended before its last step, if it did.
};

}  // namespace warmstone
